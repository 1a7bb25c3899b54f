"""The headings, bullets and clause numbers that Word draws but does not store. People cite "clause 3.2"."""

import re
from xml.etree.ElementTree import Element

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"} | {
    10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i",
}  # fmt: skip


class Numbering:
    """Counts as it goes, so it must be shown the paragraphs in order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._lists = {entry.get("numId"): entry for entry in numbering.iter("num")}
        self._schemes = {scheme.get("abstractNumId"): scheme for scheme in numbering.iter("abstractNum")}
        self._counters: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def prefix(self, paragraph: Element) -> str:
        style = self._styles.get(_value(paragraph, "pPr/pStyle"), Element("style"))
        heading = re.fullmatch(r"heading (\d)", _value(style, "name"), re.I)
        list_id, depth = (
            _value(paragraph, f"pPr/numPr/{name}") or _value(style, f"pPr/numPr/{name}")
            for name in ("numId", "ilvl")
        )
        marks = ("#" * int(heading[1]) if heading else "", self._label(list_id, int(depth or 0)))
        return "".join(f"{mark} " for mark in marks if mark)

    def _label(self, list_id: str, depth: int) -> str:
        if (entry := self._lists.get(list_id)) is None:
            return ""
        scheme_id = _value(entry, "abstractNumId")
        scheme = self._schemes.get(scheme_id, Element("abstractNum"))
        levels = {int(level.get("ilvl", 0)): level for level in [*scheme.iter("lvl"), *entry.iter("lvl")]}
        if depth not in levels or _value(levels[depth], "numFmt") == "bullet":
            return "  " * min(depth, 8) + "-"

        # Lists of one scheme share their counters; an item resets the levels below its own.
        counters = {at: n for at, n in self._counters.get(scheme_id, {}).items() if at <= depth}
        counters[depth] = counters[depth] + 1 if depth in counters else _start(levels[depth])
        restart = _value(entry, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counters[depth] = int(restart)
        self._begun.add((list_id, depth))
        self._counters[scheme_id] = counters

        def fill(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            level = levels.get(at, levels[depth])
            return _spell(counters.get(at, _start(level)), _value(level, "numFmt"))

        return re.sub(r"%(\d)", fill, _value(levels[depth], "lvlText"))


def _value(parent: Element, path: str) -> str:
    found = parent.find(path)
    return "" if found is None else found.get("val", "")


def _start(level: Element) -> int:
    return int(_value(level, "start") or 1)


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter"):
        laps, letter = divmod(number - 1, 26)
        spelled = chr(ord("a") + letter) * (laps + 1)
    elif style.endswith("Roman"):
        spelled = ""
        for value, numeral in _ROMAN.items():
            times, number = divmod(number, value)
            spelled += numeral * times
    else:
        return str(number)
    return spelled.upper() if style.startswith("upper") else spelled
