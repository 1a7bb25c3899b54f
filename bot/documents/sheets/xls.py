"""Excel's old .xls format, read with xlrd.

What xlrd passes over is taken from the file's records: charts, pictures, controls, rules and formulas. Their numbers
and layouts are those of Microsoft's specification [MS-XLS].
"""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from xlrd.compdoc import CompDoc

from bot.core.garbage import garbage_collection_paused
from bot.documents.file import File
from bot.documents.model import Extract, Unreadable
from bot.documents.notation import Font, Position
from bot.documents.notices import CannotRead, Part
from bot.documents.sheets.number_formats import BUILT_IN, number_format
from bot.documents.sheets.workbook import Area, CellPosition, CellStyle, Runs, Sheet, Workbook

_POSITIONS: dict[int, Position] = {1: "raised", 2: "lowered"}
_WHITE = (255, 255, 255)
_NO_FILL, _SOLID_FILL = 0, 1

_BEGIN, _END, _SHEET, _WRITER = 0x809, 0x0A, 0x85, 0x5C
_FORMULA, _OBJECT, _OBJECT_TEXT, _RULE = 0x06, 0x5D, 0x1B6, 0x1B1
_STRINGS, _STRING_CELL = 0xFC, 0xFD
_WORKSHEET, _CHART_SHEET = 0, 2
_OBJECT_KINDS: dict[int, Part] = {0x05: "chart", 0x08: "picture"}
_COMMENT = 0x19
_EMPTY_TEXT, _ZERO = b"\x03\0\0\0\0\0\xff\xff", bytes(8)
_CALCULATE_ON_LOAD = 0x02
_TEXT_TOKEN, _HYPERLINK_CALL = b"\x17", b"\x67\x01"


