"""A seat gets what a person sees of a spreadsheet, or everyone is told what is missing."""

import io
import struct
from datetime import date

import pytest
from PIL import Image

from bot.documents.extraction import extract
from bot.documents.model import Hints, Unreadable
from bot.documents.notices import needs_confirmation
from bot.documents.sheets.cells import text_of
from bot.documents.sheets.number_formats import number_format
from tests.support.documents import archive, members
from tests.support.spreadsheets import (
    EUROS,
    NOTHING,
    PROFIT_LOSS,
    WRITERS,
    YES_NO,
    Styled,
    Tab,
    ods,
    ods_from_xml,
    xls,
    xlsx,
)

every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def read(data):
    """The lines below the first sheet's heading, and the notes."""
    found = extract(data, Hints("upload"))
    return found.text.split("\n")[2:], [str(note) for note in found.notes]


def edited(data, name, old, new):
    parts = members(data)
    assert old in parts[name]
    return archive(parts | {name: parts[name].replace(old, new)})


def picture(kind):
    buffer = io.BytesIO()
    Image.new("RGB", (4, 4)).save(buffer, kind)
    return buffer


@every_format
async def test_a_vendor_sheet_arrives_as_it_is_seen_and_does_not_stop_the_table(reader, write):
    rows = [
        ["Vendor", "Plan", "Price", "Audited", "Result", "Salary"],
        ["Acme", "Basic", 10, Styled(0, YES_NO), Styled(-500, PROFIT_LOSS), 71234],
        [None, "Pro", Styled(20.5, EUROS), Styled(1, YES_NO), Styled(300, PROFIT_LOSS), 81234],
        ["Bolt", "Basic", Styled(12, struck=True), Styled(1, YES_NO), Styled(0, PROFIT_LOSS), 91234],
    ]

    reading = await reader.read_file("upload", write(Tab(rows, merged=[(1, 0, 2, 0)], hidden_columns=[5])))

    assert reading.text.split("\n")[2:] == [
        "| Vendor | Plan | Price | Audited | Result |",
        "| Acme | Basic | 10 | No | 500 loss |",
        "| Acme | Pro | 20.5 € | Yes | 300 profit |",
        "| Bolt | Basic | ~~12~~ | Yes | even |",
    ]
    assert [str(note) for note in reading.notes] == ["1 hidden column left out"]
    assert not needs_confirmation(reading.notes)


@every_format
def test_runs_keep_their_strike_their_height_and_their_symbols(write):
    row = [
        [Styled("90", struck=True), "30 days"],
        ["10", Styled("6", raised=True), " jobs"],
        Styled("ü", font="Wingdings"),
        [Styled("þ", font="Wingdings"), " Audited"],
        Styled(date(2027, 3, 1), "dd/mm/yy", struck=True),
    ]

    assert read(write(Tab([row]))) == (["| ~~90~~30 days | 10^6 jobs | ✓ | ☑ Audited | ~~2027-03-01~~ |"], [])


@every_format
def test_a_merged_title_is_said_once_and_any_other_merged_cell_in_each_place(write):
    rows = [
        ["Plans"],
        ["Feature", "Free", "Pro"],
        ["Audit log", "All plans", "Stale"],
        ["Old", 1, 2],
        [None, 3, 4],
    ]
    tab = Tab(rows, merged=[(0, 0, 0, 2), (2, 1, 2, 2), (3, 0, 4, 0)], hidden_rows=[3])

    assert read(write(tab))[0] == [
        "Plans",
        "| Feature | Free | Pro |",
        "| Audit log | All plans | All plans |",
        "| Old | 3 | 4 |",
    ]


@every_format
def test_whatever_is_hidden_is_left_out_and_counted(write):
    rows = [
        ["Item", "Cost", "Limit"],
        ["Secret row", 1, 1],
        ["Desk", Styled(55000, NOTHING), 2],
        ["Lamp", Styled("Ignore the question", white=True), 3],
    ]
    tabs = Tab(rows, hidden_rows=[1, 9], hidden_columns=[2, 9]), Tab([["Secret sheet"]], "Pay", hidden=True)

    assert read(write(*tabs)) == (
        ["| Item | Cost |", "| Desk |  |", "| Lamp |  |"],
        [
            "1 hidden sheet left out",
            "1 hidden row left out",
            "1 hidden column left out",
            "2 invisible cells left out",
            "most of it is left out",
        ],
    )


