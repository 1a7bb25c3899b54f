"""What each person would do."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bot.core.value import Value
from bot.options.models import Choice
from bot.table.events import Event
from bot.table.models import Person


class Position(Value):
    """What one person would do."""

    by: Person
    at: datetime
    choice: Choice | None = None  # Among the options, if there are any and the person chose.
    view: str  # It may be empty if there is a choice.
    reason: str = ""
    sealed: bool = False  # Stated before any answer could be seen.
    changed_after_reveal: bool = False  # Its author had stated another under the seal.
    # Its form said that the Host may read it. The forms of earlier releases promised that no model would.
    for_host: bool = False


def standing_positions(positions: Iterable[Position]) -> list[Position]:
    """Each person's latest position. If that was changed after the reveal, their sealed one comes before it."""
    by_person: dict[str, dict[bool, Position]] = {}
    for position in positions:
        by_person.setdefault(position.by.id, {})[position.sealed] = position
    return [position for stated in by_person.values() for position in stated.values()]


class PositionsOpened(Event):
    """The first position was stated or asked for. All positions share its message."""

    kind: Literal["positions"] = "positions"


class PeopleInvited(Event):
    """These people are asked for their positions, each for the first time."""

    kind: Literal["invited"] = "invited"
    people: tuple[Person, ...]


class PositionFields(BaseModel):
    """The part of a roundtable's state that holds the team's positions."""

    positions: list[Position] = []
    invited: list[Person] = []  # Those who were asked for their position.

    @property
    def latest_positions(self) -> list[Position]:
        return list({position.by.id: position for position in self.positions}.values())

    @property
    def missing_people(self) -> list[Person]:
        """Those who were invited, and have not stated a position."""
        stated = {position.by.id for position in self.positions}
        return [person for person in self.invited if person.id not in stated]

    @property
    def positions_for_host(self) -> tuple[int, ...]:
        """The index of each person's latest position, if the Host may read that."""
        latest = {position.by.id: index for index, position in enumerate(self.positions)}
        return tuple(index for index in latest.values() if self.positions[index].for_host)

    def position_of(self, person_id: str) -> Position | None:
        return next((each for each in self.latest_positions if each.by.id == person_id), None)
