"""A workbook in any format: its cells and their styles, and what a person sees of it, with notes on the rest."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

from bot.core.notice import Notice
from bot.documents import notation, notices
from bot.documents.model import MAX_BYTES, TOO_LARGE, Extract, Omissions, Unreadable
from bot.documents.notation import Font, link
from bot.documents.sheets.cells import Cell, Quantity, Row, line, text_of
from bot.documents.sheets.digest import GAP, Block, Digest, TableShortener, digest
from bot.documents.sheets.layout import split_tables
from bot.documents.sheets.number_formats import GENERAL, NumberFormat

WHITE = "FFFFFF"

MAX_CELLS = MAX_BYTES // 3  # An empty cell takes three characters of text.
# A sheet's XML is five to twenty times the size of its text. It is streamed, so it never lies in memory whole.
MAX_UNPACKED_BYTES = 150 * 1024 * 1024
MAX_TITLES = 30
LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
NOT_CALCULATED = "[formula, not calculated]"
_TO_CONFIRM: tuple[notices.Part, ...] = ("hidden sheet", "chart", "picture")

CellPosition = tuple[int, int]  # Row and column, from 1.
_HYPERLINK = re.compile(r'HYPERLINK\(\s*"((?!#)(?:[^"]|"")*)"\s*[,;)]', re.I)
_T = TypeVar("_T")

# Text whose stretches have fonts of their own. A stretch without one is in its cell's font.
Runs = list[tuple[str, Font | None]]


@dataclass(frozen=True)
class CellStyle:
    """How a cell shows its value."""

    font: Font = field(default_factory=Font)
    number_format: NumberFormat = GENERAL
    is_invisible: bool = False  # Its text has the colour of its background.

    def show(self, stored: float | str | Runs) -> Cell:
        """A struck-out number becomes text, and so stays out of the statistics."""
        if isinstance(stored, list):
            text = rich_text((run, font or self.font) for run, font in stored)
            return self.number_format.show_text(text).strip()
        if isinstance(stored, str):
            cell: Cell = self.number_format.show_text(stored).strip() if stored else ""
        else:
            cell = self.number_format.show(stored)
        return cell if self.font.is_plain else rich_text([(text_of(cell), self.font)])


def rich_text(runs: Iterable[tuple[str, Font]]) -> str:
    return notation.spans(font.span(text) for text, font in runs)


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
    book: "Workbook"  # It counts what is left out.
    # By row, then by column. Sparse, because one stray cell may sit a million rows from the rest.
    cells: dict[int, dict[int, Cell]] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)
    uncalculated: list[Area] = field(default_factory=list)  # Filled by array formulas that have no result.
    links: list[tuple[Area, str]] = field(default_factory=list)
    comments: list[tuple[CellPosition, str, str]] = field(default_factory=list)  # The author, and the text.
    text_boxes: list[str] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # Cells with text in the colour of their own background, which a rule or a table's style may still change.
    camouflaged: list[CellPosition] = field(default_factory=list)
    has_other_colours: bool = False

    def put(self, place: CellPosition, stored: float | str | Runs, style: CellStyle) -> None:
        """Add a cell as its style shows it."""
        if (cell := style.show(stored)) == "":
            value = "".join(run for run, _font in stored) if isinstance(stored, list) else stored
            if value and text_of(value).strip():  # A format that shows no zeros hides nothing that matters.
                self._leave_out("cell", [value])
            return
        self.cells.setdefault(place[0], {})[place[1]] = cell
        if style.is_invisible:
            self.camouflaged.append(place)

    def put_formula(
        self, place: CellPosition, written: str, style: CellStyle, *, has_placeholder: bool
    ) -> None:
        """Show a formula that has no true result. A script saves none, or a placeholder such as 0."""
        if has_placeholder:
            self.book.placeholder_results += 1
        else:
            self.book.formulas_without_result += 1
        # A number format or a symbol font is meant for the result, but what would hide that hides the formula too.
        if style.show(1.0) or style.show("text"):
            style = replace(style, font=replace(style.font, name=""), number_format=GENERAL)
        self.put(place, f"={written}" if written else NOT_CALCULATED, style)

    def link_by_formula(self, place: CellPosition, written: str) -> None:
        """Add the target of a HYPERLINK formula, if the formula spells it out."""
        if found := _HYPERLINK.match(written):
            self.links.append((Area(*place, *place), found[1].replace('""', '"')))

    def visible_rows(self) -> tuple[list[str], list[Row]]:
        """The titles above the table, and its rows. This uses up the sheet's cells."""
        if not self.has_other_colours:
            for row, column in self.camouflaged:
                if column in self.cells.get(row, {}):
                    self._leave_out("cell", [self.cells[row].pop(column)])
        for (row, column), area in self._places([(area, area) for area in self.uncalculated]):
            if (row, column) != (area.top, area.left):
                self.cells[row][column] = NOT_CALCULATED
        for (row, column), target in self._places(self.links):
            if (cell := self.cells[row].get(column)) is not None:
                self.cells[row][column] = _with_text(cell, link(text_of(cell), target))
        self._add_comments()
        lone = {number for number, row in self.cells.items() if len(row) == 1}
        self._repeat_merged()
        self._drop_hidden()
        numbers = sorted(number for number, row in self.cells.items() if row)
        # Lone cells above the first full row are titles, and must not be taken for the header.
        start = next((index for index, number in enumerate(numbers[:MAX_TITLES]) if number not in lone), 0)
        titles = [" ".join(dict.fromkeys(map(text_of, self.cells[at].values()))) for at in numbers[:start]]
        columns = sorted(set().union(*(self.cells[at] for at in numbers[start:])))
        if len(columns) * len(numbers) > MAX_CELLS:
            raise Unreadable(TOO_LARGE)
        blanks = [""] * len(columns)
        rows = [Row(at, list(map(self.cells.pop(at).get, columns, blanks))) for at in numbers[start:]]
        return [" ".join(title.split()) for title in titles], rows

    def _add_comments(self) -> None:
        for (row, column), author, text in self.comments:
            author = author.strip()
            # Excel starts a comment's text with its author's name.
            said = text.strip().removeprefix(f"{author}:").strip() if author else text.strip()
            if said:
                cell = self.cells.setdefault(row, {}).get(column, "")
                label = f"Comment by {author}" if author else "Comment"
                self.cells[row][column] = _with_text(cell, f"{text_of(cell)} [{label}: {said}]".lstrip())

    def _repeat_merged(self) -> None:
        """Every place that a merged cell covers shows its first cell, whatever the file keeps beneath."""
        firsts = [(area, (area, self.cells.get(area.top, {}).get(area.left))) for area in self.merged]
        for (row, column), (area, cell) in self._places(firsts):
            if cell is None:
                self.cells[row].pop(column, None)
            elif (row, column) != (area.top, area.left):
                self.cells[row][column] = _repeated(cell)

    def _drop_hidden(self) -> None:
        for number in self.hidden_rows:
            if row := self.cells.pop(number, None):
                self._leave_out("row", row.values())
        for column in self.hidden_columns & set().union(*self.cells.values()):
            self._leave_out("column", [row.pop(column) for row in self.cells.values() if column in row])

    def _leave_out(self, part: Literal["row", "column", "cell"], cells: Iterable[Cell]) -> None:
        self.book.hidden[part] += 1
        self.book.omissions.chars += sum(len(f"{text_of(cell)} | ") for cell in cells)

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


