"""One sheet as its file describes it, and the rows that a person sees of it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from bot.documents.formats.sheets.styles import CellStyle, Runs, plain_text
from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.documents.notation import link
from bot.documents.tables.cells import Cell, Quantity, Row, text_of, with_text

MAX_CELLS = MAX_BYTES // 3  # An empty cell takes three characters of text.
MAX_TITLES = 30
NOT_CALCULATED = "[formula, not calculated]"

CellPosition = tuple[int, int]  # Row and column, from 1.
_HYPERLINK = re.compile(r'HYPERLINK\(\s*"((?!#)(?:[^"]|"")*)"\s*[,;)]', re.I)
_T = TypeVar("_T")


class Area(NamedTuple):
    """A rectangle of cells, with its edges included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """A format's loader fills in the fields, and `visible_rows` then applies them all in one way."""

    name: str
    # By row, then by column. Sparse, because one stray cell may sit a million rows from the rest.
    cells: dict[int, dict[int, Cell]] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)
    uncalculated: list[Area] = field(default_factory=list)  # Filled by array formulas that have no result.
    links: list[tuple[Area, str]] = field(default_factory=list)
    comments: list[tuple[CellPosition, str, str]] = field(
        default_factory=list
    )  # With the author and the text.
    text_boxes: list[str] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # Cells with text in the colour of their own background, which a rule or a table's style may still change.
    camouflaged: list[CellPosition] = field(default_factory=list)
    has_other_colours: bool = False
    left_out: Counter[Literal["row", "column", "cell"]] = field(default_factory=Counter)

    def put(self, place: CellPosition, stored: float | str | Runs, style: CellStyle) -> None:
        """Add a cell as its style shows it."""
        cell = style.show_number(stored) if isinstance(stored, float) else style.show_text(stored)
        if cell == "":
            # A format that shows no zeros hides nothing that matters.
            is_blank = not stored or (not isinstance(stored, float) and not plain_text(stored).strip())
            self.left_out["cell"] += not is_blank
            return
        self.cells.setdefault(place[0], {})[place[1]] = cell
        if style.is_invisible:
            self.camouflaged.append(place)

    def visible_rows(self) -> tuple[list[str], list[Row]]:
        """The titles above the table, and its rows. This uses up the sheet's cells."""
        if not self.has_other_colours:
            self.left_out["cell"] += sum(
                self.cells.get(row, {}).pop(column, "") != "" for row, column in self.camouflaged
            )
        self._mark_uncalculated()
        self._add_links()
        self._add_comments()
        lone = {number for number, row in self.cells.items() if len(row) == 1}
        self._repeat_merged()
        self._drop_hidden()
        numbers = sorted(number for number, row in self.cells.items() if row)
        # Lone cells above the first full row are titles, and must not be taken for the header.
        start = next((index for index, number in enumerate(numbers[:MAX_TITLES]) if number not in lone), 0)
        titles = [
            " ".join(dict.fromkeys(map(text_of, self.cells[number].values()))) for number in numbers[:start]
        ]
        columns = sorted(set().union(*(self.cells[number] for number in numbers[start:])))
        if len(columns) * len(numbers) > MAX_CELLS:
            raise Unreadable(TOO_LARGE)
        blanks = [""] * len(columns)
        rows = [
            Row(number, list(map(self.cells.pop(number).get, columns, blanks))) for number in numbers[start:]
        ]
        return [" ".join(title.split()) for title in titles], rows

    def _mark_uncalculated(self) -> None:
        for (row, column), area in self._places([(area, area) for area in self.uncalculated]):
            if (row, column) != (area.top, area.left):
                self.cells[row][column] = NOT_CALCULATED

    def _add_links(self) -> None:
        for (row, column), target in self._places(self.links):
            if (cell := self.cells[row].get(column)) is not None:
                self.cells[row][column] = with_text(cell, link(text_of(cell), target))

    def _add_comments(self) -> None:
        for (row, column), author, text in self.comments:
            author = author.strip()
            # Excel starts a comment's text with its author's name.
            said = text.strip().removeprefix(f"{author}:").strip() if author else text.strip()
            if said:
                cell = self.cells.setdefault(row, {}).get(column, "")
                label = f"Comment by {author}" if author else "Comment"
                self.cells[row][column] = with_text(cell, f"{text_of(cell)} [{label}: {said}]".lstrip())

    def _repeat_merged(self) -> None:
        """Every place that a merged cell covers shows its first cell, whatever the file keeps beneath."""
        firsts = [(area, (area, self.cells.get(area.top, {}).get(area.left))) for area in self.merged]
        for (row, column), (area, cell) in self._places(firsts):
            if cell is None:
                self.cells[row].pop(column, None)
            elif (row, column) != (area.top, area.left):
                self.cells[row][column] = _repeated(cell)

    def _drop_hidden(self) -> None:
        self.left_out["row"] += sum(bool(self.cells.pop(number, None)) for number in self.hidden_rows)
        hidden = self.hidden_columns & set().union(*self.cells.values())
        self.left_out["column"] += len(hidden)
        for row in self.cells.values():
            for column in hidden:
                row.pop(column, None)

    def _places(self, areas: list[tuple[Area, _T]]) -> Iterator[tuple[CellPosition, _T]]:
        """The places in each area, within the rows and columns that are in use: it may span a whole sheet."""
        if not areas:
            return
        rows = sorted(number for number, row in self.cells.items() if row)
        columns = sorted(set().union(*self.cells.values()))
        for area, value in areas:
            across = columns[bisect_left(columns, area.left) : bisect_right(columns, area.right)]
            for row in rows[bisect_left(rows, area.top) : bisect_right(rows, area.bottom)]:
                for column in across:
                    yield (row, column), value


def formula_link(formula: str) -> str:
    """The target of a HYPERLINK formula, if the formula spells it out."""
    found = _HYPERLINK.match(formula)
    return found[1].replace('""', '"') if found else ""


def _repeated(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return Quantity(text_of(cell), cell, repeated=True)
    return cell if isinstance(cell, str) else cell._replace(repeated=True)
