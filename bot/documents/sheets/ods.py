"""OpenDocument spreadsheets, streamed through lxml."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from bot.core.garbage import garbage_collection_paused
from bot.documents.file import File
from bot.documents.model import TOO_LARGE, Extract, Unreadable
from bot.documents.notation import Font, link
from bot.documents.opendocument_styles import Styles
from bot.documents.package import MANIFEST, StreamedElement, attributes, local_name, stream, whole_number
from bot.documents.sheets.number_formats import GENERAL, duration, number_format
from bot.documents.sheets.workbook import (
    LAST_COLUMN,
    MAX_UNPACKED_BYTES,
    Area,
    CellPosition,
    CellStyle,
    Sheet,
    Workbook,
    rich_text,
)

MAX_REPEATED_CELLS = 2_000_000

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_REPEATED, _STYLE = f"{_TABLE}number-columns-repeated", f"{_TABLE}style-name"
_FORMULA, _TYPE, _VALUE = f"{_TABLE}formula", f"{_OFFICE}value-type", f"{_OFFICE}value"
_CURRENCY = f"{_OFFICE}currency"
_SPANS = f"{_TABLE}number-rows-spanned", f"{_TABLE}number-columns-spanned"
_STYLE_TAGS = ("font-face-decls", "styles", "automatic-styles")
_TAGS = (*_STYLE_TAGS, "table", "table-column", "table-row", "shapes", "conditional-format")
_REFERENCE = re.compile(r"\[\$?\.?([^\]]*)\]")  # A formula has [.A1:.B2] for A1:B2.
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


@garbage_collection_paused()
def read(file: File) -> Extract:
    package = file.package
    package.check_size(MAX_UNPACKED_BYTES)
    package.check_not_encrypted()
    styles = Styles()
    if "styles.xml" in package:
        for container in stream(package.chunks("styles.xml"), *_STYLE_TAGS):
            styles.add(container)
    charts = {
        each.get("full-path", "").strip("/")
        for each in package.part(MANIFEST).root
        if each.get("media-type", "").endswith(".chart")
    }
    book = Workbook()
    loader = None
    for element in stream(package.chunks("content.xml"), *_TAGS):
        tag = local_name(element)
        if tag in _STYLE_TAGS:
            styles.add(element)
            continue
        table = element if tag == "table" else next(element.iterancestors(f"{_TABLE}table"), None)
        if table is None or table.get(f"{_TABLE}name") is None:  # The cache of a link to another file.
            continue
        if styles.properties("table", table.get(_STYLE, "")).get("display") == "false":
            if tag == "table":
                book.omissions.parts["hidden sheet"] += 1
            continue
        loader = loader or _TableLoader(book.add_sheet(table.get(f"{_TABLE}name", "")), styles, charts)
        if tag == "table":  # It is streamed after all that is inside it.
            loader = None
        else:
            loader.read(tag, element)
    return book.extract()


class _TableLoader:
    """Loads one sheet from its elements, in their order in the file."""

    def __init__(self, sheet: Sheet, styles: Styles, charts: set[str]) -> None:
        self.sheet = sheet
        self._styles = styles
        self._charts = charts
        self._column_styles: dict[int, str] = {}
        self._row = 1
        self._repeated_cells = 0

    def read(self, tag: str, element: StreamedElement) -> None:
        if tag == "table-row":
            self._read_row(element)
        elif tag == "table-column":
            first = len(self._column_styles) + 1
            columns = range(first, min(first + whole_number(element.get(_REPEATED), 1), LAST_COLUMN + 1))
            self._column_styles |= dict.fromkeys(columns, element.get(f"{_TABLE}default-cell-style-name", ""))
            if _is_hidden(element):
                self.sheet.hidden_columns.update(columns)
        elif tag == "shapes":
            for shape in element:
                self._read_shape(shape)
        else:
            self.sheet.has_other_colours = True
            self.sheet.book.has_meaningful_rules |= any(
                local_name(rule) == "icon-set"
                or self._styles.is_struck_or_reformatted(attributes(rule).get("apply-style-name", ""))
                for rule in element
            )

    def _read_row(self, element: StreamedElement) -> None:
        rows = range(self._row, self._row + whole_number(element.get(f"{_TABLE}number-rows-repeated"), 1))
        self._row = rows.stop
        row_style = element.get(f"{_TABLE}default-cell-style-name")
        column, has_content = 1, False
        for cell in element:
            named = dict(cell.items())
            width = int(named.get(_REPEATED, 1))
            if _SPANS[0] in named or _SPANS[1] in named:
                down, across = (whole_number(named.get(each), 1) for each in _SPANS)
                self.sheet.merged.append(Area(rows[0], column, rows[0] + down - 1, column + across - 1))
            if len(cell) or _TYPE in named or _FORMULA in named:
                has_content = True
                for place in self._places(rows, column, width):
                    name = named.get(_STYLE) or row_style or self._column_styles.get(place[1], "")
                    self._read_cell(cell, named, place, self._styles.cell(name))
            column += width
        if has_content and _is_hidden(element):
            self.sheet.hidden_rows.update(rows)

    def _places(self, rows: range, column: int, width: int) -> Iterable[CellPosition]:
        """Equal neighbours are stored once, so a few bytes can stand for any number of cells."""
        if width == 1 and len(rows) == 1:
            return ((rows.start, column),)
        self._repeated_cells += len(rows) * width
        if self._repeated_cells > MAX_REPEATED_CELLS:
            raise Unreadable(TOO_LARGE)
        return product(rows, range(column, column + width))

    def _read_cell(
        self, cell: StreamedElement, named: dict[str, str], place: CellPosition, style: CellStyle
    ) -> None:
        paragraphs = []
        for child in cell:
            if child.tag == _PARAGRAPH:
                paragraphs.append(child)
            elif local_name(child) == "annotation":
                text = " ".join(self._text(each, Font()) for each in child.iter(_PARAGRAPH))
                self.sheet.comments.append((place, child.findtext("{*}creator") or "", text))
            else:
                self._read_shape(child)
        kind, saved = named.get(_TYPE), named.get(_VALUE)
        if formula := named.get(_FORMULA):
            written = _REFERENCE.sub(lambda found: found[1].replace(":.", ":"), formula.partition("=")[2])
            if not paragraphs and (saved in ("0", "0.0") or (saved is None and kind in (None, "float"))):
                self.sheet.put_formula(place, written, style, has_placeholder=saved is not None)
                return
            self.sheet.link_by_formula(place, written)
        is_truth_value = saved in ("0", "1") and any(each.text in ("TRUE", "FALSE") for each in paragraphs)
        if saved is not None and kind != "string" and not is_truth_value:
            if style.number_format.is_general and kind in ("percentage", "currency"):
                code = "0%" if kind == "percentage" else f'0 "{named.get(_CURRENCY, "")}"'
                style = replace(style, number_format=number_format(code))
            self.sheet.put(place, float(saved), style)
        elif kind == "date":
            moment = named.get(f"{_OFFICE}date-value", "").replace("T", " ")
            self.sheet.put(place, moment.removesuffix(" 00:00:00"), style)
        elif kind == "time" and (found := _DURATION.fullmatch(named.get(f"{_OFFICE}time-value", ""))):
            days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
            seconds += ((days * 24 + hours) * 60 + minutes) * 60
            self.sheet.put(place, found[1] + duration(seconds), style)
        elif len(paragraphs) == 1 and not len(paragraphs[0]):
            self._put_shown(place, paragraphs[0].text or named.get(f"{_OFFICE}string-value", ""), style)
        elif paragraphs:
            text = "\n".join(self._text(each, style.font) for each in paragraphs)
            self._put_shown(place, text, replace(style, font=Font()))
        else:
            value = named.get(f"{_OFFICE}string-value") or named.get(f"{_OFFICE}boolean-value", "").upper()
            self.sheet.put(place, value, style)

    def _put_shown(self, place: CellPosition, text: str, style: CellStyle) -> None:
        """A cell's paragraphs hold its text with the number format already applied."""
        if text and not style.number_format.is_general and style.number_format.show_text(text):
            style = replace(style, number_format=GENERAL)
        self.sheet.put(place, text, style)

    def _read_shape(self, shape: StreamedElement) -> None:
        tag, parts = local_name(shape), self.sheet.book.omissions.parts
        if tag in ("g", "a"):
            for child in shape:
                self._read_shape(child)
        elif tag == "control":
            self.sheet.book.controls += 1
        elif (embedded := shape.find("{*}object")) is not None:
            is_chart = attributes(embedded).get("href", "").strip("./") in self._charts
            parts["chart" if is_chart else "embedded document"] += 1
        elif shape.find("{*}object-ole") is not None:
            parts["embedded document"] += 1
        elif shape.find("{*}image") is not None:
            parts["picture"] += 1
        elif text := " ".join(self._text(each, Font()) for each in shape.iter(_PARAGRAPH)).strip():
            self.sheet.text_boxes.append(text)

    def _text(self, paragraph: StreamedElement, font: Font) -> str:
        return rich_text(self._runs(paragraph, font))

    def _runs(self, element: StreamedElement, font: Font) -> Iterator[tuple[str, Font]]:
        yield element.text or "", font
        for child in element:
            tag, named = local_name(child), attributes(child)
            if tag in ("s", "tab", "line-break"):
                yield " ", font
            elif tag == "a" and not (target := named.get("href", "")).startswith("#"):
                yield link(self._text(child, font), target), Font()
            else:
                properties = self._styles.properties("text", named.get("style-name", ""))
                yield from self._runs(child, self._styles.font(properties, font))
            yield child.tail or "", font


def _is_hidden(line: StreamedElement) -> bool:
    return line.get(f"{_TABLE}visibility") in ("collapse", "filter")
