"""The events of a roundtable, in the order in which they happened."""

from datetime import datetime
from typing import Literal

from bot.core.domain.models import Person
from bot.core.value import Value

EventKind = Literal[
    "note",  # Who did what.
    "private note",  # The same, for the record alone.
    "sources",
    "brief",
    "answer",
    "round",
    "synthesis",
    "positions",
    "decision",
    "reminder",
    "outcome",
]


class Event(Value):
    """One line of the minutes. The thread, the transcript and the terminal all follow their order."""

    kind: EventKind
    at: datetime
    ref: int = 0  # The turn, round, draft or decision that it is about.
    by: Person | None = None
    text: str = ""