def _with_text(cell: Cell, text: str) -> Cell:
    """The same cell under another text. A number keeps its value for the statistics."""
    if isinstance(cell, str):
        return text
    return Quantity(text, cell) if isinstance(cell, float) else cell._replace(text=text)


def _repeated(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return Quantity(text_of(cell), cell, repeated=True)
    return cell if isinstance(cell, str) else cell._replace(repeated=True)


@dataclass
class Workbook:
    """The visible sheets of a file, and counts of what the file holds besides."""

    sheets: list[Sheet] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)
    hidden: Counter[str] = field(default_factory=Counter)  # Rows, columns and cells.
    controls: int = 0
    formulas_without_result: int = 0
    placeholder_results: int = 0
    has_meaningful_rules: bool = False  # Sparklines, or conditional formats that do more than add colour.
    _written: int = 0

    def add_sheet(self, name: str) -> Sheet:
        self.sheets.append(Sheet(name, self))
        return self.sheets[-1]

    def extract(self) -> Extract:
        texts, blocks, start = [], [], 0
        for sheet in self.sheets:
            for text, found in self._blocks(sheet):
                texts.append(text)
                blocks.append(Block(start=start, end=start + len(text), sheet=sheet.name, digest=found))
                start += len(text) + len(GAP)
        whole = self.omissions.extract(GAP.join(texts), *self._notes(), to_confirm=_TO_CONFIRM)
        return replace(whole, shortener=TableShortener(blocks=blocks))

    def _blocks(self, sheet: Sheet) -> Iterator[tuple[str, Digest | None]]:
        titles, rows = sheet.visible_rows()
        heading = "\n".join([f"## Sheet: {sheet.name}", "", *titles, ""])
        commented = {row for (row, _column), _author, _text in sheet.comments}
        for each in split_tables(rows) if rows else []:
            text = heading + "\n".join(map(self._line, each))
            yield text, digest(each, heading=heading, commented=commented)
            heading = ""
        if sheet.text_boxes:
            boxes = (f"[Text box: {' '.join(text.split())}]" for text in sheet.text_boxes)
            yield heading + "\n".join(boxes), None

    def _line(self, row: Row) -> str:
        """A string is stored once however many cells show it, so the text can be far larger than the file."""
        text = line(row.cells)
        self._written += len(text) + 1
        if self._written > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        return text

    def _notes(self) -> Iterator[Notice]:
        for hidden in ("row", "column", "cell"):
            if count := self.hidden[hidden]:
                yield notices.HiddenCells(part=hidden, count=count)
        if self.controls:
            yield notices.ControlsLeftOut(count=self.controls)
        if self.formulas_without_result:
            yield notices.FormulasWithoutResult(count=self.formulas_without_result)
        if self.placeholder_results:
            yield notices.PlaceholderResults(count=self.placeholder_results)
        if self.has_meaningful_rules:
            yield notices.ConditionalFormatsIgnored()
