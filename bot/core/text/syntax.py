"""Where things stand in a markdown text: markdown-it's parse, with the offsets that its tokens lack.

Offsets let callers change a few characters and leave the rest as it was written. Raw HTML, images and link
definitions are read as plain text, because nothing that this project shows may contain them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_NESTING = 20  # The parser, like most renderers, skips whatever lies deeper.

Span = tuple[int, int]
MarkKind = Literal["code", "link", "escape", "entity", "emphasis"]

CODE = ("fence", "code_block")
_LEAVES = (*CODE, "paragraph_open", "heading_open", "table_open", "hr")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_QUOTE_MARKS = re.compile(r"[ \t>]*")


class Mark(NamedTuple):
    """A piece of inline markup."""

    kind: MarkKind
    start: int
    end: int
    label_end: int = 0  # Of a link: where the bracket that closes its label stands.
    url: str = ""
    title: str = ""


@dataclass(frozen=True)
class Leaf:
    """A block that holds no other: a paragraph, heading, table, rule or code block."""

    token: Token
    lines: range
    start: int  # After the markers of the lists and quotes around it.
    end: int  # Before its last line ending.
    quoted: bool

    @property
    def kind(self) -> str:
        return self.token.type.removesuffix("_open")


class Document:
    """The blocks of a text whose lines end in a line feed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.tokens: list[Token] = []
        self._block_starts: dict[int, int] = {}
        ended = text if text.endswith("\n") else text + "\n"
        _PARSER.block.parse(ended, _PARSER, {"starts": self._block_starts}, self.tokens)

    @property
    def too_deep(self) -> bool:
        return any(token.level >= MAX_NESTING - 1 for token in self.tokens)

    @cached_property
    def leaves(self) -> list[Leaf]:
        leaves = []
        quotes = 0
        for token in self.tokens:
            if token.tag == "blockquote":
                quotes += token.nesting
            elif token.type in _LEAVES and token.map:
                lines = range(*token.map)
                start, end = self._block_starts[lines.start], self.line_starts[lines.stop] - 1
                leaves.append(Leaf(token, lines, start, end, quoted=quotes > 0))
        return leaves

    def prefix(self, leaf: Leaf) -> str:
        """The list and quote markers on a block's first line."""
        return self.text[self.line_starts[leaf.lines.start] : leaf.start]

    def rows(self, leaf: Leaf) -> list[Span]:
        """Each line of a block that is not code, without the markers around it."""
        rows: list[Span] = []
        for line in leaf.lines:
            margin = _QUOTE_MARKS.match(self.text, self.line_starts[line])
            start = margin.end() if margin and rows else leaf.start
            rows.append((start, self.line_starts[line + 1] - 1))
        return rows

    def cells(self, row: Span) -> list[Span]:
        """Every cell of a table row, even those that the header has no column for."""
        edges = [edge.start() for edge in _CELL_EDGE.finditer(self.text, *row)]
        cells = list(zip([row[0], *(edge + 1 for edge in edges)], [*edges, row[1]], strict=True))
        for outer in (0, -1):
            if cells and not self.text[slice(*cells[outer])].strip():
                del cells[outer]
        return cells

    def prose(self) -> Iterator[Span]:
        """Each stretch in which inline markup applies."""
        for leaf in self.leaves:
            if leaf.kind == "table":
                for row in self.rows(leaf):
                    yield from self.cells(row)
            elif leaf.kind in ("paragraph", "heading"):
                yield leaf.start, leaf.end


def marks(prose: str) -> list[Mark]:
    """The inline markup of one stretch of prose, in order. A link comes before the marks in its label."""
    if not re.search(r"[`\\&*_~]|\]\(", prose):
        return []
    found: list[Mark] = []
    for token in _PARSER.inline.parse(prose, _PARSER, {"marks": found}, []):
        # Only now is it known which delimiters found a partner: the others are still text.
        if "span" in token.meta and not (token.type == "text" and token.content):
            found.append(Mark("emphasis", *token.meta["span"]))
    return sorted(found, key=lambda mark: mark.start)


def fenced(code: str, language: str = "") -> str:
    """A code block with a fence that nothing in `code` can close."""
    sign = "~" if "`" in language else "`"
    fence = sign * max([3, *(len(run) + 1 for run in re.findall(f"{sign}+", code))])
    ending = "\n" if code and not code.endswith("\n") else ""
    return f"{fence}{language}\n{code}{ending}{fence}"


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _note_block_start(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    # Containers pass here before their contents, so the innermost block's start is the one that stays.
    state.env["starts"][line] = state.bMarks[line] + state.tShift[line]
    return False


def _noting(kind: MarkKind, rule: RuleFuncInlineType) -> RuleFuncInlineType:
    """An inline rule that also notes where it matched."""

    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent:
            _note_mark(kind, state, start, state.tokens[count:])
        return matched

    return noted


def _note_mark(kind: MarkKind, state: StateInline, start: int, tokens: list[Token]) -> None:
    mark = Mark(kind, start, state.pos)
    if kind == "emphasis":
        width = len(tokens[-1].content)
        for end, token in zip(range(state.pos, start + width - 1, -width), reversed(tokens), strict=False):
            token.meta["span"] = (end - width, end)
        return
    if kind == "code" and not tokens:  # Backticks that nothing closes.
        return
    if kind == "link":
        link = next(token.attrs for token in tokens if token.type == "link_open")
        if not link["href"]:  # Such as `handlers[0]()`.
            return
        label_end = state.md.helpers.parseLinkLabel(state, start, True)
        mark = mark._replace(label_end=label_end, url=str(link["href"]), title=str(link.get("title", "")))
    state.env["marks"].append(mark)


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": MAX_NESTING})
        self.enable(["table", "strikethrough"])
        self.disable(["reference", "html_block", "html_inline", "image", "autolink", "fragments_join"])
        self.block.ruler.before("table", "note_start", _note_block_start)
        self.inline.ruler.at("backticks", _noting("code", rules_inline.backtick))
        self.inline.ruler.at("link", _noting("link", rules_inline.link))
        self.inline.ruler.at("escape", _noting("escape", rules_inline.escape))
        self.inline.ruler.at("entity", _noting("entity", rules_inline.entity))
        self.inline.ruler.at("emphasis", _noting("emphasis", rules_inline.emphasis.tokenize))
        self.inline.ruler.at("strikethrough", _noting("emphasis", rules_inline.strikethrough.tokenize))

    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        """Anything else, such as `handlers[0](event)` or a script, is text."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


_PARSER = _Parser()
