"""What lies on top of a worksheet: comments, text boxes, charts, pictures and form controls."""

import re
from xml.etree.ElementTree import Element

from bot.documents.formats.sheets.sheet import Sheet
from bot.documents.formats.sheets.styles import Font, rich_text
from bot.documents.formats.sheets.workbook import Workbook
from bot.documents.formats.sheets.xlsx.references import place
from bot.documents.formats.sheets.xlsx.styles import unescape
from bot.documents.model import MAX_BYTES
from bot.documents.notation import Position
from bot.documents.notices import Part
from bot.documents.office.package import XmlPart, attribute, is_on, outermost, whole_number

_CONTROL = re.compile(rb"ObjectType=[\"'](?:Checkbox|Radio|Drop|List|Spin|Scroll|Label|Edit)[\"']")


def read_attachments(part: XmlPart, sheet: Sheet, book: Workbook, people: dict[str, str]) -> None:
    """`people` holds the names of those who wrote threaded comments, by their ids."""
    _read_comments(part, sheet, people)
    for drawing in part.related("drawing"):
        for shape in outermost(drawing.root, "sp", "pic", "graphicFrame"):
            if is_on(attribute(shape, "*/cNvPr", "hidden")):
                continue
            if shape.tag == "sp":
                sheet.text_boxes += filter(None, [_shape_text(shape)])
            elif kind := _kind(shape):
                book.omissions.parts[kind] += 1
    book.omissions.parts["embedded document"] += len(part.related("oleObject") + part.related("package"))
    book.controls += len(part.related("control"))
    for legacy in part.related("vmlDrawing"):
        if legacy.name in legacy.archive.namelist():
            # Excel's own VML is not always well-formed XML.
            with legacy.archive.open(legacy.name) as member:
                book.controls += len(_CONTROL.findall(member.read(MAX_BYTES)))


def _read_comments(part: XmlPart, sheet: Sheet, people: dict[str, str]) -> None:
    for thread in part.related("threadedComment"):
        for each in thread.root.iterfind("threadedComment"):
            text = "(resolved) " * is_on(each.get("done")) + each.findtext("text", "")
            sheet.comments.append(
                (place(each.get("ref", "")), people.get(each.get("personId", ""), ""), text)
            )
    # Each thread is saved once more as a plain comment, for older programs.
    threaded = {where for where, _author, _text in sheet.comments}
    for comments in part.related("comments"):
        authors = dict(enumerate(author.text or "" for author in comments.root.iterfind("authors/author")))
        for each in comments.root.iterfind("commentList/comment"):
            if (where := place(each.get("ref", ""))) not in threaded:
                text = unescape("".join(run.text or "" for run in each.iter("t")))
                sheet.comments.append((where, authors.get(whole_number(each.get("authorId")), ""), text))


def _kind(shape: Element) -> Part | None:
    if shape.tag == "pic":
        return "picture"
    content = attribute(shape, "graphic/graphicData", "uri")
    return "chart" if "chart" in content else "diagram" if "diagram" in content else None


def _shape_text(shape: Element) -> str:
    lines = (
        rich_text((run.findtext("t", ""), _run_font(run)) for run in paragraph if run.tag in ("r", "fld"))
        for paragraph in shape.iterfind("txBody/p")
    )
    return " ".join(lines).strip()


def _run_font(run: Element) -> Font:
    baseline = whole_number(attribute(run, "rPr", "baseline"))
    position: Position = "raised" if baseline > 0 else "lowered" if baseline < 0 else "normal"
    is_struck = attribute(run, "rPr", "strike") not in ("", "noStrike")
    return Font(attribute(run, "rPr/latin", "typeface"), is_struck, position)
