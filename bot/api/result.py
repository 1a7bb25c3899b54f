"""A roundtable's result as JSON."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from bot.api.result_parts import SCHEMA_VERSION, English, Error, Note, NullIfEmpty, Person, Shape
from bot.core.formatting import shorten
from bot.core.notice import in_english
from bot.decisions.result import Decision
from bot.inquiry.result import HostQuestion
from bot.objections.citing import seats_without_list
from bot.objections.result import Objection
from bot.options.choices import present_choice
from bot.positions.models import standing_positions
from bot.positions.result import Position
from bot.record.references import references
from bot.revisions.result import Revision
from bot.sources import models as source_models
from bot.synthesis.result import Synthesis
from bot.table import events, gates, model_call, models, steering
from bot.table.jobs import side_calls
from bot.table.model_call import Cause
from bot.table.models import Gate
from bot.table.notices import NeedsPerson, NoSynthesis
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.roundtable import WORKING, Stage
from bot.table.wording import shortfall, source_state

TITLE_CHARS = 150


class Source(Shape):
    """A piece of evidence. A result never holds its text."""

    name: English
    kind: str
    url: NullIfEmpty[str]
    status: str
    """One of pending, read and dropped. A source that waits for a private check is pending, and has no name."""
    cut: bool
    """The seats got less than all of it."""
    notes: list[Note]
    from_round: int | None
    """The first round that got it."""
    until_round: int | None
    """The last round that got it, if a person took it out or replaced it."""

    @classmethod
    def of(cls, given: source_models.Source) -> Self:
        return cls.copy_of(
            given,
            kind="file" if given.kind in ("inline", "upload", "slack_file") else given.kind,
            url=given.location if given.kind in ("link", "thread") else None,
            cut=given.is_cut,
        )


class Seat(Shape):
    """One voice at the table, and how its latest turn stands."""

    label: str
    family: str
    model: str | None
    role: str | None
    letter: str
    """What the other seats and the Host call it, since they read the answers blind."""
    route: str
    source_mode: str
    status: str
    """One of pending, ok, failed and disabled."""
    failure: Note | None
    choice: str | None
    """The option that its latest reply chose, as the asker wrote it. Null if none, or its status is not ok."""
    none_fits: bool
    """It says that none of the options fits."""

    @classmethod
    def of(cls, table: PublicRoundtable, who: models.Participant) -> Self:
        turn = table.latest_turn(who.label)
        before_any_turn = models.Status.DISABLED if who.disabled else models.Status.PENDING
        failure = turn.failure if turn else None
        choice = present_choice(table, who.label)
        return cls.copy_of(
            who,
            source_mode=who.mode,
            status=turn.status if turn else before_any_turn,
            failure=Note(kind=failure.cause.value, text=str(failure)) if failure else None,
            choice=choice.option,
            none_fits=choice.none_fits,
        )


class Round(Shape):
    """One request to the seats. The first answers are round 1."""

    number: int
    by: Person | None
    words: str
    """What the person added, if anything."""
    answers_read: list[int] = Field(validation_alias="reads")


class Citation(Shape):
    """A page that a seat's search found."""

    url: str
    title: str
    temporary: bool


class Answer(Shape):
    """What a seat said in one round, as it wrote it."""

    id: int
    seat: str
    round: int
    verdict: NullIfEmpty[str]
    """The verdict that it announces with a label, if that is short enough to repeat."""
    text: str
    model: str | None
    pasted_by: Person | None
    citations: list[Citation]
    quotations_not_found: list[str]
    """What it quotes that is in no source, question or earlier turn. Only packet-only seats are checked."""
    truncated: bool
    unread: Note | None
    """What was left out of its prompt, to fit its model's window."""
    seconds: float | None
    cost_usd: float | None
    """Null means unknown, not free."""
    cost_is_estimate: bool

    @classmethod
    def of(cls, turn: models.Turn, answer: model_call.Answer) -> Self:
        return cls.copy_of(
            answer,
            id=turn.id,
            seat=turn.label,
            round=turn.round,
            verdict=turn.verdict and turn.verdict.text,
            model=answer.model or turn.model,
            pasted_by=turn.pasted_by,
            unread=turn.unread,
        )


class StandingContext(Shape):
    """The facts that an admin wrote for the channel, if the asker added them."""

    text: str
    by: Person
    at: datetime


class Reference(Shape):
    """A link or a document that the seats cited."""

    title: str
    url: NullIfEmpty[str]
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
    def of(cls, table: PublicRoundtable, links: Links) -> Self:
        assert table.decision
        return cls(
            id=table.id,
            title=shorten(table.question, TITLE_CHARS),
            decision=Decision.of(table, table.decision),
            link=links.thread or links.record,
            channel=table.channel.id if table.channel else None,
        )


