"""How Slack reads a `markdown` block: the blocks that it becomes, and which parts of it are prose."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.sandbox.slack.errors import Rejection

MAX_TABLE_ROWS = 100
MAX_TABLE_COLUMNS = 20

# Only the outline is needed, and parsing inline markup would take most of the time.
_OUTLINE = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ESCAPE_OR_CODE = re.compile(r"\\[\\`]|(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)", re.DOTALL)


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
                blocks.append(_table(self._tokens[index:]))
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
                yield from (text for text, is_code in _spans(token.content) if not is_code)

    def with_prose(self, change: Callable[[str], str]) -> str:
        """The source with `change` applied to its prose. Code stays exact."""
        starts: dict[int, int] = {}
        for token in self._tokens:
            if token.map and token.type in ("inline", "tr_open"):
                starts |= dict.fromkeys(range(*token.map), token.map[0])
        parts = []
        for start, lines in groupby(enumerate(self._lines), lambda line: starts.get(line[0])):
            source = "".join(line for _, line in lines)
            spans = [(source, True)] if start is None else _spans(source)
            parts += [text if is_code else change(text) for text, is_code in spans]
        return "".join(parts)


def _spans(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a paragraph, each with whether it is code."""
    position = 0
    for match in _ESCAPE_OR_CODE.finditer(text):
        if match["ticks"]:
            yield text[position : match.start()], False
            yield match[0], True
            position = match.end()
    yield text[position:], False


def _table(tokens: list[Token]) -> dict[str, Any]:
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
    if len(rows) > MAX_TABLE_ROWS or len(rows[0]) > MAX_TABLE_COLUMNS:
        raise Rejection("invalid_blocks", f"a table is over {MAX_TABLE_ROWS} by {MAX_TABLE_COLUMNS} cells")
    return {"type": "table", "rows": rows}
