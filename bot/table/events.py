"""The events of a roundtable, which the thread, the record and the terminal all show in the same order.

Those that every roundtable has are here, and a feature declares its own in its `models.py`.
Each `kind` is stored, and is also part of the key under which a Slack message is remembered as sent.
"""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import Annotated, ClassVar, Literal

from pydantic import Field, GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import CoreSchema

from bot.core.notice import AnyNotice
from bot.core.value import Value
from bot.table.models import Person


class Event(Value):
    """Something that happened at a roundtable. Each direct subclass is one kind."""

    at: datetime
    by: Person | None = None  # None if no person caused it.
    kind: str
    is_own_request: ClassVar[bool] = False  # With it, a person asked for a call apart from any round.


class Note(Event):
    """A one-line notice, such as who pressed what. It shows everywhere."""

    kind: Literal["note"] = "note"
    notice: AnyNotice


class RecordNote(Event):
    """A one-line notice that is kept out of the Slack thread, and shows in the record and the terminal."""

    kind: Literal["private note"] = "private note"
    notice: AnyNotice


class SourcesAdmitted(Event):
    """These sources have passed every gate, and reach the turns to come."""

    kind: Literal["sources"] = "sources"
    sources: tuple[int, ...]


class BriefSettled(Event):
    """A panel's topic brief is final."""

    kind: Literal["brief"] = "brief"


class AnswerShown(Event):
    """An answer became visible: when it arrived, or under a seal, when the seal was lifted."""

    kind: Literal["answer"] = "answer"
    turn: int


class RoundStarted(Event):
    """A person asked for a round after the first."""

    kind: Literal["round"] = "round"
    round: int


class SynthesisShown(Event):
    kind: Literal["synthesis"] = "synthesis"
    draft: int


def _every_kind(_annotated: object, handler: GetCoreSchemaHandler) -> CoreSchema:
    kinds = reduce(or_, Event.__subclasses__())
    return handler.generate_schema(Annotated[kinds, Field(discriminator="kind")])


# The type for a field that holds an event. It takes the kinds that are defined before that field is.
AnyEvent = Annotated[Event, GetPydanticSchema(_every_kind)]
