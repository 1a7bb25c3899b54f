"""The parts of an Office file are found as Office finds them."""

import io

import docx
import pptx
import pytest

from tests.support.documents import archive, members
from tests.support.office import read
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
