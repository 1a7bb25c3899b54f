"""The transitions with which people steer a running roundtable.

The table of actions has already checked the stage and the person. A transition checks only its arguments,
and raises a `Refusal` if they will not do.
"""

from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _
from bot.decisions.models import DecisionRecorded
from bot.seats.reasoning import strip_reasoning
from bot.table import flow, notices
from bot.table.action import PastedAnswer
from bot.table.events import AnswerShown, SynthesisShown
from bot.table.jobs import JOB_KINDS, own_requests
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import DeletedMessage, Person, Status, Turn, absent_seats
from bot.table.results import accept, store_answer
from bot.table.roundtable import Roundtable, RoundtableState, Stage

MAX_PASTED_CHARS = 200_000
NO_ANSWER_NEEDED = N_("That seat no longer needs an answer.")
TOO_LATE_TO_REPLACE = N_(
    "That answer can no longer be replaced: a round, a synthesis or a decision rests on it."
)


def synthesize(table: Roundtable, by: Person) -> None:
    table.add_note(notices.SynthesisRequested(name=by.name), by)
    flow.await_synthesis(table)


def synthesize_with_replies(table: Roundtable, by: Person) -> None:
    table.add_note(notices.SynthesisWithRepliesRequested(name=by.name), by)
    flow.await_synthesis(table, with_replies=True)


def can_retry(table: RoundtableState) -> bool:
    return table.stage is Stage.HOST_FAILED or bool(_failed_turns(table))


def retry(table: Roundtable, by: Person) -> None:
    """Run again whatever failed: the Host, or else the current round's seats."""
    if draft := table.failed_draft:
        (synthesize_with_replies if draft.with_replies else synthesize)(table, by)
        return
    failed = _failed_turns(table)
    table.add_note(notices.Retried(name=by.name, seats=absent_seats(failed)), by)
    table.rounds[-1].settled = False
    for turn in failed:
        turn.restart(table.now)


def pastable(table: RoundtableState) -> list[Turn]:
    """The turns that a person may fill by hand."""
    turns = [*table.pending_by("paste"), *table.turns_with(Status.FAILED, Status.DISABLED)]
    return sorted(turns, key=lambda turn: turn.id)


def slow_turns(table: RoundtableState) -> list[Turn]:
    """The turns on which a model or a guest is still at work."""
    return [turn for turn in table.turns_with(Status.PENDING) if turn not in pastable(table)]


def turn_to_paste(table: RoundtableState, by: Person, turn_id: int) -> Turn:
    """The turn with this id, if this person may see its prompt and give its answer."""
    turn = next((turn for turn in pastable(table) if turn.id == turn_id), None)
    if turn is None:
        raise Stale(_(NO_ANSWER_NEEDED))
    if by.id == table.responsible.id:
        return turn
    if table.participant(turn.label).disabled:
        sentence = _("{asker} disabled this seat for privacy, so only they can fill it.")
        raise Refusal(sentence.format(asker=table.responsible.name))
    # What changed in a revision is told in the words of the earlier versions.
    held = table.sources_for(turn.round)
    if table.rounds[turn.round - 1].is_revision:
        held += [each for each in table.sources if each.is_replaced]
    if any(each.restricted or each.signed_in or each.may_hold_secret for each in held):
        sentence = _("The prompt holds a private source in full, so only {asker} can take it.")
        raise Refusal(sentence.format(asker=table.responsible.name))
    return turn


def paste(table: Roundtable, by: Person, pasted: PastedAnswer) -> None:
    turn = turn_to_paste(table, by, pasted.turn)
    answer = _answer_in(pasted)
    turn.pasted_by = by
    accept(table, turn, answer)


def replaceable(table: RoundtableState) -> list[Turn]:
    """The pasted answers on which no round, shown synthesis or decision rests yet."""
    read = {turn_id for each in table.rounds for turn_id in each.reads}
    shown: set[int] = set()
    for event in table.events:
        if isinstance(event, AnswerShown):
            shown.add(event.turn)
        elif isinstance(event, SynthesisShown | DecisionRecorded):
            read |= shown
    return [
        turn
        for turn in table.answered
        if turn.pasted_by and turn.id not in read and turn == table.latest_turn(turn.label)
    ]


