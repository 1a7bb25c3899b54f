"""Keeping the list: numbering, merging and closing objections, and a teammate's actions, which call no model."""

from typing import Literal

from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.objections.models import Entry, HostNotes, ObjectionsListed
from bot.objections.notices import ObjectionClosed, ObjectionRaised
from bot.objections.reading import read_objections
from bot.revisions.replies import is_among, marks_of
from bot.table.action import ENDED, Action, Label, Requirement, TypedText, anyone, during
from bot.table.blinding import quotation_from
from bot.table.model_call import Answer
from bot.table.models import Person, Turn
from bot.table.quotations import Quotation
from bot.table.roundtable import Roundtable, RoundtableState, Stage


def quotation_of(table: RoundtableState, entry: Entry) -> Quotation | None:
    """A seat's words with their place in its answer. None for a person's."""
    if entry.turn is None:
        return None
    return quotation_from(table, table.turns[entry.turn], entry.text, entry.span[0])


def add_entry(table: Roundtable, entry: Entry) -> None:
    table.last_objection_number += 1
    entry.number = table.last_objection_number
    table.objection_entries.append(entry)


def take_from_answer(table: Roundtable, turn: Turn, answer: Answer) -> None:
    """Bring the list up to date with an answer. If it replaces a pasted one, the same words keep their number."""
    reading = read_objections(answer.text, truncated=answer.truncated)
    replaced = {_key(entry): entry.number for entry in _forget(table, turn)}
    if reading.has_list:
        table.turns_with_list.append(turn.id)
    held = {_key(entry): entry for entry in table.open_entries_of(turn.label)}
    if not (turn.is_independent or table.rounds[turn.round - 1].is_fresh_take):
        _withdraw(table, turn, reading.withdrawals)
    # In a revision, what a seat says about an earlier objection is no new one, wherever it stands.
    marks = marks_of(table, turn, answer.text)
    for item in (each for each in reading.items if not is_among(marks, each.span)):
        entry = Entry(
            text=item.text, blocking=item.blocking, raised_by=turn.label, turn=turn.id, span=item.span
        )
        key = _key(entry)
        if same := held.get(key):
            if same.blocking or not entry.blocking:
                continue
            entry.merged_into = same.merged_into or same.number  # The seat now calls it blocking.
        held[key] = entry
        if key in replaced:
            entry.number = replaced.pop(key)
            table.objection_entries.append(entry)
        else:
            add_entry(table, entry)
    table.objection_entries.sort(key=lambda entry: entry.number)


def add_found(table: Roundtable, found: list[Entry]) -> None:
    """Add the sentences that the Host or a seat pointed to, unless they have joined the list since."""
    for entry in found:
        if _stored(table, entry) is None:
            add_entry(table, entry.model_copy())
    show_list(table)


def take_from_host(table: Roundtable, notes: HostNotes) -> None:
    """A later Host adds to the merges and undoes none, so an objection stays under the number that people know."""
    add_found(table, notes.found)
    for group in notes.duplicates:
        named = (_stored(table, entry) for entry in group)
        numbers = {each.merged_into or each.number for each in named if each and each.status == "open"}
        entries = [each for each in table.objection_entries if (each.merged_into or each.number) in numbers]
        # What a seat listed as two objections is two. A Host that says otherwise is lumping them together.
        answers = [each.turn for each in entries if each.turn is not None and not each.chosen_by]
        if len(answers) == len(set(answers)):
            for entry in entries:
                entry.merged_into = None if entry is entries[0] else entries[0].number


def show_list(table: Roundtable) -> None:
    """Give the list its place in the thread, below the answers, once no model is still writing one."""
    is_due = table.objection_entries and not (table.sealed or table.turns_to_call)
    if is_due and not any(isinstance(event, ObjectionsListed) for event in table.events):
        table.add_event(ObjectionsListed(at=table.now), outdates_record=False)


def _stored(table: Roundtable, entry: Entry) -> Entry | None:
    """The entry of the list that has this one's number, or else its place in an answer."""
    if entry.number:
        return next((each for each in table.objection_entries if each.number == entry.number), None)
    return next((each for each in table.objection_entries if each.overlaps(entry.turn, entry.span)), None)


def _key(entry: Entry) -> str:
    return entry.text.casefold().rstrip(".。")


def _forget(table: Roundtable, turn: Turn) -> list[Entry]:
    """Undo what an earlier answer in this turn did to the list. Returns the entries that it had raised."""
    raised = [entry for entry in table.objection_entries if entry.turn == turn.id]
    table.objection_entries = [entry for entry in table.objection_entries if entry.turn != turn.id]
    table.turns_with_list = [each for each in table.turns_with_list if each != turn.id]
    for entry in table.objection_entries:
        if entry.status_turn == turn.id:
            entry.mark("open")
    return raised


def _withdraw(table: Roundtable, turn: Turn, reasons: dict[int, str]) -> None:
    """A seat withdraws only its own words. It may use the number under which they were merged."""
    own = table.open_entries_of(turn.label)
    for number, reason in reasons.items():
        named = [each for each in own if each.number == number]
        named = named or [each for each in own if each.merged_into == number]
        keys = set(map(_key, named))
        for entry in (each for each in own if _key(each) in keys):
            entry.mark("withdrawn", turn.id, reason=reason)


MAX_TYPED_CHARS = 1000  # The list shows a person's words whole.

_offered = during(Stage.OPEN, Stage.HOST_FAILED, *ENDED)


class NewObjection(Value):
    text: TypedText
    blocking: bool = False


class Closing(Value):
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
    transition=raise_objection,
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
    transition=close_objections,
    who=_authors,
    offered=lambda table: _offered(table) and bool(_held_by_people(table)),
)

ACTIONS = {210: ADD_OBJECTION, 220: CLOSE_OBJECTION}
