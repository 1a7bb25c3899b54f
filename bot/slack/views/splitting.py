"""Markdown of any length as consecutive Slack messages, each of which means the same when it is parsed alone."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.slack.views.text import (
    MAX_BLOCKS,
    MAX_CHARACTERS,
    MAX_GRID_COLUMNS,
    MAX_GRID_ROWS,
    MAX_GRIDS,
    Block,
    chunks,
    size,
)
from bot.text.inline_marks import marks
from bot.text.markdown import host_notes
from bot.text.sanitize import Edit, edited, sanitize, table_row
from bot.text.syntax import CODE, Document, Leaf, fenced, parse, with_line_feeds

EMPTY_CELL = "–"
MAX_LANGUAGE = 100
# How much of a long block to put in each part. Sanitizing makes text longer, so less is tried until all fit.
PART_SIZES = (9_500, 7_000, 4_000, 1_500)
# Short paragraphs and list items are sanitized together, which spares a parse for each.
BATCH_CHARACTERS = 500


@dataclass(frozen=True)
class Part:
    """Sanitized markdown, and what it counts for against Slack's limits."""

    start: int
    text: str
    size: int
    blocks: int  # After Slack has expanded it.
    tables: int
    has_oversized_table: bool
    opens_with_prose: bool
    ends_with_prose: bool
    joined: bool = False  # It is made of parts that were sanitized apart.

    @classmethod
    def of(cls, markdown: str, start: int) -> "Part":
        document = sanitize(markdown, _fill_empty_cells)
        prose = [leaf.kind == "paragraph" for leaf in document.leaves] or [True]
        grid_leaves = [leaf for leaf in document.leaves if leaf.kind == "table"]
        return cls(
            start=start,
            text=document.text,
            size=size(document.text),
            blocks=len(prose) - sum(first and second for first, second in pairwise(prose)),
            tables=len(grid_leaves),
            has_oversized_table=any(_is_oversized(document, leaf) for leaf in grid_leaves),
            opens_with_prose=prose[0],
            ends_with_prose=prose[-1],
        )

    @property
    def fits(self) -> bool:
        within = self.size <= MAX_CHARACTERS and self.blocks <= MAX_BLOCKS and self.tables <= MAX_GRIDS
        return within and not self.has_oversized_table

    def __add__(self, other: "Part") -> "Part":
        return replace(
            self,
            text=self.text + other.text,
            size=self.size + other.size,
            blocks=self.blocks + other.blocks - (self.ends_with_prose and other.opens_with_prose),
            tables=self.tables + other.tables,
            has_oversized_table=self.has_oversized_table or other.has_oversized_table,
            joined=True,
            ends_with_prose=other.ends_with_prose,
        )


def cut_into_parts(markdown: str) -> Iterator[Part]:
    """Each outermost block or list item as written. One that is too big is taken apart."""
    document = parse(markdown)
    if document.too_deep:
        yield from as_code(markdown, 0)
        return
    for start, end, leaves in _outermost(document):
        source = markdown[start:end]
        if size(source) <= MAX_CHARACTERS and (part := Part.of(source, start)).fits:
            yield part
        else:
            yield from _take_apart(document, leaves)


def _outermost(document: Document) -> Iterator[tuple[int, int, list[Leaf]]]:
    """Where each outermost block or list item starts and ends, and its leaves. Short prose comes in batches."""
    lines = {
        token.map[0]
        for token in document.tokens
        if token.map and token.level == (1 if token.type == "list_item_open" else 0)
    }
    starts = [0, *(document.line_starts[line] for line in sorted(lines)[1:])]
    leaf_starts = [leaf.start for leaf in document.leaves]
    batch_start, batch_is_prose = 0, True
    batch: list[Leaf] = []
    for start, end in pairwise([*starts, len(document.text)]):
        leaves = document.leaves[bisect_left(leaf_starts, start) : bisect_left(leaf_starts, end)]
        is_prose = all(leaf.kind == "paragraph" for leaf in leaves)
        if start and not (is_prose and batch_is_prose and end - batch_start <= BATCH_CHARACTERS):
            yield batch_start, start, batch
            batch_start, batch = start, []
        batch += leaves
        batch_is_prose = is_prose
    yield batch_start, len(document.text), batch