class TeamFact(Shape):
    """A person's answer to one of the Host's questions."""

    question: str
    answer: str
    by: Person
    from_round: int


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
    options: list[str] = Field(default_factory=list)
    criteria: list[str] = Field(default_factory=list)
    context: str = ""
    standing_context: StandingContext | None = None
    team_facts: list[TeamFact] = Field(default_factory=list)
    language: str | None = None
    sealed_until: datetime | None = None
    topic_brief: str | None = None
    sources: list[Source] = Field(default_factory=list)
    seats: list[Seat] = Field(default_factory=list)
    objections: list[Objection] = Field(default_factory=list)
    """The open ones come first: blocking, then by how many raised each."""
    seats_without_list: list[str] = Field(default_factory=list)
    """Their first answers have no list of objections, so `objections` may lack some of theirs."""
    synthesis: Synthesis | None = None
    decision: Decision | None = None
    decision_history: list[Decision] = Field(default_factory=list)
    """The versions that the decision amends, oldest first."""
    missing_people: list[Person] = Field(default_factory=list)
    """Those who were invited to state a position, and have not."""
    related_decisions: list[FoundDecision] = Field(default_factory=list)
    """Earlier decisions of the client's own channels. The seats get one only if a person adds it as a source."""
    positions: list[Position] = Field(default_factory=list)
    revisions: list[Revision] = Field(default_factory=list)
    """The new versions of its documents, oldest first."""
    rounds: list[Round] = Field(default_factory=list)
    answers: list[Answer] = Field(default_factory=list)
    host_questions: list[HostQuestion] = Field(default_factory=list)
    references: list[Reference] = Field(default_factory=list)
    notes: list[Note] = Field(default_factory=list)
    """What happened along the way, such as who steered."""
    cost: Cost = Cost()
    links: Links = Links()

    @classmethod
    def of(cls, view: PublicView, links: Links | None = None, related: Sequence[FoundDecision] = ()) -> Self:
        table = view.table
        positions = [] if table.sealed else standing_positions(table.positions)
        result = cls.copy_of(
            table,
            schema_version=SCHEMA_VERSION,
            stage="imported" if table.imported else table.stage.name.lower(),
            working=is_working(table),
            waiting_for=table.gate if table.stage is Stage.ASKING else None,
            error=_error(table),
            revision="",
            channel=table.channel.id if table.channel else None,
            team_facts=[
                TeamFact.copy_of(facts, question=question, answer=answer, from_round=facts.round)
                for facts in table.team_facts
                for question, answer in facts.answers.items()
            ],
            related_decisions=related,
            topic_brief=(in_english(table.brief.text) or None) if table.brief else None,
            sources=[Source.of(each) for each in table.sources],
            seats=[Seat.of(table, each) for each in table.participants],
            objections=[Objection.of(each) for each in table.objections],
            seats_without_list=[] if table.sealed else seats_without_list(table),
            synthesis=Synthesis.of(view, table.synthesis) if table.synthesis else None,
            decision=Decision.of(table, table.decision) if table.decision else None,
            decision_history=[Decision.of(table, each) for each in table.decisions[:-1]],
            positions=[Position.of(table, each) for each in positions],
            revisions=[Revision.of(table, each) for each in table.revisions],
            answers=[Answer.of(turn, answer) for turn, answer in view.answers],
            host_questions=[HostQuestion.of(view, each) for each in table.inquiries],
            references=references(view),
            notes=[each.notice for each in table.events if isinstance(each, events.Note | events.RecordNote)],
            cost=Cost.copy_of(table.cost, usd=round(table.cost.usd, 6)),
            links=Links(),
        )
        revision = hashlib.sha256(result.model_dump_json().encode()).hexdigest()[:12]
        return result.model_copy(update={"revision": revision, "links": links or Links()})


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


def is_working(table: PublicRoundtable) -> bool:
    """Whether the result will change with no help from a person. A paste seat needs that help, and a guest does not."""
    if side_calls(table):
        return True
    if table.stage is Stage.ANSWERING:
        return bool(steering.slow_turns(table)) and not table.awaiting_search_consent
    return table.stage in WORKING


def _error(table: PublicRoundtable) -> Error | None:
    if table.stopped and table.client and (cause := table.client.failure) and not table.answered:
        if not isinstance(cause, NeedsPerson):
            return Error(code="channel_refused", message=str(cause), field="channel")
        if cause.gate != "sources":
            return Error(code="needs_person", message=str(cause), field="responsible")
        lines = (
            f"{each.english_name}: {source_state(each)}" for each in gates.concerned(table, Gate.SOURCES)
        )
        return Error(code="needs_person", message="\n".join([str(cause), *lines]), field="accept_sources")
    if table.stage is Stage.NO_QUORUM:
        for turn in table.turns:
            if turn.failure and turn.failure.cause is Cause.OVER_BUDGET:
                return Error(code="daily_usd", message=str(turn.failure.detail))
        return Error(code="no_quorum", message=shortfall(table))
    if table.stage is Stage.HOST_FAILED and table.failed_draft and table.failed_draft.problem:
        return Error(code="host_failed", message=str(NoSynthesis(problem=table.failed_draft.problem)))
    return None


class WithoutFieldTitles(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    """It describes a `Result`. The answers to searches are among its definitions.

    `python -m bot.api.result` prints it, for `docs/result.schema.json`.
    """
    _, schema = models_json_schema(
        [(shape, "serialization") for shape in (Result, FoundDecisions, FoundRoundtables)],
        schema_generator=WithoutFieldTitles,
    )
    return {"$schema": GenerateJsonSchema.schema_dialect, "$ref": "#/$defs/Result", **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
