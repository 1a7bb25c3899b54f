"""OpenDocument text and slides."""

import pytest

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.office import notes, opendocument, read

STYLES = """
    <style family='text' name='Old'><text-properties text-line-through-style='solid'/></style>
    <style family='text' name='Older' parent-style-name='Old'/>
    <style family='text' name='Typed'><text-properties text-line-through-type='single'/></style>
    <style family='text' name='Kept' parent-style-name='Old'><text-properties text-line-through-type='none'/></style>
    <style family='text' name='Up'><text-properties text-position='33% 58%'/></style>
    <style family='text' name='Ticks'><text-properties font-name='Wingdings'/></style>
    <style family='text' name='Secret'><text-properties display='none'/></style>
    <style family='drawing-page' name='Skipped'><drawing-page-properties visibility='hidden'/></style>
    <list-style name='Clauses'>
      <list-level-style-number level='1' num-format='1' num-suffix='.' start-value='3'/>
      <list-level-style-number level='2' num-format='a' display-levels='2'/>
    </list-style>
"""
OBJECTS = {
    "Sum/content.xml": "<math><mfrac><mn>1</mn><mi>n</mi></mfrac></math>",
    "Terms/content.xml": (
        "<document><automatic-styles><number-style name='Days'><number/><text> days</text></number-style>"
        "<style family='chart' name='Axis' data-style-name='Days'/></automatic-styles><body><chart><chart>"
        "<plot-area><axis dimension='y' style-name='Axis'/><series/></plot-area><table><table-row>"
        "<table-cell value='2026'><p>2026</p></table-cell><table-cell value='30'><p>30</p></table-cell>"
        "</table-row></table></chart></chart></body></document>"
    ),
    "Chart/content.xml": (
        "<document><body><chart><chart><title><p>Costs</p></title><table><table-rows><table-row>"
        "<table-cell><p>Stay</p></table-cell><table-cell value='4100'><p>4100</p></table-cell>"
        "</table-row></table-rows></table></chart></chart></body></document>"
    ),
}
SEEN = {
    "~~90~~30 days": "<p><span style-name='Older'>90</span>30<s/>days</p>",
    "~~60~~45 days": "<p><span style-name='Typed'>60</span><span style-name='Kept'>45</span> days</p>",
    "[chart]\n| 2026 | 30 days |": "<p><frame><object href='./Terms'/></frame></p>",
    "10^6 jobs": "<p>10<span style-name='Up'>6</span> jobs</p>",
    "☑ Yes": "<p><span style-name='Ticks'>\uf0fe</span> Yes</p>",
    "☑ Audited": (
        "<forms><checkbox id='c' current-state='checked' label='Audited'/></forms><p><control control='c'/></p>"
    ),
    "[terms](https://a.test/t)": "<p><a href='https://a.test/t'>terms</a></p>",
    "Take 1/n.": "<p>Take <frame><object href='./Sum'/><image href='./Preview'/></frame>.</p>",
    "[chart: Costs]\n| Stay | 4100 |": "<p><frame><object href='./Chart'/></frame></p>",
    "9[footnote 1]\n\n[footnote 1]: Net": (
        "<p>9<note><note-citation>1</note-citation><note-body><p>Net</p></note-body></note></p>"
    ),
    "Fee[comment 1]\n\n[comment 1 by Legal]: No": "<p>Fee<annotation><creator>Legal</creator><p>No</p></annotation></p>",
    "3. Pay\n  3.a Soon\n4. Leave": (
        "<list style-name='Clauses'><list-item><p>Pay</p><list><list-item><p>Soon</p></list-item></list></list-item>"
        "<list-item><p>Leave</p></list-item></list>"
    ),
}


@pytest.mark.parametrize("seen", SEEN)
def test_text_keeps_the_marks_that_give_it_its_meaning(seen):
    found = read(opendocument("text", SEEN[seen], STYLES, OBJECTS))

    assert (found.text, found.notes) == (seen, ())


@pytest.mark.parametrize("covered", ["<covered-table-cell/>", ""], ids=["LibreOffice", "pandoc"])
def test_a_merged_cell_stands_in_every_place_that_it_covers(covered):
    table = (
        "<table><table-row><table-cell number-rows-spanned='2'><p>Acme</p></table-cell>"
        "<table-cell number-columns-repeated='2'/></table-row>"
        f"<table-row>{covered}<table-cell number-columns-spanned='2'><p>Ask</p></table-cell>{covered}</table-row></table>"
    )

    assert read(opendocument("text", table)).text == "| Acme |  |  |\n| Acme | Ask | Ask |"


@pytest.mark.parametrize(
    "hidden",
    [
        "<p><span style-name='Secret'>Our limit</span></p>",
        "<p><hidden-text is-hidden='true'>Our limit</hidden-text></p>",
        "<p><hidden-paragraph is-hidden='true'/>Our limit</p>",
        "<section display='none'><p>Our limit</p></section>",
    ],
)
def test_what_is_hidden_deleted_or_drawn_is_left_out_and_noted(hidden):
    deleted = (
        "<tracked-changes><changed-region><deletion><p>5</p></deletion></changed-region></tracked-changes>"
    )

    found = read(
        opendocument("text", f"{deleted}<p>Pay 7 each month.<frame><image/></frame></p>{hidden}", STYLES)
    )

    assert found.text == "Pay 7 each month."
    assert notes(found) == ["1 picture left out", "hidden text left out", "tracked changes read as accepted"]
    assert not needs_confirmation(found.notes)


async def test_slides_give_their_titles_and_notes_unless_they_are_hidden(reader):
    def box(role, text):
        return f"<frame class='{role}'><text-box><p>{text}</p></text-box></frame>"

    pages = (
        f"<page style-name='Skipped'>{box('title', 'Layoffs')}</page>"
        f"<page>{box('title', 'Plan')}<custom-shape><p>Move</p></custom-shape><notes>{box('notes', 'Ask')}</notes></page>"
    )

    reading = await reader.read_file("plan.odp", opendocument("presentation", pages, STYLES))

    assert reading.text == "[Slide 2]\n# Plan\n\nMove\n\n[speaker notes]: Ask"
    assert notes(reading) == ["1 hidden slide left out"]


def test_a_file_with_a_password_says_so():
    locked = {"META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"}

    with pytest.raises(Unreadable, match="encrypted"):
        read(opendocument("text", "", parts=locked))


def test_a_manifest_as_openoffice_wrote_it_does_no_harm():
    manifest = {"META-INF/manifest.xml": "<manifest:manifest><manifest:file-entry/></manifest:manifest>"}

    assert read(opendocument("text", "<p>Fax</p>", parts=manifest)).text == "Fax"
