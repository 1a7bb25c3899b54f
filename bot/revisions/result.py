"""A revision, as the JSON result shows it."""

from typing import Self

from bot.api.result_parts import Note, Person, Shape
from bot.revisions import models
from bot.revisions.notices import Unchanged
from bot.revisions.wording import missing_seats, outcomes
from bot.table.public_view import PublicRoundtable


class Revision(Shape):
    """A new version of a document. The four lists hold numbers of `objections`, as this version left them."""

    version: int
    by: Person
    status: str
    """One of pending, checked, unchanged and not_checked. With the last two, the old version stays in force."""
    problem: Note | None
    round: int | None
    missing_seats: list[str]
    """Those that have not answered on it, and whose objections therefore stay open."""
    fixed: list[int]
    open: list[int]
    new: list[int]
    withdrawn: list[int]

    @classmethod
    def of(cls, table: PublicRoundtable, revision: models.Revision) -> Self:
        if revision.problem:
            status = "unchanged" if isinstance(revision.problem, Unchanged) else "not_checked"
        else:
            status = "checked" if revision.is_shown else "pending"
        numbers = {
            group: [each.objection.number for each in members]
            for group, members in outcomes(table, revision).items()
        }
        version, missing = table.sources[revision.source].version, missing_seats(table, revision)
        return cls.copy_of(revision, version=version, status=status, missing_seats=missing, **numbers)
