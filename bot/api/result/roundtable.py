"""A whole result, and the decisions that a search finds."""

import hashlib
from datetime import datetime
from typing import Self

from pydantic import Field

from bot.api.result.base import SCHEMA_VERSION, Error, Note, Person, Shape
from bot.api.result.decision import Decision, Position
from bot.api.result.inquiry import HostQuestion
from bot.api.result.seats import Answer, Round, Seat, Source
from bot.api.result.synthesis import Synthesis
from bot.core.domain import events, gates, steering
from bot.core.domain.model_call import Cause
from bot.core.domain.models import Gate
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.state import WORKING, Stage
from bot.core.domain.team import standing_positions
from bot.core.formatting import shorten
from bot.core.notices.absences import NoSynthesis
from bot.core.notices.clients import NeedsPerson
from bot.core.render import phrases
from bot.core.render.references import references

TITLE_CHARS = 150


class StandingContext(Shape):
    """The facts that an admin wrote for the channel, if the asker added them."""

    text: str
    by: Person
    at: datetime


class Reference(Shape):
    """A link or a document that the seats cited."""

    title: str
    url: str | None
    why: str
    seats: list[str]


class Cost(Shape):
    """What the model calls have cost so far."""

    usd: float = 0
    is_estimate: bool = False
    """A part of `usd` is a guess, such as the cost of a call that timed out."""
    unpriced_calls: int = 0
    """Calls whose price is not known, and which `usd` therefore leaves out."""


class Links(Shape):
    """Where people can read the roundtable."""

    thread: str | None = None
    """The message in Slack, once it is posted."""
    record: str | None = None
    """The markdown record: a link in Slack, or a path in the terminal."""


class Result(Shape):
    """A roundtable as far as it may be seen. It never holds what is sealed or held back."""

    schema_version: int = SCHEMA_VERSION
    id: str | None = None
    """Null only if the stage is refused."""
    stage: str
    """One of asking, reading, briefing, answering, no_quorum, incomplete, sealed, open, synthesizing, host_failed,
    concluded and stopped. It is imported for an ADR, and refused if there is no roundtable to show."""
    working: bool = False
    """Work is under way. Once this is false, only a person or a deadline changes the result."""
    waiting_for: str | None = None
    """The question that a person must answer: credential, privacy, sources, search or brief."""
    error: Error | None = None
    revision: str = ""
    """Changes whenever the result does, apart from its links."""
    created_at: datetime | None = None
    asker: Person | None = None
    channel: str | None = None
    question: str = ""
    """Empty while it is held back for a credential check."""
    context: str = ""
    standing_context: StandingContext | None = None
    language: str | None = None
    sealed_until: datetime | None = None
    topic_brief: str | None = None
    sources: list[Source] = Field(default_factory=list)
    seats: list[Seat] = Field(default_factory=list)
    synthesis: Synthesis | None = None
    decision: Decision | None = None
    decision_history: list[Decision] = Field(default_factory=list)
    """The versions that the decision amends, oldest first."""
    positions: list[Position] = Field(default_factory=list)
    rounds: list[Round] = Field(default_factory=list)
    answers: list[Answer] = Field(default_factory=list)
    host_questions: list[HostQuestion] = Field(default_factory=list)
    references: list[Reference] = Field(default_factory=list)
    notes: list[Note] = Field(default_factory=list)
    """What happened along the way, such as who steered."""
    cost: Cost = Cost()
    links: Links = Links()

    @classmethod
    def of(cls, view: PublicView, links: Links | None = None) -> Self:
        table, standing = view.table, view.table.standing_context
        result = cls(
            id=table.id,
            stage="imported" if table.imported else table.stage.name.lower(),
            working=is_working(table),
            waiting_for=table.gate.value if table.gate and table.stage is Stage.ASKING else None,
            error=_error(table),
            created_at=table.created_at,
            asker=Person.of(table.asker),
            channel=table.channel.id if table.channel else None,
            question=table.question,
            context=table.context,
            standing_context=StandingContext(text=standing.text, by=Person.of(standing.by), at=standing.at)
            if standing
            else None,
            language=table.language,
            sealed_until=table.sealed_until,
            topic_brief=(table.brief.text or None) if table.brief else None,
            sources=[Source.of(each) for each in table.sources],
            seats=[Seat.of(table, each) for each in table.participants],
            synthesis=Synthesis.of(view, table.synthesis) if table.synthesis else None,
            decision=Decision.of(table, table.decision) if table.decision else None,
            decision_history=[Decision.of(table, each) for each in table.decisions[:-1]],
            positions=[]
            if table.sealed
            else [Position.of(each) for each in standing_positions(table.positions)],
            rounds=[Round.of(each) for each in table.rounds],
            answers=[Answer.of(turn, answer) for turn, answer in view.answers],
            host_questions=[HostQuestion.of(view, each) for each in table.inquiries],
            references=[
                Reference(title=each.title, url=each.url or None, why=each.why, seats=each.seats)
                for each in references(view)
            ],
            notes=[
                Note.of(each.notice)
                for each in table.events
                if isinstance(each, events.Note | events.RecordNote)
            ],
            cost=Cost(
                usd=round(table.cost.usd, 6),
                is_estimate=table.cost.is_estimate,
                unpriced_calls=table.cost.unpriced_calls,
            ),
        )
        revision = hashlib.sha256(result.model_dump_json().encode()).hexdigest()[:12]
        return result.model_copy(update={"revision": revision, "links": links or Links()})


