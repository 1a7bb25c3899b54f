"""Excel's .xlsx format.

The sheets are streamed through lxml. python-calamine reports no formats, fonts, errors or hidden rows, and
openpyxl is several times too slow for a large sheet.
"""

import re
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from bot.core.garbage import garbage_collection_paused
from bot.documents import drawings
from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.notation import OFFICE_POSITIONS, Font
from bot.documents.package import (
    StreamedElement,
    XmlPart,
    all_text,
    attribute,
    is_on,
    local_name,
    outermost,
    stream,
    whole_number,
)
from bot.documents.sheets.number_formats import BUILT_IN, number_format
from bot.documents.sheets.workbook import (
    LAST_COLUMN,
    LAST_ROW,
    MAX_UNPACKED_BYTES,
    WHITE,
    Area,
    CellPosition,
    CellStyle,
    Runs,
    Sheet,
    Workbook,
)

MAX_EXACT_DIGITS = 15

_TAGS = ("row", "col", "mergeCell", "hyperlink", "cfRule", "tablePart", "picture", "sparklineGroup")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FUNCTION_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")
_CONTROL = re.compile(rb"ObjectType=[\"'](?:Checkbox|Radio|Drop|List|Spin|Scroll|Label|Edit)[\"']")
_REFERENCE = re.compile(r"\$?([A-Za-z]*)\$?(\d*)")
_PLAIN = CellStyle()


@garbage_collection_paused()
def read(file: File) -> Extract:
    file.package.check_size(MAX_UNPACKED_BYTES)
    main, book = file.package.main, Workbook()
    loader = _CellLoader(main)
    people = {
        each.get("id"): each.get("displayName", "") for part in main.related("person") for each in part.root
    }
    for entry in main.root.iterfind("sheets/sheet"):
        if entry.get("state", "visible") != "visible":
            book.omissions.parts["hidden sheet"] += 1
        elif reference := entry.get("r:id"):  # A module of macros is listed too, with no part.
            part, sheet = main.follow(reference), book.add_sheet(entry.get("name", ""))
            loader.load(part, sheet)
            _read_comments(part, sheet, people)
            _read_drawings(part, sheet)
    # A picture that is placed in a cell is kept apart from the drawings.
    in_cells = main.related("richValueRel") or [file.package.part("xl/richData/richValueRel.xml")]
    book.omissions.parts["picture"] += len(in_cells[0].root)
    return book.extract()


def _cell_styles(styles: Element, date_1904: bool) -> Iterator[CellStyle]:
    own = styles.iterfind("numFmts/*")
    codes = BUILT_IN | {whole_number(each.get("numFmtId")): each.get("formatCode", "") for each in own}
    fonts = dict(enumerate(styles.iterfind("fonts/*")))
    fills = dict(enumerate(map(_background, styles.iterfind("fills/*"))))
    for style in styles.iterfind("cellXfs/xf"):
        font = fonts.get(whole_number(style.get("fontId")), Element("absent"))
        code = codes.get(whole_number(style.get("numFmtId")), "")
        colour = _colour(font.find("color"))
        is_invisible = bool(colour) and colour == fills.get(whole_number(style.get("fillId")))
        yield CellStyle(_font(font), number_format(code, date_1904), is_invisible)


def styled_text(item: StreamedElement) -> str | Runs:
    """A string item. Its phonetic guide, which a cell does not show, is passed over."""
    if len(item) == 1 and str(item[0].tag).endswith("t"):
        return unescape(item[0].text or "").strip()
    runs: Runs = [(unescape(item.findtext("{*}t") or ""), None)]
    for run in item.iterfind("{*}r"):
        properties = run.find("{*}rPr")
        runs.append((unescape(run.findtext("{*}t") or ""), None if properties is None else _font(properties)))
    return runs


def unescape(text: str) -> str:
    """Excel writes a character that XML cannot hold as in `_x000D_`."""
    if "_x" not in text:
        return text
    return _ESCAPE.sub(lambda found: char if (char := chr(int(found[1], 16))).isprintable() else " ", text)


def _font(element: StreamedElement | Element) -> Font:
    values = {local_name(child): child.get("val", "1") for child in element}
    return Font(
        values.get("name") or values.get("rFont", ""),
        is_on(values.get("strike")),
        OFFICE_POSITIONS.get(values.get("vertAlign", ""), "normal"),
    )


