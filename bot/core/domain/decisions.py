"""The transitions for the team's own part: positions, the seal, the decision and how it turned out."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.core.domain import flow
from bot.core.domain.arguments import NewDecision, NewOutcome, NewPosition
from bot.core.domain.events import DecisionRecorded, Event, OutcomeRecorded, PositionsOpened
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable, RoundtableState
from bot.core.domain.team import Outcome, Position
from bot.core.errors import Refusal, Stale
from bot.core.i18n import _
from bot.core.notices.steering import PositionStated, Revealed

REMINDER_TIME = time(9)


def add_position(table: Roundtable, by: Person, new: NewPosition) -> None:
    if not new.view.strip():
        raise Refusal(_("Say in a line what you would do."))
    if any(
        (each.by.id, each.view, each.reason) == (by.id, new.view, new.reason)
        for each in table.latest_positions
    ):
        return
    if not table.positions:
        table.add_event(PositionsOpened(at=table.now))
    table.add_record_note(PositionStated(name=by.name), by)
    table.positions.append(
        Position(by=by, at=table.now, view=new.view, reason=new.reason, sealed=table.sealed)
    )


def reveal(table: Roundtable, by: Person) -> None:
    table.add_note(Revealed(name=by.name), by)
    flow.lift_seal(table)


def settling_tests(table: RoundtableState) -> list[str]:
    """The tests that a decision may take up: the synthesis's, and those that an earlier decision chose."""
    offered = [
        *(table.synthesis.tests if table.synthesis else []),
        *(table.decision.tests if table.decision else []),
    ]
    return list(dict.fromkeys(offered))


def decide(table: Roundtable, by: Person, request: NewDecision) -> None:
    """Record a decision, or amend the one that stands."""
    if request.known_decisions != len(table.decisions):
        raise Stale(_("A decision was recorded while you were writing. Read it, then amend it if need be."))
    new = request.decision.model_copy(update={"at": table.now})
    if (old := table.decision) and old.revisit_on == new.revisit_on:
        new.reminded, new.revisited, new.outcome = old.reminded, old.revisited, old.outcome
    table.decisions.append(new)
    _publish(table, DecisionRecorded(at=table.now, by=by, decision=len(table.decisions) - 1))


def awaits_outcome(table: RoundtableState) -> bool:
    return table.decision is not None and table.decision.outcome is None


def record_outcome(table: Roundtable, by: Person, new: NewOutcome) -> None:
    table.decisions[-1].outcome = Outcome(by=by, at=table.now, text=new.text)
    table.decisions[-1].revisited = True
    _publish(table, OutcomeRecorded(at=table.now, by=by, decision=len(table.decisions) - 1))


def delete(table: Roundtable, by: Person) -> None:
    """Delivery then takes the messages down, and the engine purges what is stored."""
    table.deleted = True


def zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError):
        return ZoneInfo("UTC")


def morning_of(day: date, zone_name: str | None) -> datetime:
    return datetime.combine(day, REMINDER_TIME, zone(zone_name)).astimezone(UTC)


def _publish(table: Roundtable, event: Event) -> None:
    table.add_event(event)
    table.request_archive_commit()
    table.request_record_upload()
