"""A seat gets of a PDF what a person sees in it."""

import cProfile
import pstats
from itertools import product

import pytest

from bot.documents.extraction import extract
from bot.documents.model import Hints
from bot.documents.notices import HiddenText, NotSent, needs_confirmation
from bot.documents.pdf import graphics
from tests.support.pictures import drawn_pdf, line, place_picture, row, text

QUOTE = [("Vendor", "Setup", "Monthly", "Exit fee"), ("Acme", "500", "", "900"), ("Bolt", "", "700", "")]
QUOTE_TEXT = "| Vendor | Setup | Monthly | Exit fee |\n| Acme | 500 |  | 900 |\n| Bolt |  | 700 |  |"
QUOTE_ROWS = "".join(row(740 - 22 * number, *cells) for number, cells in enumerate(QUOTE))
TERMS = text(72, 760, "These are the terms that both of the parties have agreed.")
TERMS_TEXT = "These are the terms that both of the parties have agreed."


def read(*pages, **options):
    return extract(drawn_pdf(*pages, **options), Hints("file.pdf"))


def page(instructions, **options):
    return read(instructions, **options).text.removeprefix("[Page 1]\n")


def grid(xs, ys):
    across = "".join(line(xs[0], y, xs[-1], y) for y in ys)
    return across + "".join(line(x, ys[0], x, ys[-1]) for x in xs)


def by_column():
    columns = enumerate(zip(*QUOTE, strict=True))
    return "".join(
        text(72 + 110 * c, 740 - 22 * r, cell) for c, cells in columns for r, cell in enumerate(cells)
    )


