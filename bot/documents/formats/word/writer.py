"""The paragraphs and tables of one part of a Word document, as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.equations import from_office_math
from bot.documents.formats.word.numbering import Numbering
from bot.documents.formats.word.styles import Look, Settings, Styles
from bot.documents.model import Omissions
from bot.documents.notation import Span
from bot.documents.office import fields, graphics
from bot.documents.office.package import NOT_SHOWN, XmlPart, attribute, is_on, outermost, whole_number
from bot.documents.office.tables import merged_table

MAX_COLUMNS = 63  # Word's own limit.
NOTES = ("footnote", "endnote", "comment")

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


@dataclass
class Document:
    """What the parts of one document share."""

    styles: Styles
    numbering: Numbering
    has_backdrop: bool  # A page colour or a floating shape may lie behind white text.
    omissions: Omissions = field(default_factory=Omissions)
    unseen_notes: set[tuple[str, str]] = field(default_factory=set)  # The kind and id of each.


class Writer:
    """Writes one part, such as the body or the footnotes. It must be given the paragraphs in order."""

    def __init__(self, document: Document, part: XmlPart) -> None:
        self._document = document
        self._omissions = document.omissions
        self._part = part
        self._open_fields: list[str] = []  # The instruction of each field that has begun and not ended.

    def blocks(self, parent: Element, *, on_white: bool = True) -> Iterator[str]:
        """`on_white` is false where the background is not known, as in a table or a text box."""
        for element in outermost(parent, "p", "tbl", "altChunk"):
            if element.tag == "altChunk":
                self._omissions.parts["embedded document"] += 1
            elif text := self._paragraph(element, on_white) if element.tag == "p" else self._table(element):
                yield text

    def _paragraph(self, paragraph: Element, on_white: bool) -> str:
        settings = self._document.styles.of_paragraph(paragraph)
        text = notation.spans(self._spans(paragraph, settings, on_white)).strip()
        return self._document.numbering.prefix(paragraph) + text if text else ""

    def _spans(self, parent: Element, settings: Settings, on_white: bool) -> Iterator[Span]:
        for element in parent:
            match element.tag:
                case "r":
                    look = self._document.styles.look(element, settings)
                    if look.hidden or (look.white and on_white and not self._document.has_backdrop):
                        self._hide(element)
                    else:
                        yield from self._run(element, look, settings)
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
            if self._document.styles.look(run, settings).hidden:
                self._hide(run)
                run.clear()
        return from_office_math(equation)

    def _run(self, run: Element, look: Look, settings: Settings) -> Iterator[Span]:
        for element in run:
            if element.tag == "ruby":  # A reading aid above its word, as in Japanese.
                word, aid = (
                    notation.spans(self._spans(each, settings, False))
                    for each in (*element.findall("rubyBase"), *element.findall("rt"))
                )
                yield Span(f"{word}({aid})")
            elif (kind := element.tag.removesuffix("Reference")) in NOTES:
                yield Span(f"[{kind} {element.get('id')}]")
            elif element.tag in {"drawing", "pict", "object", "AlternateContent"}:
                yield Span(self._drawing(element))
            elif element.tag != "rPr":
                target = "".join(map(fields.link_target, self._open_fields[-2:]))
                yield Span(self._characters(element, look.font), look.struck, look.position, target)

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
                symbol = fields.symbol(self._open_fields.pop())
                return notation.symbols(*symbol) if symbol else ""
            case "instrText" if self._open_fields:
                self._open_fields[-1] += element.text or ""
        return _CHARACTERS.get(element.tag, "")

    def _drawing(self, element: Element) -> str:
        if element.tag in NOT_SHOWN:
            return ""
        if is_on(attribute(element, "docPr", "hidden")):
            self._hide(element)
            return ""
        match element.tag:
            case "txbxContent":
                return f" [text box: {' '.join(self.blocks(element, on_white=False))}] "
            case "chart":
                return f"\n{graphics.chart(self._part.follow(element.get('r:id')), self._omissions)}\n"
            case "relIds":
                return f"\n{graphics.diagram(self._part.follow(element.get('r:dm')), self._omissions)}\n"
            case "docPr":
                return notation.image(element.get("descr", ""))
            case "pic" | "imagedata":
                self._omissions.parts["picture"] += 1
                return ""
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
        return fields.link_target(link.get("instr", ""))

    def _hide(self, element: Element) -> None:
        self._omissions.hide("".join(text.text or "" for text in element.iter("t")))
        self._forget_notes(element)
        for mark in element.findall("fldChar"):  # A field may begin or end in a hidden run.
            self._characters(mark, "")

    def _forget_notes(self, element: Element) -> None:
        for kind in NOTES:
            marks = element.iter(f"{kind}Reference")
            self._document.unseen_notes.update((kind, mark.get("id", "")) for mark in marks)

    def _table(self, element: Element) -> str:
        rows: list[list[str]] = [[]]
        for row in outermost(element, "tr"):
            if (hidden := row.find("trPr/hidden")) is not None and is_on(hidden.get("val", "1")):
                self._hide(row)
            elif row.find("trPr/del") is None:
                rows.append(self._row(row, above=rows[-1]))
        return merged_table(rows)

    def _row(self, row: Element, above: list[str]) -> list[str]:
        cells = [""] * min(whole_number(attribute(row, "trPr/gridBefore")), MAX_COLUMNS)
        for cell in outermost(row, "tc"):
            if _continues(cell, "vMerge") and len(cells) < len(above):
                text = above[len(cells)]
            elif _continues(cell, "hMerge") and cells:
                text = cells[-1]
            else:
                text = " ".join(self.blocks(cell, on_white=False))
            cells += [text] * min(max(whole_number(attribute(cell, "tcPr/gridSpan")), 1), MAX_COLUMNS)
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
        states = [*box.findall("checked"), *box.findall("default")]
        return notation.tick(bool(states) and is_on(states[0].get("val", "1")))
    choices = dict(enumerate(start.iterfind("ffData/ddList/listEntry")))
    chosen = whole_number(
        attribute(start, "ffData/ddList/result") or attribute(start, "ffData/ddList/default")
    )
    return choices[chosen].get("val", "") if chosen in choices else ""
