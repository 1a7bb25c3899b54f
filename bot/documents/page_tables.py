"""Finds the tables among the phrases of a page: by their rules, or by phrases that line up in columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from bot.documents.phrases import Box, Phrase, Run, lines_of, overlapping, phrases_of

# Distances are in ems: multiples of the font size.
_WIDE_SPACE = 0.42
_MAX_ROW_DISTANCE = 3.5  # From one baseline of a table to the next.

_MAX_LONE_LINES = 2  # More lines in a row than this, with nothing beside them, are a paragraph.
_MAX_RULES = 6000  # More than this is a drawing, and would take long to search.
_TOLERANCE = 3  # Rules that come within this many points of each other meet.
_OPEN_COLUMN = 20  # In points. Rules that reach so far past a grid hold another column.
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_LIST_MARK = re.compile(r"[•◦▪●○■–*·-]|\(?(?:\d{1,2}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\[\d+\]")

Line = list[Phrase]
Column = tuple[float, float]  # Its left and right edge.


@dataclass(eq=False)
class Table:
    """Two tables with the same cells are still two."""

    rows: list[list[str]]


# Tables with rules.


def ruled_tables(phrases: Sequence[Phrase], rules: Sequence[Box]) -> dict[Phrase, Table]:
    """The table of each phrase that lies in one. The smallest grid around a phrase takes it."""
    vertical = sum(rule.height > rule.width for rule in rules)
    if min(vertical, len(rules) - vertical) < 3 or len(rules) > _MAX_RULES:
        return {}
    table_of: dict[Phrase, Table] = {}
    for cells in sorted(_grids(rules), key=lambda cells: Box.around(cells).area):
        table_of |= _filled(cells, [phrase for phrase in phrases if phrase not in table_of])
    return table_of


def _grids(rules: Sequence[Box]) -> Iterator[list[Box]]:
    # Imported here because it loads a second PDF parser, which pages without rules should not wait for.
    from pdfplumber import table

    edges = table.merge_edges([_edge(rule) for rule in rules], *[_TOLERANCE] * 4)
    cells = table.intersections_to_cells(table.edges_to_intersections(edges, _TOLERANCE, _TOLERANCE))
    lines = [Box(edge["x0"], -edge["bottom"], edge["x1"], -edge["top"]) for edge in edges]
    for found in table.cells_to_tables(cells):
        grid = [Box(left, -bottom, right, -top) for left, top, right, bottom in found]
        area = Box.around(grid).grown(_TOLERANCE)
        # A table with open sides has cells only for its inner columns. Its text shows all of them.
        if sum(line.overlaps(area) and line.width > area.width + _OPEN_COLUMN for line in lines) < 3:
            yield grid


def _edge(rule: Box) -> dict[str, Any]:
    """A rule as pdfplumber describes one, with y growing downward."""
    x, y = rule.centre
    is_vertical = rule.height > rule.width
    line = Box(x, rule.bottom, x, rule.top) if is_vertical else Box(rule.left, y, rule.right, y)
    return {
        "object_type": "line",
        "orientation": "v" if is_vertical else "h",
        "x0": line.left,
        "x1": line.right,
        "top": -line.top,
        "doctop": -line.top,
        "bottom": -line.bottom,
        "width": line.width,
        "height": line.height,
    }


def _filled(cells: list[Box], phrases: Sequence[Phrase]) -> dict[Phrase, Table]:
    """The grid as the table of the phrases in it, unless it is only a frame or the background of a chart."""
    lefts = sorted({cell.left for cell in cells})
    tops = sorted({cell.top for cell in cells}, reverse=True)
    if len(lefts) < 2 or len(tops) < 2:
        return {}
    centres = [(phrase, *phrase.centre) for phrase in phrases]
    contents: dict[Box, list[Phrase]] = {}
    rows: list[list[str]] = []
    for top in tops:
        crossed = [cell for cell in cells if cell.bottom < top <= cell.top]
        for cell in crossed:
            if cell not in contents:
                left, bottom, right, _top = cell
                contents[cell] = [p for p, x, y in centres if bottom < y <= top and left <= x < right]
        # A merged cell appears in every place that it covers.
        places = (next((cell for cell in crossed if cell.left <= x < cell.right), None) for x in lefts)
        rows += _rows([contents[cell] if cell else [] for cell in places])
    if sum(map(bool, contents.values())) < max(3, len(cells) / 10) or any(
        map(_holds_rows, contents.values())
    ):
        return {}
    return dict.fromkeys(chain(*contents.values()), Table(rows))


def _holds_rows(cell: list[Phrase]) -> bool:
    """Whether one ruled box holds several rows, each with numbers beside a label."""
    return sum(_has_number(line[1:]) for line in lines_of(cell)) > 2


def _has_number(phrases: Iterable[Phrase]) -> bool:
    return any(_NUMBER.fullmatch(phrase.text) for phrase in phrases)


def _rows(cells: list[list[Phrase]]) -> list[list[str]]:
    """One row of the grid. An invoice rules only its columns, so stacked numbers mean several rows."""
    stacked = [cell for cell in cells if len(cell) > 1 and len(lines_of(cell)) > 1]
    if len(stacked) < 2 or not any(all(_NUMBER.fullmatch(each.text) for each in cell) for cell in stacked):
        return [[" ".join(phrase.text for phrase in cell) for cell in cells]]
    lines = lines_of({phrase: None for cell in cells for phrase in cell})
    return [[" ".join(phrase.text for phrase in line if phrase in cell) for cell in cells] for line in lines]


# Tables without rules, which show only in how their phrases line up.


def aligned_tables(phrases: Iterable[Phrase]) -> dict[Phrase, Table]:
    """The table of each phrase that lies in one."""
    table_of: dict[Phrase, Table] = {}
    for stretch in _stretches(lines_of(phrases)):
        table_of |= _as_table(stretch)
    return table_of


def _stretches(lines: list[Line]) -> Iterator[list[Line]]:
    """Each stretch of lines that starts with several phrases and keeps to the same columns."""
    stretch: list[Line] = []
    columns: list[Column] = []
    for line, following in pairwise([*lines, []]):
        cells = _cells(line)
        if stretch and not _belongs(cells, stretch, columns):
            if len(line) == 1 and _is_next_row(_cells(following), stretch, columns):
                stretch.append(line)  # A remark between two rows, which sets no column.
                continue
            yield stretch
            stretch, columns = [], []
        if stretch or len(line) > 1:
            stretch.append(line)
            columns = _merged([*columns, *((phrase.left, phrase.right) for phrase in cells)])
    if stretch:
        yield stretch


def _belongs(line: Line, stretch: list[Line], columns: list[Column]) -> bool:
    if _distance(stretch[-1], line) > _MAX_ROW_DISTANCE:
        return _is_next_row(line, stretch, columns)
    if all(_is_lone_at_left(each, stretch) for each in (line, *stretch[-_MAX_LONE_LINES:])):
        return False
    covered = [_covered(phrase, columns) for phrase in line]
    for places in covered:
        # A long value may reach under its own heading, but not under two cells of one row.
        if len(places) > 1 and any(
            sum(bool(_covered(c, places)) for c in _cells(row)) > 1 for row in stretch
        ):
            return False
    # Two phrases under one heading show that the heading spans columns. The table starts below it.
    places = [place for each in covered for place in each]
    return len(places) == len(set(places)) or len(stretch) > 1


def _is_next_row(line: Line, stretch: list[Line], columns: list[Column]) -> bool:
    """Whether a line of values fits the columns so well that the table goes on after an interruption."""
    covered = [_covered(cell, columns) for cell in line]
    fits = all(len(places) == 1 for places in covered) and len(set(chain(*covered))) > 2
    return fits and _has_number(line) and _distance(stretch[-1], line) < 2 * _MAX_ROW_DISTANCE


def _distance(above: Line, below: Line) -> float:
    return (above[0].main.baseline - below[0].main.baseline) / max(above[0].main.size, below[0].main.size)


def _is_lone_at_left(line: Line, stretch: list[Line]) -> bool:
    return len(line) == 1 and line[0].left < stretch[0][0].right


def _as_table(stretch: list[Line]) -> dict[Phrase, Table]:
    """The lines as the table of their phrases, unless they are a list or prose."""
    while _is_lone_at_left(stretch[-1], stretch):  # Prose that follows the table.
        stretch = stretch[:-1]
    full = [line for line in stretch if len(line) > 1]
    if len(full) < 2 or all(len(line) == 2 and _LIST_MARK.fullmatch(line[0].text) for line in full):
        return {}
    lines = [_cells(line) for line in stretch]
    columns = _paired(_columns_of(lines), lines)
    # Wide spaces in justified prose look like gaps, but they do not line up.
    if len(columns) < 2 or len(columns) >= sum(map(len, lines)):
        return {}
    place = {cell: _covered(cell, columns)[0] for cell in chain(*lines)}
    rows = [
        [" ".join(cell.text for cell in line if place[cell] == each) for each in columns] for line in lines
    ]
    return dict.fromkeys(chain(*stretch), Table(rows))


def _columns_of(lines: list[Line]) -> list[Column]:
    """The fullest lines set the columns. A heading that spans several of them does not join them."""
    columns: list[Column] = []
    for line in sorted(lines, key=len, reverse=True):
        narrow = [(cell.left, cell.right) for cell in line if len(_covered(cell, columns)) < 2]
        columns = _merged(columns + narrow)
    return columns


def _cells(line: Line) -> Line:
    """A row's phrases, split again where a cell that is set right comes close to the next one."""
    if len(line) < 2:
        return line
    cells = []
    for phrase in line:
        ends = [index for index, pair in enumerate(pairwise(phrase.runs), 1) if _ends_cell(*pair)]
        for start, end in pairwise([0, *ends, len(phrase.runs)]):
            cells += phrases_of(phrase.runs[start:end])
    return cells