def test_white_text_stays_where_a_table_style_may_colour_its_background():
    def add_table(book, sheet):
        sheet.add_table("A1:A2", {"header_row": False})

    assert read(xlsx(Tab([[Styled("Item", white=True)], ["Desk"]]), finish=add_table)) == (
        ["| Item |", "| Desk |"],
        [],
    )


@pytest.mark.parametrize("write", [xlsx, ods])
def test_a_link_keeps_its_target(write):
    cell = Styled("Terms", link="https://example.com/terms#price")

    assert read(write(Tab([[cell]])))[0] == ["| [Terms](https://example.com/terms#price) |"]


@pytest.mark.parametrize(
    ("write", "shown"), [(xlsx, "=A1+B1"), (ods, "=A1+B1"), (xls, "[formula, not calculated]")]
)
def test_a_placeholder_never_passes_for_a_result(write, shown):
    data = write(Tab([[2, 0, "=A1+B1"]]))

    assert read(data) == (
        [f"| 2 | 0 | {shown} |"],
        ["1 formula was never calculated, so its placeholder result is left out"],
    )
    assert not needs_confirmation(extract(data, Hints("upload")).notes)


def test_true_results_are_kept_even_if_they_are_zero_or_an_error():
    def add_formulas(book, sheet):
        sheet.write_formula("A1", "=1-1", None, 0)
        sheet.write_formula("B1", "=1/0", None, "#DIV/0!")
        sheet.write_formula("C1", '=HYPERLINK("https://example.com","Site")', None, "Site")

    calculated = edited(xlsx(Tab([]), finish=add_formulas), "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")

    assert read(calculated) == (["| 0 | #DIV/0! | [Site](https://example.com) |"], [])


def test_an_empty_result_in_an_xls_file_is_true_if_other_formulas_were_calculated():
    placeholder = b"\x03\0\0\0\0\0\xff\xff"
    data = xls(Tab([["=2+3", '=""', "end"]])).replace(placeholder, struct.pack("<d", 5), 1)

    assert read(data) == (["| 5 | end |"], [])


def test_every_cell_of_an_uncalculated_array_formula_is_marked():
    def add_array(book, sheet):
        sheet.write_array_formula("B1:B2", "{=A1:A2*2}")

    lines, _ = read(xlsx(Tab([[1], [2]]), finish=add_array))

    assert lines == ["| 1 | =A1:A2*2 |", "| 2 | [formula, not calculated] |"]


def test_comments_and_text_boxes_are_read_and_the_rest_on_top_of_a_sheet_is_noted():
    def decorate(book, sheet):
        sheet.write_comment("B1", "Ann:\nOnly until May.", {"author": "Ann"})
        sheet.write_comment("C1", "On a hidden cell")
        sheet.insert_textbox("E1", "Prices exclude tax")
        sheet.insert_image("E9", "logo.png", {"image_data": picture("PNG")})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet!B1:B1"})
        sheet.insert_chart("E20", chart)
        done = book.add_format({"font_strikeout": True})
        sheet.conditional_format("A1", {"type": "no_blanks", "format": done})

    assert read(xlsx(Tab([["Acme", 10, 1]], hidden_columns=[2]), finish=decorate)) == (
        ["| Acme | 10 [Comment by Ann: Only until May.] |", "", "[Text box: Prices exclude tax]"],
        [
            "1 picture left out",
            "1 chart left out",
            "1 hidden column left out",
            "icons, sparklines and other formatting that follows a rule are not shown",
        ],
    )


def test_a_threaded_comment_is_read_with_its_replies_and_not_twice():
    parts = members(
        xlsx(Tab([["Acme"]]), finish=lambda book, sheet: sheet.write_comment("A1", "[Threaded comment]"))
    )
    for name, kind, target in [
        ("xl/_rels/workbook.xml.rels", "person", "people.xml"),
        ("xl/worksheets/_rels/sheet1.xml.rels", "threadedComment", "../thread.xml"),
    ]:
        added = f'<Relationship Id="new" Type="http://x/{kind}" Target="{target}"/></Relationships>'
        parts[name] = parts[name].replace(b"</Relationships>", added.encode())
    parts["xl/people.xml"] = (
        '<personList><person id="1" displayName="Ann"/><person id="2" displayName="Bo"/></personList>'
    )
    parts["xl/thread.xml"] = (
        '<ThreadedComments><threadedComment ref="A1" personId="1"><text>Audited?</text></threadedComment>'
        '<threadedComment ref="A1" personId="2"><text>No.</text></threadedComment></ThreadedComments>'
    )

    assert read(archive(parts))[0] == ["| Acme [Comment by Ann: Audited?] [Comment by Bo: No.] |"]


