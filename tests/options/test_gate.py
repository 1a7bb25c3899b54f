"""A program relies only on what a seat's latest turn states about the latest version."""

import pytest

from bot.options.choices import present_choice
from bot.options.models import NO_CHOICE
from bot.options.wording import choice_lines, unmet_requirement
from bot.revisions.models import Revision
from bot.revisions.notices import NotChecked, Unchanged
from bot.table.action import RoundRequest
from bot.table.models import Status
from bot.table.rounds import start_round
from tests.support.core import ANN, answer_round, table_answered_by

APPROVES = "Verdict: It is safe.\nChoice: approve"


@pytest.fixture
def table():
    return table_answered_by(APPROVES, APPROVES, options=("approve", "block"))


def test_a_narrow_reply_that_does_not_repeat_the_choice_fails_it(table):
    start_round(table, ANN, RoundRequest(words="Does it hold the lock?"))
    answer_round(table, "It does.\n\nChoice: approve", "It does not, so I would no longer merge this.")

    assert unmet_requirement(table, "approve") == "Not every seat chose approve. @Two: No choice."
    assert present_choice(table, "Two") == NO_CHOICE
    assert choice_lines(table) == [("approve", "@One and @Two (as of round 1)")]


@pytest.mark.parametrize("status", [Status.PENDING, Status.FAILED, Status.DISABLED])
def test_a_seat_that_gave_no_later_answer_fails_it(table, status):
    start_round(table, ANN, RoundRequest())
    answer_round(table, APPROVES)
    table.turns[-2].status = status

    assert unmet_requirement(table, "approve") == "Not every seat chose approve. @One: no answer."


@pytest.mark.parametrize(
    ("problem", "passes"), [(None, False), (NotChecked(reasons=()), False), (Unchanged(is_cut=False), True)]
)
def test_a_version_that_no_seat_has_read_fails_it(table, problem, passes):
    table.revisions.append(Revision(by=ANN, source=0, problem=problem))
    assert (not unmet_requirement(table, "approve")) == passes
