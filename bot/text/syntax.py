"""Where things stand in a markdown text: markdown-it's block parse, with the offsets that its tokens lack.

Offsets let callers change a few characters and leave the rest as it was written. Raw HTML, images and link
definitions are read as plain text, because nothing that this project shows may contain them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from bot.text.cache import cached_by_text

MAX_NESTING = 20  # The parser, like most renderers, skips whatever lies deeper.
# The parser's work is capped in proportion to the text. Ordinary texts use less than half of these allowances.
LINE_VISITS_PER_LINE = 8
TOKENS_PER_CHARACTER = 4
SPARE_WORK = 10_000
TOKEN_BYTES = 600  # About the memory of a kept token and its leaf.
LINE_BYTES = 40

Span = tuple[int, int]

CODE = ("fence", "code_block")
_LEAVES = frozenset((*CODE, "paragraph_open", "heading_open", "table_open", "hr"))
_KEPT = _LEAVES | {"blockquote_open", "blockquote_close", "list_item_open"}
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_QUOTE_MARKS = re.compile(r"[ \t>]*")
_ANYTHING = re.compile("")


@dataclass(slots=True)
class Leaf:
    """A block that holds no other: a paragraph, heading, table, rule or code block."""

    token: Token
    kind: str
    lines: range
    start: int  # After the markers of the lists and quotes around it.
    end: int  # Before its last line ending.
    quoted: bool

    @property
    def first_code_line(self) -> int:
        """The number of the line on which a code block's content begins."""
        return self.lines.start + 1 if self.kind == "fence" else self.lines.start

    @property
    def is_unclosed(self) -> bool:
        """Whether it is a code block whose closing fence is missing."""
        return self.kind == "fence" and len(self.lines) < self.token.content.count("\n") + 2


class Document:
    """The blocks of a text whose lines end in a line feed.

    A text that is `too_deep` nests too far, or would take more than linear time to parse. It has no blocks.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        outline = _Outline(text if text.endswith("\n") else text + "\n")
        try:
            _PARSER.block.tokenize(outline, 0, outline.lineMax)
            self.too_deep = False
        except _TooTangled:
            self.too_deep = True
        self.tokens = [] if self.too_deep else outline.kept  # Those of leaves, quotes and list items.
        self.leaves = list(self._leaves(outline.block_starts))

    def _leaves(self, block_starts: dict[int, int]) -> Iterator[Leaf]:
        quotes = 0
        for token in self.tokens:
            if token.tag == "blockquote":
                quotes += token.nesting
            elif token.type in _LEAVES and token.map:
                lines, kind = range(*token.map), token.type.removesuffix("_open")
                start, end = block_starts[lines.start], self.line_starts[lines.stop] - 1
                yield Leaf(token, kind, lines, start, end, quoted=quotes > 0)

    @property
    def memory_bytes(self) -> int:
        return TOKEN_BYTES * len(self.tokens) + LINE_BYTES * len(self.line_starts)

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
        cells = []
        start = row[0]
        for edge in _CELL_EDGE.finditer(self.text, *row):
            cells.append((start, edge.start()))
            start = edge.end()
        cells.append((start, row[1]))
        for outer in (0, -1):
            if cells and not self.text[slice(*cells[outer])].strip():
                del cells[outer]
        return cells

    def prose(self, holding: re.Pattern[str] = _ANYTHING) -> Iterator[Span]:
        """Each stretch in which inline markup applies, or only those in which `holding` finds something."""
        if not holding.search(self.text):
            return
        for leaf in self.leaves:
            if leaf.kind == "table":
                for row in self.rows(leaf):
                    if holding.search(self.text, *row):
                        yield from (cell for cell in self.cells(row) if holding.search(self.text, *cell))
            elif leaf.kind in ("paragraph", "heading") and holding.search(self.text, leaf.start, leaf.end):
                yield leaf.start, leaf.end


@cached_by_text(lambda document: document.memory_bytes)
def parse(text: str) -> Document:
    """The blocks of a text. All who read the same text share one parse."""
    return Document(text)


def fenced(code: str, language: str = "") -> str:
    """A code block with a fence that nothing in `code` can close."""
    sign = "~" if "`" in language else "`"
    fence = sign * max([3, *(len(run) + 1 for run in re.findall(f"{sign}+", code))])
    ending = "\n" if code and not code.endswith("\n") else ""
    return f"{fence}{language}\n{code}{ending}{fence}"


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _TooTangled(Exception):
    """The parse was given up."""


class _Outline(StateBlock):
    """The state of a block parse that keeps only the tokens that `Document` reads, and caps its own work.

    A long table has hundreds of thousands of tokens, and each garbage collection of them would stall every thread.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text, _PARSER, {}, [])
        self.kept: list[Token] = []
        self.block_starts: dict[int, int] = {}
        self._discarded = Token("", "", 0)
        self._tokens_left = TOKENS_PER_CHARACTER * len(text) + SPARE_WORK
        self._visits_left = LINE_VISITS_PER_LINE * self.lineMax + SPARE_WORK
        self._last_visited = 0

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        level = self.level - 1 if nesting < 0 else self.level
        self.level += nesting
        self._tokens_left -= 1  # A wide header above short rows makes the parser invent cells.
        if level >= MAX_NESTING - 1 or self._tokens_left < 0:
            raise _TooTangled
        if ttype not in _KEPT:
            return self._discarded
        self.kept.append(Token(ttype, tag, nesting, level=level))
        return self.kept[-1]

    def visit(self, line: int) -> None:
        """Count the lines that the parser moves forward. Some quotations make it read ahead again and again."""
        self._visits_left -= max(line - self._last_visited, 0)
        self._last_visited = line
        if self._visits_left < 0:
            raise _TooTangled


def _watch(state: StateBlock, line: int, _end: int, looking_ahead: bool) -> bool:
    """A block rule that matches nothing. It runs first, wherever a block may start or a quotation end."""
    assert isinstance(state, _Outline)
    state.visit(line)
    if not looking_ahead:
        # Containers pass here before their contents, so the innermost block's start is the one that stays.
        state.block_starts[line] = state.bMarks[line] + state.tShift[line]
    return False


_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
_PARSER.enable("table").disable(["reference", "html_block"])
_PARSER.block.ruler.before("table", "watch", _watch, {"alt": ["blockquote"]})
