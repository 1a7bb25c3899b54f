"""The styles of an OpenDocument text, presentation or spreadsheet. Number styles become Excel's format codes."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.notation import Font, Position, spell
from bot.documents.package import StreamedElement, attribute, attributes, is_on, local_name, whole_number
from bot.documents.sheets.number_formats import NumberFormat, number_format
from bot.documents.sheets.workbook import WHITE, CellStyle

MAX_LEVELS = 10  # The deepest list that LibreOffice makes.
MAX_UNREADABLE_POINTS = 1
MAX_DIGITS = 30

# Under these conditions, the sections of a format mean what they mean in Excel without any.
_USUAL_CONDITIONS: tuple[list[str], ...] = ([], [">=0"], [">0", "<0"], [">0", "<0", "=0"])
_LINE_THROUGH = ("text-line-through-style", "text-line-through-type")
_NUMBER_STYLES = {"number-style", "currency-style", "percentage-style", "text-style"}


class Styles:
    """Styles by name. A later one replaces an earlier one, and all must be added before the first is looked up."""

    def __init__(self, *roots: Element) -> None:
        self._own: dict[tuple[str, str], dict[str, str]] = {}  # By family and name.
        self._font_families: dict[str, str] = {}
        self._sections: dict[str, tuple[str, list[dict[str, str]]]] = {}  # A code, and when others apply.
        self._lists: dict[str, Element] = {}
        self.properties = cache(self._properties)
        self.cell = cache(self._cell)
        for container in (each for root in roots for each in root if each.tag != "body"):
            self.add(container)
            self._lists |= {each.get("name", ""): each for each in container.iterfind("list-style")}
            if (outline := container.find("outline-style")) is not None:
                self._lists[""] = outline

    def add(self, container: Element | StreamedElement) -> None:
        for style in container:
            named, tag = attributes(style), local_name(style)
            name = named.get("name", "")
            if tag == "font-face":
                self._font_families[name] = named.get("font-family", name)
            elif tag == "style" and name:
                for properties in style:
                    named |= attributes(properties)
                # A line through text has a style and a type, and programs give either or both.
                if line := [named[key] for key in _LINE_THROUGH if key in named]:
                    named["struck"] = "false" if "none" in line else "true"
                self._own[named.get("family", ""), name] = named
            elif tag in _NUMBER_STYLES:
                code = "".join(_code(part, tag == "percentage-style") for part in style)
                self._sections[name] = code, [attributes(each) for each in style.iterfind("{*}map")]

    def font(self, properties: dict[str, str], around: Font) -> Font:
        """The font that a style's properties make of the font around its text."""
        face = properties.get("font-name", "")
        size = re.fullmatch(r"(\d*\.?\d+)pt", properties.get("font-size", ""))
        return Font(
            self._font_families.get(face) or properties.get("font-family") or face or around.name,
            is_on(properties["struck"]) if "struck" in properties else around.struck,
            _position(properties["text-position"]) if "text-position" in properties else around.position,
            hidden=properties["display"] == "none" if "display" in properties else around.hidden,
            illegible=float(size[1]) <= MAX_UNREADABLE_POINTS if size else around.illegible,
        )

    def is_struck_or_reformatted(self, name: str) -> bool:
        """For a style that a conditional rule applies, which the rule names as people see it."""
        named = (each for each in self._own.values() if each.get("display-name", each["name"]) == name)
        own = next(named, {})
        return "data-style-name" in own or is_on(own.get("struck"))

    def number_format(self, properties: dict[str, str]) -> NumberFormat:
        return number_format(self._format_code(properties.get("data-style-name", "")))

    def list_label(self, name: str, numbers: list[int]) -> str:
        """The bullet or number of an item, given its number at each level. The list named "" numbers headings."""
        level = self._level(name, len(numbers))
        if not level.get("num-format"):
            family, face = (attribute(level, "text-properties", key) for key in ("font-family", "font-name"))
            return notation.bullet(level.get("bullet-char", ""), family or face) if name else ""
        spelled = [
            spell(number, self._level(name, at).get("num-format", "")) for at, number in enumerate(numbers, 1)
        ]
        shown = spelled[-max(whole_number(level.get("display-levels")), 1) :]
        return level.get("num-prefix", "") + ".".join(shown) + level.get("num-suffix", "")

    def list_start(self, name: str, depth: int) -> int:
        return whole_number(self._level(name, depth).get("start-value"), 1)

    def _level(self, name: str, depth: int) -> Element:
        levels = self._lists.get(name, Element("absent"))
        return next((level for level in levels if level.get("level") == str(depth)), Element("absent"))

    def _properties(self, family: str, name: str) -> dict[str, str]:
        properties: dict[str, str] = {}
        seen = set()
        while name not in seen and (own := self._own.get((family, name))):
            seen.add(name)
            properties, name = own | properties, own.get("parent-style-name", "")
        return properties

    def _cell(self, name: str) -> CellStyle:
        properties = self.properties("table-cell", name)
        colour = "" if is_on(properties.get("use-window-font-color")) else properties.get("color", "")
        background = properties.get("background-color", "transparent").replace("transparent", f"#{WHITE}")
        is_invisible = colour.lower() == background.lower()
        return CellStyle(self.font(properties, Font()), self.number_format(properties), is_invisible)

    def _format_code(self, name: str) -> str:
        if name not in self._sections:
            return "General"
        last, choices = self._sections[name]
        conditions = [each["condition"].removeprefix("value()") for each in choices]
        sections = [self._sections.get(each["apply-style-name"], ("0", []))[0] for each in choices]
        if conditions not in _USUAL_CONDITIONS:
            sections = [
                f"[{test.replace('!=', '<>')}]{code}" for test, code in zip(conditions, sections, strict=True)
            ]
        return ";".join([*sections, last]) or ";;;"


def _code(part: Element | StreamedElement, is_percentage: bool) -> str:
    match local_name(part):
        case "number":
            named = attributes(part)
            blanks = whole_number(named.get("max-blank-integer-digits"))
            zeros = whole_number(named.get("min-integer-digits"), 1) - blanks
            digits = ["0"] * min(zeros, MAX_DIGITS) or ["#"]
            # Text between the digits, as in a phone number, is placed by the digits to its right.
            for embedded in part:
                right = whole_number(attributes(embedded).get("position"))
                digits = ["#"] * (min(right, MAX_DIGITS) - len(digits)) + digits
                if 0 < right <= len(digits):
                    digits[-right] = _quoted(embedded.text or "") + digits[-right]
                else:
                    digits[-1] += _quoted(embedded.text or "")
            decimals = "" if named.get("decimal-places", "0") == "0" else ".#"
            return "".join(digits) + decimals + "," * named.get("display-factor", "").count("000")
        case "scientific-number" | "fraction":
            return "0"
        case "text" | "currency-symbol":
            text = "".join(part.itertext())
            return "%".join(map(_quoted, text.split("%", 1))) if is_percentage else _quoted(text)
        case "text-content":
            return "@"
        case _:
            return ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '"\\""') + '"'


def _position(value: str) -> Position:
    """The value is "super", "sub" or a percentage by which the text is raised, and then its size."""
    if value.startswith(("sub", "-")):
        return "lowered"
    return "normal" if re.match(r"0*\.?0*%|$", value) else "raised"
