"""The styles and list numbers of an OpenDocument file."""

import re
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.notation import Position, spell
from bot.documents.package import attribute, whole_number

MAX_LEVELS = 10  # The deepest list that LibreOffice makes.
MAX_UNREADABLE_POINTS = 1


@dataclass(frozen=True)
class Look:
    """What matters to the meaning in a text's appearance."""

    hidden: bool = False
    tiny: bool = False
    struck: bool = False
    position: Position = "normal"
    font: str = ""
    target: str = ""


class Styles:
    """The styles in these parts. One in a later part replaces one of the same name in an earlier part."""

    def __init__(self, *roots: Element) -> None:
        elements = [element for root in roots for group in root if group.tag != "body" for element in group]
        self._styles = {
            (each.get("family"), each.get("name")): each for each in elements if each.tag == "style"
        }
        self._fonts = {
            each.get("name"): each.get("font-family", "") for each in elements if each.tag == "font-face"
        }
        self._lists = {each.get("name", ""): each for each in elements if each.tag == "list-style"}
        self._lists[""] = next((each for each in elements if each.tag == "outline-style"), Element("absent"))
        self._inherited: dict[tuple[str, str | None], dict[str, str]] = {}

    def properties(self, family: str, name: str | None) -> dict[str, str]:
        if (family, name) not in self._inherited:
            self._inherited[family, name] = {}  # Ends the search if a style is its own parent.
            if (style := self._styles.get((family, name))) is not None:
                found = dict(self.properties(family, style.get("parent-style-name")))
                for group in style:
                    found |= group.attrib
                self._inherited[family, name] = found
        return self._inherited[family, name]

    def look(self, element: Element, look: Look) -> Look:
        """The look inside a paragraph or a span, given the look around it."""
        settings = self.properties(
            "text" if element.tag == "span" else "paragraph", element.get("style-name")
        )
        if "display" in settings:
            look = replace(look, hidden=settings["display"] == "none")
        if size := re.fullmatch(r"(\d*\.?\d+)pt", settings.get("font-size", "")):
            look = replace(look, tiny=float(size[1]) <= MAX_UNREADABLE_POINTS)
        if line := settings.get("text-line-through-style"):
            look = replace(look, struck=line != "none")
        if position := settings.get("text-position"):
            lowered, level = position.startswith(("sub", "-")), re.match(r"0(?:\.0*)?%", position)
            look = replace(look, position="normal" if level else "lowered" if lowered else "raised")
        if font := settings.get("font-family") or settings.get("font-name"):
            look = replace(look, font=self._fonts.get(font, font))
        return look

    def list_label(self, name: str, numbers: list[int]) -> str:
        """The bullet or number of an item, given its number at each level. The list named "" numbers headings."""
        level = self._level(name, len(numbers))
        if not level.get("num-format"):
            font = attribute(level, "text-properties", "font-family") or attribute(
                level, "text-properties", "font-name"
            )
            return notation.bullet(level.get("bullet-char", ""), font) if name else ""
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
