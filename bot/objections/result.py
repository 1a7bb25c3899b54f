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
        return cls(
            number=entry.number,
            raised_by=entry.raised_by,
            person=Person.of(entry.person) if entry.person else None,
            answer_id=entry.turn,
            offset=None if entry.person else entry.span[0],
            text=entry.text,
            blocking=entry.blocking,
            chosen_by=entry.chosen_by,
            status=entry.status,
            reason=entry.reason,
            fixed_by=entry.quotation,
            note=Note.of(entry.remark) if entry.remark else None,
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
        return cls(
            number=objection.number,
            text=objection.text,
            blocking=objection.blocking,
            raised_by=objection.raised_by,
            status=objection.status,
            quotations=[ObjectionQuotation.of(each) for each in objection.entries],
        )