TABLES = {
    "without rules": QUOTE_ROWS,
    "with rules": QUOTE_ROWS + grid([68, 178, 288, 398, 508], [755, 733, 711, 689]),
    "with rules across only": QUOTE_ROWS + line(68, 755, 508, 755) + line(68, 733, 508, 733),
    "with numbers set right under headings set left": (
        row(740, *QUOTE[0])
        + row(718, "Acme")
        + row(718, "500", "", "900", left=268)
        + row(696, "Bolt")
        + row(696, "", "700", left=268)
    ),
    "drawn column by column": by_column(),
    "with one instruction for a row": (
        "BT /Text 12 Tf 72 740 Td [(Vendor) -6000 (Setup) -6500 (Monthly) -5600 (Exit fee)] TJ "
        "0 -22 Td [(Acme) -6600 (500) -16600 (900)] TJ 0 -22 Td [(Bolt) -16600 (700)] TJ ET"
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_keeps_its_empty_cells(kind):
    assert page(TABLES[kind] + text(72, 600, "Prices are net.")) == f"{QUOTE_TEXT}\nPrices are net."


@pytest.mark.parametrize(
    ("turn", "rotate"),
    [
        ("0 1 -1 0 800 0", 90),
        ("0 1 -1 0 800 0", 0),
        ("-1 0 0 -1 612 792", 180),
        ("0 -1 1 0 -300 792", 270),
        ("1 0 0 1 0 0", 90),
    ],
)
def test_a_turned_page_reads_like_an_upright_one(turn, rotate):
    unseen = (
        text(72, 650, "unseen", style="1 g") + "0 g 70 596 99 16 re f " + text(72, 600, "Signed", style="1 g")
    )

    assert page(f"{turn} cm {TABLES['with rules']}{unseen}", rotate=rotate) == f"{QUOTE_TEXT}\nSigned"


def test_a_merged_cell_is_repeated_and_a_wrapped_cell_is_joined():
    rules = grid([68, 178, 288], [755, 733, 670]) + line(178, 711, 288, 711)
    cells = (
        row(740, "Vendor", "Plan")
        + row(718, "Acme", "Basic")
        + row(696, "", "Pro with")
        + row(682, "", "support")
    )

    assert page(cells + rules) == "| Vendor | Plan |\n| Acme | Basic |\n| Acme | Pro with support |"


def test_an_invoice_that_rules_only_its_columns_keeps_its_rows():
    assert page(QUOTE_ROWS + grid([68, 178, 288, 398, 508], [755, 733, 689]) + row(696, "", "50")) == (
        QUOTE_TEXT.replace("| Bolt |  |", "| Bolt | 50 |")
    )


@pytest.mark.parametrize(
    "rules",
    [
        grid([68, 178, 288, 398, 508], [755, 733]) + grid([68, 508], [733, 660]),
        "".join(line(68, y, 508, y) for y in (755, 733, 711, 689, 667))
        + "".join(line(x, 755, x, 667) for x in (178, 288, 398)),
    ],
    ids=["one box around all rows", "open sides"],
)
def test_a_partly_ruled_table_keeps_its_rows_and_columns(rules):
    assert page(QUOTE_ROWS + row(674, "Core", "1", "2") + rules) == f"{QUOTE_TEXT}\n| Core | 1 | 2 |  |"


@pytest.mark.parametrize("remark", ["", "The next offer came in after the deadline"])
def test_a_table_keeps_its_columns_after_a_gap_or_a_remark(remark):
    rows = QUOTE_ROWS + row(670, remark) + row(644, "Core", "", "2", "3") + row(622, "Dart", "", "4", "5")

    assert page(rows).endswith("| Core |  | 2 | 3 |\n| Dart |  | 4 | 5 |")


def test_values_stay_under_a_centred_heading_that_only_the_long_ones_reach():
    rows = row(726, "1", "Ayr") + row(712, "2", "Rye") + row(698, "3", "Newcastle upon Tyne")

    assert page(row(740, "Code", "Town", step=180) + rows).splitlines() == [
        "| Code | Town |",
        "| 1 | Ayr |",
        "| 2 | Rye |",
        "| 3 | Newcastle upon Tyne |",
    ]


def test_a_number_that_nearly_touches_the_next_cell_keeps_its_column():
    rows = (
        row(740, "Plan", "Price", "Audited") + row(726, "Basic") + text(275, 726, "10") + text(292, 726, "No")
    )

    assert page(rows + row(712, "Pro", "", "Yes")) == (
        "| Plan | Price | Audited |\n| Basic | 10 | No |\n| Pro |  | Yes |"
    )


PROSE = [
    f"line {number} of the {side} column of the paper" for side in ("left", "right") for number in range(5)
]


@pytest.mark.parametrize("offset", [0, 7], ids=["level", "staggered"])
@pytest.mark.parametrize(
    "order",
    [range(10), [0, 5, 1, 6, 2, 7, 3, 8, 4, 9], [5, 6, 7, 8, 9, 0, 1, 2, 3, 4], range(9, -1, -1)],
    ids=["by column", "by row", "right column first", "backwards"],
)
def test_a_page_is_read_as_it_is_laid_out_whatever_the_order_of_drawing(order, offset):
    columns = "".join(
        text(72 + 250 * (n // 5), 720 - 14 * (n % 5) - offset * (n // 5), PROSE[n]) for n in order
    )

    assert page(text(500, 40, "Page 1 of 1") + columns + TERMS).splitlines() == [
        TERMS_TEXT,
        *PROSE,
        "Page 1 of 1",
    ]


def test_columns_of_two_lines_are_not_a_table():
    lines = [
        "We agreed that we should by no",
        "means wait for the new price, and",
        "not sign before the end of the",
        "year.",
    ]

    assert page("".join(text(72 + 250 * (n // 2), 720 - 14 * (n % 2), lines[n]) for n in (0, 2, 1, 3))) == (
        "\n".join(lines)
    )


def test_a_blank_that_was_filled_in_later_stands_in_its_sentence():
    form = text(72, 600, "We pay") + text(140, 600, "a month, and") + text(72, 586, "no more than that.")

    assert page(form + text(114, 600, "$40")) == "We pay $40 a month, and\nno more than that."


@pytest.mark.parametrize(
    ("by_row", "value"),
    [(True, "{} days"), (False, "{} days"), (True, "Bolt answers within {} working days")],
)
def test_a_table_of_long_cells_is_not_taken_for_columns_of_prose(by_row, value):
    rows = [(f"Acme answers within {n} working days", value.format(n)) for n in range(5)]
    places = sorted(product(range(5), range(2)), key=lambda place: place[0 if by_row else 1])
    drawn = "".join(text(72 + 250 * c, 720 - 14 * r, rows[r][c]) for r, c in places)

    assert page(drawn).splitlines() == [f"| {left} | {right} |" for left, right in rows]


def test_a_heading_over_several_columns_does_not_join_them():
    headings = row(776, "Offers", "2027") + text(182, 762, "All prices are in euros and net of tax")

    assert page(headings + QUOTE_ROWS).endswith(QUOTE_TEXT)


@pytest.mark.parametrize("ligature", ["\u0644\u0627", "\ufefb"], ids=["as two letters", "as one code"])
def test_a_right_to_left_ligature_keeps_its_order(ligature):
    meanings = dict(zip("abcdeL", [*"قفاون", ligature], strict=True))

    assert page(text(72, 600, "abcde L", font="Mapped"), meanings=meanings) == "لا نوافق"


def test_a_numbered_list_is_not_a_table():
    assert page(row(740, "1.", "Move", step=30) + row(726, "2.", "Stay", step=30)) == "1. Move\n2. Stay"


@pytest.mark.parametrize(
    ("instructions", "expected"),
    [
        (text(72, 600, "The total is $48,000") + text(177, 605, "2", size=7), "The total is $48,000^2"),
        ("BT /Text 12 Tf 72 600 Td (10) Tj 5 Ts (6) Tj 0 Ts ( jobs) Tj ET", "10^6 jobs"),
        ("BT /Text 12 Tf 72 600 Td (CO) Tj /Text 8 Tf -2 Ts (2) Tj ET", "CO_2"),
        (text(72, 604, "2", size=7) + text(79, 600, "Before tax."), "^2 Before tax."),
        (text(72, 600, "Notice is 9030 days") + line(120, 604, 133.5, 604), "Notice is ~~90~~30 days"),
        (text(72, 600, "$40 $25") + "72 603 20 1 re f", "~~$40~~ $25"),
        (f"q 1 1 0 RG 14 w {line(70, 604, 120, 604)} Q " + text(72, 600, "Included"), "Included"),
        (f"q 10 0 0 10 0 0 cm 1 1 0 RG {line(7, 60.4, 12, 60.4)} Q " + text(72, 600, "Included"), "Included"),
        (text(72, 600, "42", size=44) + text(72, 581, "outages", size=13), "42\noutages"),
        (text(72, 600, "42", size=44) + text(124, 618, "outages", size=13), "42 outages"),
        (f"q 1 1 0 RG 3 w {line(70, 604, 120, 604)} Q " + text(72, 600, "Included"), "Included"),
        (
            f"q 1 0 0 12 0 0 cm 1 1 0 RG {line(70, 50.3, 120, 50.3)} Q " + text(72, 600, "Included"),
            "Included",
        ),
        (text(72, 600, "Included") + "/Clear gs 70 603 50 1 re f", "Included"),
        (text(72, 600, "$900", size=48) + "72 613 106 3 re f", "~~$900~~"),
        ("60 590 200 30 re f 1 g 1 G " + text(72, 600, "$40") + line(72, 604, 92, 604), "~~$40~~"),
        (text(72, 600, "42", size=44) + text(124, 594, "outages", size=16), "42 outages"),
        (text(72, 600, "60") + line(78.5, 500, 78.5, 700), "60"),
        (
            "72 599 10 10 re S 122 599 10 10 re S 122 599 m 132 609 l S 122 609 m 132 599 l S "
            + text(86, 600, "Yes")
            + text(136, 600, "No"),
            "☐ Yes ☒ No",
        ),
        (text(72, 600, "Underlined") + line(72, 598, 130, 598), "Underlined"),
        (text(72, 600, "On a gridline") + line(20, 604, 500, 604), "On a gridline"),
        (text(72, 614, "a well-") + text(72, 600, "known fact"), "a well-\nknown fact"),
        (text(72, 600, "SSO") + text(102, 600, "4", font="Dingbats"), "SSO ✔"),
        (text(72, 600, "þ", font="Wingdings") + text(90, 600, "Audited"), "☑ Audited"),
        (
            "72 599 10 10 re S 73 604 m 76 601 l 81 608 l S 122 599 10 10 re S "
            + text(86, 600, "Yes")
            + text(136, 600, "No"),
            "☑ Yes ☐ No",
        ),
        (text(72, 600, "Backups") + place_picture(125, 598, 12, 12), "Backups [symbol]"),
    ],
)
def test_marks_keep_their_meaning(instructions, expected):
    assert page(instructions) == expected


def test_links_comments_and_strike_outs_are_read():
    annotations = [
        "/Subtype /Link /Rect [95 597 147 612] /A << /S /URI /URI (https://example.com/terms) >>",
        "/Subtype /StrikeOut /Rect [72 577 93 592] /QuadPoints [72 592 93 592 72 577 93 577]",
        "/Subtype /Text /Rect [72 500 92 520] /Contents (Legal: do not sign this clause.)",
        "/Subtype /Highlight /T (Ana) /Contents (Too low) /C [1 1 0] /Rect [95 577 116 592]"
        " /QuadPoints [95 592 116 592 95 577 116 577]",
    ]

    found = read(text(72, 600, "See the terms first") + text(72, 580, "$40 $25"), annotations=annotations)

    assert found.text.splitlines()[1:] == [
        "See [the terms](https://example.com/terms) first",
        "~~$40~~ $25",
        "[Comment] Legal: do not sign this clause.",
        '[Comment by Ana on "$25"] Too low',
    ]
    assert found.notes == ()


def test_a_form_s_answers_stand_beside_their_labels():
    states = "/AP << /N << /Yes 5 0 R /Off 5 0 R >> >>"
    annotations = [
        "/Subtype /Widget /FT /Tx /T (f1) /TU (Seats) /V (40) /Rect [112 637 150 652]",
        f"/Subtype /Widget /FT /Btn /T (yes) /V /Off /AS /Off {states} /Rect [72 599 82 609]",
        f"/Subtype /Widget /FT /Btn /T (no) /V /Yes /AS /Yes {states} /Rect [122 599 132 609]",
        "/Subtype /Widget /FT /Ch /Ff 131072 /T (Plan) /V (p2) /Opt [[(p1) (Basic)] [(p2) (Pro)]] /Rect [72 300 99 315]",
        "/Subtype /Widget /FT /Tx /F 2 /T (margin) /V (55%) /Rect [72 400 99 415]",
        "/Subtype /Widget /FT /Tx /Ff 8192 /T (pin) /V (8841) /Rect [72 450 99 465]",
    ]

    found = read(
        text(72, 640, "Seats:") + text(86, 600, "Yes") + text(136, 600, "No"), annotations=annotations
    )

    assert (
        found.text
        == "[Page 1]\nSeats: 40\n☐ Yes ☑ No\nPro\n[Form fields]\nSeats: 40\nyes: ☐\nno: ☑\nPlan: Pro"
    )
    assert found.notes == (HiddenText(),)


SECRET = "Our limit is 55,000"
HIDDEN = {
    "white on white": text(72, 600, SECRET, style="1 g"),
    "black on black": "60 590 200 30 re f " + text(72, 600, SECRET),
    "not painted": text(72, 600, SECRET, style="3 Tr"),
    "transparent": text(72, 600, SECRET, style="/Clear gs"),
    "tiny": text(72, 600, SECRET, size=0.5),
    "off the page": text(700, 600, SECRET),
    "under a black bar": text(72, 600, SECRET) + "70 596 120 16 re f",
    "under a thick line": text(72, 600, SECRET) + "16 w " + line(70, 604, 190, 604),
    "under a white box": text(72, 600, SECRET) + "1 g 70 596 120 16 re f",
    "clipped": f"q 0 0 10 10 re W n {text(72, 600, SECRET)} Q",
    "on a layer that is off": f"/OC /Off BDC {text(72, 600, SECRET)} EMC",
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_left_out_with_a_note_that_stops_nothing(kind):
    found = read(TERMS + HIDDEN[kind])

    assert (found.text, found.notes) == (f"[Page 1]\n{TERMS_TEXT}", (HiddenText(),))
    assert not needs_confirmation(found.notes)


@pytest.mark.parametrize(
    "instructions",
    [
        QUOTE_ROWS + text(182, 718, "999", style="1 g"),
        text(182, 718, "999") + "q 1 g 178 712 100 20 re f Q " + QUOTE_ROWS,
        QUOTE_ROWS + f"q 0 0 10 10 re W n {text(182, 718, '999')} Q",
    ],
    ids=["white", "painted over", "clipped"],
)
def test_hidden_text_in_the_place_of_other_text_is_left_out(instructions):
    found = read(instructions)

    assert (found.text, found.notes) == (f"[Page 1]\n{QUOTE_TEXT}", (HiddenText(),))


def test_a_pdf_whose_text_is_mostly_hidden_waits_for_the_asker():
    assert needs_confirmation(read(text(72, 760, "Offer") + text(72, 600, TERMS_TEXT, style="1 g")).notes)


def test_a_bar_hides_only_the_words_under_it():
    assert page(text(72, 600, "Our limit is 55,000 a year") + "131 596 39 16 re f") == "Our limit is a year"


def test_light_text_on_a_dark_ground_is_read():
    found = read("0 0 0.4 rg 60 590 200 30 re f " + text(72, 600, "Summary, part I", style="1 g"))

    assert (found.text, found.notes) == ("[Page 1]\nSummary, part I", ())


@pytest.mark.parametrize(
    ("pages", "count"),
    [
        ([TERMS + place_picture(72, 300, 300, 200), TERMS + place_picture(72, 300, 300, 200)], 2),
        ([TERMS + place_picture(500, 700, 90, 40)] * 3, 1),  # A logo.
        ([TERMS + place_picture(72, 300, 300, 100) + place_picture(72, 400, 300, 100)], 1),  # In strips.
        ([TERMS + "72 300 30 200 re f 122 300 30 120 re f 172 300 30 60 re f"], 1),  # A bar chart.
    ],
)
def test_pictures_are_noted_and_stop_nothing(pages, count):
    found = read(*pages)

    assert found.notes == (NotSent(part="picture", count=count),)
    assert found.holds_pictures
    assert not found.pictures
    assert not needs_confirmation(found.notes)


def test_the_paths_of_a_map_cost_little_once_it_is_known_for_a_drawing(monkeypatch):
    monkeypatch.setattr(graphics, "MAX_PATHS", 10)

    def calls(paths):
        with cProfile.Profile() as profile:
            assert page(TERMS + line(100, 100, 109, 107) * paths) == TERMS_TEXT
        return pstats.Stats(profile).total_calls

    few = calls(10)

    assert calls(5010) - few < 3 * 5000
