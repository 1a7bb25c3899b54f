"""The team's positions in a result."""

from datetime import datetime
from typing import Self

from bot.api.result_parts import Person, Shape
from bot.positions import models
from bot.positions.wording import is_late
from bot.table.public_view import PublicRoundtable


class Position(Shape):
    """What one person would do."""

    by: Person
    at: datetime
    choice: str | None
    """The option that they chose, if they chose one."""
    none_fits: bool
    """They said that none of the options fits."""
    view: str
    reason: str
    stated_blind: bool
    """It was stated before any answer could be seen."""
    first_stated_after_reveal: bool
    """The roundtable was sealed, and they stated nothing until the seal was lifted."""

    @classmethod
    def of(cls, table: PublicRoundtable, stated: models.Position) -> Self:
        return cls.copy_of(
            stated,
            choice=stated.choice.option if stated.choice else None,
            none_fits=bool(stated.choice and stated.choice.none_fits),
            stated_blind=stated.sealed,
            first_stated_after_reveal=is_late(table, stated),
        )
