"""An Excel workbook, sheet by sheet, with each value in the unit that its cell shows."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import groupby
from typing import Any

from openpyxl import load_workbook

from bot.core.notices import Notice
from bot.core.notices.sources import FormulasWithoutResult, LeftOut, SheetExtrasLeftOut
from bot.sources.notation import table
from bot.sources.reading import MAX_BYTES, TOO_LARGE, Extract, Unreadable

# Text by (row, column). Sparse, because one stray cell may sit a million rows from the rest.
Grid = dict[tuple[int, int], str]

_UNREAD_PARTS = {
    "xl/charts/": SheetExtrasLeftOut(part="charts"),
    "xl/media/": SheetExtrasLeftOut(part="pictures"),
    "xl/comments": SheetExtrasLeftOut(part="cell comments"),
}
_CURRENCY = re.compile(r"\[\$([^\]-]+)|\"\s*([^\"\d\s()-][^\"]*)\"|(?<!\[)([$€£¥₹])")
_LITERALS = re.compile(r"\"[^\"]*\"|[\\_*].")


def read_excel(data: bytes, parts: list[str]) -> Extract:
    sheets: dict[str, Grid] = {}
    formulas: dict[str, Grid] = {}
    hidden = 0
    for sheet in _sheets(data, saved_values=False):
        if sheet.sheet_state != "visible":
            hidden += 1
            continue
        grid = sheets[sheet.title] = {}
        for place, cell in _cells(sheet):
            if cell.data_type == "f":
                formulas.setdefault(sheet.title, {})[place] = _formula(cell.value)
            elif cell.value is not None:
                grid[place] = _shown(cell.value, cell.number_format)
    uncalculated = _fill_in_results(data, sheets, formulas) if formulas else 0

    _check_size(sheets)
    blocks = [f"## Sheet: {name}\n\n{text}" for name, grid in sheets.items() if (text := _write(grid))]
    notes: list[Notice] = [LeftOut(part="hidden sheet", count=hidden)] if hidden else []
    notes += [note for prefix, note in _UNREAD_PARTS.items() if any(p.startswith(prefix) for p in parts)]
    if uncalculated:
        notes.append(FormulasWithoutResult(count=uncalculated))
    return Extract("\n\n".join(blocks), tuple(notes))


def _sheets(data: bytes, *, saved_values: bool) -> Iterator[Any]:
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=saved_values, keep_links=False)
    with closing(book):
        yield from book.worksheets


def _cells(sheet: Any) -> Iterator[tuple[tuple[int, int], Any]]:
    sheet.reset_dimensions()  # Many exporters declare a wrong size, which would cut the sheet short.
    for row in sheet.iter_rows():
        for cell in row:
            if hasattr(cell, "row"):  # The fillers between real cells have no place.
                yield (cell.row, cell.column), cell


def _fill_in_results(data: bytes, sheets: dict[str, Grid], formulas: dict[str, Grid]) -> int:
    """Give each formula its saved result. Returns how many have none, as in files that scripts write."""
    uncalculated = 0
    for sheet in _sheets(data, saved_values=True):
        if not (written := formulas.get(sheet.title)):
            continue
        for place, cell in _cells(sheet):
            if place not in written:
                continue
            if cell.value is not None:
                sheets[sheet.title][place] = _shown(cell.value, cell.number_format)
            elif cell.data_type != "str":  # That would be a saved result of "".
                sheets[sheet.title][place] = written[place]
                uncalculated += 1
    return uncalculated


def _formula(value: object) -> str:
    return value if isinstance(value, str) else getattr(value, "text", None) or "=TABLE()"


def _shown(value: object, number_format: str | None) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format or "")
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case datetime():
            return value.isoformat(" ", "seconds")
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


def _number(value: float, number_format: str) -> str:
    """Unrounded, to Excel's 15 digits, but with the percent sign, currency or unit that gives it meaning."""
    positive = number_format.partition(";")[0]
    digits = _LITERALS.sub("", positive)
    if "%" in digits:
        return f"{value * 100:.15g}%"
    if re.fullmatch("00+", digits) and isinstance(value, int):
        return f"{value:0{len(digits)}}"
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    # A trailing comma shows thousands or millions, so a unit such as "k" would be false of the full number.
    unit = None if re.search(r"[0#],(?![0#])", digits) else _CURRENCY.search(positive)
    return f"{plain} {''.join(unit.groups('')).strip()}" if unit else plain


def _check_size(sheets: dict[str, Grid]) -> None:
    """A string is stored once however many cells show it, so the text can be far larger than the file."""
    if sum(len(text) for grid in sheets.values() for text in grid.values()) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)


def _write(grid: Grid) -> str:
    places = sorted(place for place, text in grid.items() if text.strip())
    rows = [{place[1]: grid[place] for place in row} for _, row in groupby(places, lambda place: place[0])]
    # Lone cells above the first full row are titles, and must not be taken for the header.
    header = next((index for index, row in enumerate(rows) if len(row) > 1), 0)
    titles = [text for row in rows[:header] for text in row.values()]
    columns = sorted({column for row in rows[header:] for column in row})
    body = table([row.get(column, "") for column in columns] for row in rows[header:])
    return "\n".join([*titles, body]).strip()
