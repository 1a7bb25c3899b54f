"""The public view holds only what is listed as public."""

from bot.positions.models import Position
from bot.synthesis.models import Draft
from bot.synthesis.prompts import brief_prompt
from bot.table.models import Turn
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from tests.support.core import ANN, NOW, table_answered_by

SECRET = "the merger with Acme"


def with_a_new_field(model):
    """The model as it would be if someone added a field, and listed it nowhere."""

    class Extended(model):
        added: str = ""

    return Extended


def test_a_new_field_of_the_state_is_private():
    table = with_a_new_field(Roundtable)(**dict(table_answered_by("Yes.", "No.")), added=SECRET)

    public = with_a_new_field(PublicRoundtable).of(table)

    assert public.added == ""
    assert public.question == table.question


def test_a_new_field_of_what_is_sealed_or_was_never_shown_is_private():
    table = table_answered_by("Yes.", "No.")
    table.sealed_until = NOW
    table.turns = [with_a_new_field(Turn)(**dict(turn), added=SECRET) for turn in table.turns]
    table.drafts = [with_a_new_field(Draft)(id=0, basis=table.basis, tests=[SECRET], added=SECRET)]
    table.positions = [with_a_new_field(Position)(by=ANN, at=NOW, view=SECRET, reason=SECRET, added=SECRET)]

    public = PublicRoundtable.of(table)

    assert SECRET not in repr(public)
    assert [turn.label for turn in public.answered] == ["One", "Two"]
    assert [position.by for position in public.positions] == [ANN]


def test_a_question_that_is_held_back_reaches_no_view_and_no_brief():
    table = table_answered_by("Yes.", "No.")
    table.question = table.context = table.language = table.stored_slug = SECRET
    assert SECRET in brief_prompt(PublicRoundtable.of(table)).user

    table.credential = "password"
    public = PublicRoundtable.of(table)

    assert SECRET not in public.model_dump_json() + repr(brief_prompt(public))


def test_related_roundtables_are_private():
    table = table_answered_by("Yes.", "No.")
    table.related = ["of-another-channel"]
    assert PublicRoundtable.of(table).related == []
