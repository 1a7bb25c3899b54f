"""What happens by itself. `advance` runs after every transition, and takes the table as far as it can go."""

import base64
from datetime import datetime, timedelta

from bot.core.notice import Notice
from bot.decisions.outcomes import next_reminder, remind
from bot.objections.models import HostNotes
from bot.objections.rules import show_list, take_from_host
from bot.record.rules import renewal_due
from bot.revisions import rules as revisions
from bot.synthesis.models import Draft
from bot.table import gates
from bot.table.events import AnswerShown, SynthesisShown
from bot.table.model_call import Cause, Failure
from bot.table.models import Gate, Round, Status, Turn, absent_seats
from bot.table.notices import GuestTimedOut, NeedsPerson, SealExpired, WentOnWithout
from bot.table.rounds import open_queued_round, open_round
from bot.table.roundtable import WORKING, Roundtable, RoundtableState, Stage

SILENCE = timedelta(days=1)


def advance(table: Roundtable) -> None:
    if table.deleted:
        return
    _move_on(table)
    if (due := renewal_due(table)) and due <= table.now:
        table.request_record_upload()


def _move_on(table: Roundtable) -> None:
    _act_on_deadlines(table)
    show_list(table)
    revisions.give_up_if_failed(table)
    erase_read_files(table)
    if table.stopped:
        gates.erase_held_sources(table)
    if table.stopped or table.deleted:
        return
    gates.review(table)
    answer_gates(table)
    if check := revisions.round_to_open(table):
        open_round(table, check, [turn.label for turn in table.latest_answers])
    if table.stage is Stage.BRIEFING and (table.brief or not table.is_panel):
        open_round(table, Round(number=1), [each.label for each in table.participants])
    if table.queued_round and table.stage not in (Stage.READING, Stage.ASKING):
        open_queued_round(table, table.queued_round)
    if table.stage is Stage.INCOMPLETE:
        _close_round(table)
    revisions.show_result(table)
    if table.stage is Stage.NO_QUORUM and not table.record_is_current:
        table.request_record_upload()
    if table.stage is Stage.OPEN:
        _synthesize_unasked(table)
    if table.stage is Stage.SYNTHESIZING:
        _show_synthesis(table)


def next_deadline(table: Roundtable) -> datetime | None:
    """The next moment at which `advance` would act though nothing else has happened."""
    if table.deleted:
        return None
    if table.awaits_credential_check:
        return _silence_ends(table)
    moments = [table.sealed_until, next_reminder(table), _held_sources_expire(table), _silence_ends(table)]
    moments += [renewal_due(table), *(deadline for _, deadline in guest_deadlines(table))]
    return min(filter(None, moments), default=None)


def guest_deadlines(table: RoundtableState) -> list[tuple[Turn, datetime]]:
    """The turns that wait for a guest, each with the moment at which it times out."""
    timeout = timedelta(seconds=table.seat_timeout_s)
    return [(turn, turn.started_at + timeout) for turn in table.pending_by("mailbox")]


def await_synthesis(table: Roundtable, *, with_replies: bool = False) -> None:
    """Ask the Host for a synthesis, unless one of these very answers is ready or on its way."""
    usable = (
        draft
        for draft in table.drafts
        if (draft.basis, draft.decisions_known) == (table.basis, len(table.decisions))
        and not (draft.shown or draft.status is Status.FAILED or with_replies)
    )
    table.awaited_draft = (next(usable, None) or request_draft(table, with_replies)).id


def lift_seal(table: Roundtable) -> None:
    table.sealed_until = None
    for turn in table.answered:
        table.add_event(AnswerShown(at=table.now, turn=turn.id))
    if table.record_edition:  # The attached record still says that the answers are sealed.
        table.request_record_upload()


def _close_round(table: Roundtable) -> None:
    failed = table.turns_with(Status.FAILED)
    if failed and not (_runs_by_itself(table) or table.is_panel):
        return
    table.rounds[-1].settled = True
    if failed:
        table.add_note(WentOnWithout(seats=absent_seats(failed)))


def _synthesize_unasked(table: Roundtable) -> None:
    if _runs_by_itself(table):
        await_synthesis(table)
    elif table.prepares_synthesis and not table.drafts and len(table.rounds) == 1:
        request_draft(table, with_replies=False)


