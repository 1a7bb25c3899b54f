"""How Slack reads a message: what its markdown becomes, and whom it notifies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.sandbox.slack.reading import BROADCASTS, Json, mentions
from bot.sandbox.slack.workspace import Content, with_ids
from tests.support.slack_errors import Rejection

MAX_GRID_ROWS = 100
MAX_GRID_COLUMNS = 20

# Only the outline is needed, and parsing inline markup would take most of the time.
_OUTLINE = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ESCAPE_OR_CODE = re.compile(r"\\[\\`]|(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)", re.DOTALL)

UNSEEN = {"confirm", "placeholder", "initial_option", "initial_options"}


@dataclass(frozen=True)
class ExpandedContent(Content):
    # What the API gives back: Slack keeps a markdown block only as the blocks that it became.
    expanded: list[Json] = field(default_factory=list)


def content_of(text: str, blocks: list[Json]) -> ExpandedContent:
    expanded = []
    for block in with_ids(blocks):
        expanded += Markdown(block["text"]).expand() if block["type"] == "markdown" else [block]
    return ExpandedContent(text, blocks, expanded)


def expanded_blocks(content: Content) -> list[Json]:
    return content.expanded if isinstance(content, ExpandedContent) else []


def bare_broadcasts(text: str) -> set[str]:
    """`@here` and its like, which Slack makes live in a mrkdwn object that is not `verbatim`."""
    return set(re.findall(rf"(?<!\w)@({'|'.join(BROADCASTS)})\b", text))


class Markdown:
    """The text of one `markdown` block, parsed as Slack would parse it."""

    def __init__(self, source: str) -> None:
        self._lines = _LINE.findall(source)
        self._tokens = _OUTLINE.parse(source)

    def expand(self) -> list[dict[str, Any]]:
        """Each heading, rule and table is a block, and so is each run of text between them."""
        blocks: list[dict[str, Any]] = []
        in_run = False
        for index, token in enumerate(self._tokens):
            if token.type == "heading_open":
                text = self._tokens[index + 1].content
                blocks.append({"type": "header", "text": {"type": "plain_text", "text": text}})
            elif token.type == "hr":
                blocks.append({"type": "divider"})
            elif token.type == "table_open":
                blocks.append(_grid(self._tokens[index:]))
            elif token.level == 0 and token.map:
                if not in_run:
                    blocks.append({"type": "rich_text", "elements": []})
                text = "".join(self._lines[slice(*token.map)])
                section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
                blocks[-1]["elements"].append(section)
            in_run = bool(blocks) and blocks[-1]["type"] == "rich_text"
        return blocks

    def prose(self) -> Iterator[str]:
        """The text outside code, where a mention pings."""
        for token in self._tokens:
            if token.type == "inline":
                yield from (text for text, is_code in spans(token.content) if not is_code)


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a paragraph, each with whether it is code."""
    position = 0
    for match in _ESCAPE_OR_CODE.finditer(text):
        if match["ticks"]:
            yield text[position : match.start()], False
            yield match[0], True
            position = match.end()
    yield text[position:], False


def _grid(tokens: list[Token]) -> dict[str, Any]:
    rows: list[list[dict[str, str]]] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            if not token.content:
                raise Rejection("invalid_blocks", f"row {len(rows)} of a table has an empty cell")
            rows[-1].append({"type": "raw_text", "text": token.content})
    if len(rows) > MAX_GRID_ROWS or len(rows[0]) > MAX_GRID_COLUMNS:
        raise Rejection("invalid_blocks", f"a table is over {MAX_GRID_ROWS} by {MAX_GRID_COLUMNS} cells")
    return {"type": "table", "rows": rows}


def nodes(value: Any) -> Iterator[Json]:
    """Every object that is on show, in reading order."""
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)
    elif isinstance(value, dict):
        yield value
        for key, item in value.items():
            if key not in UNSEEN and not isinstance(item, str):
                yield from nodes(item)


def rich_text(leaf: Json, names: Mapping[str, str]) -> str:
    match leaf["type"]:
        case "user":
            return names.get(leaf["user_id"], "@unknown")
        case "channel":
            return names.get(leaf["channel_id"], "#unknown")
        case "broadcast":
            return f"@{leaf['range']}"
        case "emoji":
            return f":{leaf['name']}:"
    return str(leaf.get("text") or leaf.get("url") or leaf.get("fallback", ""))


def notified(text: str, blocks: list[Json]) -> set[str]:
    """The user ids, and words such as `channel`, that a new message notifies."""
    found = mentions(text)
    for node in nodes(blocks):
        match node.get("type"):
            case "mrkdwn":
                found |= mentions(node["text"])
                if not node.get("verbatim"):
                    found |= bare_broadcasts(node["text"])
            case "markdown" if "<@" in node["text"] or "<!" in node["text"]:
                found = found.union(*map(mentions, Markdown(node["text"]).prose()))
            case "user":
                found.add(node["user_id"])
            case "broadcast":
                found.add(node["range"])
    return found
