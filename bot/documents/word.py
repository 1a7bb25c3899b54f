"""A Word document in reading order, as it stands with its tracked changes accepted.

This walks the XML itself, because python-docx passes over insertions, text boxes, content controls and notes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.documents import drawings, notation
from bot.documents.equations import from_office_math
from bot.documents.file import File
from bot.documents.model import Embedded, Extract, Omissions
from bot.documents.notation import OFFICE_POSITIONS, Font, Span, bullet, spell
from bot.documents.notices import TrackedChanges
from bot.documents.package import (
    NOT_SHOWN,
    XmlPart,
    all_text,
    attribute,
    is_on,
    is_switched_on,
    number_within,
    outermost,
    whole_number,
)

# Word counts sizes and offsets in half points.
MAX_UNREADABLE_SIZE = 2
MIN_OFFSET = 6

Settings = dict[str, dict[str, str]]  # The attributes of each setting, by its tag.

_FIRST_ITEMS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}

MAX_COLUMNS = 63  # Word's own limit.
NOTES = ("footnote", "endnote", "comment")

_DRAWINGS = {"drawing", "pict", "object", "AlternateContent"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s"\\]\S*))(?:.*?\\l\s+"([^"]*)")?', re.I | re.S)
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,3})\s.*?\\f\s*"([^"]*)"', re.I | re.S)


def read(file: File) -> Extract:
    body = file.package.main
    writer = Writer(body)
    blocks = writer.write(body, body.root)
    # A logo in the page header is worth a note, but not a question to the asker.
    in_body = set(writer.omissions.parts)
    blocks += [*writer.notes(), *dict.fromkeys(writer.margins())]
    changes = [TrackedChanges()] if any(element.tag in {"ins", "del"} for element in body.root.iter()) else []
    return writer.omissions.extract("\n\n".join(blocks), *changes, to_confirm=in_body)


def pictures(file: File) -> list[Embedded]:
    """Each picture of the body once. They are found by writing the text, so what hides text hides them too."""
    body = file.package.main
    writer = Writer(body)
    writer.write(body, body.root)
    return [Embedded("", picture.load) for picture in dict.fromkeys(drawings.pictures(writer.pictures, body))]


class Styles:
    """The styles of one document. A style with no id applies to nothing."""

    def __init__(self, styles: Element) -> None:
        self._styles = {name: style for style in styles.iter("style") if (name := style.get("styleId"))}
        self._defaults = _settings(styles, "docDefaults/rPrDefault/rPr/*")
        self._inherited: dict[str, Settings] = {}
        # The default paragraph style has its id in the author's language, such as "Standard".
        defaults = (name for name, style in self._styles.items() if is_on(style.get("default")))
        self._normal = next(
            (name for name in defaults if self.named(name).get("type") == "paragraph"), "Normal"
        )

    def named(self, style_id: str) -> Element:
        return self._styles.get(style_id, Element("style"))

    def of_paragraph(self, paragraph: Element, table_style: str) -> Settings:
        """The settings that a paragraph hands down to its runs."""
        style = self._of_style(attribute(paragraph, "pPr/pStyle") or self._normal)
        return self._defaults | self._of_style(table_style) | style | _settings(paragraph, "pPr/shd")

    def font(self, run: Element, paragraph: Settings, on_white: bool) -> Font:
        own = _settings(run, "rPr/*")
        settings = paragraph | self._of_style(own.get("rStyle", {}).get("val", "")) | own

        def value(tag: str, name: str = "val") -> str:
            return settings.get(tag, {}).get(name, "")

        def is_set(tag: str) -> bool:
            return tag in settings and is_on(settings[tag].get("val", "1"))

        is_offset = whole_number(value("position")) >= MIN_OFFSET
        unshaded = value("shd", "fill").lower() in {"", "auto", "ffffff"} and value("shd") != "solid"
        is_white = value("color").lower() == "ffffff" and unshaded and not value("highlight")
        return Font(
            name=value("rFonts", "ascii") or value("rFonts", "hAnsi"),
            struck=is_set("strike") or is_set("dstrike"),
            position="raised" if is_offset else OFFICE_POSITIONS.get(value("vertAlign"), "normal"),
            hidden=is_set("vanish"),
            illegible=(is_white and on_white) or 0 < whole_number(value("sz")) <= MAX_UNREADABLE_SIZE,
        )

    def _of_style(self, style_id: str) -> Settings:
        if style_id not in self._inherited:
            self._inherited[style_id] = {}  # Ends the search if a style is based on itself.
            if (style := self._styles.get(style_id)) is not None:
                base = self._of_style(attribute(style, "basedOn"))
                self._inherited[style_id] = base | _settings(style, "pPr/shd") | _settings(style, "rPr/*")
        return self._inherited[style_id]


def _settings(parent: Element, path: str) -> Settings:
    return {setting.tag: setting.attrib for setting in parent.iterfind(path)}


class Numbering:
    """Counts as it goes, so it must be shown the paragraphs in order."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {entry.get("numId"): entry for entry in numbering.iter("num")}
        self._schemes = {scheme.get("abstractNumId"): scheme for scheme in numbering.iter("abstractNum")}
        self._counters: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def marks(self, paragraph: Element) -> tuple[str, str]:
        """A paragraph's heading marks, and its number or bullet. Either may be empty."""
        style = self._styles.named(attribute(paragraph, "pPr/pStyle"))
        heading = re.fullmatch(r"heading (\d)", attribute(style, "name"), re.I)
        list_id, depth = (
            attribute(paragraph, f"pPr/numPr/{name}") or attribute(style, f"pPr/numPr/{name}")
            for name in ("numId", "ilvl")
        )
        return "#" * int(heading[1]) if heading else "", self._label(list_id, whole_number(depth))

    def _label(self, list_id: str, depth: int) -> str:
        if (entry := self._lists.get(list_id)) is None:
            return ""
        scheme_id = attribute(entry, "abstractNumId")
        scheme = self._schemes.get(scheme_id, Element("abstractNum"))
        levels = {
            whole_number(level.get("ilvl")): level for level in [*scheme.iter("lvl"), *entry.iter("lvl")]
        }
        own = levels.get(depth, Element("lvl"))
        pattern = attribute(own, "lvlText")
        if depth not in levels or attribute(own, "numFmt") == "bullet":
            return "  " * min(depth, 8) + bullet(pattern, attribute(own, "rPr/rFonts", "ascii"))

        # Lists of one scheme share their counters; an item resets the levels below its own.
        counters = {at: n for at, n in self._counters.get(scheme_id, {}).items() if at <= depth}
        counters[depth] = counters[depth] + 1 if depth in counters else _start(own)
        restart = attribute(entry, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counters[depth] = whole_number(restart)
        self._begun.add((list_id, depth))
        self._counters[scheme_id] = counters

        def fill(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            level = levels.get(at, own)
            return spell(counters.get(at, _start(level)), _FIRST_ITEMS.get(attribute(level, "numFmt"), "1"))

        return re.sub(r"%(\d)", fill, pattern)


def _start(level: Element) -> int:
    return whole_number(attribute(level, "start"), 1)


class Writer:
    """Writes one document. It counts list items and follows fields as it goes, so the order matters."""

    def __init__(self, body: XmlPart) -> None:
        body.package.check_size()
        self.omissions = Omissions()
        self.pictures: list[Element] = []  # Those that were passed in the text that shows.
        self._body = body
        self._styles = Styles(_root_of(body, "styles"))
        self._numbering = Numbering(_root_of(body, "numbering"), self._styles)
        self._margins = [(kind, part) for kind in ("footer", "header") for part in _parts(body, kind)]
        # A page colour or a floating shape may lie behind white text.
        self._is_white = not (_has_backdrop(body) or any(_has_backdrop(part) for _, part in self._margins))
        self._unseen_notes: set[tuple[str, str]] = set()  # The kind and id of each.
        self._part = body  # The one being written, which knows where its links lead.
        self._open_fields: list[str] = []  # The instruction of each field that has begun and not ended.

    def write(self, part: XmlPart, parent: Element) -> list[str]:
        if part is not self._part:
            self._part, self._open_fields = part, []
        return list(self._blocks(parent, self._is_white))

    def notes(self) -> Iterator[str]:
        for kind in NOTES:
            for part in _parts(self._body, f"{kind}s"):
                for note in part.root:
                    is_seen = (kind, note.get("id")) not in self._unseen_notes
                    if is_seen and (text := " ".join(self.write(part, note))):
                        yield notation.note(f"{kind} {note.get('id')}", text, note.get("author"))

    def margins(self) -> Iterator[str]:
        for kind, part in self._margins:
            if text := " ".join(self.write(part, part.root)):
                yield notation.note(f"page {kind}", text)

    def _blocks(self, parent: Element, on_white: bool, table_style: str = "") -> Iterator[str]:
        """`on_white` is false where the background is not known, as in a table or a text box."""
        for element in outermost(parent, "p", "tbl", "altChunk"):
            if element.tag == "altChunk":
                self.omissions.parts["embedded document"] += 1
                continue
            is_table = element.tag == "tbl"
            if text := self._table(element) if is_table else self._paragraph(element, on_white, table_style):
                yield text

    def _paragraph(self, paragraph: Element, on_white: bool, table_style: str) -> str:
        settings = self._styles.of_paragraph(paragraph, table_style)
        if text := notation.spans(self._spans(paragraph, settings, on_white)).strip():
            return " ".join(filter(None, [*self._numbering.marks(paragraph), text]))
        # Word numbers an empty paragraph too, as in a table's first column, unless its end mark does not show.
        end = next(paragraph.iterfind("pPr"), Element("pPr"))
        is_gone = any(end.find(path) is not None for path in ("rPr/del", "rPr/moveFrom", "sectPr"))
        font = self._styles.font(end, settings, on_white)
        if is_gone or font.hidden:
            return ""
        _heading, label = self._numbering.marks(paragraph)
        return label if any(map(str.isalnum, label)) and not font.illegible else ""

    def _spans(self, parent: Element, settings: Settings, on_white: bool) -> Iterator[Span]:
        for element in parent:
            match element.tag:
                case "r":
                    yield from self._run(element, self._styles.font(element, settings, on_white), settings)
                case "oMath" | "oMathPara":
                    yield Span(self._equation(element, settings))
                case "hyperlink" | "fldSimple":
                    target = self._target(element)
                    for span in self._spans(element, settings, on_white):
                        yield replace(span, target=target or span.target)
                case "del" | "moveFrom":
                    self._forget_notes(element)
                case tag if tag not in {"pPr", "sdtPr", "Fallback"}:
                    yield from self._spans(element, settings, on_white)

    def _equation(self, equation: Element, settings: Settings) -> str:
        for run in list(equation.iter("r")):
            font = self._styles.font(run, settings, on_white=False)
            if font.hidden or font.illegible:
                self._hide(run)
                run.clear()
        return from_office_math(equation)

    def _run(self, run: Element, font: Font, settings: Settings) -> Iterator[Span]:
        for element in run:
            if font.hidden or (font.illegible and element.tag not in _DRAWINGS):
                self._hide(element)
            elif element.tag == "ruby":  # A reading aid above its word, as in Japanese.
                word, aid = (
                    notation.spans(self._spans(each, settings, False))
                    for each in (*element.findall("rubyBase"), *element.findall("rt"))
                )
                yield Span(f"{word}({aid})")
            elif (kind := element.tag.removesuffix("Reference")) in NOTES:
                yield Span(f"[{kind} {element.get('id')}]")
            elif element.tag in _DRAWINGS:
                yield Span(self._drawing(element))
            elif element.tag != "rPr":
                target = "".join(map(field_target, self._open_fields[-2:]))
                yield Span(self._characters(element, font.name), font.struck, font.position, target)

    def _characters(self, element: Element, font: str) -> str:
        match element.tag:
            case "t":
                return notation.symbols(element.text or "", font)
            case "sym":
                return notation.symbols(_character(element), element.get("font", ""))
            case "fldChar" if element.get("fldCharType") == "begin":
                self._open_fields.append("")
                return _form_field(element)
            case "fldChar" if element.get("fldCharType") == "end" and self._open_fields:
                symbol = field_symbol(self._open_fields.pop())
                return notation.symbols(*symbol) if symbol else ""
            case "instrText" if self._open_fields:
                self._open_fields[-1] += element.text or ""
        return _CHARACTERS.get(element.tag, "")

    def _drawing(self, element: Element) -> str:
        if element.tag in NOT_SHOWN:
            return ""
        if drawings.is_hidden(element):
            self._hide(element)
            return ""
        match element.tag:
            case "txbxContent":
                return notation.text_box(" ".join(self._blocks(element, on_white=False)))
            case "chart":
                return f"\n{drawings.chart(self._part.follow(element.get('r:id')), self.omissions)}\n"
            case "relIds":
                return f"\n{drawings.diagram(self._part.follow(element.get('r:dm')), self.omissions)}\n"
            case "docPr":
                return notation.image(element.get("descr", ""))
            case "pic" | "imagedata":
                self.omissions.parts["picture"] += 1
                self.pictures.append(element)
                return ""
            case "blipFill":  # A shape that is filled with a picture.
                self.pictures.append(element)
            case "textpath" if element.get("string"):
                return f" [watermark: {element.get('string')}] "
            case "sym":  # An emoji or a symbol that newer versions of Word wrap for older ones.
                return self._characters(element, "")
            case "symEx":
                return _character(element)
        return "".join(map(self._drawing, element))

    def _target(self, link: Element) -> str:
        if address := self._part.link_target(link.get("r:id")):
            return f"{address}#{link.get('anchor')}" if link.get("anchor") else address
        return field_target(link.get("instr", ""))

    def _hide(self, element: Element) -> None:
        self.omissions.hide(all_text(element))
        self._forget_notes(element)
        if element.tag == "fldChar":  # A field may begin or end in a hidden run.
            self._characters(element, "")

    def _forget_notes(self, element: Element) -> None:
        for kind in NOTES:
            marks = element.iter(f"{kind}Reference")
            self._unseen_notes.update((kind, mark.get("id", "")) for mark in marks)

    def _table(self, element: Element) -> str:
        rows: list[list[str]] = [[]]
        for row in outermost(element, "tr"):
            if is_switched_on(row, "trPr/hidden"):
                self._hide(row)
            elif row.find("trPr/del") is not None:
                self._forget_notes(row)
            else:
                rows.append(self._row(row, attribute(element, "tblPr/tblStyle"), above=rows[-1]))
        return notation.table(rows)

    def _row(self, row: Element, style: str, above: list[str]) -> list[str]:
        cells = [""] * number_within(attribute(row, "trPr/gridBefore"), 0, MAX_COLUMNS)
        for cell in outermost(row, "tc"):
            from_above, from_left = _continues(cell, "vMerge"), _continues(cell, "hMerge")
            if (text := notation.continued(cells, above, from_above=from_above, from_left=from_left)) is None:
                text = " ".join(self._blocks(cell, on_white=False, table_style=style))
            cells += [text] * number_within(attribute(cell, "tcPr/gridSpan"), 1, MAX_COLUMNS)
        return cells


def _character(symbol: Element) -> str:
    code = symbol.get("char", "")
    return chr(int(code, 16)) if re.fullmatch("0*[0-9a-fA-F]{1,5}", code) else "\ufffd"


def _continues(cell: Element, merge: str) -> bool:
    found = cell.find(f"tcPr/{merge}")
    return found is not None and found.get("val") != "restart"


def _form_field(start: Element) -> str:
    """An old-style form keeps the state of a check box or a drop-down list outside the text."""
    if (box := start.find("ffData/checkBox")) is not None:
        return notation.tick(is_switched_on(box, "default" if box.find("checked") is None else "checked"))
    choices = dict(enumerate(start.iterfind("ffData/ddList/listEntry")))
    chosen = whole_number(
        attribute(start, "ffData/ddList/result") or attribute(start, "ffData/ddList/default")
    )
    return choices[chosen].get("val", "") if chosen in choices else ""


def field_target(instruction: str) -> str:
    """Where a HYPERLINK field leads, unless that is a place in the same document."""
    if not (match := _HYPERLINK.match(instruction)):
        return ""
    address = match[1] or match[2] or ""
    return "" if address[:1] in {"", "#"} else address + (f"#{match[3]}" if match[3] else "")


def field_symbol(instruction: str) -> tuple[str, str] | None:
    """The character and the font of a SYMBOL field."""
    return (chr(int(match[1])), match[2]) if (match := _SYMBOL.match(instruction)) else None


def _parts(body: XmlPart, kind: str) -> list[XmlPart]:
    """A script may leave out the links to the parts, and rely on their usual names."""
    return body.related(kind) or body.package.named_like(rf"word/{kind}\d*\.xml")


def _root_of(body: XmlPart, kind: str) -> Element:
    return next((part.root for part in _parts(body, kind)), Element("absent"))


def _has_backdrop(part: XmlPart) -> bool:
    return any(element.tag in {"background", "anchor", "pict"} for element in part.root.iter())
