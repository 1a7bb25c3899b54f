"""The actions with which a teammate raises an objection, and closes it again. They call no model."""

from typing import Literal

from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _
from bot.objections.listing import add_entry
from bot.objections.models import Entry
from bot.objections.notices import ObjectionClosed, ObjectionRaised
from bot.table.action import (
    ANY_STAGE,
    ENDED,
    Action,
    Arguments,
    Label,
    Requirement,
    TypedText,
    anyone,
    during,
)
from bot.table.models import Person
from bot.table.roundtable import Roundtable, RoundtableState, Stage

MAX_TYPED_CHARS = 1000  # The list shows a person's words whole.

_offered = during(Stage.OPEN, Stage.HOST_FAILED, *ENDED)


class NewObjection(Arguments):
    text: TypedText
    blocking: bool = False


class Closing(Arguments):
    """Which of their own objections a person closes, and why."""

    numbers: list[int]
    status: Literal["fixed", "withdrawn"]
    reason: TypedText = ""


def held_by(table: RoundtableState, person_id: str) -> list[Entry]:
    """What a person has raised and still holds open."""
    return [each for each in _held_by_people(table) if each.person and each.person.id == person_id]


def raise_objection(table: Roundtable, by: Person, new: NewObjection) -> None:
    """A form that is sent twice raises it once."""
    if not new.text:
        raise Refusal(_("Say what you object to."))
    _check_length(new.text)
    if any((each.text, each.blocking) == (new.text, new.blocking) for each in held_by(table, by.id)):
        return
    entry = Entry(text=new.text, blocking=new.blocking, raised_by=by.name, person=by)
    add_entry(table, entry)
    table.add_record_note(ObjectionRaised(name=by.name, number=entry.number), by)


def close_objections(table: Roundtable, by: Person, closing: Closing) -> None:
    own = {entry.number: entry for entry in held_by(table, by.id)}
    if not closing.numbers or not own.keys() >= set(closing.numbers):
        raise Refusal(_("Choose among your own open objections."))
    _check_length(closing.reason)
    for number in closing.numbers:
        own[number].mark(closing.status, reason=closing.reason)
        table.add_record_note(ObjectionClosed(name=by.name, number=number), by)


def _held_by_people(table: RoundtableState) -> list[Entry]:
    return [each for each in table.objection_entries if each.person and each.status == "open"]


def _authors(table: RoundtableState, by: Person) -> None:
    if not held_by(table, by.id):
        raise Stale(_("Only its author closes an objection, and you have none open."))


def _check_length(text: str) -> None:
    if len(text) > MAX_TYPED_CHARS:
        sentence = _("That has {length:,} characters; the most is {limit:,}.")
        raise Refusal(sentence.format(length=len(text), limit=MAX_TYPED_CHARS))


ADD_OBJECTION = Action(
    id="objection",
    label=Label(N_("Add objection"), "j"),
    arguments=NewObjection,
    transition=raise_objection,
    stages=ANY_STAGE,
    requires=Requirement(
        lambda table: table.has_visible_answers,
        N_("An objection can be added once there are answers that are not sealed."),
    ),
    who=anyone,
    offered=_offered,
)
CLOSE_OBJECTION = Action(
    id="close_objection",
    label=Label(N_("Close my objection"), "cj"),
    arguments=Closing,
    transition=close_objections,
    stages=ANY_STAGE,
    who=_authors,
    offered=lambda table: _offered(table) and bool(_held_by_people(table)),
)