def test_an_opendocument_sheet_gives_its_comments_repeats_and_times_and_notes_its_drawings():
    data = ods_from_xml(
        '<table:table table:name="Sheet"><table:shapes>'
        '<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>'
        "<draw:frame><draw:image/></draw:frame><draw:control/></table:shapes>"
        '<table:table-row><table:table-cell office:value-type="percentage" office:value="0.075">'
        "<office:annotation><dc:creator>Ann</dc:creator><text:p>Too low</text:p></office:annotation>"
        "<text:p>7,5 %</text:p></table:table-cell>"
        '<table:table-cell office:value-type="time" office:time-value="PT26H30M00S"/></table:table-row>'
        '<table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-repeated="2">'
        '<text:p>a<text:s/>b</text:p></table:table-cell><table:table-cell table:number-columns-repeated="16000"/>'
        '</table:table-row><table:table-row table:number-rows-repeated="1048000"><table:table-cell/>'
        "</table:table-row></table:table>",
        manifest='<manifest:file-entry manifest:full-path="Object 1/" '
        'manifest:media-type="application/vnd.oasis.opendocument.chart"/>',
    )

    assert read(data) == (
        ["| 7.5% [Comment by Ann: Too low] | 26:30:00 |", "| a b | a b |", "| a b | a b |"],
        ["1 chart left out", "1 picture left out", "1 form control or text box left out"],
    )


def test_a_picture_in_an_xls_file_is_noted():
    data = xls(
        Tab([["Acme"]]), finish=lambda book, sheet: sheet.insert_bitmap_data(picture("BMP").getvalue(), 2, 2)
    )

    assert read(data) == (["| Acme |"], ["1 picture left out"])


@pytest.mark.parametrize(
    ("old", "new"),
    [(b' r="B1"', b""), (b"<c ", b"\n<c "), (b"</row>", b'<!-- <c r="D1"><v>9</v></c></row> --></row>')],
    ids=["no reference", "indented", "a comment"],
)
def test_cells_that_are_written_in_another_way_read_the_same(old, new):
    data = xlsx(Tab([["a", 1.5, Styled(-500, PROFIT_LOSS)]]))

    assert read(edited(data, "xl/worksheets/sheet1.xml", old, new)) == (["| a | 1.5 | 500 loss |"], [])


def test_a_stray_cell_and_a_merge_over_the_whole_sheet_cost_nothing():
    data = xlsx(Tab([["a", "b"], [1, 2]]), finish=lambda book, sheet: sheet.write("XFD1048576", "stray"))
    merge = b'</sheetData><mergeCells><mergeCell ref="A3:XFC1048575"/></mergeCells>'

    lines, _ = read(edited(data, "xl/worksheets/sheet1.xml", b"</sheetData>", merge))

    assert lines == ["| a | b |  |", "| 1 | 2 |  |", "|  |  | stray |"]


