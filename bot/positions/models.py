"""What each person would do."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel

from bot.core.value import Value
from bot.table.models import Person


class Position(Value):
    """What one person would do."""

    by: Person
    at: datetime
    view: str
    reason: str = ""
    sealed: bool = False  # Stated before any answer could be seen.
    changed_after_reveal: bool = False  # Its author had stated another under the seal.


def standing_positions(positions: Iterable[Position]) -> list[Position]:
    """Each person's latest position. If that was changed after the reveal, their sealed one comes before it."""
    by_person: dict[str, dict[bool, Position]] = {}
    for position in positions:
        by_person.setdefault(position.by.id, {})[position.sealed] = position
    return [position for stated in by_person.values() for position in stated.values()]


class PositionFields(BaseModel):
    """The part of a roundtable's state that holds the team's positions."""

    positions: list[Position] = []

    @property
    def latest_positions(self) -> list[Position]:
        return list({position.by.id: position for position in self.positions}.values())
