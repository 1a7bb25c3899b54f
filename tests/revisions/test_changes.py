"""What changed between two versions."""

import textwrap

import pytest

from bot.revisions.prompts import changes
from bot.revisions.versions import is_unchanged

PLAN = """# Plan

We move every job to Postgres in one weekend. The old queue is switched off on Monday, whatever happens.

- Workers poll once a second, and each claims one job at a time.
- Nobody is on call.
"""


def wrapped(text, width):
    return "\n".join(textwrap.fill(line, width, subsequent_indent="  ") for line in text.split("\n"))


@pytest.mark.parametrize(
    "saved",
    [
        PLAN.replace("\n", "\r\n"),
        PLAN.replace("one ", "one\u00a0"),
        wrapped(PLAN, 30),
        f"\n{PLAN.strip()}  \n\n",
    ],
)
def test_line_endings_and_wrapping_change_nothing(saved):
    assert is_unchanged(PLAN, saved)
    assert changes(PLAN, saved) == []


def test_indentation_is_a_change():
    assert not is_unchanged("if ready:\n    save()\nsend()\n", "if ready:\n    save()\n    send()\n")


def test_a_change_is_told_in_whole_sentences_though_every_line_is_rewrapped():
    new = PLAN.replace("one weekend", "three stages").replace("- Nobody is on call.\n", "")

    assert changes(wrapped(PLAN, 50), wrapped(new, 35)) == [
        "Removed: We move every job to Postgres in one weekend.\n"
        "Added: We move every job to Postgres in three stages.",
        "Removed: - Nobody is on call.",
    ]


def test_a_passage_that_moved_is_removed_and_added():
    old, new = "Goals\n\nSpeed.\n\nNon-goals\n\nSafety.", "Goals\n\nSafety.\n\nSpeed.\n\nNon-goals"
    assert changes(old, new) == ["Added: Safety.", "Removed: Safety."]


def test_data_is_compared_line_by_line():
    rows = [f"{number},eu,{number * 7}" for number in range(20_000)]
    new = [row.replace("eu", "us") if number % 2 else row for number, row in enumerate(rows)]

    found = changes("\n".join(rows), "\n".join(new))

    assert len(found) == 10_000 and found[0] == "Removed: 1,eu,7\nAdded: 1,us,7"
