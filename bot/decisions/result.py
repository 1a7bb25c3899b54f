"""The team's own part of a result: the decision and how it turned out."""

from datetime import date, datetime
from typing import Self

from bot.api.result_parts import Person, Shape
from bot.decisions import models
from bot.decisions.models import AdrStatus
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
        return cls(
            by=Person.of(outcome.by),
            at=outcome.at,
            text=outcome.text,
            rating=outcome.rating.value if outcome.rating else None,
            verdicts_held_up={each.label: each.held_up for each in outcome.verdicts},
        )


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

    @classmethod
    def if_any(cls, link: models.DecisionLink | None) -> Self | None:
        return cls(id=link.id, title=link.title) if link else None


class Decision(Shape):
    """One version of what the team decided."""

    option: str | None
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
    imported_status: str | None
    """Its status as that file words it, such as accepted or rejected."""
    imported_standing: AdrStatus | None
    """What that status means. Only an ADR that is accepted is known to be in force."""

    @classmethod
    def of(cls, table: PublicRoundtable, decision: models.Decision) -> Self:
        return cls(
            option=decision.option or None,
            what=decision.what,
            why=decision.why,
            reversal=decision.reversal,
            accepted_risks=[AcceptedRisk(**each.model_dump()) for each in decision.accepted_risks],
            is_correction=decision.is_correction,
            by=Person.of(decision.by),
            at=decision.at if table.decided_on else None,
            owner=Person.of(decision.owner),
            dissenters=[Person.of(each) for each in decision.dissenters],
            dissent=decision.dissent,
            tests=[
                PromisedTest(
                    text=text,
                    runner=Person.of(decision.test_runner),
                    due_on=progress.due_on,
                    result=progress.result.text if progress.result else None,
                )
                for text, progress in decision.promised_tests.items()
            ],
            revisit_on=decision.revisit_on,
            outcome=Outcome.of(decision.outcome) if decision.outcome else None,
            corrected_outcomes=[Outcome.of(each) for each in decision.earlier_outcomes],
            supersedes=DecisionLink.if_any(decision.supersedes),
            superseded_by=DecisionLink.if_any(decision.superseded_by),
            imported_from=table.imported.name if table.imported else None,
            imported_status=(table.imported.status or None) if table.imported else None,
            imported_standing=table.imported.standing if table.imported else None,
        )
