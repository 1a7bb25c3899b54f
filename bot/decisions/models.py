"""What the team itself records: decisions and outcomes."""

from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from bot.core.value import Value
from bot.decisions.adr_status import AdrStatus, status_of
from bot.table.events import Event
from bot.table.models import Person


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


class RecordedResult(Value):
    """What a promised test showed."""

    by: Person
    at: datetime
    text: str


class Progress(BaseModel):
    """When one promised test is due, and what has come of it."""

    due_on: date | None = None
    due_at: datetime | None = None  # The due day's morning, in the tester's time zone.
    reminded: bool = False
    result: RecordedResult | None = None


class DecisionLink(BaseModel):
    """How one decision refers to another of its channel. `related.renew_links` keeps its words up to date."""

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


class AcceptedRisk(Value):
    """A blocking objection that was open when the team decided, as the person who recorded that saw it."""

    number: int  # Duplicates share it, each with its own raiser's words.
    text: str
    raised_by: tuple[str, ...]  # As they are shown: a seat with its @, and a person by name.


class Agenda(Value):
    """What is put before the person who records a decision. It can change while they write, so the form keeps it."""

    options: tuple[str, ...] = ()
    risks: tuple[AcceptedRisk, ...] = ()


class Decision(BaseModel):
    """One version of a team's decision. Each amendment is a new version."""

    by: Person
    at: datetime
    option: str = ""  # The option that the team chose, if it chose one of those on offer.
    details: str = ""  # What it typed beside that option.
    what: str  # The whole decision, as it is shown: the option with its details, or else what was typed.
    is_correction: bool = False  # It rewords the version before it, and decides nothing else.
    why: str = ""
    reversal: str = ""  # What would make the team reverse it.
    accepted_risks: list[AcceptedRisk] = []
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
    def typed(self) -> str:
        return self.details if self.option else self.what

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.earlier_outcomes, self.outcome] if self.outcome else []

    @property
    def awaits_revisit(self) -> bool:
        return self.revisit_at is not None and not self.revisited and not self.superseded_by

    @property
    def is_outcome_due(self) -> bool:
        return self.reminded and self.awaits_revisit

    @property
    def test_runner(self) -> Person:
        return self.tester or self.owner

    @property
    def promised_tests(self) -> dict[str, Progress]:
        return {test: self.test_progress.get(test) or Progress() for test in self.tests}

    @property
    def due_dates(self) -> dict[str, date | None]:
        return {test: progress.due_on for test, progress in self.promised_tests.items()}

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

    def decides_the_same(self, previous: "Decision") -> bool:
        """Whether this version changes only the wording or details such as a date, and so shares an outcome."""
        return self.is_correction or self.what.split() == previous.what.split()


class DecisionRecorded(Event):
    kind: Literal["decision"] = "decision"
    decision: int  # An index into the roundtable's decisions, where each amendment is a new item.


class RevisitDue(Event):
    """A decision's revisit date has come, and its owner is asked how it turned out."""

    kind: Literal["reminder"] = "reminder"
    decision: int


class OutcomeRecorded(Event):
    kind: Literal["outcome"] = "outcome"
    decision: int  # The version that it judges.
    outcome: int = 0  # An index into that version's outcomes, where each correction is a new item.


class ResultsDue(Event):
    """The due date of these promised tests has come, and their tester is asked what they showed."""

    kind: Literal["results due"] = "results due"
    decision: int
    tests: tuple[str, ...]


class ResultRecorded(Event):
    """Someone said what a promised test showed."""

    kind: Literal["result"] = "result"
    test: str
    text: str


DecisionEvent = DecisionRecorded | RevisitDue | ResultsDue | ResultRecorded | OutcomeRecorded


class DecisionFields(BaseModel):
    """The part of a roundtable's state that holds the team's decision."""

    decisions: list[Decision] = []
    imported: ImportedFile | None = None  # It is an ADR's decision, with no seats, thread or record.
    needs_superseding: bool = False  # An earlier release had yet to mark the decision that it supersedes.
    seeks_related: bool = False  # It needs a `related` job.
    related: list[str] = []  # The ids of earlier roundtables whose decisions are close to the question.

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def decided_on(self) -> str:
        """The day of the decision, as YYYY-MM-DD. Empty if there is none, or its ADR gave no date."""
        is_dated = self.imported is None or self.imported.dated
        return self.decision.at.date().isoformat() if self.decision and is_dated else ""