def turn_to_replace(table: RoundtableState, by: Person, turn_id: int) -> Turn:
    """The turn with this id, if this person may replace its answer."""
    turn = next((turn for turn in replaceable(table) if turn.id == turn_id), None)
    if turn is None or turn.pasted_by is None:
        raise Stale(_(TOO_LATE_TO_REPLACE))
    if turn.pasted_by.id != by.id:
        raise Refusal(_("Only {name}, who pasted it, can replace it.").format(name=turn.pasted_by.name))
    return turn


def replace_paste(table: Roundtable, by: Person, pasted: PastedAnswer) -> None:
    """The old text is overwritten, and any synthesis that the Host has begun from it is given up."""
    turn = turn_to_replace(table, by, pasted.turn)
    store_answer(table, turn, _answer_in(pasted))
    turn.attempt += 1
    replaced = notices.PasteReplaced(name=by.name, label=turn.label, turn=turn.id)
    table.add_note(replaced, by)
    awaited = None if table.awaited_draft is None or table.failed_draft else table.drafts[table.awaited_draft]
    for draft in table.drafts:
        if not draft.shown and draft.status is not Status.FAILED:
            draft.status, draft.problem = Status.FAILED, replaced
    if awaited:
        flow.await_synthesis(table, with_replies=awaited.with_replies)


def _answer_in(pasted: PastedAnswer) -> Answer:
    text = strip_reasoning(pasted.text)
    if not text.strip():
        raise Refusal(_("The answer is empty."))
    if len(text) > MAX_PASTED_CHARS:
        sentence = _("The answer has {length:,} characters; the most is {limit:,}.")
        raise Refusal(sentence.format(length=len(text), limit=MAX_PASTED_CHARS))
    return Answer(text=text)


def continue_without_missing(table: Roundtable, by: Person) -> None:
    """Continue without the seats that have failed or are still thinking."""
    for turn in table.turns_with(Status.PENDING):
        turn.fail(Failure(cause=Cause.SKIPPED, detail=notices.SeatSkipped(name=by.name)))
    table.rounds[-1].settled = True
    missing = absent_seats(table.turns_with(Status.FAILED))
    table.add_note(notices.ContinuedWithout(name=by.name, seats=missing), by)


def stop(table: Roundtable, by: Person) -> None:
    """Stop works from a button of any step, and then makes all of those buttons stale."""
    table.step += 1
    if table.awaits_credential_check:
        table.deleted = True
        return
    stopped = notices.Stopped(name=by.name)
    for turn in table.turns_with(Status.PENDING):
        turn.fail(Failure(cause=Cause.STOPPED, detail=stopped))
    table.stopped, table.awaited_draft = True, None
    table.add_note(stopped, by)
    for job in own_requests(table):
        JOB_KINDS[job.kind].give_up(table, job, stopped)
    table.request_record_upload()


def reopen(table: Roundtable, by: Person) -> None:
    table.reopen()
    table.add_note(notices.Reopened(name=by.name), by)


def delete(table: Roundtable, by: Person) -> None:
    """Delivery then takes the messages down, and the engine purges what is stored."""
    table.deleted = True


def get_adr(table: Roundtable, by: Person) -> None:
    table.adr_edition += 1


def get_record(table: Roundtable, by: Person, known_edition: int) -> None:
    """`known_edition` is the record's when the button was drawn, so that two clicks attach it once."""
    if table.record_edition == known_edition:
        table.add_record_note(notices.RecordRequested(name=by.name), by)
        table.request_record_upload()


def _failed_turns(table: RoundtableState) -> list[Turn]:
    return [turn for turn in table.turns_with(Status.FAILED) if not table.participant(turn.label).disabled]


# What happens when a roundtable's channel message is deleted in Slack.
#
# Whoever deleted it may have meant to take the question back. So the roundtable is withdrawn: nothing more is
# posted, and no list shows it, until the asker either deletes the rest or keeps it.


def withdraw(table: Roundtable, ts: str) -> None:
    """`ts` names the message, so that noticing the same deletion again does not undo the asker's answer."""
    if table.deleted_message is None or table.deleted_message.ts != ts:
        table.deleted_message = DeletedMessage(ts=ts)


def keep(table: Roundtable, by: Person) -> None:
    """Delivery then moves the thread under a new channel message."""
    assert table.deleted_message
    table.deleted_message = DeletedMessage(ts=table.deleted_message.ts, rest_is_kept=True)
