"""A roundtable: one small value, and what can be read off it."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, PrivateAttr

from bot.core.domain.draft import Draft
from bot.core.domain.events import Event, EventKind
from bot.core.domain.models import (
    Channel,
    Gate,
    HostModel,
    Participant,
    Person,
    Round,
    Status,
    TopicBrief,
    Turn,
)
from bot.core.domain.source import Source
from bot.core.domain.team import Decision, Position
from bot.core.text.markdown import slug

MIN_FAMILIES = 2
REPLIES_KEY = "replies"


class Stage(StrEnum):
    ASKING = "asking"  # A gate waits for the asker.
    READING = "reading"
    BRIEFING = "briefing"
    ANSWERING = "answering"
    NO_QUORUM = "short"  # Too few answered for a synthesis.
    INCOMPLETE = "incomplete"  # Enough answered, but the team has yet to deal with a failed seat.
    SEALED = "sealed"
    OPEN = "open"
    SYNTHESIZING = "synthesizing"
    HOST_FAILED = "host failed"
    CONCLUDED = "concluded"
    STOPPED = "stopped"
    DELETED = "deleted"


WORKING = frozenset({Stage.READING, Stage.BRIEFING, Stage.ANSWERING, Stage.SYNTHESIZING})


class Roundtable(BaseModel):
    """Statuses and references only. Long texts are written once, beside it.

    A transition is a function that changes this value and does nothing else. The store hands it a
    private copy with `now` set, and saves the result only if nobody else wrote in between.
    """

    id: str
    created_at: datetime
    now: datetime  # The time of the latest transition.
    asker: Person
    channel: Channel | None = None  # None in the terminal.
    question: str
    context: str = ""
    language: str | None = None
    participants: list[Participant]
    hosts: list[HostModel]  # The Host, then those who may stand in for it.

    # The terms that it was opened on.
    auto: bool = False
    asker_steers: bool = False
    prepares_synthesis: bool = False
    search_unasked: bool = False  # A seat searches though neither the asker nor the channel chose it.
    seat_timeout_s: float = 300
    expert_field: str | None = None
    sealed_until: datetime | None = None

    credential: str | None = None  # The kind of secret that the asker's own words seem to hold.
    cleared: list[Gate] = []
    gate: Gate | None = None
    sources: list[Source] = []
    brief: TopicBrief | None = None
    rounds: list[Round] = []
    turns: list[Turn] = []
    drafts: list[Draft] = []
    awaited_draft: int | None = None
    positions: list[Position] = []
    decisions: list[Decision] = []
    events: list[Event] = []

    step: int = 0  # Moves whenever someone steers, which makes every older button stale.
    concluded: bool = False
    reopened: bool = False
    stopped: bool = False
    deleted: bool = False
    record_edition: int = 0  # How many times the record has been issued.
    record_covers: int = -1  # How many minutes the latest edition holds.
    archive_wanted: int = 0  # Syntheses and decisions so far.
    archive_done: int = 0
    archive_problem: str = ""
    spent_usd: float = 0
    unpriced_calls: int = 0

    _texts: dict[str, str | None] = PrivateAttr(default_factory=dict)

    @property
    def stage(self) -> Stage:
        if self.deleted:
            return Stage.DELETED
        if self.stopped:
            return Stage.STOPPED
        if self.gate:
            return Stage.ASKING
        if any(source.status == "pending" for source in self.sources):
            return Stage.READING
        if not self.rounds:
            return Stage.BRIEFING
        if self.turns_with(Status.PENDING):
            return Stage.ANSWERING
        if not self.has_quorum:
            return Stage.NO_QUORUM
        if not self.rounds[-1].settled:
            return Stage.INCOMPLETE
        if self.sealed:
            return Stage.SEALED
        if self.awaited_draft is not None:
            failed = self.drafts[self.awaited_draft].status is Status.FAILED
            return Stage.HOST_FAILED if failed else Stage.SYNTHESIZING
        return Stage.CONCLUDED if self.concluded else Stage.OPEN

    @property
    def is_panel(self) -> bool:
        return any(participant.role for participant in self.participants)

    @property
    def sealed(self) -> bool:
        return self.sealed_until is not None

    @property
    def awaits_credential_check(self) -> bool:
        """Whether the question itself is held back, so that nobody but the asker may learn of it."""
        return self.credential is not None and Gate.CREDENTIAL not in self.cleared

    @property
    def quorum(self) -> int:
        """How many families a synthesis needs."""
        return 1 if self.is_panel else MIN_FAMILIES

    @property
    def has_quorum(self) -> bool:
        families = {self.participant(turn.label).family for turn in self.answered}
        return len(families) >= self.quorum

    @property
    def answered(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.status is Status.OK]

    @property
    def latest_answers(self) -> list[Turn]:
        """The most recent answer of each participant that has given one."""
        return list({turn.label: turn for turn in self.answered}.values())

    @property
    def latest_positions(self) -> list[Position]:
        return list({position.by.id: position for position in self.positions}.values())

    @property
    def synthesis(self) -> Draft | None:
        """The latest synthesis that the team has been shown."""
        shown = [event.ref for event in self.events if event.kind == "synthesis"]
        return self.drafts[shown[-1]] if shown else None

    @property
    def input_fingerprint(self) -> str:
        """Names what a synthesis written now would rest on."""
        return f"{len(self.rounds)}:" + ",".join(str(turn.id) for turn in self.answered)

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def active_at(self) -> datetime:
        return self.events[-1].at if self.events else self.created_at

    @property
    def slug(self) -> str:
        return slug(self.question)

    @property
    def record_name(self) -> str:
        return f"{self.created_at:%Y%m%d-%H%M}-{self.slug}.md"

    def is_outdated(self, draft: Draft) -> bool:
        """Whether an answer has come since this synthesis was written."""
        return draft.input_fingerprint.partition(":")[2] != self.input_fingerprint.partition(":")[2]

    def as_shown(self, draft: Draft) -> "Roundtable":
        """The table as far as a synthesis could know it: without later answers and positions."""
        shown_at = next(each.at for each in self.events if (each.kind, each.ref) == ("synthesis", draft.id))
        rounds = int(draft.input_fingerprint.partition(":")[0])
        turns = [turn for turn in self.turns if turn.round <= rounds]
        return self.model_copy(
            update={"turns": turns, "positions": [p for p in self.positions if p.at <= shown_at]}
        )

    def participant(self, label: str) -> Participant:
        return next(each for each in self.participants if each.label == label)

    def turns_with(self, *statuses: Status) -> list[Turn]:
        """The current round's turns that have one of these statuses."""
        return [turn for turn in self.turns if turn.round == len(self.rounds) and turn.status in statuses]

    def latest_turn(self, label: str) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.label == label), None)

    def sources_for(self, round_number: int) -> list[Source]:
        return [
            source
            for source in self.sources
            if source.status == "read" and source.from_round is not None and source.from_round <= round_number
        ]

    def add_event(self, kind: EventKind, ref: int = 0, *, by: Person | None = None, text: str = "") -> None:
        self.events.append(Event(kind=kind, at=self.now, ref=ref, by=by, text=text))

    def note(self, text: str, by: Person | None = None) -> None:
        """Minute an act. With `by`, the text completes a sentence that starts with that name."""
        self.add_event("note", by=by, text=text)

    def issue_record(self) -> None:
        self.record_edition += 1
        self.record_covers = len(self.events)

    def charge(self, cost_usd: float | None) -> None:
        if cost_usd is None:
            self.unpriced_calls += 1
        else:
            self.spent_usd += cost_usd

    def keep(self, key: str, text: str | None) -> None:
        """Have a long text saved in the same write as this transition, or with None, erased."""
        self._texts[key] = text

    @property
    def unsaved_texts(self) -> dict[str, str | None]:
        return self._texts
