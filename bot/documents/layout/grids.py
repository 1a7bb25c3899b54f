"""Tables whose cells are drawn with rules. pdfplumber finds the cells that the rules enclose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bot.documents.layout.runs import Box, Phrase, lines_of

MAX_RULES = 6000  # More than this is a drawing, and would take long to search.
_TOLERANCE = 3  # Rules that come within this many points of each other meet.
_NUMBER = re.compile(r"\W*\d[\d\W]*")


@dataclass(frozen=True)
class Table:
    """The cells of a table, and the phrases that went into them."""

    rows: list[list[str]]
    phrases: list[Phrase]


def ruled_tables(phrases: Sequence[Phrase], rules: Sequence[Box]) -> Iterator[Table]:
    vertical = sum(rule.height > rule.width for rule in rules)
    if min(vertical, len(rules) - vertical) < 3 or len(rules) > MAX_RULES:
        return
    taken: set[Phrase] = set()
    for cells in sorted(_grids(rules), key=lambda cells: Box.around(cells).area):
        if table := _filled(cells, [phrase for phrase in phrases if phrase not in taken]):
            taken.update(table.phrases)
            yield table


def _grids(rules: Sequence[Box]) -> list[list[Box]]:
    # Imported here because it loads a second PDF parser, which pages without rules should not wait for.
    from pdfplumber import table

    edges = table.merge_edges([_edge(rule) for rule in rules], *[_TOLERANCE] * 4)
    cells = table.intersections_to_cells(table.edges_to_intersections(edges, _TOLERANCE, _TOLERANCE))
    return [
        [Box(left, -bottom, right, -top) for left, top, right, bottom in grid]
        for grid in table.cells_to_tables(cells)
    ]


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


def _filled(cells: list[Box], phrases: Sequence[Phrase]) -> Table | None:
    """The grid with its text, or None if it is only a frame or the background of a chart."""
    lefts = sorted({cell.left for cell in cells})
    tops = sorted({cell.top for cell in cells}, reverse=True)
    if len(lefts) < 2 or len(tops) < 2:
        return None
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
    if sum(map(bool, contents.values())) < max(3, len(cells) / 10):
        return None
    return Table(rows, [phrase for inside in contents.values() for phrase in inside])


def _rows(cells: list[list[Phrase]]) -> list[list[str]]:
    """One row of the grid. An invoice rules only its columns, so stacked numbers mean several rows."""
    stacked = [cell for cell in cells if len(cell) > 1 and len(lines_of(cell)) > 1]
    if len(stacked) < 2 or not any(all(_NUMBER.fullmatch(each.text) for each in cell) for cell in stacked):
        return [[" ".join(phrase.text for phrase in cell) for cell in cells]]
    lines = lines_of({phrase: None for cell in cells for phrase in cell})
    return [[" ".join(phrase.text for phrase in line if phrase in cell) for cell in cells] for line in lines]
