"""A PowerPoint deck, slide by slide, with its speaker notes and comments.

This walks the XML itself, because python-pptx passes over equations, SmartArt and comments.
"""

import math
from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element

from bot.documents import drawings, notation
from bot.documents.file import File
from bot.documents.model import Embedded, Extract, Omissions
from bot.documents.notation import spell
from bot.documents.package import XmlPart, all_text, attribute, is_on, number_within, outermost, whole_number

MAX_LABEL_CHARS = 80

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "cxnSp")
_TITLES = {"title", "ctrTitle"}
_FIRST_ITEMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read(file: File) -> Extract:
    file.package.check_size()
    deck = file.package.main
    author_lists = (*deck.related("commentAuthors"), *deck.related("authors"))
    authors = {author.get("id", ""): author.get("name", "") for part in author_lists for author in part.root}
    omissions = Omissions()
    slides = []
    for number, slide in _slides(deck):
        if not _is_shown(slide):
            omissions.parts["hidden slide"] += 1
            omissions.chars += len(all_text(slide.root))
            continue
        blocks = Shapes(slide, omissions).blocks(_off_slide(slide, deck))
        if blocks := [*blocks, *_speaker_notes(slide, omissions), *_comments(slide, authors)]:
            slides.append(notation.slide(number, blocks))
    return omissions.extract("\n\n".join(slides))


def pictures(file: File) -> list[Embedded]:
    """Each picture that an audience sees, once and in order."""
    file.package.check_size()
    deck = file.package.main
    first_seen: dict[drawings.Picture, int] = {}
    for number, slide in _slides(deck):
        if _is_shown(slide):
            parked = _off_slide(slide, deck)
            shapes = (shape for shape in outermost(slide.root, "bg", *_SHAPES) if shape not in parked)
            for picture in drawings.pictures(shapes, slide):
                first_seen.setdefault(picture, number)
    return [Embedded(f"slide {number}", picture.load) for picture, number in first_seen.items()]


def _slides(deck: XmlPart) -> Iterator[tuple[int, XmlPart]]:
    for number, entry in enumerate(deck.root.iterfind("sldIdLst/sldId"), 1):
        slide = deck.follow(entry.get("r:id"))
        if slide.root.tag != "sld":
            raise ValueError(f"Slide {number} is missing.")
        yield number, slide


def _is_shown(slide: XmlPart) -> bool:
    return is_on(slide.root.get("show", "1"))


def _off_slide(slide: XmlPart, deck: XmlPart) -> set[Element]:
    """The shapes that were parked beside a slide, where no audience sees them."""
    limits = [whole_number(attribute(deck.root, "sldSz", side)) for side in ("cx", "cy")]
    return {
        shape for shape in outermost(slide.root, *_SHAPES) if all(limits) and _lies_outside(shape, limits)
    }


def _lies_outside(shape: Element, limits: list[int]) -> bool:
    if not (frames := shape.findall("xfrm") or shape.findall("*/xfrm")):
        return False
    left, top = (whole_number(attribute(frames[0], "off", axis)) for axis in ("x", "y"))
    width, height = (whole_number(attribute(frames[0], "ext", side)) for side in ("cx", "cy"))
    # A shape is turned about its centre, by 60,000ths of a degree.
    angle = math.radians(whole_number(frames[0].get("rot")) / 60_000)
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    centre = left + width / 2, top + height / 2
    reaches = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
    return any(
        at - reach >= limit or at + reach < 0
        for at, reach, limit in zip(centre, reaches, limits, strict=True)
    )


def _speaker_notes(slide: XmlPart, omissions: Omissions) -> Iterator[str]:
    for page in slide.related("notesSlide"):
        if text := "\n".join(Shapes(page, omissions).blocks()):
            yield notation.note("speaker notes", text)


def _comments(slide: XmlPart, authors: dict[str, str]) -> Iterator[str]:
    """Older comments hold plain text. Newer ones hold paragraphs, and replies."""
    for part in slide.related("comments"):
        for comment in (each for each in part.root.iter() if each.tag in {"cm", "reply"}):
            paragraphs = ("".join(each.itertext()) for each in comment.iterfind("txBody/p"))
            if text := comment.findtext("text") or " ".join(paragraphs):
                yield notation.note("comment", text, authors.get(comment.get("authorId", "")))


