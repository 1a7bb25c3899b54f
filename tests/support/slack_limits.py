"""The checks that Slack makes on a whole message or view before it accepts one."""

import json
from typing import Any

from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json, controls
from bot.sandbox.slack.workspace import with_ids
from tests.support import slack_shapes as shapes
from tests.support.slack_errors import Rejection, structure
from tests.support.slack_reading import ExpandedContent, content_of, nodes
from tests.support.slack_shapes import Misshapen

MAX_BLOCKS = 50
MAX_TEXT_BYTES = 4_000  # Slack refuses a longer edit, and is reported to split or double a longer post.
MAX_MARKDOWN = 12_000
MAX_BLOCK_TEXT = 13_200
MAX_VIEW_BYTES = 250_000

_MESSAGE_BLOCKS = shapes.items(shapes.MESSAGE_BLOCK, MAX_BLOCKS, least=0)
_FILE_LINKS = {"files": "file_link", "docs": "canvas", "lists": "lists"}
_NOT_ON = {"message": {"file_input"}, "home": {"file_input", "datetimepicker"}, "modal": set()}


def checked_content(args: Json, *, markdown_allowed: bool) -> ExpandedContent:
    text = str(args.get("text") or "")
    blocks = structure(args.get("blocks") or [], "invalid_blocks_format")
    if not text.strip() and not blocks:
        raise Rejection("no_text")
    if (size := len(text.encode())) > MAX_TEXT_BYTES:
        raise Rejection("msg_too_long", f"text has {size} bytes")
    try:
        _MESSAGE_BLOCKS(blocks, "/blocks")
        _check_and_name(blocks, "message")
    except Misshapen as problem:
        raise Rejection("invalid_blocks", str(problem)) from None

    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    if markdown and not markdown_allowed:
        raise SlackError("invalid_blocks", "unsupported type: markdown")
    if markdown > MAX_MARKDOWN:
        raise Rejection("msg_blocks_too_long", f"markdown blocks have {markdown} characters")
    total = sum(len(node["text"]) for node in nodes(blocks) if isinstance(node.get("text"), str))
    if total > MAX_BLOCK_TEXT:
        raise Rejection("msg_blocks_too_long", f"blocks have {total} characters")

    if any(block["type"] == "markdown" and not block["text"].strip() for block in blocks):
        raise Rejection("invalid_blocks", "a markdown block is blank")
    content = content_of(text, blocks)
    expanded = content.expanded
    if len(expanded) > MAX_BLOCKS:
        raise Rejection("invalid_blocks", f"{len(expanded)} blocks once markdown is expanded")
    if sum(block["type"] == "table" for block in expanded) > 1:
        raise Rejection("invalid_blocks", "only_one_table_allowed")
    return content


def checked_view(value: Any, kind: str) -> Json:
    view: Json = structure(value, "invalid_arguments")
    try:
        shapes.VIEW(view, "/view")
        if view["type"] != kind:
            raise Misshapen("/view/type", f"must be {kind}")
        _check_and_name(view["blocks"], kind)
        if kind == "modal" and "submit" not in view and any(b["type"] == "input" for b in view["blocks"]):
            raise Misshapen("/view", "must define submit to use an input block")
    except Misshapen as problem:
        raise Rejection("invalid_arguments", str(problem)) from None
    if len(json.dumps(view, ensure_ascii=False).encode()) > MAX_VIEW_BYTES:
        raise Rejection("view_too_large")
    return view


def checked_metadata(value: Any) -> Json | None:
    if value is None:
        return None
    metadata = structure(value, "invalid_metadata_format")
    match metadata:
        case {"event_type": str(), "event_payload": dict()}:
            return dict(metadata)
    raise Rejection("invalid_metadata_format", "needs event_type and event_payload")


def _check_and_name(blocks: list[Json], surface: str) -> None:
    """Apply the rules that span fields, and give an id to whatever has none, as Slack does."""
    with_ids(blocks)
    block_ids = set()
    for index, block in enumerate(blocks):
        path = f"/blocks/{index}"
        if block["block_id"] in block_ids:
            raise Misshapen(path, f"block_id {block['block_id']} already exists")
        block_ids.add(block["block_id"])
        if block["type"] == "section" and "text" not in block and "fields" not in block:
            raise Misshapen(path, "must define either text or fields")
        action_ids = set()
        for _, element in controls([block]):
            if element["action_id"] in action_ids:
                raise Misshapen(path, f"action_id {element['action_id']} already exists")
            action_ids.add(element["action_id"])
            _check_element(element, surface, path)
    if sum(element.get("focus_on_load", False) for _, element in controls(blocks)) > 1:
        raise Misshapen("/blocks", "only one element may have focus_on_load")


def _check_element(element: Json, surface: str, path: str) -> None:
    if element["type"] in _NOT_ON[surface]:
        raise Misshapen(path, f"{element['type']} is not supported on this surface")
    options = element.get("options", [])
    if len({option["value"] for option in options}) < len(options):
        raise Misshapen(path, "options must have different values")
    initial = (
        [element["initial_option"]] if "initial_option" in element else element.get("initial_options", [])
    )
    if any(option not in options for option in initial):
        raise Misshapen(path, "an initial option must exactly match one of the options")
    if len(element.get("initial_value", "")) > element.get("max_length", shapes.MAX_INPUT):
        raise Misshapen(path, "initial_value is longer than max_length")


def validate_blocks(space, args: Json) -> Json:
    """Asking about bad blocks breaks no limit, so the answer is an ordinary error."""
    given = [name for name in ("blocks", "message", "view") if name in args]
    if len(given) != 1:
        raise Rejection("invalid_arguments", "must provide exactly one of blocks, view or message")
    kind = given[0]
    value = structure(args[kind], "invalid_arguments")
    try:
        if kind == "view":
            checked_view(value, value.get("type"))
        else:
            space.content(value if kind == "message" else {"blocks": value})
    except SlackError as error:
        raise SlackError(f"invalid_{kind}", error.detail) from None
    return {}


def check_restriction(channel, *, is_reply: bool) -> None:
    if channel.restriction == "frozen":  # The read-only copy that is left when a Slack Connect channel ends.
        raise SlackError("restricted_action")
    if channel.restriction in ("read_only", "non_threadable" if is_reply else "thread_only"):
        raise SlackError(f"restricted_action_{channel.restriction}_channel")


def check_file_links(space, channel, args: Json) -> None:
    if not channel.bars_file_links:
        return
    for folder, what in _FILE_LINKS.items():
        if f"{space.team_url}{folder}/" in json.dumps([args.get("text"), args.get("blocks")]):
            raise SlackError(f"slack_connect_{what}_sharing_blocked")