def _ends_cell(run: Run, following: Run) -> bool:
    is_number = run.text.rstrip(" %€$£)")[-1:].isdigit()
    stands_apart = is_number or run.gap_to(following) > _WIDE_SPACE
    return run.may_end_cell and run.baseline == following.baseline and stands_apart


def _paired(columns: list[Column], lines: list[Line]) -> list[Column]:
    """Join each heading with values that are aligned differently, and so stand beside it and not under it.

    If they do not pair off exactly, all keep their own columns: a guess could put a value under a wrong heading.
    """
    start = next((index for index in (1, 2, 3) if _has_number(chain(*lines[index : index + 1]))), 1)
    headed = {column for cell in chain(*lines[:start]) for column in _covered(cell, columns)}
    filled = {_covered(cell, columns)[0] for cell in chain(*lines[start:])}
    lone = headed ^ filled
    paired, waiting = [], list(columns)
    while waiting:
        column = waiting.pop(0)
        if column in lone:
            if not waiting or waiting[0] not in lone or (column in headed) == (waiting[0] in headed):
                return columns
            column = (column[0], waiting.pop(0)[1])
        paired.append(column)
    return paired if len(lines) > 2 else columns


def _covered(phrase: Phrase, columns: list[Column]) -> list[Column]:
    return [(left, right) for left, right in columns if phrase.left <= right and left <= phrase.right]


def _merged(spans: list[Column]) -> list[Column]:
    groups = overlapping(spans, lambda span: span)
    return [(group[0][0], max(right for _left, right in group)) for group in groups]