class Shapes:
    """Writes one slide, or one page of speaker notes: the title first, and then the order of a screen reader."""

    def __init__(self, part: XmlPart, omissions: Omissions) -> None:
        self._part = part
        self._omissions = omissions
        self._labels: dict[str, str] = {}  # Each shape's text by its id, for the lines that join shapes.
        self._connectors: list[Element] = []

    def blocks(self, off_slide: Collection[Element] = ()) -> list[str]:
        blocks: list[str] = []
        shapes = outermost(self._part.root, *_SHAPES)
        for shape in sorted(shapes, key=lambda each: _role(each) not in _TITLES):
            if shape in off_slide:
                self._omissions.hide(all_text(shape))
            else:
                blocks += self._shape(shape)
        blocks.append("\n".join(filter(None, map(self._connection, self._connectors))))
        self._omissions.parts["picture"] += len(self._part.root.findall("cSld/bg/bgPr/blipFill"))
        return [block for block in blocks if block.strip()]

    def _shape(self, shape: Element) -> Iterator[str]:
        if drawings.is_hidden(shape):
            self._omissions.hide(all_text(shape))
        elif shape.tag == "grpSp":
            for member in outermost(shape, *_SHAPES):
                yield from self._shape(member)
        elif shape.tag == "cxnSp":
            self._connectors.append(shape)
        elif shape.tag == "pic":
            plays = any(each.tag in {"videoFile", "audioFile"} for each in shape.iter())
            self._omissions.parts["recording" if plays else "picture"] += 1
            yield notation.image(attribute(shape, "*/cNvPr", "descr")).strip()
        elif shape.tag == "graphicFrame":
            yield self._graphic(shape)
        elif _role(shape) not in {"sldNum", "sldImg"}:
            self._omissions.parts["picture"] += len(shape.findall("spPr/blipFill"))
            text = "\n".join(self._paragraphs(shape))
            self._labels[attribute(shape, "*/cNvPr", "id")] = line = " ".join(text.split())
            text = notation.link(text, self._part.link_target(attribute(shape, "*/cNvPr/hlinkClick", "r:id")))
            yield f"# {line}" if line and _role(shape) in _TITLES else text

    def _graphic(self, frame: Element) -> str:
        for content in frame.iterfind("graphic/graphicData/*"):
            match content.tag:
                case "tbl":
                    return self._table(content)
                case "chart":
                    return drawings.chart(self._part.follow(content.get("r:id")), self._omissions)
                case "relIds":
                    return drawings.diagram(self._part.follow(content.get("r:dm")), self._omissions)
        self._omissions.parts["embedded document"] += 1
        return ""

    def _table(self, table: Element) -> str:
        rows: list[list[str]] = [[]]
        for row in table.iterfind("tr"):
            cells: list[str] = []
            for cell in row.iterfind("tc"):
                from_above, from_left = is_on(cell.get("vMerge")), is_on(cell.get("hMerge"))
                text = notation.continued(cells, rows[-1], from_above=from_above, from_left=from_left)
                cells.append(" ".join(self._paragraphs(cell)) if text is None else text)
            rows.append(cells)
        return notation.table(rows)

    def _paragraphs(self, shape: Element) -> Iterator[str]:
        counters: dict[int, int] = {}
        # The layout gives bullets to a slide's content area, unless a paragraph declines them.
        is_list = self._part.root.tag == "sld" and _role(shape) == "obj"
        for paragraph in shape.iterfind("txBody/p"):
            depth = number_within(attribute(paragraph, "pPr", "lvl"), 0, 8)
            inherited = shape.find(f"txBody/lstStyle/lvl{depth + 1}pPr/defRPr")
            text = drawings.paragraph_text(paragraph, self._part, self._omissions, inherited).strip()
            if not text:
                continue
            numbered, mark = paragraph.find("pPr/buAutoNum"), attribute(paragraph, "pPr/buChar", "char")
            deepest_counted = depth - 1 if numbered is None else depth
            counters = {at: n for at, n in counters.items() if at <= deepest_counted}
            if numbered is not None:
                counters[depth] = counters.get(depth, whole_number(numbered.get("startAt"), 1) - 1) + 1
                first = _FIRST_ITEMS.get(numbered.get("type", "")[:7], "1")
                text = f"{spell(counters[depth], first)}. {text}"
            elif mark or (is_list and paragraph.find("pPr/buNone") is None):
                text = f"{notation.bullet(mark, attribute(paragraph, 'pPr/buFont', 'typeface'))} {text}"
            yield "  " * depth + text

    def _connection(self, connector: Element) -> str:
        start, end = (
            self._labels.get(attribute(connector, f".//{tag}", "id"), "")[:MAX_LABEL_CHARS]
            for tag in ("stCxn", "endCxn")
        )
        back, forth = (
            attribute(connector, f"spPr/ln/{tag}", "type") not in {"", "none"}
            for tag in ("headEnd", "tailEnd")
        )
        arrow = "↔" if back and forth else "←" if back else "→" if forth else "—"
        return f"[line: {start} {arrow} {end}]" if start and end else ""


def _role(shape: Element) -> str:
    """Which placeholder of the layout a shape fills, such as "title". A free shape gives ""."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")
