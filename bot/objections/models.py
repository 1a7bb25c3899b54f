"""The list of objections. Each raiser's entry is stored by itself, so merging duplicates can lose nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bot.core.notice import AnyNotice
from bot.table.events import Event
from bot.table.models import Person

ObjectionStatus = Literal["open", "fixed", "withdrawn"]


class Entry(BaseModel):
    """An objection as one seat or one person raised it, and what they have said about it since."""

    number: int = 0  # Given when it joins the list. It never changes, and is never given again.
    text: str  # The raiser's own words: a seat's on one line and without markup, a person's as typed.
    blocking: bool = False
    raised_by: str  # A seat's label, or a person's name.
    person: Person | None = None  # Set if a teammate raised it.
    turn: int | None = None  # The answer that holds it, if a seat raised it.
    span: tuple[int, int] = (0, 0)  # Where it stands in that answer.
    chosen_by: Literal["host", "seat"] | None = None  # Who pointed to these words, if no list held them.
    merged_into: int | None = None  # The lowest number among its duplicates.

    status: ObjectionStatus = "open"
    status_turn: int | None = None  # The answer that gave it this status.
    reason: str = ""  # For its status, in the raiser's own words.
    quotation: str = ""  # The words of a revision that fixed it, which code found there.
    remark: AnyNotice | None = None  # What code has to say about its status, such as why it stays open.

    def overlaps(self, turn: int | None, span: tuple[int, int]) -> bool:
        """Whether it shares any words with this stretch of an answer."""
        return turn == self.turn and span[0] < self.span[1] and self.span[0] < span[1]

    def mark(
        self,
        status: ObjectionStatus,
        turn: int | None = None,
        *,
        reason: str = "",
        quotation: str = "",
        remark: AnyNotice | None = None,
    ) -> None:
        """Set its status, in place of everything that was said about the earlier one."""
        self.status, self.status_turn = status, turn
        self.reason, self.quotation, self.remark = reason, quotation, remark


@dataclass(frozen=True)
class Objection:
    """One item of the list: an entry with its duplicates, in the order of their numbers."""

    entries: tuple[Entry, ...]

    @property
    def number(self) -> int:
        return self.entries[0].number

    @property
    def status(self) -> ObjectionStatus:
        """It is open for as long as any raiser holds it open."""
        statuses = {entry.status for entry in self.entries}
        return "open" if "open" in statuses else "fixed" if "fixed" in statuses else "withdrawn"

    @property
    def standing(self) -> list[Entry]:
        """The entries that give it its status, blocking ones first."""
        entries = (entry for entry in self.entries if entry.status == self.status)
        return sorted(entries, key=lambda entry: not entry.blocking)

    @property
    def text(self) -> str:
        return self.standing[0].text

    @property
    def blocking(self) -> bool:
        return self.standing[0].blocking

    @property
    def raised_by(self) -> list[str]:
        return _raisers(self.entries)


def _raisers(entries: Iterable[Entry]) -> list[str]:
    """Each raiser once. Two people can have the same name."""
    return list(
        {each.person.id if each.person else each.raised_by: each.raised_by for each in entries}.values()
    )


class HostNotes(BaseModel):
    """What one run of the Host said about the list. It takes effect only if that synthesis is shown."""

    found: list[Entry] = []  # In the answers that have no list. They have no number yet.
    duplicates: list[list[Entry]] = []


class ObjectionsListed(Event):
    """The list of objections was first shown. All later objections share its message."""

    kind: Literal["objections"] = "objections"


class ObjectionFields(BaseModel):
    """The part of a roundtable's state that holds the objections."""

    objection_entries: list[Entry] = []
    last_objection_number: int = 0
    turns_with_list: list[int] = []  # The answers that have a list of objections, even if it says "None".

    @property
    def objections(self) -> list[Objection]:
        """All of them: the open ones first, of those the blocking ones, and then by how many raised each."""
        groups: dict[int, list[Entry]] = {}
        for entry in self.objection_entries:
            groups.setdefault(entry.merged_into or entry.number, []).append(entry)
        return sorted(
            (Objection(tuple(entries)) for entries in groups.values()),
            key=lambda each: (each.status != "open", not each.blocking, -len(_raisers(each.standing))),
        )

    @property
    def open_objections(self) -> list[Objection]:
        return [each for each in self.objections if each.status == "open"]

    def objection(self, number: int) -> Objection | None:
        """The objection that has this number, or into which it was merged."""
        return next((each for each in self.objections if any(e.number == number for e in each.entries)), None)

    def open_entries_of(self, label: str) -> list[Entry]:
        """What one seat has raised and still holds open."""
        entries = (entry for entry in self.objection_entries if entry.status == "open")
        return [entry for entry in entries if entry.person is None and entry.raised_by == label]