def _background(fill: Element) -> str:
    pattern = attribute(fill, "patternFill", "patternType")
    if pattern == "solid":
        return _colour(fill.find("patternFill/fgColor"))
    return WHITE if pattern in ("", "none") and fill.find("gradientFill") is None else ""


def _colour(element: Element | None) -> str:
    """A name that is equal for equal colours, or "" for one that the application chooses."""
    if element is None or float(element.get("tint", 0)):
        return ""
    if element.get("theme") == "0" or element.get("indexed") in ("1", "9"):
        return WHITE
    if theme := element.get("theme"):
        return f"theme {theme}"
    return element.get("rgb", "")[-6:].upper()


class _CellLoader:
    """Loads the cells of each sheet, with the styles and the strings that they refer to."""

    def __init__(self, main: XmlPart) -> None:
        styles = next((part.root for part in main.related("styles")), Element("absent"))
        date_1904 = is_on(attribute(main.root, "workbookPr", "date1904"))
        self._styles = {str(index): style for index, style in enumerate(_cell_styles(styles, date_1904))}
        # The formats that conditional rules apply, where they do more than add colour.
        self._meaningful_rules = {
            str(index)
            for index, rule in enumerate(styles.iterfind("dxfs/dxf"))
            if rule.find("numFmt") is not None or any(_font(font).struck for font in rule.iterfind("font"))
        }
        self._strings = [
            styled_text(item)
            for part in main.related("sharedStrings")
            if part.name in part.package
            for item in stream(part.package.chunks(part.name), "si")
        ]
        # A script cannot calculate. It saves 0 for each formula, and asks Excel to calculate on opening.
        self._is_uncalculated = is_on(attribute(main.root, "calcPr", "fullCalcOnLoad")) or (
            attribute(main.root, "calcPr", "calcOnSave") in ("0", "false") and not main.related("calcChain")
        )

    def load(self, part: XmlPart, sheet: Sheet) -> None:
        row = 0
        for element in stream(part.package.chunks(part.name), *_TAGS):
            match local_name(element):
                # The anchor of a form control also has elements called row and col, which hold only a number.
                case "row" if not (element.text or "").strip():
                    row = whole_number(element.get("r"), row + 1)
                    self._read_row(element, row, sheet)
                case "col" if _is_hidden(element, "width"):
                    first, last = whole_number(element.get("min")), whole_number(element.get("max"))
                    sheet.hidden_columns.update(range(max(first, 1), min(last, LAST_COLUMN) + 1))
                case "mergeCell":
                    sheet.merged.append(_area(element.get("ref", "")))
                case "hyperlink":
                    reference = next((value for key, value in element.items() if key.endswith("}id")), None)
                    if target := part.link_target(reference):
                        anchor = f"#{location}" if (location := element.get("location")) else ""
                        sheet.links.append((_area(element.get("ref", "")), target + anchor))
                case "cfRule":
                    sheet.has_other_colours = True
                    has_meaning = element.get("dxfId") in self._meaningful_rules
                    sheet.book.has_meaningful_rules |= has_meaning or element.get("type") == "iconSet"
                case "tablePart" | "picture":
                    sheet.has_other_colours = True
                case "sparklineGroup":
                    sheet.book.has_meaningful_rules = True

    def _read_row(self, element: StreamedElement, row: int, sheet: Sheet) -> None:
        if _is_hidden(element, "ht"):
            sheet.hidden_rows.add(row)
        column = 0
        for cell in element:
            reference = cell.get("r")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                self._read_cell(cell, (row, column), sheet)

    def _read_cell(self, cell: StreamedElement, place: CellPosition, sheet: Sheet) -> None:
        kind, style = cell.get("t", "n"), self._styles.get(cell.get("s", "0"), _PLAIN)
        saved, formula, inline = "", None, None
        for child in cell:
            match str(child.tag)[-2:].lstrip("}"):  # Quicker than `local_name`, and this runs for every cell.
                case "v":
                    saved = child.text or ""
                case "f":
                    formula = child
                case "is":
                    inline = child
        if formula is not None:
            written = _FUNCTION_PREFIX.sub("", formula.text or "")
            has_result = bool(saved) or kind in ("str", "inlineStr")  # The result may be an empty text.
            if not has_result or (self._is_uncalculated and saved in ("0", "0.0", "")):
                if formula.get("t") == "array" and ":" in formula.get("ref", ""):
                    sheet.uncalculated.append(_area(formula.get("ref", "")))
                sheet.put_formula(place, written, style, has_placeholder=has_result)
                return
            sheet.link_by_formula(place, written)
        if inline is not None:
            sheet.put(place, styled_text(inline), style)
        elif saved:
            sheet.put(place, self._value(kind, saved), style)

    def _value(self, kind: str, saved: str) -> float | str | Runs:
        match kind:
            case "s":
                return self._strings[int(saved)]
            case "b":
                return "TRUE" if is_on(saved) else "FALSE"
            case "d":
                return saved.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00")
            case "n" if len(saved) <= MAX_EXACT_DIGITS or not saved.isdigit():  # A long id would lose digits.
                return _number(saved)
            case _:
                return unescape(saved)


