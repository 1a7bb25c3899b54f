"""The reminders of a decision: one for its revisit date, and one for each promised test's due date."""

from datetime import datetime

from bot.core.domain.events import ResultsDue, RevisitDue
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import RoundtableState
from bot.core.domain.team import Decision


def next_reminder(table: RoundtableState) -> datetime | None:
    if not (decision := table.decision):
        return None
    return min(
        filter(None, [_revisit_to_announce(decision), *_tests_to_announce(decision).values()]), default=None
    )


def remind(table: Roundtable) -> None:
    """Add an event for whatever has come due."""
    if not (decision := table.decision):
        return
    number = len(table.decisions) - 1
    if tests := tuple(test for test, due_at in _tests_to_announce(decision).items() if due_at <= table.now):
        for test in tests:
            decision.test_progress[test].reminded = True
        table.add_event(ResultsDue(at=table.now, decision=number, tests=tests), outdates_record=False)
    if (revisit_at := _revisit_to_announce(decision)) and revisit_at <= table.now:
        decision.reminded = True
        table.add_event(RevisitDue(at=table.now, decision=number), outdates_record=False)


def _revisit_to_announce(decision: Decision) -> datetime | None:
    return decision.revisit_at if decision.awaits_revisit and not decision.reminded else None


def _tests_to_announce(decision: Decision) -> dict[str, datetime]:
    return {
        test: each.due_at
        for test, each in decision.awaited_tests.items()
        if each.due_at and not each.reminded
    }
