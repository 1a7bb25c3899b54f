"""The headings, bullets and clause numbers that Word draws but does not store. People cite "clause 3.2"."""

import re
from xml.etree.ElementTree import Element

from bot.documents.notation import bullet
from bot.documents.office.counting import spell
from bot.documents.office.package import attribute, whole_number

_FIRST_ITEMS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


class Numbering:
    """Counts as it goes, so it must be shown the paragraphs in order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._lists = {entry.get("numId"): entry for entry in numbering.iter("num")}
        self._schemes = {scheme.get("abstractNumId"): scheme for scheme in numbering.iter("abstractNum")}
        self._counters: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def prefix(self, paragraph: Element) -> str:
        style = self._styles.get(attribute(paragraph, "pPr/pStyle"), Element("style"))
        heading = re.fullmatch(r"heading (\d)", attribute(style, "name"), re.I)
        list_id, depth = (
            attribute(paragraph, f"pPr/numPr/{name}") or attribute(style, f"pPr/numPr/{name}")
            for name in ("numId", "ilvl")
        )
        marks = ("#" * int(heading[1]) if heading else "", self._label(list_id, whole_number(depth)))
        return "".join(f"{mark} " for mark in marks if mark)

    def _label(self, list_id: str, depth: int) -> str:
        if (entry := self._lists.get(list_id)) is None:
            return ""
        scheme_id = attribute(entry, "abstractNumId")
        scheme = self._schemes.get(scheme_id, Element("abstractNum"))
        levels = {
            whole_number(level.get("ilvl")): level for level in [*scheme.iter("lvl"), *entry.iter("lvl")]
        }
        if depth not in levels or attribute(levels[depth], "numFmt") == "bullet":
            level = levels.get(depth, Element("lvl"))
            font = attribute(level, "rPr/rFonts", "ascii")
            return "  " * min(max(depth, 0), 8) + bullet(attribute(level, "lvlText"), font)

        # Lists of one scheme share their counters; an item resets the levels below its own.
        counters = {at: n for at, n in self._counters.get(scheme_id, {}).items() if at <= depth}
        counters[depth] = counters[depth] + 1 if depth in counters else _start(levels[depth])
        restart = attribute(entry, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counters[depth] = whole_number(restart)
        self._begun.add((list_id, depth))
        self._counters[scheme_id] = counters

        def fill(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            level = levels.get(at, levels[depth])
            return spell(counters.get(at, _start(level)), _FIRST_ITEMS.get(attribute(level, "numFmt"), "1"))

        return re.sub(r"%(\d)", fill, attribute(levels[depth], "lvlText"))


def _start(level: Element) -> int:
    return whole_number(attribute(level, "start"), 1)
