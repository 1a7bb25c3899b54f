"""A revision: a new version of a document, and what became of each objection when the seats read it."""

from typing import Literal

from pydantic import BaseModel

from bot.core.notice import AnyNotice
from bot.core.value import Value
from bot.objections.models import ObjectionStatus
from bot.table.events import Event
from bot.table.models import Person

# What code made of a seat's mark. The first two are the proofs of a fix, and the next two are the seat's own word.
# All the others say why an objection stays open.
MarkFinding = Literal[
    "added",
    "removed",
    "withdrawn",
    "open",
    "person",
    "no_answer",
    "silent",
    "no_reason",
    "no_quotation",
    "too_short",
    "not_found",
    "not_new",
    "cut",
]


class Mark(Value):
    """How one raiser's objection fared in one revision."""

    number: int  # That of its entry in the list of objections.
    label: str | None  # None for a person's, which no seat is asked about.
    finding: MarkFinding
    words: str = ""  # The seat's quotation or its reason. They come from its reply, and never from a source.

    @property
    def status(self) -> ObjectionStatus:
        if self.finding in ("added", "removed"):
            return "fixed"
        return "withdrawn" if self.finding == "withdrawn" else "open"


class Revision(BaseModel):
    """One use of Check revision. It leads to a round, unless it ends with a `problem`."""

    by: Person
    source: int  # The new version.
    round: int | None = None
    problem: AnyNotice | None = None
    undone: list[int] = []  # The numbers of the objections whose earlier fix this version no longer has.
    marks: list[Mark] = []  # One for each objection that was open when the round began.
    checked: dict[int, int] = {}  # For each turn whose reply has been read, the attempt that gave it.
    is_shown: bool = False  # Its round is over, and its result is among the events.


class RevisionFields(BaseModel):
    """The part of a roundtable's state that holds its revisions."""

    revisions: list[Revision] = []

    @property
    def awaited_revision(self) -> Revision | None:
        """The revision whose new version is being read, or waits at a gate."""
        return next((each for each in self.revisions if each.round is None and not each.problem), None)

    def revision_in(self, round_number: int) -> Revision:
        return next(each for each in self.revisions if each.round == round_number)


class RevisionChecked(Event):
    """The round of a revision is over, and its result is shown."""

    kind: Literal["revision"] = "revision"
    round: int
