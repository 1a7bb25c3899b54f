"""Keeping the attached record true to its roundtable.

A record that has fallen behind is renewed if the roundtable has ended, or if someone stated a position. While
the discussion goes on, a renewal at every step would bury the answers, so the views say that it is out of date.
"""

from datetime import datetime, timedelta

from bot.table.events import RecordNote, SynthesisShown
from bot.table.job import JobKind, once
from bot.table.notices import PositionStated
from bot.table.roundtable import RoundtableState, Stage

# Changes that come in a burst share one upload: it waits for a pause, but not for ever.
PAUSE = timedelta(seconds=4)
LONGEST_WAIT = timedelta(seconds=30)
# After a synthesis, the record waits this long for the seats' replies, so that one upload holds both.
WAIT_FOR_SEATS = timedelta(seconds=10)

_AT_REST = (Stage.CONCLUDED, Stage.STOPPED, Stage.HOST_FAILED)


def waits_for_seats_until(table: RoundtableState) -> datetime | None:
    """When the record is attached without the seats' replies, if it lacks a synthesis that they are confirming."""
    confirming = [draft.id for draft in table.drafts_to_confirm]
    missed = table.events[max(table.record_covers, 0) :]
    shown = (each for each in missed if isinstance(each, SynthesisShown) and each.draft in confirming)
    return next((each.at + WAIT_FOR_SEATS for each in shown), None)


def renewal_due(table: RoundtableState) -> datetime | None:
    """When the record will be attached or replaced, if that is planned."""
    if until := waits_for_seats_until(table):
        return until
    if not _has_fallen_behind(table):
        return None
    missed = table.events[table.record_covers :]
    has_position = any(
        isinstance(each, RecordNote) and isinstance(each.notice, PositionStated) for each in missed
    )
    if not (has_position or table.stage in _AT_REST):
        return None
    return min([table.active_at + PAUSE, *(each.at + LONGEST_WAIT for each in missed)])


def is_out_of_date(table: RoundtableState) -> bool:
    """Whether people must be told that the attached record lacks something, as no renewal is about to come."""
    return _has_fallen_behind(table) and renewal_due(table) is None


def _has_fallen_behind(table: RoundtableState) -> bool:
    if not table.record_edition or table.record_is_current:
        return False
    # Each seat's confirmation adds to the cost. The record says that it awaits them, and is renewed after the last.
    return table.record_covers != len(table.events) or not table.drafts_to_confirm


ARCHIVE_JOB = JobKind(
    name="archive",
    pending=lambda table: once(table.needs_archive_commit, table.archive_wanted),
    give_up=lambda table, job, reason: None,  # It stays pending until the commit is made.
    waits_until_shown=False,
)

JOB_KINDS = [ARCHIVE_JOB]