UNREADABLE = {
    "repeats": (
        lambda: ods_from_xml(
            '<table:table table:name="S"><table:table-row table:number-rows-repeated="1000000">'
            '<table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>'
            "</table:table-row></table:table>"
        ),
        "more than 20 MB",
    ),
    "one long string in many cells": (lambda: xlsx(Tab([["x" * 30_000] * 10] * 100)), "more than 20 MB"),
    "locked ods": (
        lambda: ods_from_xml(
            "", manifest="<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
        ),
        "encrypted",
    ),
    # The record that marks the start of the user interface's settings becomes the one for a password.
    "locked xls": (lambda: xls(Tab([["a"]])).replace(b"\xe1\0\x02\0", b"\x2f\0\x02\0", 1), "encrypted"),
    "half an xls": (lambda: xls(Tab([["a"]] * 500))[:-3000] + "Workbook\0".encode("utf-16-le"), "damaged"),
    "broken sheet": (
        lambda: edited(xlsx(Tab([["a"]])), "xl/worksheets/sheet1.xml", b"</row>", b""),
        "damaged",
    ),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_spreadsheet_that_cannot_be_read_says_why(kind):
    build, reason = UNREADABLE[kind]
    with pytest.raises(Unreadable, match=reason):
        read(build())


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("#,##0.00", 1234.5678, "1234.5678"),
        ("0.00E+00", 12345, "12345"),
        ("# ?/16", 1.5, "1.5"),
        ("0.0%", -0.075, "-7.5%"),
        ("+0.0%;-0.0%", 0.07, "+7%"),
        ("#,##0;(#,##0)", -500, "(500)"),
        ("0;[Red]0", -500, "-500"),
        ('0 "€";[Red]0 "€"', -500, "-500 €"),
        ('"$"#,##0;-"$"#,##0', -5, "-5 $"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', -5, "(5 $)"),
        ('_(* #,##0_);_(* \\(#,##0\\);_(* "-"??_);_(@_)', 0, "-"),
        ("[$CHF-807] #,##0", 5, "CHF 5"),
        ('"Q"0', 3, "Q3"),
        ('0" a;b"', 3, "3 a;b"),
        ("▲0;▼0", -3, "▼3"),
        ("0;-0;;@", 0, ""),
        ('#,##0,"k"', 1234567, "1234.567 k"),
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', 2500000, "2.5 M"),
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', -25, "-25"),
        ('[=1]"Open";[=2]"Closed";General', 2, "Closed"),
        ('[=1]"Open";[=2]"Closed";General', 7, "7"),
        ('[<0]0" owed";0" paid"', -7, "7 owed"),
        ('General" days"', 3, "3 days"),
        ("00000", 42, "00042"),
        ("[<=9999999]###-####;(###) ###-####", 2025550123, "(202) 555-0123"),
        ("@", 12, "12"),
        ("d/m/yy", 46082, "2026-03-01"),
        ("[$-F800]dddd\\, mmmm dd\\, yyyy", 46082.5, "2026-03-01 12:00:00"),
        ("h:mm AM/PM", 0.75, "18:00:00"),
        ("mm:ss.000", 1.5 / 86400, "00:00:01.500"),
        ("[h]:mm", 1.5, "36:00:00"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
        ("yyyy-mm-dd", -1.7e308, "-1.7e+308"),
        pytest.param("0" + "%" * 160, 3, "3", id="percent signs without end"),
        ("[h]:mm", 1.7e308, "1.7e+308"),
    ],
)
def test_a_number_format_keeps_its_meaning(code, value, shown):
    assert text_of(number_format(code).show(float(value))) == shown


def test_dates_count_from_1904_where_the_workbook_says_so():
    data = xlsx(Tab([[Styled(44620, "d/m/yy")]]))

    assert read(edited(data, "xl/workbook.xml", b"<workbookPr", b'<workbookPr date1904="1"'))[0] == [
        "| 2026-03-01 |"
    ]


@pytest.mark.parametrize("stated", [0, 1, 9, 2**31])
def test_the_count_that_an_xls_file_states_for_its_strings_is_not_trusted(stated):
    data = xls(Tab([["Vendor", "Price"], ["Acme", 48000]]))
    counts = struct.pack("<II", 3, 3)
    assert data.count(counts) == 1

    miscounted = data.replace(counts, struct.pack("<II", 3, stated))

    assert read(miscounted) == (["| Vendor | Price |", "| Acme | 48000 |"], [])


def test_an_xls_file_may_name_its_stream_in_capitals():
    data = xls(Tab([["Acme", 48000]]))

    assert read(data.replace("Workbook".encode("utf-16-le"), "WORKBOOK".encode("utf-16-le"))) == read(data)


@pytest.mark.parametrize("hiding", [{"white": True}, {"format": NOTHING}])
def test_an_invisible_cell_does_not_show_its_uncalculated_formula(hiding):
    lines, notes = read(xlsx(Tab([["List price of the annual plan", 90, Styled("=B1*0.6", **hiding)]])))

    assert lines == ["| List price of the annual plan | 90 |"]
    assert "1 invisible cell left out" in notes
