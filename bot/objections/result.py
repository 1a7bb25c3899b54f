"""The objections in a JSON result."""

from typing import Self

from bot.api.result_parts import Note, Person, Shape
from bot.objections import models


class ObjectionQuotation(Shape):
    """An objection in the words of one seat or person, and what they have said about it since."""

    number: int
    raised_by: str
    person: Person | None
    """Set if a teammate raised it."""
    answer_id: int | None
    offset: int | None
    """Where it starts in that answer's text."""
    text: str
    blocking: bool
    chosen_by: str | None
    """If the answer did not list it, who pointed to these words: host or seat."""
    status: str
    reason: str
    """For the status, in the raiser's words."""
    fixed_by: str
    """The words of a revision that fixed it."""
    note: Note | None

    @classmethod
    def of(cls, entry: models.Entry) -> Self:
        offset = None if entry.person else entry.span[0]
        return cls.copy_of(
            entry, answer_id=entry.turn, offset=offset, fixed_by=entry.quotation, note=entry.remark
        )


class Objection(Shape):
    """An objection together with its duplicates."""

    number: int
    """It never changes. The numbers of its duplicates are in `quotations`."""
    text: str
    """One raiser's words. Read `quotations` for the others', since the Host may have merged two that differ."""
    blocking: bool
    raised_by: list[str]
    status: str
    """One of open, fixed and withdrawn. It is open while any raiser holds it open."""
    quotations: list[ObjectionQuotation]

    @classmethod
    def of(cls, objection: models.Objection) -> Self:
        return cls.copy_of(objection, quotations=[ObjectionQuotation.of(each) for each in objection.entries])
