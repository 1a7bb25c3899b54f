"""The cell styles and the styled strings of an .xlsx file."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element as SmallElement

from bot.documents.formats.sheets.number_formats import BUILT_IN, number_format
from bot.documents.formats.sheets.stream import Element, chunks, stream
from bot.documents.formats.sheets.styles import WHITE, CellStyle, Font, Runs
from bot.documents.notation import Position
from bot.documents.office.package import XmlPart, attribute, whole_number

_POSITIONS: dict[str, Position] = {"superscript": "raised", "subscript": "lowered"}
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Styles:
    """A workbook's cell styles, by the index that cells give in their `s` attribute."""

    def __init__(self, workbook: XmlPart, date_1904: bool) -> None:
        root = next((part.root for part in workbook.related("styles")), SmallElement("absent"))
        codes = BUILT_IN | {
            whole_number(each.get("numFmtId")): each.get("formatCode", "")
            for each in root.iterfind("numFmts/*")
        }
        fonts = dict(enumerate(root.iterfind("fonts/*")))
        fills = dict(enumerate(map(_background, root.iterfind("fills/*"))))
        self.default = CellStyle(Font(), number_format("General"))
        self.by_index: dict[str | None, CellStyle] = {}
        for index, style in enumerate(root.iterfind("cellXfs/xf")):
            font = fonts.get(whole_number(style.get("fontId")), SmallElement("absent"))
            colour = _colour(font.find("color"))
            self.by_index[str(index)] = CellStyle(
                _font(font),
                number_format(codes.get(whole_number(style.get("numFmtId")), ""), date_1904),
                is_invisible=bool(colour) and colour == fills.get(whole_number(style.get("fillId"))),
            )
        self.by_index[None] = self.by_index.get("0", self.default)
        # The formats that conditional rules apply, where they do more than add colour.
        self.meaningful_rules = {
            str(index)
            for index, rule in enumerate(root.iterfind("dxfs/dxf"))
            if rule.find("numFmt") is not None or any(_font(font).struck for font in rule.iterfind("font"))
        }


def shared_strings(part: XmlPart) -> Iterator[str | Runs]:
    if part.name in part.archive.namelist():
        yield from map(styled_text, stream(chunks(part.archive, part.name), "si"))


def styled_text(item: Element) -> str | Runs:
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


def _font(element: Element | SmallElement) -> Font:
    values = {str(child.tag).rpartition("}")[2]: child.get("val", "1") for child in element}
    return Font(
        values.get("name") or values.get("rFont", ""),
        values.get("strike") in ("1", "true"),
        _POSITIONS.get(values.get("vertAlign", ""), "normal"),
    )


def _background(fill: SmallElement) -> str:
    pattern = attribute(fill, "patternFill", "patternType")
    if pattern == "solid":
        return _colour(fill.find("patternFill/fgColor"))
    return WHITE if pattern in ("", "none") and fill.find("gradientFill") is None else ""


def _colour(element: SmallElement | None) -> str:
    """A name that is equal for equal colours, or "" for one that the application chooses."""
    if element is None or float(element.get("tint", 0)):
        return ""
    if element.get("theme") == "0" or element.get("indexed") in ("1", "9"):
        return WHITE
    if theme := element.get("theme"):
        return f"theme {theme}"
    return element.get("rgb", "")[-6:].upper()