class FoundDecision(Shape):
    """A decision that a search found."""

    id: str
    """The id of its roundtable."""
    title: str
    """The start of the question."""
    decision: Decision
    link: str | None
    channel: str | None

    @classmethod
    def of(cls, table: PublicRoundtable, link: str | None) -> Self:
        assert table.decision
        return cls(
            id=table.id,
            title=shorten(table.question, TITLE_CHARS),
            decision=Decision.of(table, table.decision),
            link=link,
            channel=table.channel.id if table.channel else None,
        )


class FoundDecisions(Shape):
    """The decisions that match a query, best first."""

    schema_version: int = SCHEMA_VERSION
    decisions: list[FoundDecision]


class FoundRoundtables(Shape):
    """The roundtables that match a query, best first."""

    schema_version: int = SCHEMA_VERSION
    total: int
    """How many match in all, which may be more than are listed."""
    roundtables: list[Result]


def result_json(view: PublicView) -> str:
    return Result.of(view).model_dump_json(indent=2)


def is_working(table: PublicRoundtable) -> bool:
    """Whether the result will change with no help from a person. A paste seat needs that help, and a guest does not."""
    if table.drafts_to_confirm or table.inquiries_to_answer:
        return True
    if table.stage is Stage.ANSWERING:
        return bool(steering.slow_turns(table)) and not table.replies_need_search_consent
    return table.stage in WORKING


def _error(table: PublicRoundtable) -> Error | None:
    if table.stopped and table.client and (cause := table.client.failure) and not table.answered:
        if not isinstance(cause, NeedsPerson):
            return Error(code="channel_refused", message=str(cause), field="channel")
        if cause.gate != "sources":
            return Error(code="needs_person", message=str(cause), field="responsible")
        lines = (
            f"{each.name}: {phrases.source_state(each)}" for each in gates.concerned(table, Gate.SOURCES)
        )
        return Error(code="needs_person", message="\n".join([str(cause), *lines]), field="accept_sources")
    if table.stage is Stage.NO_QUORUM:
        for turn in table.turns:
            if turn.failure and turn.failure.cause is Cause.OVER_BUDGET:
                return Error(code="daily_usd", message=str(turn.failure.detail))
        return Error(code="no_quorum", message=phrases.shortfall(table))
    if table.stage is Stage.HOST_FAILED and table.failed_draft and table.failed_draft.problem:
        return Error(code="host_failed", message=str(NoSynthesis(problem=table.failed_draft.problem)))
    return None
