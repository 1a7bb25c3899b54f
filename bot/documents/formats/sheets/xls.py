"""Excel's old .xls format, read with xlrd."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from bot.documents.formats.sheets.number_formats import BUILT_IN, number_format
from bot.documents.formats.sheets.sheet import NOT_CALCULATED, Area, Sheet
from bot.documents.formats.sheets.styles import CellStyle, Font, Runs
from bot.documents.formats.sheets.workbook import Workbook
from bot.documents.formats.sheets.xls_records import scan_records
from bot.documents.model import Unreadable
from bot.documents.notation import Position
from bot.documents.notices import CannotRead

_POSITIONS: dict[int, Position] = {1: "raised", 2: "lowered"}
_WHITE = (255, 255, 255)
_NO_FILL, _SOLID_FILL = 0, 1


def load_xls(data: bytes) -> Workbook:
    try:
        # xlrd would print its warnings to standard output, which carries the result to the main process.
        source = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise Unreadable(
            CannotRead(reason="encrypted" if "encrypted" in str(error) else "damaged_office")
        ) from error
    book = Workbook()
    fonts = [
        Font(each.name, bool(each.struck_out), _POSITIONS.get(each.escapement, "normal"))
        for each in source.font_list
    ]
    styles = [_style(source, each, fonts) for each in source.xf_list]
    for index, records in enumerate(scan_records(data, book)):
        if records is None:
            continue
        sheet = _load_sheet(source.sheet_by_index(index), styles, fonts)
        source.unload_sheet(index)
        sheet.has_other_colours = records.has_rules
        sheet.links += records.links
        for row, column in records.placeholders:
            sheet.cells.setdefault(row, {})[column] = NOT_CALCULATED
        book.placeholder_results += len(records.placeholders)
        book.sheets.append(sheet)
    return book


def _style(source: Any, style: Any, fonts: list[Font]) -> CellStyle:
    own = source.format_map.get(style.format_key)
    code = (own and own.format_str) or BUILT_IN.get(style.format_key, "")
    colour = source.colour_map.get(source.font_list[style.font_index].colour_index)
    fill = source.colour_map.get(style.background.pattern_colour_index)
    background = {_NO_FILL: _WHITE, _SOLID_FILL: fill}.get(style.background.fill_pattern)
    is_invisible = colour is not None and colour == background
    return CellStyle(fonts[style.font_index], number_format(code, bool(source.datemode)), is_invisible)


def _load_sheet(source: Any, styles: list[CellStyle], fonts: list[Font]) -> Sheet:
    """xlrd counts rows and columns from 0."""
    sheet = Sheet(source.name)
    for row in range(source.nrows):
        cells = sheet.cells[row + 1] = {}
        for column, (kind, value) in enumerate(
            zip(source.row_types(row), source.row_values(row), strict=True)
        ):
            if value == "":
                continue
            style = styles[source.cell_xf_index(row, column)]
            if kind == xlrd.XL_CELL_BOOLEAN:
                value = "TRUE" if value else "FALSE"
            elif kind == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#ERROR")
            elif kind != xlrd.XL_CELL_TEXT:
                if style.is_plain:
                    cells[column + 1] = value
                    continue
            elif changes := source.rich_text_runlist_map.get((row, column)):
                value = _runs(value, changes, fonts)
            elif style.is_plain and (text := value.strip()):
                cells[column + 1] = text
                continue
            sheet.put((row + 1, column + 1), value, style)
    sheet.merged = [
        Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells
    ]
    sheet.hidden_rows = {
        row + 1 for row, each in source.rowinfo_map.items() if each.hidden or not each.height
    }
    sheet.hidden_columns = {
        at + 1 for at, each in source.colinfo_map.items() if each.hidden or not each.width
    }
    sheet.comments = [
        ((row + 1, column + 1), note.author, note.text)
        for (row, column), note in source.cell_note_map.items()
    ]
    for link in source.hyperlink_list:
        if target := link.url_or_path:
            target = target.decode("latin-1") if isinstance(target, bytes) else target
            area = Area(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1)
            sheet.links.append((area, f"{target}#{link.textmark}" if link.textmark else target))
    return sheet


def _runs(text: str, changes: list[tuple[int, int]], fonts: list[Font]) -> Runs:
    """`changes` says at which UTF-16 unit each font starts."""
    units = text.encode("utf-16-le", "surrogatepass")
    starts: list[tuple[int, Font | None]] = [(0, None), *((2 * at, fonts[font]) for at, font in changes)]
    return [
        (units[start:end].decode("utf-16-le", "replace"), font)
        for (start, font), (end, _next) in pairwise([*starts, (len(units), None)])
    ]
