"""Find the cells that a label applies to in a markdown, CSV or tab-separated table within some text."""

import re
from collections.abc import Generator, Iterator
from functools import cache

MAX_LABEL_CHARS = 60

Span = tuple[int, int]

_DELIMITERS = "|\t;,"
_DECORATION = " \r\"'`*~"


def labelled_cells(text: str, label: str) -> Iterator[Span]:
    """Where the cells are that stand below a label, or beside it in its row. Time is linear in the text.

    `label` is a pattern for the end of a label's cell, so "password" also finds "DB password (prod):".
    """
    ending = rf"(?i:{label})(?: ?\([^()\n]{{0,30}}\))?:?"
    cue = re.compile(rf"{ending}[{_DECORATION}]{{0,40}}+(?:[{_DELIMITERS}]|$)", re.M)
    is_label = re.compile(rf"{ending}\Z")
    position = 0
    while found := cue.search(text, position):
        start = text.rfind("\n", 0, found.start()) + 1
        position = _line_end(text, found.start()) + 1
        line = text[start:position]
        delimiter = max(_DELIMITERS, key=line.count)
        if delimiter in line:
            position = max(position, (yield from _table(text, start, delimiter, is_label)))


def _table(text: str, position: int, delimiter: str, is_label: re.Pattern[str]) -> Generator[Span, None, int]:
    """The labelled cells from this row to the end of its table. Returns where the table ends."""
    line_above = text[text.rfind("\n", 0, max(position - 1, 0)) + 1 : position]
    is_first_row = sum(bool(cell.strip()) for cell in line_above.split(delimiter)) < 2
    columns: set[int] = set()
    while position < len(text):
        cells, end = _row(text, position, delimiter)
        is_blank = not text[position:end].strip()
        if len(cells) < 2 and (delimiter == "|" or not is_blank):
            break
        yield from (cell for column, cell in enumerate(cells) if column in columns)
        first_filled = next((column for column, (start, stop) in enumerate(cells) if start < stop), 0)
        for column, (start, stop) in enumerate(cells):
            if stop - start > MAX_LABEL_CHARS or not is_label.search(text, start, stop):
                continue
            # A label that opens its row names the whole row. It heads a column too only at the top of a table.
            yield from cells[column + 1 :] if column == first_filled else cells[column + 1 : column + 2]
            if is_first_row or column != first_filled:
                columns.add(column)
        position, is_first_row = end, is_blank
    return position


def _row(text: str, position: int, delimiter: str) -> tuple[list[Span], int]:
    """Each cell of a row without its quotes and padding, and where the next row starts."""
    cells = []
    while match := _cell_pattern(delimiter).match(text, position):
        start = match.end() - len(match[0].lstrip(_DECORATION))
        cells.append((start, start + len(match[0].strip(_DECORATION))))
        position = match.end() + 1
        if text[match.end() : position] != delimiter:
            break
    return cells, position


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    if delimiter == "|":
        return re.compile(r"(?:\\\||[^|\n])*+")
    return re.compile(rf' ?"(?:[^"]|""){{0,2000}}+"\r?(?=[{delimiter}\n]|\Z)|[^{delimiter}\n]*+')


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end
