"""A table that is too large to send goes as its header, its size, its statistics and a sample."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.documents.extraction import extract
from bot.documents.model import Hints
from tests.support.spreadsheets import EUROS, WRITERS, Styled, Tab, xlsx

ROWS = 1000
# Mongo's timings are 10.5 and 20.5 in turn, and Postgres's 1,000.25 and 3,000.25.
TIMINGS = [
    (f"run {n}", "Mongo" if n < 500 else "Postgres", [10.5, 20.5, 1000.25, 3000.25][n // 500 * 2 + n % 2])
    for n in range(ROWS)
]
HEADER = ("run", "db", "ms")
FIGURES = "min 10.5, median 510.375, mean 1007.88, p95 3000.25, max 3000.25, sum 1007875"


def csv(rows, delimiter=",", number=str):
    return "".join(
        delimiter.join(cell if isinstance(cell, str) else number(cell) for cell in row) + "\n" for row in rows
    ).encode()


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def shorten(data, max_bytes=4000, name="timings.csv"):
    found = extract(data, Hints(name))
    shortened = found.shortener.shorten(found.text, max_bytes)
    assert len(shortened.text.encode()) <= max_bytes
    return shortened.text, [str(note) for note in shortened.notes]


def line_on(column, text):
    return next(line for line in text.split("\n") if line.startswith(f"- {column}: "))


def column_of(values, delimiter=";"):
    """What is said of a column that repeats these values, and the notes besides the one on the sample."""
    rows = [("run", "x"), *((f"run {n}", values[n % len(values)]) for n in range(ROWS))]
    text, notes = shorten(csv(rows, delimiter))
    return line_on("x", text), notes[1:]


TITLES = [["Timings, March"], ["Exported by", "Ann"], []]
TOTAL = [["Total", "", 1007875.0]]
SUBTOTALS = [*TIMINGS[:500], ["Mongo Total", "", 7750.0], *TIMINGS[500:], ["Postgres Total", "", 1000125.0]]
FORMS = {
    "commas": lambda: csv([HEADER, *TIMINGS]),
    "tabs": lambda: csv([HEADER, *TIMINGS], "\t"),
    "semicolons and decimal commas": lambda: csv([HEADER, *TIMINGS], ";", german),
    "quoted thousands": lambda: csv([HEADER, *TIMINGS], ",", lambda value: f'"{value:,}"'),
    "a declared delimiter": lambda: b"sep=;\n" + csv([HEADER, *TIMINGS], ";"),
    "titles, a total and a note": lambda: csv(
        [*TITLES, HEADER, *TIMINGS, [], *TOTAL, ["Source: CI"]], ";", german
    ),
    "a total without a label": lambda: csv([HEADER, *TIMINGS, ["", "", 1007875.0]]),
    "a total above the data": lambda: csv([HEADER, *TOTAL, *TIMINGS]),
    "a total and an average": lambda: csv([HEADER, *TIMINGS, *TOTAL, ["Average", "", 1007.875]]),
    "subtotals": lambda: csv([HEADER, *SUBTOTALS, ["Grand Total", "", 1007875.0]]),
    "a repeated header": lambda: csv([HEADER, *TIMINGS[:500], HEADER, *TIMINGS[500:]]),
    "a second table": lambda: csv(
        [HEADER, *TIMINGS, [], ["host", "zone", "cores"], ["a", "eu", 8], ["b", "us", 4]]
    ),
    "a separator at each line's end": lambda: csv([HEADER, *TIMINGS]).replace(b"\n", b",\n"),
    "UTF-16": lambda: csv([HEADER, *TIMINGS], "\t").decode().replace("\n", "\r\n").encode("utf-16"),
    **{
        kind: lambda write=write: write(Tab([*TITLES, HEADER, *TIMINGS, *TOTAL]))
        for kind, write in WRITERS.items()
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_the_statistics_are_the_same_however_the_table_was_saved(form):
    text, notes = shorten(FORMS[form]())

    assert "Header: | run | db | ms |\nSize: 1,000 rows of data in 3 columns" in text
    assert line_on("ms", text).endswith(FIGURES)
    assert line_on("db", text) == '- db: 1,000 values, 2 distinct; "Mongo" (500), "Postgres" (500)'
    assert "| Mongo | ms | 500 | 10.5 | 15.5 | 15.5 | 20.5 | 20.5 | 7750 |" in text
    assert len(notes) == 1
    assert "too large to send" in notes[0]


def test_the_sample_spans_the_file_is_labelled_and_is_counted_in_the_note():
    text, notes = shorten(FORMS["titles, a total and a note"]())

    label, header, *sample = text[text.index("Sample:") :].split("\n")
    assert label.startswith(f"Sample: {len(sample)} of the 1,000 rows, drawn evenly")
    assert f"{len(sample)} of its 1,000 rows" in notes[0]
    assert (header, sample[0], sample[-1]) == (
        "| Row | run | db | ms |",
        "| 5 | run 0 | Mongo | 10,5 |",
        "| 1004 | run 999 | Postgres | 3.000,25 |",
    )
    assert abs(sum("Mongo" in row for row in sample) - len(sample) / 2) <= 1
    assert all(
        each in text for each in ("| Timings, March |", "| Total |  | 1.007.875,0 |", "| Source: CI |")
    )


@pytest.mark.parametrize("max_bytes", range(3000, 3400, 40))
def test_rows_that_alternate_are_both_drawn(max_bytes):
    rows = [("db", "ms"), *((["Mongo", "Postgres"][n % 2], n) for n in range(2000))]

    sample = shorten(csv(rows), max_bytes)[0].partition("Sample:")[2]

    assert 0.3 < sample.count("Mongo") / sample.count("\n") < 0.7


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (["1,234", "2,5"], "min 1.234, median 1.867"),
        (["1,234", "2.5"], "min 2.5, median 618.25"),
        (["1.234", "1.000.000"], "min 1234,"),
        (["0,125", "1,250"], "min 0.125,"),
        (["1 234,5", "1\u00a0235,5"], "min 1234.5,"),
        (["1'234.5", "12,34,567.5"], "max 1234567.5,"),
        (["$1,200.50", "($300.00)", "-$5", "0"], "numbers in $; min -300,"),
        (["12,5 %", "−3 %"], "numbers in % (written with a decimal comma); min -3,"),
        (["12 ms", "1e3 ms"], "numbers in ms; min 12, median 506,"),
        (
            ["1", "2", "3", "4", "5", "6", "7", "", "n/a", "timeout"],
            '100 empty; other values, not counted: 200, such as "n/a" (100), "timeout" (100)',
        ),
        (["00123", "00456"], '1,000 values, 2 distinct; "00123" (500)'),
        (["2026-03-01", "2025-12-31 09:00"], "dates from 2025-12-31 09:00 to 2026-03-01"),
        (["2026/03/01", "2025/12/31 09:00"], "dates from 2025-12-31 to 2026-03-01"),
        (["1 Mar 2026", "31 Dec 2025"], "dates from 2025-12-31 to 2026-03-01"),
        (["１２．５", "3"], "max 12.5,"),
        (["Zürich 1", "Zu\u0308rich\u00a01"], "1,000 values, 1 distinct"),
        (["01.02.2026", "13.01.2026"], "dates from 2026-01-13 to 2026-02-01"),
    ],
)
def test_a_column_is_read_as_a_whole(values, said):
    line, notes = column_of(values)

    assert said in line
    assert notes == []


@pytest.mark.parametrize(
    ("values", "why"),
    [
        (["1,234", "12,500", "7"], "a mark may stand for decimals or for thousands"),
        (["1.234", "12.500"], "a mark may stand for decimals or for thousands"),
        (["1,5", "2.5"], "decimal points and decimal commas are mixed"),
        (["900 ms", "1.2 s"], "units or currencies are mixed"),
        (["$5", "€5"], "units or currencies are mixed"),
        (["5%", "0.05"], "units or currencies are mixed"),
        (["1", "2", "many"], "numbers and words are mixed"),
        (["01/02/2026", "03/04/2026"], "day and month could be either way round"),
    ],
)
def test_an_ambiguous_statistic_is_left_out_and_both_seats_and_people_are_told(values, why):
    line, notes = column_of(values)

    assert "left out as ambiguous" in line
    assert "mean" not in line
    assert len(notes) == 1
    assert notes[0].endswith(f"for “x”, where {why}")


def test_the_other_columns_or_the_delimiter_settle_a_decimal_mark():
    text, _ = shorten(csv([("price", "count"), *[("2,5", "1.234")] * ROWS], ";"))

    assert "min 1234," in line_on("count", text)
    assert "min 1.234," in column_of(["1.234"], ",")[0]


def test_decimal_commas_between_commas_give_no_statistics():
    text, notes = shorten(csv([HEADER, *TIMINGS], ",", german))

    assert "mean" not in text
    assert notes[1] == "no statistics after all, because many rows have more fields than the header"


def test_one_row_with_too_many_fields_is_left_out_of_the_statistics():
    text, notes = shorten(csv([HEADER, *TIMINGS, ("run, again", "Mongo", 9)]))

    assert line_on("ms", text).endswith(FIGURES)
    assert notes[1] == "1 row has more fields than the header, and is left out of the statistics"


def test_a_company_or_a_phase_called_total_is_data():
    vendors = [(["Shell", "Total", "Total Wine", "Esso"][n % 4], "FR", n * n % 97) for n in range(ROWS - 2)]

    assert "Size: 998 rows of data in 3 columns." in shorten(csv([("vendor", "land", "price"), *vendors]))[0]


def test_a_table_without_a_header_loses_no_row_and_years_can_be_a_header():
    assert "no header row.\nSize: 1,000 rows" in shorten(csv(TIMINGS))[0]
    years = [("Shop", 2026, 2027), *((f"shop {n}", n % 7, n % 9) for n in range(ROWS))]
    assert "max 6," in line_on("2026", shorten(csv(years))[0])


def test_a_word_in_an_early_row_does_not_make_it_the_header():
    rows = [("name", "ms"), ("Ann", 1), ("Bo", "unknown"), *((f"run {n}", 2) for n in range(ROWS))]

    assert "Header: | name | ms |\nSize: 1,002 rows" in shorten(csv(rows))[0]


def test_a_header_of_two_rows_names_each_column_by_both():
    rows = [
        ("", "Mongo", "", "Postgres", ""),
        ("run", "p50", "p95", "p50", "p95"),
        *[("a", 1, 2, 3, 4)] * ROWS,
    ]

    assert "min 4," in line_on("Postgres p95", shorten(csv(rows))[0])


def test_a_row_of_units_belongs_to_the_header():
    text, _ = shorten(csv([("run", "db", "time"), ("", "", "[ms]"), *TIMINGS]))

    assert "Header: | run | db | time (ms) |\nSize: 1,000 rows" in text


@pytest.mark.parametrize("dash", ["-", "--", "–", "—"])
def test_a_dash_may_stand_in_a_row_of_units(dash):
    rows = [("Mongo", number % 7, number % 50) for number in range(ROWS)]
    text, _ = shorten(csv([("db", "retries", "time"), ("", dash, "ms"), *rows]))

    assert f"Header: | db | retries ({dash}) | time (ms) |\nSize: 1,000 rows" in text


@pytest.mark.parametrize("no_retries", ["-", ""])
def test_a_first_row_of_data_is_not_taken_for_units(no_retries):
    rows = [(number % 7, number % 50) if number % 10 else (no_retries, "timeout") for number in range(ROWS)]
    text, _ = shorten(csv([("retries", "time"), *rows]))

    assert "Header: | retries | time |\nSize: 1,000 rows" in text


def test_line_breaks_and_stray_quotes_do_not_change_the_count():
    assert "Size: 1,000 rows" in shorten(csv([("note", "ms"), *[('"two\nlines"', 1)] * ROWS]))[0]
    assert "Size: 1,001 rows" in shorten(csv([HEADER, ('"5 inch', "Mongo", 1), *TIMINGS], "\t"))[0]


def test_a_table_is_known_by_its_content_and_a_log_is_not_one():
    log = "".join(f"2026-03-01 12:00:00,{n:03} INFO request {n} done\n" for n in range(ROWS))

    assert FIGURES in shorten(FORMS["commas"](), name="export.txt")[0]
    assert extract(log.encode(), Hints("server.log")).shortener is None


def test_hidden_struck_and_merged_cells_do_not_bend_a_sheets_statistics():
    rows = [["Item", "Price", "Salary"], *([f"item {n}", Styled(10, EUROS), 71234] for n in range(300))]
    rows[1][1], rows[2][1], rows[4][1] = Styled(900, EUROS), Styled(800, EUROS, struck=True), None
    tab = Tab(rows, hidden_rows=[1], hidden_columns=[2], merged=[(3, 1, 4, 1)])

    text, _ = shorten(xlsx(tab, finish=lambda book, sheet: sheet.write_comment("B151", "Check this")), 2500)

    assert line_on("Price", text) == (
        "- Price: 297 numbers in €; min 10, median 10, mean 10, p95 10, max 10, sum 2970; "
        'repeats of merged cells, not counted: 1; other values, not counted: 1, such as "~~800 €~~" (1)'
    )
    assert "71234" not in text
    assert "| 151 | item 149 | 10 € [Comment: Check this] |" in text


def test_a_small_sheet_goes_whole_beside_a_large_one():
    text, notes = shorten(xlsx(Tab([HEADER, *TIMINGS], "Runs"), Tab([["Budget", 5]], "Plan")))

    assert text.startswith("## Sheet: Runs\n")
    assert text.endswith("## Sheet: Plan\n\n| Budget | 5 |")
    assert notes[0].startswith("sheet “Runs” is too large to send")


def test_statistics_that_find_no_room_are_said_to_be_missing():
    rows = [
        [f"c{column}" for column in range(60)],
        *([row * column for column in range(60)] for row in range(50)),
    ]

    text, notes = shorten(csv(rows))

    missing = 60 - len(re.findall(r"^- c\d+:", text, re.M))
    assert f"last {missing} columns are left out" in text
    assert notes[1] == f"no room for the statistics of {missing} columns"


CELLS = st.sampled_from(
    ["", "Total", "x", "é" * 30, "1", "0", "1,234", "2.5", "-3 ms", "1e308", "01/02/2026", '"']
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(CELLS, max_size=4), min_size=1, max_size=8), st.integers(0, 5000))
def test_any_table_is_read_and_its_shorter_form_fits(rows, max_bytes):
    found = extract(b"a;b\n" + csv(rows, ";") * 300 + b"\n" * 4096, Hints("any.csv"))

    shortened = found.shortener.shorten(found.text, max_bytes)

    assert shortened is None or len(shortened.text.encode()) <= max_bytes


@pytest.mark.parametrize("page_rows", [20, 50, 500])
def test_a_header_that_comes_again_on_every_page_is_still_the_header(page_rows):
    pages = [[HEADER, *TIMINGS[start : start + page_rows]] for start in range(0, ROWS, page_rows)]

    text, _ = shorten(csv(row for page in pages for row in page))

    assert f"Size: 1,000 rows of data in 3 columns; repeated headers not counted: {len(pages) - 1}." in text
    assert line_on("ms", text) == f"- ms: 1,000 numbers; {FIGURES}"
