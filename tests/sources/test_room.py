"""The room that sources take up, and the warnings that they bring."""

from bot.decisions.notices import CompactForm
from bot.sources.models import Evidence, Source
from bot.sources.rules import finish_reading, request_reading, take_out
from bot.synthesis.gaps import source_gaps
from bot.table import flow, rounds
from bot.table.models import Round
from tests.support.core import ANN, answer_round, table_answered_by

ROOM = 1000


def added(table, name, evidence):
    request_reading(table, [Source(kind="link", name=name, location=name, by=ANN)])
    finish_reading(table, {table.sources[-1].id: evidence}, ROOM)
    flow.advance(table)
    return table.sources[-1]


def test_a_source_that_is_taken_out_frees_its_room():
    table = table_answered_by("Yes.", "No.")
    large = added(table, "large", Evidence(text="x" * ROOM))
    take_out(table, ANN, [large.id])
    small = added(table, "small", Evidence(text="A short note."))
    assert (small.status, small.kept_chars, small.notes) == ("read", 13, [])


def test_an_earlier_decision_as_a_source_brings_no_warning():
    table = table_answered_by("Yes.", "No.")
    added(table, "decision", Evidence(text="Billing stays.", notes=(CompactForm(),)))
    rounds.open_round(table, Round(number=2), ["One", "Two"])
    answer_round(table, "Yes.", "No.")
    assert table.sources_for(2) and source_gaps(table) == []
