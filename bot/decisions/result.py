"""The team's own part of a result: the decision and how it turned out."""

from datetime import date, datetime
from typing import Self

from bot.api.result_parts import NullIfEmpty, Person, Shape
from bot.decisions import models
from bot.decisions.adr_status import AdrStatus
from bot.table.public_view import PublicRoundtable


class Outcome(Shape):
    """How a decision turned out."""

    by: Person
    at: datetime
    text: str
    rating: str | None
    """One of better, expected and worse."""
    verdicts_held_up: dict[str, bool]
    """The person's judgement of each seat's verdict, in hindsight."""

    @classmethod
    def of(cls, outcome: models.Outcome) -> Self:
        return cls.copy_of(outcome, verdicts_held_up={each.label: each.held_up for each in outcome.verdicts})


class PromisedTest(Shape):
    """A test that someone promised to run."""

    text: str
    runner: Person
    due_on: date | None
    result: str | None


class AcceptedRisk(Shape):
    """A blocking objection that was open when the decision was recorded, in one raiser's words."""

    number: int
    """Duplicates share it."""
    text: str
    raised_by: list[str]
    """Seats with their @, and people by name."""


class DecisionLink(Shape):
    """Another decision of the same channel."""

    id: str
    title: str


class Decision(Shape):
    """One version of what the team decided."""

    option: NullIfEmpty[str]
    """The option that the team chose, if it chose one of those on offer."""
    what: str
    why: str
    reversal: str
    """What would make the team reverse it."""
    accepted_risks: list[AcceptedRisk]
    is_correction: bool
    """It only rewords the version before it, and so shares its outcome."""
    by: Person
    at: datetime | None
    """Null for an imported ADR that gave no date."""
    owner: Person
    dissenters: list[Person]
    dissent: str
    tests: list[PromisedTest]
    revisit_on: date | None
    outcome: Outcome | None
    corrected_outcomes: list[Outcome]
    """Those that a correction replaced, oldest first."""
    supersedes: DecisionLink | None
    superseded_by: DecisionLink | None
    """If it is set, this decision no longer stands."""
    imported_from: str | None
    """The ADR file that it was imported from."""
    imported_status: NullIfEmpty[str]
    """Its status as that file words it, such as accepted or rejected."""
    imported_standing: AdrStatus | None
    """What that status means. Only an ADR that is accepted is known to be in force."""

    @classmethod
    def of(cls, table: PublicRoundtable, decision: models.Decision) -> Self:
        file = table.imported
        return cls.copy_of(
            decision,
            at=decision.at if table.decided_on else None,
            tests=[
                PromisedTest.copy_of(
                    each, text=test, runner=decision.test_runner, result=each.result and each.result.text
                )
                for test, each in decision.promised_tests.items()
            ],
            outcome=Outcome.of(decision.outcome) if decision.outcome else None,
            corrected_outcomes=[Outcome.of(each) for each in decision.earlier_outcomes],
            imported_from=file and file.name,
            imported_status=file and file.status,
            imported_standing=file and file.standing,
        )
