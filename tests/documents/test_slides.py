"""PowerPoint decks."""

import io
from datetime import date

import pptx
import pytest
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_CONNECTOR
from pptx.oxml import parse_xml

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.documents import PNG, archive
from tests.support.office import NAMESPACES, notes, read, relationships

PLACE = (0, 0, 900_000, 900_000)


@pytest.fixture
def deck():
    return pptx.Presentation()


def add_slide(deck, title="", layout=5):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return slide


def add_text(shapes, text, place=PLACE):
    box = shapes.add_textbox(*place)
    box.text = text
    return box


def saved(deck):
    deck.save(buffer := io.BytesIO())
    return buffer.getvalue()


async def test_a_deck_gives_its_titles_lists_tables_charts_and_notes(reader, deck):
    first = add_slide(deck, "Move billing", layout=1)
    first.placeholders[1].text = "Cheaper\nRiskier"
    first.notes_slide.notes_text_frame.text = "Finance has not agreed."
    second = add_slide(deck, "Costs")
    table = second.shapes.add_table(2, 3, *PLACE).table
    for place, text in {(0, 0): "Acme", (0, 1): "Basic", (0, 2): "5", (1, 1): "On request"}.items():
        table.cell(*place).text = text
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(1, 1).merge(table.cell(1, 2))
    data = CategoryChartData()
    data.categories = ["Stay", "Move", "Both"]
    data.add_series("Yearly cost", [4100, None, 2700])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, data).chart.chart_title.text_frame.text = "Euros"

    reading = await reader.read_file("deck.pptx", saved(deck))

    assert reading.text.split("\n\n") == [
        "[Slide 1]\n# Move billing",
        "- Cheaper\n- Riskier",
        "[speaker notes]: Finance has not agreed.",
        "[Slide 2]\n# Costs",
        "| Acme | Basic | 5 |\n| Acme | On request | On request |",
        "[chart: Euros]\n|  | Yearly cost |\n| Stay | 4100 |\n| Move |  |\n| Both | 2700 |",
    ]
    assert reading.notes == ()


def test_charts_keep_their_dates_their_groups_and_each_series_own_x_values(deck):
    dated, grouped, scatter = CategoryChartData(), CategoryChartData(), XyChartData()
    dated.categories = [date(2027, 3, 1)]
    dated.add_series("Errors", [0.075], number_format="0.0%")
    year = grouped.add_category("2027")
    year.add_sub_category("Q1"), year.add_sub_category("Q2")
    grouped.add_series("Orders", [3, 4])
    scatter.add_series("Mongo").add_data_point(1, 20)
    scatter.add_series("Postgres").add_data_point(2, 10)
    shapes = add_slide(deck).shapes
    for kind, data in (("LINE", dated), ("LINE", grouped), ("XY_SCATTER", scatter)):
        shapes.add_chart(XL_CHART_TYPE[kind], *PLACE, data)

    text = read(saved(deck)).text

    assert "| 2027-03-01 | 7.5% |" in text
    assert "| 2027 Q1 | 3 |\n| 2027 Q2 | 4 |" in text
    assert "|  | Mongo |\n| 1 | 20 |\n\n|  | Postgres |\n| 2 | 10 |" in text


SEEN = {
    "~~$40~~ $25": "<a:r><a:rPr strike='sngStrike'/><a:t>$40</a:t></a:r><a:r><a:t> $25</a:t></a:r>",
    "10^6": "<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline='30000'/><a:t>6</a:t></a:r>",
    "✓ Done": "<a:r><a:rPr><a:sym typeface='Wingdings'/></a:rPr><a:t>\uf0fc Done</a:t></a:r>",
    "- ✗ Backups": "<a:pPr><a:buFont typeface='Wingdings'/><a:buChar char='û'/></a:pPr><a:r><a:t>Backups</a:t></a:r>",
    "c. Sign": "<a:pPr><a:buAutoNum type='alphaLcPeriod' startAt='3'/></a:pPr><a:r><a:t>Sign</a:t></a:r>",
    "1/2": "<a:m><m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath></a:m>",
}


@pytest.mark.parametrize("seen", SEEN)
def test_text_keeps_the_marks_that_give_it_its_meaning(deck, seen):
    box = add_text(add_slide(deck).shapes, "")
    box.text_frame._txBody.append(parse_xml(f"<a:p {NAMESPACES}>{SEEN[seen]}</a:p>"))

    assert read(saved(deck)).text == f"[Slide 1]\n{seen}"


