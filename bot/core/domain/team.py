"""What the team itself records: positions, decisions and outcomes."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel

from bot.core.domain.adr_status import AdrStatus, status_of
from bot.core.domain.models import Person
from bot.core.value import Value


class Position(Value):
    """What one person would do."""

    by: Person
    at: datetime
    view: str
    reason: str = ""
    sealed: bool = False  # Stated before any answer could be seen.
    changed_after_reveal: bool = False  # Its author had stated another under the seal.


def standing_positions(positions: Iterable[Position]) -> list[Position]:
    """Each person's latest position. If that was changed after the reveal, their sealed one comes before it."""
    by_person: dict[str, dict[bool, Position]] = {}
    for position in positions:
        by_person.setdefault(position.by.id, {})[position.sealed] = position
    return [position for stated in by_person.values() for position in stated.values()]


class Rating(StrEnum):
    """How a decision turned out, compared with what the team expected."""

    BETTER = "better"
    AS_EXPECTED = "expected"
    WORSE = "worse"


class JudgedVerdict(Value):
    """A person's judgement, in hindsight, of one participant's verdict."""

    label: str
    family: str
    role: str | None = None
    held_up: bool


class Outcome(Value):
    """How a decision turned out."""

    by: Person
    at: datetime
    text: str
    rating: Rating | None = None  # Format 1 did not ask for one.
    verdicts: tuple[JudgedVerdict, ...] = ()  # Empty if the person chose not to judge them.


class Finding(Value):
    """What a promised test showed."""

    by: Person
    at: datetime
    text: str


class Progress(BaseModel):
    """When one promised test is due, and what has come of it."""

    due_on: date | None = None
    due_at: datetime | None = None  # The due day's morning, in the tester's time zone.
    reminded: bool = False
    result: Finding | None = None


class DecisionLink(BaseModel):
    """How one decision refers to another of its channel. The words are erased with the other's roundtable."""

    id: str  # The other roundtable's.
    title: str
    day: str  # As YYYY-MM-DD, or empty for an ADR without a date.
    where: str = ""  # Its permalink, or the name of the file that it was imported from.


class ImportedFile(Value):
    """The ADR that a decision was imported from."""

    name: str  # Its path within the imported folder.
    status: str = ""  # As the file words it.
    dated: bool = True  # If not, the decision bears the time of the import, which is never shown as its date.
    path_digest: str  # These three let a later import recognise the file.
    digest: str
    path: str = ""  # Where it lay on the machine that imported it. Format 2 kept only the digest of that.

    @property
    def standing(self) -> AdrStatus:
        return status_of(self.status)


class Decision(BaseModel):
    """One version of a team's decision. Each amendment is a new version."""

    by: Person
    at: datetime
    what: str
    why: str = ""
    dissenters: list[Person] = []
    dissent: str = ""
    owner: Person
    tests: list[str] = []
    test_progress: dict[str, Progress] = {}  # By the test's words. A test need not have an entry.
    tester: Person | None = None
    revisit_on: date | None = None
    revisit_at: datetime | None = None  # The revisit day's morning, in the owner's time zone.
    reminded: bool = False  # The present owner has been asked how it turned out.
    revisited: bool = False  # An outcome has been recorded since the revisit date was set.
    outcome: Outcome | None = None
    earlier_outcomes: list[Outcome] = []  # Those that a correction replaced, oldest first.
    supersedes: DecisionLink | None = None
    superseded_by: DecisionLink | None = None  # It is saved together with the later decision.

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.earlier_outcomes, self.outcome] if self.outcome else []

    @property
    def awaits_revisit(self) -> bool:
        return self.revisit_at is not None and not self.revisited and not self.superseded_by

    @property
    def test_runner(self) -> Person:
        return self.tester or self.owner

    @property
    def promised_tests(self) -> dict[str, Progress]:
        return {test: self.test_progress.get(test) or Progress() for test in self.tests}

    @property
    def open_tests(self) -> dict[str, Progress]:
        """The promised tests that have no result yet."""
        return {test: progress for test, progress in self.promised_tests.items() if not progress.result}

    @property
    def awaited_tests(self) -> dict[str, Progress]:
        """The open tests that someone is reminded of. A superseded decision awaits none."""
        return {} if self.superseded_by else self.open_tests

    @property
    def next_due_at(self) -> datetime | None:
        """The earliest date of a revisit or a test that has not been dealt with."""
        moments = [each.due_at for each in self.awaited_tests.values()]
        return min(filter(None, [*moments, self.revisit_at if self.awaits_revisit else None]), default=None)

    def decides_the_same(self, other: "Decision") -> bool:
        """Whether two versions differ only in details such as the owner or a date, and so share an outcome."""
        return self.what.split() == other.what.split()