@garbage_collection_paused()
def read(file: File) -> Extract:
    stream = _workbook_stream(file.data)
    try:
        # xlrd would print its warnings to standard output, which carries the result to the main process.
        source = xlrd.open_workbook(
            file_contents=stream,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        is_encrypted = "encrypted" in str(error)
        raise Unreadable(CannotRead(reason="encrypted" if is_encrypted else "damaged_office")) from error
    book = Workbook()
    fonts = [
        Font(each.name, bool(each.struck_out), _POSITIONS.get(each.escapement, "normal"))
        for each in source.font_list
    ]
    styles = [_style(source, each, fonts) for each in source.xf_list]
    formulas: list[tuple[Sheet, CellPosition, bool]] = []
    for index, start in _visible_worksheets(stream, book):
        loaded = source.sheet_by_index(index)
        sheet = book.add_sheet(loaded.name)
        _load_sheet(loaded, sheet, styles, fonts)
        source.unload_sheet(index)
        formulas += [(sheet, *each) for each in _scan_sheet(stream, start, sheet).items()]
    # A script saves 0 or an empty text for every formula. LibreOffice calculates, though it sets the same flag.
    writers = [record[3:].strip(b" \0") for kind, record in _records(stream, 0) if kind == _WRITER]
    if b"Calc" not in writers and not any(has_result for _sheet, _place, has_result in formulas):
        for sheet, place, _has_result in formulas:
            sheet.put_formula(place, "", CellStyle(), has_placeholder=True)
    return book.extract()


def _workbook_stream(data: bytes) -> bytes:
    """The file's records. Like Excel, this trusts the cells and not the count that the table of strings states."""
    # Some libraries write a container whose sectors overlap, which Excel opens too.
    container = CompDoc(data, logfile=io.StringIO(), ignore_workbook_corruption=True)
    stream = bytearray(container.get_named_stream("Workbook") or container.get_named_stream("Book"))
    count_at, count = None, 0
    for kind, start, _end in _record_bounds(stream, 0):
        if kind == _STRINGS and count_at is None:
            count_at = start + 4
        elif kind == _STRING_CELL:
            count = max(count, int.from_bytes(stream[start + 6 : start + 9], "little") + 1)
    if count_at is not None:
        struct.pack_into("<I", stream, count_at, count)
    return bytes(stream)


def _style(source: Any, style: Any, fonts: list[Font]) -> CellStyle:
    own = source.format_map.get(style.format_key)
    code = (own and own.format_str) or BUILT_IN.get(style.format_key, "")
    colour = source.colour_map.get(source.font_list[style.font_index].colour_index)
    fill = source.colour_map.get(style.background.pattern_colour_index)
    background = {_NO_FILL: _WHITE, _SOLID_FILL: fill}.get(style.background.fill_pattern)
    is_invisible = colour is not None and colour == background
    return CellStyle(fonts[style.font_index], number_format(code, bool(source.datemode)), is_invisible)


def _load_sheet(source: Any, sheet: Sheet, styles: list[CellStyle], fonts: list[Font]) -> None:
    """xlrd counts rows and columns from 0."""
    for row in range(source.nrows):
        for column, value in enumerate(source.row_values(row)):
            if value == "":
                continue
            kind = source.cell_type(row, column)
            if kind == xlrd.XL_CELL_BOOLEAN:
                value = "TRUE" if value else "FALSE"
            elif kind == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#ERROR")
            elif changes := source.rich_text_runlist_map.get((row, column)):
                value = _runs(value, changes, fonts)
            sheet.put((row + 1, column + 1), value, styles[source.cell_xf_index(row, column)])
    sheet.merged = [
        Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells
    ]
    sheet.hidden_rows = {at + 1 for at, row in source.rowinfo_map.items() if row.hidden or not row.height}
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


def _runs(text: str, changes: list[tuple[int, int]], fonts: list[Font]) -> Runs:
    """`changes` says at which UTF-16 unit each font starts."""
    units = text.encode("utf-16-le", "surrogatepass")
    starts: list[tuple[int, Font | None]] = [(0, None), *((2 * at, fonts[font]) for at, font in changes)]
    return [
        (units[start:end].decode("utf-16-le", "replace"), font)
        for (start, font), (end, _next) in pairwise([*starts, (len(units), None)])
    ]


def _visible_worksheets(stream: bytes, book: Workbook) -> Iterator[tuple[int, int]]:
    """The index that xlrd gives each, and where its records start. The other sheets are counted as left out."""
    index = 0
    for record in (record for kind, record in _records(stream, 0) if kind == _SHEET):
        start, state, sheet_kind = struct.unpack_from("<IBB", record)
        if state & 3:
            book.omissions.parts["hidden sheet"] += 1
        elif sheet_kind == _CHART_SHEET:
            book.omissions.parts["chart"] += 1
        elif sheet_kind == _WORKSHEET:
            yield index, start
        if sheet_kind == _WORKSHEET:
            index += 1


def _scan_sheet(stream: bytes, start: int, sheet: Sheet) -> dict[CellPosition, bool]:
    """Add what xlrd passes over. Returns whether each formula has a result that is surely no placeholder."""
    book, formulas, object_kind = sheet.book, {}, _COMMENT
    for kind, record in _records(stream, start):
        if kind == _FORMULA:
            row, column, _style, result, flags = struct.unpack_from("<HHH8sH", record)
            place = row + 1, column + 1
            formulas[place] = not (result == _EMPTY_TEXT or (result == _ZERO and flags & _CALCULATE_ON_LOAD))
            if target := _formula_link(record[22:]):
                sheet.links.append((Area(*place, *place), target))
        elif kind == _OBJECT:
            object_kind = int.from_bytes(record[4:6], "little")
            if object_kind in _OBJECT_KINDS:
                book.omissions.parts[_OBJECT_KINDS[object_kind]] += 1
        elif kind == _OBJECT_TEXT and object_kind != _COMMENT and any(record[10:12]):  # The text's length.
            book.controls += 1
        elif kind == _RULE:
            sheet.has_other_colours = True
            book.has_meaningful_rules |= _changes_meaning(record)
    return formulas


def _formula_link(tokens: bytes) -> str:
    """The target of a formula that calls HYPERLINK on one or two spelled-out texts."""
    if not (tokens.startswith(_TEXT_TOKEN) and tokens.endswith(_HYPERLINK_CALL)):
        return ""
    is_wide = tokens[2] & 1
    end = 3 + (tokens[1] << is_wide)
    target = tokens[3:end].decode("utf-16-le" if is_wide else "latin-1", "replace")
    rest = tokens[end:-4]
    is_whole = not rest or (rest.startswith(_TEXT_TOKEN) and len(rest) == 3 + (rest[1] << (rest[2] & 1)))
    return target if is_whole and not target.startswith("#") else ""


def _changes_meaning(rule: bytes) -> bool:
    """Whether a conditional format sets a number format, or strikes its text out."""
    (flags,) = struct.unpack_from("<I", rule, 6)
    has_number_format, has_font = flags & 1 << 25, flags & 1 << 26
    font = rule[12:]
    return bool(has_number_format or (has_font and font[68] & 0x80 and not font[88] & 0x80))


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """The records of the section that begins here, without those of the charts inside it."""
    depth = 0
    for kind, start, end in _record_bounds(stream, at):
        if kind == _BEGIN:
            depth += 1
        elif kind == _END:
            depth -= 1
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[start:end]


def _record_bounds(stream: bytes | bytearray, at: int) -> Iterator[tuple[int, int, int]]:
    """The kind of each record from here on, and where its content starts and ends."""
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        yield kind, at - size, at
