"""A Word document in reading order, as it stands with its tracked changes accepted.

This walks the XML itself, because python-docx passes over insertions, text boxes, content controls and notes.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from bot.core.notices.sources import LeftOut, Part, TrackedChanges
from bot.core.notices.unreadable import CannotRead
from bot.sources.formats.word.numbering import Numbering
from bot.sources.notation import table
from bot.sources.reading import Extract, Unreadable

MAX_COLUMNS = 63  # Word's own limit.

# A Fallback repeats its sibling for older programs; tabs in pPr are tab stops, not text.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote", "comment")


def read_word(archive: ZipFile, body_name: str) -> Extract:
    body = _part(archive, body_name)
    writer = _Writer(Numbering(_part(archive, "word/numbering.xml"), _part(archive, "word/styles.xml")))
    blocks = list(writer.blocks(body))
    for kind in _NOTES:
        for note in _part(archive, f"word/{kind}s.xml"):
            if text := " ".join(writer.blocks(note)):
                author = f" by {note.get('author')}" if note.get("author") else ""
                blocks.append(f"[{kind} {note.get('id')}{author}]: {text}")
    for name in sorted(archive.namelist()):
        margin = re.fullmatch(r"word/(header|footer)\d*\.xml", name)
        if margin and (text := " ".join(writer.blocks(_part(archive, name)))):
            line = f"[page {margin[1]}]: {text}"
            blocks += [] if line in blocks else [line]
    left_out = _left_out(body)
    if left_out and not blocks:
        raise Unreadable(CannotRead(reason="only_pictures"))
    tracked = any(element.tag in {"ins", "del"} for element in body.iter())
    return Extract("\n\n".join(blocks), (*left_out, *[TrackedChanges()] * tracked))


class _Writer:
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering

    def blocks(self, parent: Element) -> Iterator[str]:
        for element in _outermost(parent, "p", "tbl"):
            text = self._paragraph(element) if element.tag == "p" else self._table(element)
            if text:
                yield text

    def _paragraph(self, paragraph: Element) -> str:
        if not (text := self._inline(paragraph).strip()):
            return ""
        return self._numbering.prefix(paragraph) + text

    def _inline(self, element: Element) -> str:
        if element.tag in _SKIPPED:
            return ""
        if element.tag == "t":
            return element.text or ""
        if element.tag == "txbxContent":
            return f" [text box: {' '.join(self.blocks(element))}] "
        if (kind := element.tag.removesuffix("Reference")) in _NOTES:
            return f"[{kind} {element.get('id')}]"
        return _CHARACTERS.get(element.tag) or "".join(self._inline(child) for child in element)

    def _table(self, element: Element) -> str:
        return table(self._row(row) for row in _outermost(element, "tr"))

    def _row(self, row: Element) -> list[str]:
        cells = [""] * _columns(row.find("trPr/gridBefore"), default=0)
        for cell in _outermost(row, "tc"):
            cells.append(" ".join(self.blocks(cell)))
            cells += [""] * (_columns(cell.find("tcPr/gridSpan"), default=1) - 1)
        return cells


def _part(archive: ZipFile, name: str) -> Element:
    """One XML part without its namespaces, which differ between Word's strict and usual formats."""
    if name not in archive.namelist():
        return Element("absent")
    with archive.open(name) as member:
        # A sized read stops inflating at once if the member is larger than it declares.
        root = fromstring(member.read(archive.getinfo(name).file_size))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.keys():
            element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """The elements with these tags, seen through wrappers such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _outermost(child, *tags)


def _columns(setting: Element | None, default: int) -> int:
    return default if setting is None else min(int(setting.get("val", default)), MAX_COLUMNS)


def _left_out(body: Element) -> list[LeftOut]:
    kinds: dict[Part, tuple[str, ...]] = {
        "picture": ("pic", "imagedata"),
        "chart": ("chart",),
        "diagram": ("relIds",),
        "embedded document": ("altChunk",),
    }
    counts = {noun: len(list(_outermost(body, *tags))) for noun, tags in kinds.items()}
    return [LeftOut(part=part, count=count) for part, count in counts.items() if count]
