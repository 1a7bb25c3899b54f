"""The team's own part: positions, the seal, the decision and how it turned out."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.core.domain import flow
from bot.core.domain.events import EventKind
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import Decision, Outcome, Position
from bot.core.errors import Refusal, Stale

REMINDER_TIME = time(9)


def add_position(table: Roundtable, by: Person, view: str, reason: str) -> None:
    if not view.strip():
        raise Refusal("Say in a line what you would do.")
    if any((each.by.id, each.view, each.reason) == (by.id, view, reason) for each in table.latest_positions):
        return
    if not table.positions:
        table.add_event("positions")
    table.add_event("private note", by=by, text="stated a position.")
    table.positions.append(Position(by=by, at=table.now, view=view, reason=reason, sealed=table.sealed))


def reveal(table: Roundtable, by: Person) -> None:
    if by.id != table.asker.id:
        raise Refusal(f"Only {table.asker.name}, who asked the question, can reveal the answers.")
    if not table.sealed:
        raise Stale("The answers are already revealed.")
    flow.reveal(table, by)


def ensure_may_decide(table: Roundtable, by: Person) -> None:
    owner = table.decision.owner.id if table.decision else None
    if not by.admin and by.id not in (table.asker.id, owner):
        raise Refusal("Only the asker, the decision's owner or a workspace admin can do that.")


def settling_tests(table: Roundtable) -> list[str]:
    """The tests that a decision may take up: the synthesis's, and those that an earlier decision chose."""
    offered = [
        *(table.synthesis.tests if table.synthesis else []),
        *(table.decision.tests if table.decision else []),
    ]
    return list(dict.fromkeys(offered))


def decide(table: Roundtable, by: Person, decision: Decision, amends: int) -> None:
    """Record a decision. `amends` is how many there were when its author opened the form."""
    ensure_may_decide(table, by)
    if amends != len(table.decisions):
        raise Stale("A decision was recorded while you were writing. Read it, then amend it if need be.")
    new = decision.model_copy(update={"at": table.now})
    if (old := table.decision) and old.revisit_on == new.revisit_on:
        new.reminded, new.outcome = old.reminded, old.outcome  # Rewording it does not bring the date back.
    table.decisions.append(new)
    _publish(table, "decision", by)


def record_outcome(table: Roundtable, by: Person, text: str) -> None:
    ensure_may_decide(table, by)
    if table.decision is None or table.decision.outcome:
        raise Stale("The outcome is already recorded.")
    table.decision.outcome = Outcome(by=by, at=table.now, text=text)
    _publish(table, "outcome", by)


def ensure_may_delete(table: Roundtable, by: Person) -> None:
    if not by.admin and by.id != table.asker.id:
        raise Refusal("Only the asker or a workspace admin can delete a roundtable.")


def delete(table: Roundtable, by: Person) -> None:
    ensure_may_delete(table, by)
    table.deleted = True


def zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError):
        return ZoneInfo("UTC")


def morning_of(day: date, zone_name: str | None) -> datetime:
    return datetime.combine(day, REMINDER_TIME, zone(zone_name)).astimezone(UTC)


def _publish(table: Roundtable, kind: EventKind, by: Person) -> None:
    table.add_event(kind, len(table.decisions) - 1, by=by)
    table.archive_wanted += 1
    table.issue_record()