def test_grouped_shapes_links_and_arrows_are_read(deck):
    shapes = add_slide(deck).shapes
    api, queue = add_text(shapes.add_group_shape().shapes, "API"), add_text(shapes, "Queue")
    add_text(shapes, "Runbook").text_frame.paragraphs[0].runs[0].hyperlink.address = "https://a.test/run"
    arrow = shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *PLACE)
    arrow.begin_connect(api, 0), arrow.end_connect(queue, 0)
    arrow.line._get_or_add_ln().append(parse_xml(f"<a:tailEnd {NAMESPACES} type='triangle'/>"))

    assert read(saved(deck)).text.split("\n\n")[1:] == [
        "Queue",
        "[Runbook](https://a.test/run)",
        "[line: API → Queue]",
    ]


def test_what_the_audience_does_not_see_is_left_out_and_noted(deck):
    add_slide(deck, "Layoffs").element.set("show", "0")
    shapes = add_slide(deck, "Plan").shapes
    add_text(shapes, "Parked beside the slide", (deck.slide_width, 0, 10, 10))
    add_text(shapes, "Switched off").element.nvSpPr.cNvPr.set("hidden", "1")

    found = read(saved(deck))

    assert found.text == "[Slide 2]\n# Plan"
    assert notes(found) == ["1 hidden slide left out", "hidden text left out", "most of it is left out"]
    assert needs_confirmation(found.notes)


def test_a_picture_is_noted_and_described(deck):
    picture = add_slide(deck, "Load").shapes.add_picture(io.BytesIO(PNG), 0, 0)
    picture.element.nvPicPr.cNvPr.set("descr", "Peaks at noon")

    found = read(saved(deck))

    assert (found.text, notes(found)) == (
        "[Slide 1]\n# Load\n\n[image: Peaks at noon]",
        ["1 picture left out"],
    )


BARE_DECK = {
    "ppt/presentation.xml": f"<presentation {NAMESPACES}><sldIdLst><sldId r:id='slide'/></sldIdLst></presentation>",
    "ppt/_rels/presentation.xml.rels": relationships(slide="slides/1.xml", commentAuthors="/ppt/authors.xml"),
}


def test_comments_are_read_under_their_author():
    parts = {
        "ppt/authors.xml": "<list><cmAuthor id='0' name='Legal'/></list>",
        "ppt/slides/1.xml": "<sld/>",
        "ppt/slides/_rels/1.xml.rels": relationships(comments="../comments.xml"),
        "ppt/comments.xml": "<cmLst><cm authorId='0'><text>Do not promise this.</text></cm></cmLst>",
    }

    assert read(archive(BARE_DECK | parts)).text == "[Slide 1]\n[comment by Legal]: Do not promise this."


def test_a_deck_that_lacks_a_slide_is_refused_rather_than_read_in_part():
    with pytest.raises(Unreadable, match="damaged"):
        read(archive(BARE_DECK))


@pytest.mark.parametrize("given_by", ["cells", "labels", "axis"])
@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [('0 "days"', 30, "30 days"), ('0.0,," M"', 2_500_000, "2.5 M"), ('0 "gain";0 "loss"', -5, "5 loss")],
)
def test_a_chart_keeps_the_unit_that_a_cell_would(deck, given_by, code, value, shown):
    data = CategoryChartData(number_format=code if given_by == "cells" else "General")
    data.categories = ["Acme"]
    data.add_series("Term", [value])
    chart = add_slide(deck, "Terms").shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 9, 9, data).chart
    if given_by == "labels":
        chart.series[0].data_labels.show_value = True
        chart.series[0].data_labels.number_format = code
    elif given_by == "axis":
        chart.value_axis.tick_labels.number_format = code

    assert read(saved(deck)).text.endswith(f"| Acme | {shown} |")


def test_an_axis_of_shares_does_not_turn_the_values_into_percentages(deck):
    data = CategoryChartData()
    data.categories = ["Acme"]
    data.add_series("Outages", [4])
    chart = add_slide(deck, "Year").shapes.add_chart(XL_CHART_TYPE.COLUMN_STACKED_100, 0, 0, 9, 9, data).chart
    chart.value_axis.tick_labels.number_format = "0%"

    assert read(saved(deck)).text.endswith("| Acme | 4 |")
