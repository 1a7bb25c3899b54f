"""Working with a roundtable that is never stored, for tests of the core alone."""

from datetime import UTC, datetime

from bot.store.formats import long_texts
from bot.table import flow, results
from bot.table.model_call import Answer
from bot.table.models import Participant, Person
from bot.table.public_view import PromptView, PublicRoundtable
from bot.table.roundtable import Roundtable

NOW = datetime(2027, 1, 31, 9, 5, tzinfo=UTC)
ANN = Person(id="U1", name="Ann")


def table_answered_by(*answers, question="What should we do?", **fields):
    """A roundtable in which @One, @Two and so on, with the letters A, B and so on, gave these first answers."""
    names = zip(["One", "Two", "Three"], "ABC", answers, strict=False)
    seats = [Participant(seat=name, family=name, letter=letter, model=name) for name, letter, _ in names]
    table = Roundtable(
        id="t",
        created_at=NOW,
        now=NOW,
        asker=ANN,
        question=question,
        locale="en",
        participants=seats,
        hosts=[],
        **fields,
    )
    flow.advance(table)
    answer_round(table, *answers)
    return table


def answer_round(table, *answers):
    for turn, text in zip(table.turns[-len(answers) :], answers, strict=True):
        results.finish_turn(table, turn.id, 1, Answer(text=text))
    flow.advance(table)


def view_of(table):
    """What the store would give for this roundtable, whose long texts are all still unsaved."""
    public, texts = PublicRoundtable.of(table), table.unsaved_texts
    return PromptView(
        table=public,
        replies=[],
        texts={key: texts[key] for key in long_texts(public) if key in texts},
        source_texts={each.id: texts[each.text_key] for each in table.admitted_sources},
    )
