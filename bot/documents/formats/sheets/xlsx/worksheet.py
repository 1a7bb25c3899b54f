"""The cells of one worksheet, and the settings that change how they are seen."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bot.documents.formats.sheets.sheet import NOT_CALCULATED, Area, CellPosition, Sheet, formula_link
from bot.documents.formats.sheets.stream import Element, chunks, local_name, stream
from bot.documents.formats.sheets.styles import CellStyle, Runs
from bot.documents.formats.sheets.workbook import Workbook
from bot.documents.formats.sheets.xlsx.references import LAST_COLUMN, area, column_number
from bot.documents.formats.sheets.xlsx.simple_cells import SimpleCell, without_simple_cells
from bot.documents.formats.sheets.xlsx.styles import Styles, styled_text, unescape
from bot.documents.office.package import XmlPart, is_on, whole_number
from bot.documents.tables.cells import Cell

MAX_EXACT_DIGITS = 15

_TAGS = ("row", "col", "mergeCell", "hyperlink", "cfRule", "tablePart", "picture", "sparklineGroup")
_FUNCTION_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")


class WorksheetLoader:
    """Loads one sheet, and adds what it had to leave out to the workbook's counts."""

    def __init__(
        self, book: Workbook, name: str, styles: Styles, strings: list[str | Runs], is_uncalculated: bool
    ) -> None:
        self._book = book
        self._sheet = Sheet(name)
        self._styles = styles
        self._strings = strings
        self._is_uncalculated = is_uncalculated
        self._row = 0
        self._columns: dict[bytes, int] = {}
        self._simple_styles = {key and key.encode(): style for key, style in styles.by_index.items()}

    def load(self, part: XmlPart) -> Sheet:
        sheet = self._sheet
        xml = without_simple_cells(chunks(part.archive, part.name), self._read_simple_cells)
        for element in stream(xml, *_TAGS):
            match local_name(element):
                # The anchor of a form control also has elements called row and col, which hold only a number.
                case "row" if not (element.text or "").strip():
                    self._read_row(element)
                case "col" if _is_hidden(element, "width"):
                    first, last = whole_number(element.get("min")), whole_number(element.get("max"))
                    sheet.hidden_columns.update(range(max(first, 1), min(last, LAST_COLUMN) + 1))
                case "mergeCell":
                    sheet.merged.append(area(element.get("ref", "")))
                case "hyperlink":
                    reference = next((value for key, value in element.items() if key.endswith("}id")), None)
                    if target := part.link_target(reference):
                        anchor = f"#{location}" if (location := element.get("location")) else ""
                        sheet.links.append((area(element.get("ref", "")), target + anchor))
                case "cfRule":
                    sheet.has_other_colours = True
                    if (
                        element.get("type") == "iconSet"
                        or element.get("dxfId") in self._styles.meaningful_rules
                    ):
                        self._book.has_meaningful_rules = True
                case "tablePart" | "picture":
                    sheet.has_other_colours = True
                case "sparklineGroup":
                    self._book.has_meaningful_rules = True
        return sheet

    def _read_simple_cells(self, found: Iterable[SimpleCell]) -> None:
        """This loop runs for every cell of a large sheet, so it avoids calls where it can."""
        sheet, columns, styles, strings = self._sheet, self._columns, self._simple_styles, self._strings
        current, row = b"", 0
        cells: dict[int, Cell] = {}
        value: float | str | Runs
        for letters, digits, style_index, kind, saved, inline in found:
            if digits != current:
                current, row = digits, int(digits)
                cells = sheet.cells.setdefault(row, {})
            column = columns.get(letters) or columns.setdefault(letters, column_number(letters.decode()))
            style = styles.get(style_index) or self._styles.default
            if saved is None:
                value = (inline or b"").decode(errors="replace").strip()
            elif kind == b"s":
                value = strings[int(saved)]
            elif style.is_plain:
                cells[column] = float(saved)
                continue
            else:
                value = float(saved)
                if style.has_plain_font and (cell := style.number_format.show(value)) != "":
                    cells[column] = cell
                    continue
            if style.is_plain and value and isinstance(value, str):
                cells[column] = value
            else:
                sheet.put((row, column), value, style)

    def _read_row(self, element: Element) -> None:
        row = self._row = whole_number(element.get("r"), self._row + 1)
        if _is_hidden(element, "ht"):
            self._sheet.hidden_rows.add(row)
        column = 0
        for cell in element:
            reference = cell.get("r")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                style = self._styles.by_index.get(cell.get("s")) or self._styles.default
                self._read_cell(cell, (row, column), cell.get("t", "n"), style)

    def _read_cell(self, cell: Element, place: CellPosition, kind: str, style: CellStyle) -> None:
        saved, formula, inline = "", None, None
        for child in cell:
            match str(child.tag)[-2:].lstrip("}"):
                case "v":
                    saved = child.text or ""
                case "f":
                    formula = child
                case "is":
                    inline = child
        if formula is not None and self._read_formula(formula, place, kind, saved, style):
            return
        if inline is not None:
            self._sheet.put(place, styled_text(inline), style)
        elif saved:
            self._sheet.put(place, self._value(kind, saved), style)

    def _read_formula(
        self, formula: Element, place: CellPosition, kind: str, saved: str, style: CellStyle
    ) -> bool:
        """Show the formula itself if it has no true result, and say whether that was so."""
        written = _FUNCTION_PREFIX.sub("", formula.text or "")
        if not saved and kind not in ("str", "inlineStr"):  # For those kinds, the result is an empty text.
            self._book.formulas_without_result += 1
        elif self._is_uncalculated and saved in ("0", "0.0", ""):
            self._book.placeholder_results += 1
        else:
            if target := formula_link(written):
                self._sheet.links.append((Area(*place, *place), target))
            return False
        if formula.get("t") == "array" and ":" in formula.get("ref", ""):
            self._sheet.uncalculated.append(area(formula.get("ref", "")))
        unstyled = replace(self._styles.default, font=replace(style.font, name=""))
        self._sheet.put(place, f"={written}" if written else NOT_CALCULATED, unstyled)
        return True

    def _value(self, kind: str, saved: str) -> float | str | Runs:
        match kind:
            case "s":
                return self._strings[int(saved)]
            case "b":
                return "TRUE" if is_on(saved) else "FALSE"
            case "d":
                return saved.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00")
            case "n" if not (
                len(saved) > MAX_EXACT_DIGITS and saved.isdigit()
            ):  # A long id would lose digits.
                return _number(saved)
            case _:
                return unescape(saved)


def _number(saved: str) -> float | str:
    try:
        return float(saved)
    except ValueError:  # Some scripts store text without saying so.
        return saved.strip()


def _is_hidden(line: Element, size: str) -> bool:
    """A row or a column is also hidden by making it too narrow to see."""
    return is_on(line.get("hidden")) or float(line.get(size) or 1) < 0.5