def _show_synthesis(table: Roundtable) -> None:
    assert table.awaited_draft is not None
    draft = table.drafts[table.awaited_draft]
    if draft.status is not Status.OK:
        return
    draft.shown = table.concluded = True
    table.awaited_draft = None
    take_from_host(table, draft.objections)
    draft.objections = HostNotes()
    table.add_event(SynthesisShown(at=table.now, draft=draft.id))
    if not draft.is_being_confirmed:  # Otherwise it is committed once, with the seats' replies.
        table.request_archive_commit()
    if not (draft.is_being_confirmed and table.channel):  # See `waits_for_seats_until`.
        table.request_record_upload()


def _act_on_deadlines(table: Roundtable) -> None:
    def passed(moment: datetime | None) -> bool:
        return moment is not None and moment <= table.now

    for turn, deadline in guest_deadlines(table):
        if passed(deadline):
            turn.fail(Failure(cause=Cause.TIMEOUT, detail=GuestTimedOut(seconds=table.seat_timeout_s)))
    if table.awaits_credential_check:
        # Text that may hold a secret is deleted once it is abandoned.
        table.deleted = passed(_silence_ends(table))
        return
    if passed(_held_sources_expire(table)):
        gates.erase_held_sources(table)
        table.step += 1  # The buttons of the credential check must not answer the question that follows it.
    if passed(table.sealed_until):
        table.add_note(SealExpired())
        lift_seal(table)
    remind(table)
    if passed(_silence_ends(table)):
        table.request_record_upload()


def _held_sources_expire(table: Roundtable) -> datetime | None:
    """When the sources that wait at the credential check count as abandoned."""
    return table.active_at + SILENCE if gates.concerned(table, Gate.CREDENTIAL) else None


def _silence_ends(table: Roundtable) -> datetime | None:
    """When the record is attached unasked, because nothing has happened for a day."""
    is_at_work = table.stage in WORKING and not table.pending_by("paste")
    return None if is_at_work or table.record_is_current else table.active_at + SILENCE


def _runs_by_itself(table: Roundtable) -> bool:
    return table.auto and not table.reopened


def request_draft(table: Roundtable, with_replies: bool) -> Draft:
    """Add a pending draft. See `drafts_to_write`."""
    draft = Draft(
        id=len(table.drafts),
        basis=table.basis,
        with_replies=with_replies,
        decisions_known=len(table.decisions),
    )
    table.drafts.append(draft)
    return draft


# The transitions that are special to a roundtable that a program started. A program answers no privacy question.


def keep_file(table: Roundtable, location: str, data: bytes) -> None:
    """Store an inline file with the roundtable, so that it can still be read after a restart."""
    assert table.client
    table.save_text(location, f"data:;base64,{base64.b64encode(data).decode()}")
    table.client.stored_files.append(location)


def erase_read_files(table: Roundtable) -> None:
    """Erase each inline file that is no longer waiting to be read. Only the text that the seats get is kept."""
    if not table.client:
        return
    waiting = set() if table.stopped else {source.location for source in table.sources_to_read}
    for location in set(table.client.stored_files) - waiting:
        table.erase_text(location)
        table.client.stored_files.remove(location)
    for source in table.sources:
        if source.kind == "inline" and source.location not in waiting:
            source.holds_pictures = False  # They can no longer be taken from the file.


def answer_gates(table: Roundtable) -> None:
    """Accept the sources if the client did so beforehand. Stop at any other gate that no person can answer."""
    if not table.client or table.rounds:
        return
    if table.gate is Gate.SOURCES and table.client.accepts_sources:
        gates.approve(table, table.asker)
        gates.review(table)
    # A person who reopens it can answer in the thread, but only a question that the whole channel may see.
    team_can_answer = table.reopened and table.gate not in gates.PRIVATE_GATES
    if table.gate and not (table.client.responsible or team_can_answer):
        named = [] if table.gate in gates.PRIVATE_GATES else gates.concerned(table, table.gate)
        sources = tuple(source.name for source in named)
        give_up(table, NeedsPerson(name=table.asker.name, gate=table.gate.value, sources=sources))


def give_up(table: Roundtable, cause: Notice) -> None:
    """Stop a client's roundtable before any seat has run. The client reads the cause in the result."""
    assert table.client
    table.step += 1
    table.stopped, table.client.failure = True, cause
    table.add_note(cause)
    for turn in table.turns_with(Status.PENDING):
        turn.fail(Failure(cause=Cause.STOPPED, detail=cause))
    gates.erase_held_sources(table)
    erase_read_files(table)
    table.request_record_upload()
