"""The checks that Slack makes on a whole message or view before it accepts one."""

import hashlib
import json
import secrets
from typing import Any

from bot.sandbox.slack import shapes
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.markdown import Markdown
from bot.sandbox.slack.model import Content
from bot.sandbox.slack.reading import Json, controls, nodes
from bot.sandbox.slack.shapes import Misshapen

MAX_BLOCKS = 50
MAX_TEXT = 40_000
MAX_MARKDOWN = 12_000
MAX_BLOCK_TEXT = 13_200
MAX_VIEW_BYTES = 250_000

_MESSAGE_BLOCKS = shapes.items(shapes.MESSAGE_BLOCK, MAX_BLOCKS, least=0)
_NOT_ON = {"message": {"file_input"}, "home": {"file_input", "datetimepicker"}, "modal": set()}


def structure(value: Any, error: str) -> Any:
    """An argument that comes as JSON text in a form, and as itself in a JSON body."""
    try:
        return json.loads(value if isinstance(value, str) else json.dumps(value))
    except ValueError:
        raise Rejection(error, "not valid JSON") from None


def checked_content(args: Json, *, markdown_allowed: bool) -> Content:
    text = str(args.get("text") or "")
    blocks = structure(args.get("blocks") or [], "invalid_blocks_format")
    if not text.strip() and not blocks:
        raise Rejection("no_text")
    if len(text) > MAX_TEXT:
        raise Rejection("msg_too_long", f"text has {len(text)} characters")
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

    expanded = [part for block in blocks for part in _expand(block)]
    if len(expanded) > MAX_BLOCKS:
        raise Rejection("invalid_blocks", f"{len(expanded)} blocks once markdown is expanded")
    if sum(block["type"] == "table" for block in expanded) > 1:
        raise Rejection("invalid_blocks", "only_one_table_allowed")
    return Content(text, blocks, expanded)


def _expand(block: Json) -> list[Json]:
    if block["type"] != "markdown":
        return [block]
    if not block["text"].strip():
        raise Rejection("invalid_blocks", "a markdown block is blank")
    return Markdown(block["text"]).expand()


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
    block_ids = set()
    for index, block in enumerate(blocks):
        path = f"/blocks/{index}"
        # An id follows the content, so a view that is published again keeps what a person chose in it.
        name = hashlib.sha256(json.dumps([index, block]).encode()).hexdigest()[:8]
        if block.setdefault("block_id", name) in block_ids:
            raise Misshapen(path, f"block_id {block['block_id']} already exists")
        block_ids.add(block["block_id"])
        if block["type"] == "section" and "text" not in block and "fields" not in block:
            raise Misshapen(path, "must define either text or fields")
        action_ids = set()
        for _, element in controls([block]):
            if element.setdefault("action_id", secrets.token_hex(4)) in action_ids:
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
