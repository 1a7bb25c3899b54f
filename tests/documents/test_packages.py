"""The parts of an Office file are found as Office finds them."""

import io

import docx
import pptx
import pytest

from bot.documents.model import Unreadable
from tests.support.documents import archive, members
from tests.support.office import notes, read
from tests.support.spreadsheets import Tab, xlsx


def report():
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("Offers", 1)
    document.add_paragraph("Acme asks 48000.", style="List Number")
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.save(saved)
    return saved.getvalue()


def deck():
    slides, saved = pptx.Presentation(), io.BytesIO()
    slide = slides.slides.add_slide(slides.slide_layouts[0])
    slide.shapes.title.text = "Acme asks 48000."
    slide.notes_slide.notes_text_frame.text = "Draft"
    slides.save(saved)
    return saved.getvalue()


def workbook():
    return xlsx(Tab([["Vendor", "Price"], ["Acme", 48000]]))


def with_backslashes(name, content):
    if name.endswith(".rels"):
        content = content.replace(b'Target="slides/', b'Target="slides\\')
    return name.replace("/", "\\"), content


def in_capitals(name, content):
    return name.upper(), content


def with_leading_slashes(name, content):
    return f"/{name}", content


def under_other_names(name, content):
    for part in ("document", "presentation", "workbook", "styles", "numbering", "header1", "sharedStrings"):
        name = name.replace(f"{part}.xml", f"my {part}.xml")
        if name.endswith(".rels"):
            content = content.replace(f"{part}.xml".encode(), f"my%20{part}.xml".encode())
    return name, content


@pytest.mark.parametrize("build", [report, deck, workbook])
@pytest.mark.parametrize("change", [with_backslashes, in_capitals, with_leading_slashes, under_other_names])
def test_a_file_reads_the_same_however_its_parts_are_named(build, change):
    data = build()

    found = read(archive(dict(change(*member) for member in members(data).items())))

    assert "48000" in found.text
    assert found == read(data)


def edited(data, name, old, new):
    parts = members(data)
    assert old in parts[name]
    return archive(parts | {name: parts[name].replace(old, new)})


def test_a_sheet_whose_link_is_lost_is_not_passed_over():
    data = xlsx(Tab([["Acme"]]), finish=lambda book, sheet: book.add_worksheet("More").write("A1", "Bolt"))

    with pytest.raises(Unreadable, match="damaged"):
        read(edited(data, "xl/workbook.xml", b'r:id="rId2"', b'r:id="lost"'))


def with_text_box(old, new):
    data = xlsx(Tab([["Acme"]]), finish=lambda book, sheet: sheet.insert_textbox("E1", "Rate "))
    return read(edited(data, "xl/drawings/drawing1.xml", old, new))


def test_a_hidden_text_box_on_a_sheet_is_noted():
    found = with_text_box(b"<xdr:cNvPr ", b'<xdr:cNvPr hidden="1" ')

    assert "Rate" not in found.text and notes(found) == ["hidden text left out"]


@pytest.mark.parametrize("hidden", [0, 1])
def test_a_text_box_on_a_sheet_is_hidden_with_its_group(hidden):
    data = xlsx(Tab([["Acme"]]), finish=lambda book, sheet: sheet.insert_textbox("E1", "Rate"))
    group = b"<grpSp><nvGrpSpPr><cNvPr hidden='%d'/></nvGrpSpPr><xdr:sp " % hidden
    data = edited(data, "xl/drawings/drawing1.xml", b"<xdr:sp ", group)

    found = read(edited(data, "xl/drawings/drawing1.xml", b"</xdr:sp>", b"</xdr:sp></grpSp>"))

    assert ("Rate" in found.text, notes(found)) == (
        (False, ["hidden text left out"]) if hidden else (True, [])
    )


def test_an_equation_in_a_text_box_on_a_sheet_keeps_its_meaning():
    half = b"<oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath>"

    assert "[Text box: Rate 1/2]" in with_text_box(b"</a:p>", half + b"</a:p>").text