def _number(saved: str) -> float | str:
    try:
        return float(saved)
    except ValueError:  # Some scripts store text without saying so.
        return saved.strip()


def _is_hidden(line: StreamedElement, size: str) -> bool:
    """A row or a column is also hidden by making it too narrow to see."""
    return is_on(line.get("hidden")) or float(line.get(size) or 1) < 0.5


def _shapes(parent: Element) -> Iterator[Element]:
    """A group stands for its members only if it is hidden."""
    for shape in outermost(parent, "sp", "pic", "graphicFrame", "grpSp"):
        yield from _shapes(shape) if shape.tag == "grpSp" and not drawings.is_hidden(shape) else [shape]


def _read_drawings(part: XmlPart, sheet: Sheet) -> None:
    book = sheet.book
    for drawing in part.related("drawing"):
        for shape in _shapes(drawing.root):
            if drawings.is_hidden(shape):
                if shape.find(".//compatExt") is None:  # Otherwise it only stands in for a form control.
                    book.omissions.hide(all_text(shape))
            elif shape.tag == "sp":
                paragraphs = shape.iterfind("txBody/p")
                text = " ".join(drawings.paragraph_text(each, drawing, book.omissions) for each in paragraphs)
                if text.strip():
                    sheet.text_boxes.append(text)
            elif shape.tag == "pic":
                book.omissions.parts["picture"] += 1
            elif "chart" in (content := attribute(shape, "graphic/graphicData", "uri")):
                book.omissions.parts["chart"] += 1
            elif "diagram" in content:
                book.omissions.parts["diagram"] += 1
    book.omissions.parts["embedded document"] += len(part.related("oleObject") + part.related("package"))
    book.controls += len(part.related("control"))
    for legacy in part.related("vmlDrawing"):
        # Excel's own VML is not always well-formed XML.
        book.controls += len(_CONTROL.findall(part.package.read(legacy.name)))


def _read_comments(part: XmlPart, sheet: Sheet, people: dict[str | None, str]) -> None:
    """`people` holds the names of those who wrote threaded comments, by their ids."""
    for thread in part.related("threadedComment"):
        for each in thread.root.iterfind("threadedComment"):
            text = ("(resolved) " if is_on(each.get("done")) else "") + each.findtext("text", "")
            author = people.get(each.get("personId"), "")
            sheet.comments.append((_position(each.get("ref", "")), author, text))
    # Each thread is saved once more as a plain comment, for older programs.
    threaded = {where for where, _author, _text in sheet.comments}
    for comments in part.related("comments"):
        authors = dict(enumerate(author.text or "" for author in comments.root.iterfind("authors/author")))
        for each in comments.root.iterfind("commentList/comment"):
            if (where := _position(each.get("ref", ""))) not in threaded:
                text = unescape(all_text(each))
                sheet.comments.append((where, authors.get(whole_number(each.get("authorId")), ""), text))


@cache
def column_number(letters: str) -> int:
    return column_number(letters[:-1]) * 26 + ord(letters[-1].upper()) - ord("A") + 1 if letters else 0


def _position(reference: str) -> CellPosition:
    """A missing row or column is 0."""
    letters, digits = _REFERENCE.findall(reference)[0]
    return int(digits or 0), column_number(letters)


def _area(reference: str) -> Area:
    first, _, last = reference.partition(":")
    bottom, right = _position(last or first)
    return Area(*_position(first), bottom or LAST_ROW, right or LAST_COLUMN)
