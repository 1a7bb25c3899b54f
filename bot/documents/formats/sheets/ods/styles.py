"""The styles of an OpenDocument spreadsheet. Its number styles are turned into Excel's format codes."""

import re
from functools import cache

from bot.documents.formats.sheets.number_formats import number_format
from bot.documents.formats.sheets.stream import Element, local_name
from bot.documents.formats.sheets.styles import WHITE, CellStyle, Font
from bot.documents.notation import Position
from bot.documents.office.package import whole_number

MAX_DIGITS = 30

# Under these conditions, the sections of a format mean what they mean in Excel without any.
_USUAL_CONDITIONS: tuple[list[str], ...] = ([], [">=0"], [">0", "<0"], [">0", "<0", "=0"])


def attributes(element: Element) -> dict[str, str]:
    """An element's attributes without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


class Styles:
    """Styles by name. All of them must be added before the first is looked up."""

    def __init__(self) -> None:
        self._own: dict[tuple[str, str], dict[str, str]] = {}
        self._families: dict[str, str] = {}
        self._sections: dict[str, tuple[str, list[tuple[str, str]]]] = {}
        self.cell = cache(self._cell)

    def add(self, container: Element) -> None:
        for style in container:
            named, tag = attributes(style), local_name(style)
            name = named.get("name", "")
            if tag == "font-face":
                self._families[name] = named.get("font-family", name)
            elif tag == "style":
                for properties in style:
                    named |= attributes(properties)
                self._own[named.get("family", ""), name] = named
            elif tag in ("number-style", "currency-style", "percentage-style", "text-style"):
                choices = [attributes(each) for each in style.iterfind("{*}map")]
                self._sections[name] = (
                    "".join(_code(part, tag == "percentage-style") for part in style),
                    [
                        (each["condition"].removeprefix("value()"), each["apply-style-name"])
                        for each in choices
                    ],
                )

    def is_hidden_table(self, name: str) -> bool:
        return self._properties("table", name).get("display") == "false"

    def is_struck_or_reformatted(self, name: str) -> bool:
        """For a style that a conditional rule applies, which the rule names as people see it."""
        own = next(
            (each for each in self._own.values() if each.get("display-name", each.get("name")) == name), {}
        )
        return "data-style-name" in own or self._font(own, Font()).struck

    def span(self, name: str, around: Font) -> Font:
        return self._font(self._properties("text", name), around)

    def _cell(self, name: str) -> CellStyle:
        properties = self._properties("table-cell", name)
        colour = properties.get("color", "") * (properties.get("use-window-font-color") != "true")
        background = properties.get("background-color", "transparent").replace("transparent", f"#{WHITE}")
        return CellStyle(
            self._font(properties, Font()),
            number_format(self._format_code(properties.get("data-style-name", ""))),
            is_invisible=colour.lower() == background.lower(),
        )

    def _properties(self, family: str, name: str) -> dict[str, str]:
        properties: dict[str, str] = {}
        seen = set()
        while name not in seen and (own := self._own.get((family, name))):
            seen.add(name)
            properties, name = own | properties, own.get("parent-style-name", "")
        return properties

    def _font(self, properties: dict[str, str], around: Font) -> Font:
        face, line = properties.get("font-name", ""), properties.get("text-line-through-style")
        # For a run of text, LibreOffice may give only the type of the line.
        line = line or properties.get("text-line-through-type")
        return Font(
            self._families.get(face, face) or properties.get("font-family") or around.name,
            around.struck if line is None else line != "none",
            _position(properties["text-position"]) if "text-position" in properties else around.position,
        )

    def _format_code(self, name: str) -> str:
        if name not in self._sections:
            return "General"
        last, choices = self._sections[name]
        is_usual = [condition for condition, _name in choices] in _USUAL_CONDITIONS
        sections = [
            ("" if is_usual else f"[{condition.replace('!=', '<>')}]")
            + self._sections.get(each, ("0", []))[0]
            for condition, each in choices
        ]
        return ";".join([*sections, last]) or ";;;"


def _code(part: Element, is_percentage: bool) -> str:
    match local_name(part):
        case "number":
            named = attributes(part)
            zeros = whole_number(named.get("min-integer-digits"), 1) - whole_number(
                named.get("max-blank-integer-digits")
            )
            digits = ["0"] * min(zeros, MAX_DIGITS) or ["#"]
            # Text between the digits, as in a phone number, is placed by the digits to its right.
            for embedded in part:
                right = whole_number(attributes(embedded).get("position"))
                digits = ["#"] * (min(right, MAX_DIGITS) - len(digits)) + digits
                if 0 < right <= len(digits):
                    digits[-right] = _quoted(embedded.text or "") + digits[-right]
                else:
                    digits[-1] += _quoted(embedded.text or "")
            decimals = ".#" * (named.get("decimal-places", "0") != "0")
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
    if value.startswith("sub") or value.startswith("-"):
        return "lowered"
    return "normal" if re.match(r"0*\.?0*%|$", value) else "raised"
