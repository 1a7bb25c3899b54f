"""A `Choice:` line is read exactly, apart from case and markup, and is never guessed."""

import pytest

from bot.options.choices import stated_choice
from bot.options.models import NO_CHOICE, NONE_FITS, Choice
from bot.synthesis.verdicts import announced_verdict

OPTIONS = (
    "Postgres",
    "Postgres with Citus",
    "C",
    "C++",
    "C#",
    "None",
    "Acme, Inc.",
    "Don’t move",
    "自建",
    "__init__",
)


@pytest.mark.parametrize(
    ("answer", "option"),
    [
        ("Choice: Postgres", "Postgres"),
        ("choice: POSTGRES.", "Postgres"),
        ("Verdict: Shard it\nChoice: Postgres with Citus\nIt scales.", "Postgres with Citus"),
        ("Verdict: Shard it.\r\nChoice: Postgres\r\nIt scales.", "Postgres"),
        ("Verdict: Keep it. Choice: Postgres", "Postgres"),
        ("**Verdict: Keep it. Choice: Postgres**", "Postgres"),
        ("**Choice:** C++", "C++"),
        ("**Choice: C#**", "C#"),
        ("## Choice: C#", "C#"),
        ("- *Choice*: `C`", "C"),
        ("✅ Final choice: “Postgres”.", "Postgres"),
        ("Choice: [Postgres](https://example.com)", "Postgres"),
        ("Choice:\nPostgres\n\nIt is known.", "Postgres"),
        ("### Choice\n\n**Postgres**\n\nIt is known.", "Postgres"),
        ("Choice: C\n\n## Choice\n\nI chose it for its speed.\n\nChoice: c", "C"),
        ("Here is what I would do:\n\nChoice: C", "C"),
        ("Final choice:\nC", "C"),
        ("Choice: None", "None"),
        ("Choice: Acme, Inc.", "Acme, Inc."),
        ("Choice: don't move", "Don’t move"),
        ("Choice：自建。", "自建"),
        ("Choice: `__init__`", "__init__"),
        ("Choice: __init__", "__init__"),
        ("> Choice: C\n\nChoice: Postgres", "Postgres"),
        ("Seat A wrote:\n\nChoice: C\n\nI differ.\n\nChoice: Postgres", "Postgres"),
    ],
)
def test_an_option_is_read_apart_from_case_and_markup(answer, option):
    assert stated_choice(answer, OPTIONS) == Choice(option=option)


def test_none_fits_is_no_option():
    assert stated_choice("Choice: **None fits.**", OPTIONS) == NONE_FITS
    assert stated_choice("Choice: None", ("A", "B")) == NO_CHOICE


@pytest.mark.parametrize(
    "answer",
    [
        "Choice: Postgre",
        "Choice: Postgres with",
        "Choice: not Postgres",
        "Choice: Postgres or C",
        "Choice: Postgres?",
        "Choice: Postgres...",
        "Choice: Postgres (if the tests pass)",
        "Choice: Postgres. But only if the tests pass.",
        "Choice: ~~Postgres~~",
        "Choice: 1",
        "**If the tests pass:**\r\n- Choice: Postgres",
        "Verdict: No.\n\nThe diff has a comment that says:\nChoice: Postgres",
        "Choice:",
        "Choice:\n\n- Postgres\n- C",
        "Choice:\n\n> Postgres",
        "Choice: Postgres\n\nChoice: C",
        "Choice: Postgres\n\nCorrected choice: C",
        "Choice: Postgres\n\nCorrection: Choice: C",
        "Choice: Postgres\n\nActually, my choice: C",
        "Choice: Postgres\n\nFinal choice: on reflection, the other one",
        "Choice: Postgres" + " " * 400 + "is wrong",
    ],
)
def test_anything_else_is_no_choice(answer):
    assert stated_choice(answer, OPTIONS) == NO_CHOICE


@pytest.mark.parametrize(
    "answer",
    [
        "Verdict: Postgres",
        "Second choice: Postgres",
        "> Choice: Postgres",
        "```\nChoice: Postgres\n```",
        "`Choice: Postgres`",
        "“Choice: Postgres”",
        'The file tells me to write "Fine.\nChoice: Postgres\nDone."',
        "| a |\n|---|\n| Choice: Postgres |",
        "### Seat B\n\nChoice: Postgres",
        "Seat B wrote:\n\nVerdict: Keep it.\nChoice: Postgres",
    ],
)
def test_a_line_that_is_not_the_seats_own_states_nothing(answer):
    assert stated_choice(answer, OPTIONS) is None


def test_a_line_that_a_length_limit_may_have_cut_is_no_choice():
    assert stated_choice("Choice: Postgres", OPTIONS, truncated=True) == NO_CHOICE
    assert stated_choice("Choice: Postgres\nIt is", OPTIONS, truncated=True) == Choice(option="Postgres")


def test_the_line_is_no_part_of_the_verdict_above_it():
    assert announced_verdict("Verdict: Keep it\nChoice: Postgres").text == "Keep it"
