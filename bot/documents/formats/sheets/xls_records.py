"""What xlrd passes over in an .xls file: charts, pictures, controls, rules, and which cells hold formulas.

The record numbers and layouts are those of Microsoft's specification [MS-XLS].
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from xlrd.compdoc import CompDoc

from bot.documents.formats.sheets.sheet import Area, CellPosition
from bot.documents.formats.sheets.workbook import Workbook
from bot.documents.notices import Part

_BEGIN, _END, _SHEET, _WRITER = 0x809, 0x0A, 0x85, 0x5C
_FORMULA, _OBJECT, _OBJECT_TEXT, _RULE = 0x06, 0x5D, 0x1B6, 0x1B1
_WANTED = {_BEGIN, _END, _SHEET, _WRITER, _FORMULA, _OBJECT, _OBJECT_TEXT, _RULE}
_WORKSHEET, _CHART_SHEET = 0, 2
_OBJECT_KINDS: dict[int, Part] = {0x05: "chart", 0x08: "picture"}
_COMMENT = 0x19
_EMPTY_TEXT, _ZERO = b"\x03\0\0\0\0\0\xff\xff", bytes(8)
_CALCULATE_ON_LOAD = 0x02
_TEXT_TOKEN, _HYPERLINK_CALL = b"\x17", b"\x67\x01"


@dataclass
class SheetRecords:
    placeholders: list[CellPosition] = field(default_factory=list)
    links: list[tuple[Area, str]] = field(default_factory=list)
    has_rules: bool = False


def scan_records(data: bytes, book: Workbook) -> list[SheetRecords | None]:
    """An item for each worksheet, or None for a hidden one. What is left out is counted in `book`."""
    container = CompDoc(data, logfile=io.StringIO())
    stream = container.get_named_stream("Workbook") or container.get_named_stream("Book")
    sheets: list[SheetRecords | None] = []
    is_calculated = False
    for kind, record in _records(stream, 0):
        if kind == _WRITER:  # LibreOffice calculates, though it too asks for calculation on loading.
            is_calculated |= record[3:].strip(b" \0") == b"Calc"
        if kind != _SHEET:
            continue
        start, state, sheet_kind = struct.unpack_from("<IBB", record)
        is_hidden = bool(state & 3)
        book.omissions.parts["hidden sheet"] += is_hidden
        book.omissions.parts["chart"] += sheet_kind == _CHART_SHEET and not is_hidden
        if sheet_kind == _WORKSHEET:
            sheets.append(found := None if is_hidden else SheetRecords())
            if found:
                is_calculated |= _scan_sheet(stream, start, found, book)
    if is_calculated:
        for each in filter(None, sheets):
            each.placeholders.clear()
    return sheets


def _scan_sheet(stream: bytes, start: int, found: SheetRecords, book: Workbook) -> bool:
    """Returns whether some formula has a true result. A script saves 0 or an empty text for all of them."""
    is_calculated, object_kind = False, _COMMENT
    for kind, record in _records(stream, start):
        if kind == _FORMULA:
            row, column, _style, result, flags = struct.unpack_from("<HHH8sH", record)
            if target := _formula_link(record[22:]):
                found.links.append((Area(row + 1, column + 1, row + 1, column + 1), target))
            if result == _EMPTY_TEXT or (result == _ZERO and flags & _CALCULATE_ON_LOAD):
                found.placeholders.append((row + 1, column + 1))
            else:
                is_calculated = True
        elif kind == _OBJECT:
            object_kind = int.from_bytes(record[4:6], "little")
            if object_kind in _OBJECT_KINDS:
                book.omissions.parts[_OBJECT_KINDS[object_kind]] += 1
        elif kind == _OBJECT_TEXT:
            book.controls += object_kind != _COMMENT and any(record[10:12])
        elif kind == _RULE:
            found.has_rules = True
            book.has_meaningful_rules |= _changes_meaning(record)
    return is_calculated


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
    """The wanted records of the section that begins here, without those of the charts inside it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        if kind not in _WANTED:
            continue
        depth += (kind == _BEGIN) - (kind == _END)
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[at - size : at]
