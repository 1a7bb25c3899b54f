"""Word documents arrive with the meaning that a person sees in them."""

import pytest

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.office import DIAGRAM, chart_xml, docx, notes, read, relationships


def run(text, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def paragraph(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def field(instruction, result="", data=""):
    return (
        f"<w:r><w:fldChar w:fldCharType='begin'><w:ffData>{data}</w:ffData></w:fldChar></w:r>"
        f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
        f"<w:r><w:fldChar w:fldCharType='separate'/></w:r>{result}<w:r><w:fldChar w:fldCharType='end'/></w:r>"
    )


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def cell(text, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{paragraph(run(text))}</w:tc>"


STRIKE, RAISED = "<w:strike/>", "<w:vertAlign w:val='superscript'/>"
WHITE = "<w:color w:val='FFFFFF'/>"
STYLES = (
    "<w:style w:styleId='Old'><w:rPr><w:strike/></w:rPr></w:style>"
    "<w:style w:styleId='Older'><w:basedOn w:val='Old'/></w:style>"
    "<w:style w:styleId='Secret'><w:basedOn w:val='Secret'/><w:rPr><w:vanish/></w:rPr></w:style>"
)
SEEN = {
    "~~90~~30 days": run("9", STRIKE) + run("0", "<w:dstrike/>") + run("30 days"),
    "~~old~~ new": run("old ", "<w:rStyle w:val='Older'/>") + run("new"),
    "~~gone~~ kept": "<w:pPr><w:pStyle w:val='Old'/></w:pPr>"
    + run("gone")
    + run(" kept", "<w:strike w:val='0'/>"),
    "10^6 jobs": run("10") + run("6", RAISED) + run(" jobs"),
    "2^(n+1)": run("2") + run("n+1", "<w:position w:val='8'/>"),
    "H_(2)O": run("H") + run("2", "<w:vertAlign w:val='subscript'/>") + run("O"),
    "$48,000[footnote 2]": run("$48,000")
    + f"<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id='2'/></w:r>",
    "☐☑": "<w:r><w:sym w:font='Wingdings' w:char='F0A8'/><w:sym w:font='Wingdings 2' w:char='0052'/></w:r>",
    "✓✗[symbol]": run("üû!", "<w:rFonts w:ascii='Wingdings'/>"),
    "≤5 μs": run("£5 m", "<w:rFonts w:ascii='Symbol'/>") + run("s"),
    "☑": field("FORMCHECKBOX", data="<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>"),
    "☐": field("FORMCHECKBOX", data="<w:checkBox><w:default w:val='1'/><w:checked w:val='0'/></w:checkBox>"),
    "No": field(
        "FORMDROPDOWN",
        data="<w:ddList><w:result w:val='1'/><w:listEntry w:val='Yes'/><w:listEntry w:val='No'/></w:ddList>",
    ),
    "✓": field(r'SYMBOL 252 \f "Wingdings"'),
    "[the terms](https://a.test/terms#fees)": (
        f"<w:hyperlink r:id='hyperlink' w:anchor='fees'>{run('the ')}{run('terms')}</w:hyperlink>"
    ),
    "[here](https://b.test/) now": field(' HYPERLINK "https://b.test/" ', run("here")) + run(" now"),
    "Contents": field(r' HYPERLINK \l "_Toc1" ', run("Contents")),
    "(a+b)/2 x^2": (
        f"<m:oMath><m:f><m:num>{math('a+b')}</m:num><m:den>{math('2')}</m:den></m:f>"
        f"<m:sSup><m:e>{math('x')}</m:e><m:sup>{math('2')}</m:sup></m:sSup></m:oMath>"
    ),
    "∑_(i=1)^n sqrt(i)": (
        f"<m:oMath><m:nary><m:naryPr><m:chr m:val='∑'/></m:naryPr><m:sub>{math('i=1')}</m:sub>"
        f"<m:sup>{math('n')}</m:sup><m:e><m:rad><m:deg/><m:e>{math('i')}</m:e></m:rad></m:e></m:nary></m:oMath>"
    ),
    "White on navy": run("White on navy", WHITE + "<w:shd w:fill='000080'/>"),
}


@pytest.mark.parametrize("seen", SEEN)
def test_text_keeps_the_marks_that_give_it_its_meaning(seen):
    links = relationships(hyperlink="https://a.test/terms")

    found = read(docx(paragraph(SEEN[seen]), styles=STYLES, parts={"word/_rels/document.xml.rels": links}))

    assert (found.text, found.notes) == (seen, ())


@pytest.mark.parametrize("how", ["<w:vanish/>", "<w:rStyle w:val='Secret'/>", WHITE, "<w:sz w:val='2'/>"])
def test_hidden_text_and_its_footnote_are_left_out_and_noted(how):
    hidden = f"<w:r><w:rPr>{how}</w:rPr><w:t>Our limit is 55,000.</w:t><w:footnoteReference w:id='1'/></w:r>"
    footnote = f"<w:footnote w:id='1'>{paragraph(run('Or 60,000.'))}</w:footnote>"

    found = read(
        docx(
            paragraph(run("The fee is fixed for the whole term of the contract."), hidden),
            styles=STYLES,
            footnotes=footnote,
        )
    )

    assert (found.text, notes(found)) == (
        "The fee is fixed for the whole term of the contract.",
        ["hidden text left out"],
    )
    assert not needs_confirmation(found.notes)


def test_a_merged_cell_stands_in_every_place_that_it_covers():
    rows = [
        cell("Acme", "<w:vMerge w:val='restart'/>") + cell("Basic") + cell("5"),
        cell("", "<w:vMerge/>") + cell("On request", "<w:gridSpan w:val='2'/>"),
        "<w:trPr><w:hidden/></w:trPr>" + cell("Rival") + cell("Basic") + cell("4"),
    ]

    found = read(docx(f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"))

    assert found.text == "| Acme | Basic | 5 |\n| Acme | On request | On request |"
    assert notes(found) == ["hidden text left out"]


def test_white_text_in_a_table_is_kept_since_its_style_may_shade_the_cell():
    assert (
        read(docx(f"<w:tbl><w:tr><w:tc>{paragraph(run('Plan', WHITE))}</w:tc></w:tr></w:tbl>")).text
        == "| Plan |"
    )


def test_a_bullet_that_is_a_cross_is_kept():
    numbering = (
        "<w:abstractNum w:abstractNumId='0'><w:lvl w:ilvl='0'><w:numFmt w:val='bullet'/><w:lvlText w:val='\uf0fb'/>"
        "<w:rPr><w:rFonts w:ascii='Wingdings'/></w:rPr></w:lvl></w:abstractNum>"
        "<w:num w:numId='1'><w:abstractNumId w:val='0'/></w:num>"
    )
    item = paragraph("<w:pPr><w:numPr><w:numId w:val='1'/></w:numPr></w:pPr>", run("Backups"))

    assert read(docx(item, numbering=numbering)).text == "- ✗ Backups"


def test_charts_and_diagrams_are_read_as_their_data():
    parts = {
        "word/_rels/document.xml.rels": relationships(chart="chart.xml", diagramData="data.xml"),
        "word/chart.xml": chart_xml({"Stay": 0.25, "Move": 0.5}, "0%"),
        "word/data.xml": DIAGRAM,
    }
    drawings = ["<c:chart r:id='chart'/>", "<a:relIds r:dm='diagramData'/>", "<c:chart r:id='lost'/>"]

    found = read(
        docx(
            "".join(paragraph(f"<w:r><w:drawing>{each}</w:drawing></w:r>") for each in drawings), parts=parts
        )
    )

    assert (
        found.text
        == "[chart]\n|  | Share |\n| Stay | 25% |\n| Move | 50% |\n\n[diagram]\n- Board\n  - Finance"
    )
    assert notes(found) == ["1 chart left out"]


def test_a_logo_in_the_page_header_is_noted_without_a_question():
    found = read(
        docx(paragraph(run("Offer")), header1=paragraph("<w:r><w:drawing><a:pic/></w:drawing></w:r>"))
    )

    assert notes(found) == ["1 picture left out"]
    assert not needs_confirmation(found.notes)


def test_hidden_text_inside_an_equation_is_left_out():
    hidden = "<m:r><m:rPr/><w:rPr><w:vanish/></w:rPr><m:t>+55000</m:t></m:r>"

    found = read(docx(paragraph(f"<m:oMath>{math('x')}{hidden}</m:oMath>")))

    assert (found.text, notes(found)) == ("x", ["hidden text left out", "most of it is left out"])


def test_a_symbol_with_an_impossible_code_does_not_cost_the_document():
    assert read(docx(paragraph(run("Fee "), "<w:r><w:sym w:char='99999999999'/></w:r>"))).text == "Fee \ufffd"


def test_merged_tables_within_each_other_are_refused_before_they_fill_the_memory():
    table = paragraph(run("x" * 6000))
    for _ in range(5):
        table = f"<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val='63'/></w:tcPr>{table}</w:tc></w:tr></w:tbl>"

    with pytest.raises(Unreadable, match="more than 20 MB"):
        read(docx(table))


def test_a_style_with_no_id_applies_to_nothing():
    nameless = "<w:style><w:name w:val='heading 1'/><w:rPr><w:sz w:val='2'/></w:rPr></w:style>"

    found = read(docx(paragraph(run("Acme missed its target.")), styles=nameless))

    assert (found.text, found.notes) == ("Acme missed its target.", ())


def test_a_paragraph_with_no_style_is_in_the_default_one_whatever_that_is_called():
    styles = (
        "<w:style w:type='table' w:default='1' w:styleId='Tabelle'/>"
        f"<w:style w:type='paragraph' w:default='1' w:styleId='Standard'><w:rPr>{STRIKE}</w:rPr></w:style>"
        "<w:style w:type='paragraph' w:styleId='Normal'><w:rPr><w:vanish/></w:rPr></w:style>"
    )

    assert read(docx(paragraph(run("Offer")), styles=styles)).text == "~~Offer~~"


def test_a_paragraph_without_text_keeps_its_number_unless_it_is_deleted_or_hidden():
    numbering = (
        "<w:abstractNum w:abstractNumId='0'><w:lvl w:ilvl='0'><w:lvlText w:val='R%1'/></w:lvl></w:abstractNum>"
        "<w:num w:numId='1'><w:abstractNumId w:val='0'/></w:num>"
    )

    def item(text="", end_mark=""):
        settings = f"<w:pPr><w:numPr><w:numId w:val='1'/></w:numPr><w:rPr>{end_mark}</w:rPr></w:pPr>"
        return paragraph(settings, run(text))

    table = f"<w:tbl><w:tr><w:tc>{item()}</w:tc>{cell('Single sign-on')}</w:tr></w:tbl>"
    body = table + item(end_mark="<w:del/>") + item(end_mark="<w:vanish/>") + item("Audit log")

    assert read(docx(body, numbering=numbering)).text == "| R1 | Single sign-on |\n\nR2 Audit log"


def test_a_text_box_shows_whatever_the_type_at_its_anchor_unless_it_is_hidden():
    def box(words, settings="", shape=""):
        content = f"<w:txbxContent>{paragraph(run(words))}</w:txbxContent>"
        return (
            f"<w:r><w:rPr>{settings}</w:rPr><w:pict><shape style='{shape}'>{content}</shape></w:pict></w:r>"
        )

    boxes = (
        box("Net price", "<w:sz w:val='2'/>"),
        box("Limit", "<w:vanish/>"),
        box("Cost", shape="visibility:hidden"),
    )
    found = read(docx(paragraph(*boxes)))

    assert (found.text, notes(found)) == ("[text box: Net price]", ["hidden text left out"])


def test_a_deleted_row_takes_its_footnotes_with_it():
    mark = "<w:del><w:r><w:footnoteReference w:id='2'/></w:r></w:del>"
    rows = f"<w:tr>{cell('Acme')}</w:tr><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph(mark)}</w:tc></w:tr>"
    footnote = f"<w:footnote w:id='2'>{paragraph(run('Bolt would take 40% less.'))}</w:footnote>"

    assert read(docx(f"<w:tbl>{rows}</w:tbl>", footnotes=footnote)).text == "| Acme |"