def as_code(text: str, start: int) -> Iterator[Part]:
    """The last resort for text that cannot be cut as markdown: all of it shows, and none of it acts."""
    for chunk in chunks(text, MAX_CHARACTERS // 4):  # A fence can be as long as the code that it holds.
        yield Part.of(fenced(chunk) + "\n\n", start)
        start += len(chunk)


def _take_apart(document: Document, leaves: list[Leaf]) -> Iterator[Part]:
    """The blocks inside lose their indentation, which would mean something else at the top of a message."""
    for leaf in leaves:
        cut = next(filter(None, (_cut(document, leaf, max_chars) for max_chars in PART_SIZES)), None)
        yield from cut or as_code(document.text[leaf.start : leaf.end], leaf.start)


def _cut(document: Document, leaf: Leaf, max_chars: int) -> list[Part] | None:
    """The block in parts of about `max_chars` characters, or None if one of them does not fit a message."""
    cutter = _cut_code if leaf.kind in CODE else _cut_grid if leaf.kind == "table" else _cut_prose
    cut: list[Part] = []
    for start, text in cutter(document, leaf, max_chars):
        if leaf.quoted:
            text = "> " + text.replace("\n", "\n> ")
        cut.append(Part.of(text + "\n\n", start if cut else document.line_starts[leaf.lines.start]))
        if not cut[-1].fits:
            return None
    return cut


def _cut_code(document: Document, leaf: Leaf, max_chars: int) -> Iterator[tuple[int, str]]:
    language = leaf.token.info.strip()
    code = leaf.token.content
    if len(language) > MAX_LANGUAGE:  # Not a language, but code that began on the fence's own line.
        language, code = "", f"{language}\n{code}"
    line = leaf.lines.start + (leaf.kind == "fence" and code is leaf.token.content)
    column = 0
    for chunk in list(chunks(code, max_chars)) or [""]:
        yield document.line_starts[line] + column, fenced(chunk, language)
        line += chunk.count("\n")
        column = 0 if chunk.endswith("\n") else column + len(chunk)


def _cut_grid(document: Document, leaf: Leaf, max_chars: int) -> Iterator[tuple[int, str]]:
    rows = document.rows(leaf)
    header, rule, *body = (document.text[start:end] for start, end in rows)
    head = f"{header}\n{rule}"
    if (
        size(head) + max(map(size, body), default=0) >= max_chars
    ):  # No message holds a row, so it goes as prose.
        for start, end in (rows[0], *rows[2:]):
            yield from _cut_line(document.text[start:end], start, max_chars)
        return
    start, piece, used = leaf.start, [head], size(head)
    for (offset, _), row in zip(rows[2:], body, strict=True):
        if used + size(row) >= max_chars or len(piece) == MAX_GRID_ROWS:
            yield start, "\n".join(piece)
            start, piece, used = offset, [head], size(head)
        piece.append(row)
        used += size(row) + 1
    yield start, "\n".join(piece)


def _cut_prose(document: Document, leaf: Leaf, max_chars: int) -> Iterator[tuple[int, str]]:
    rows = document.rows(leaf)
    text = "\n".join(document.text[start:end] for start, end in rows)
    bullet = "".join(re.findall(r"[-+*] |\d+[.)] ", document.prefix(leaf))[-1:])
    row, row_start = 0, 0  # The row that a cut falls in, and where that row starts in `text`.
    for offset, chunk in _cut_line(text, 0, max_chars):
        while offset > (row_end := row_start + rows[row][1] - rows[row][0]):
            row, row_start = row + 1, row_end + 1
        if offset == 0 and bullet:
            chunk = bullet + chunk.replace("\n", "\n" + " " * len(bullet))
        yield rows[row][0] + offset - row_start, chunk


def _cut_line(text: str, start: int, max_chars: int) -> Iterator[tuple[int, str]]:
    """Cut prose between words, and outside its code spans and links unless one is too long by itself."""
    whole = [mark for mark in marks(text) if mark.kind in ("code", "link", "entity", "escape")]
    inside = {offset: mark for mark in reversed(whole) for offset in range(mark.start + 1, mark.end)}
    position = 0
    while position < len(text):
        end = position + len(next(chunks(text[position : position + max_chars + 1], max_chars)))
        mark = inside.get(end)
        if mark and mark.start > position:
            end = mark.start
        elif mark and size(text[mark.start : mark.end]) <= max_chars:
            end = mark.end
        elif mark and mark.kind == "code":
            for chunk in chunks(text[mark.start : mark.end].strip("`"), max_chars):
                yield start + position, fenced(chunk)
                position += len(chunk)
            position = mark.end
            continue
        if chunk := text[position:end].strip(" \t\n"):
            # In the middle of a line these were words. At the start of one they would open a block.
            opens_block = position and re.match(r"[-+*>#=] |[#>]|~~~|```+[^`]*(\n|$)", chunk)
            yield start + position, "\\" + chunk if opens_block else chunk
        position = end


def _is_oversized(document: Document, leaf: Leaf) -> bool:
    header = (leaf.start, document.line_starts[leaf.lines.start + 1] - 1)
    return len(leaf.lines) - 1 > MAX_GRID_ROWS or len(document.cells(header)) > MAX_GRID_COLUMNS


def _fill_empty_cells(document: Document) -> Iterator[Edit]:
    """Slack can reject a table that has an empty cell."""
    for leaf in document.leaves:
        if leaf.kind != "table" or _is_oversized(document, leaf):
            continue
        rows = document.rows(leaf)
        columns = len(document.cells(rows[0]))
        for row in rows:
            cells = [document.text[start:end].strip() for start, end in document.cells(row)]
            cells += [""] * (columns - len(cells))
            if not all(cells):
                yield *row, table_row(cell or EMPTY_CELL for cell in cells)


@dataclass(frozen=True)
class Piece:
    """One message's share of a text. It is safe on its own, and leaves room for a few more blocks."""

    start: int  # Where it begins in the original text.
    markdown: str

    @property
    def blocks(self) -> list[Block]:
        return [{"type": "markdown", "text": self.markdown}]


def split(markdown: str, *, name_hosts: bool = False) -> list[Piece]:
    """The messages that show `markdown`, in order. A blank text needs none.

    Slack shows only a link's label, so in a model's text, `name_hosts` says where each link leads.
    """
    # Where each carriage return went missing, so that offsets can be given in the original.
    dropped = [match.start() - count for count, match in enumerate(re.finditer("\r\n", markdown))]
    text = with_line_feeds(markdown)
    notes = sorted(host_notes(text)) if name_hosts else []

    def in_original(offset: int) -> int:
        for start, _end, note in notes:
            offset -= min(len(note), max(offset - start, 0))
        return offset + bisect_left(dropped, offset)

    messages = [message for message in _messages(edited(text, notes)) if message.text.strip()]
    return [
        Piece(in_original(message.start) if number else 0, message.text.strip("\n"))
        for number, message in enumerate(messages)
    ]


def _messages(markdown: str) -> Iterator[Part]:
    if size(markdown) <= MAX_CHARACTERS and (whole := Part.of(markdown, 0)).fits:
        yield whole
        return
    for message in _packed(cut_into_parts(markdown)):
        # Parts that were safe apart could read differently together, so the message is checked as a whole.
        checked = Part.of(message.text, message.start) if message.joined else message
        yield from [checked] if checked.fits else as_code(message.text, message.start)


def _packed(small: Iterator[Part]) -> Iterator[Part]:
    waiting: list[Part] = []
    total = None
    for part in small:
        if total and not (total + part).fits:
            # A heading belongs with what follows it.
            carry = len(waiting) > 1 and waiting[-1].text.startswith("#") and (waiting[-1] + part).fits
            yield sum(waiting[1:-1], waiting[0]) if carry else total
            waiting, total = ([waiting[-1]], waiting[-1]) if carry else ([], None)
        waiting.append(part)
        total = total + part if total else part
    if total:
        yield total
