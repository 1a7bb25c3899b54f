"""The team's positions in a result."""

from datetime import datetime
from typing import Self

from bot.api.result_parts import Person, Shape
from bot.positions import models


class Position(Shape):
    """What one person would do."""

    by: Person
    at: datetime
    view: str
    reason: str
    stated_blind: bool
    """It was stated before any answer could be seen."""

    @classmethod
    def of(cls, stated: models.Position) -> Self:
        return cls(
            by=Person.of(stated.by),
            at=stated.at,
            view=stated.view,
            reason=stated.reason,
            stated_blind=stated.sealed,
        )
