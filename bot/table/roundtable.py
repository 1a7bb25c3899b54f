"""A roundtable: its stored fields, what follows from them, and the basic changes that transitions are made of."""

import hashlib
import json
from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from bot.core.notice import Notice
from bot.decisions.models import DecisionFields
from bot.inquiry.models import InquiryFields
from bot.objections.models import Entry, ObjectionFields
from bot.options.models import OptionFields
from bot.positions.models import PositionFields
from bot.record.models import RecordFields
from bot.revisions.models import RevisionFields
from bot.sources.models import SourceFields
from bot.synthesis.models import Basis, Draft, SynthesisFields, TeamFacts
from bot.table.events import AnyEvent, Event, Note, RecordNote, SynthesisShown
from bot.table.model_call import Charge, Cost
from bot.table.models import (
    CarriedReplies,
    Channel,
    ClientTerms,
    DeletedMessage,
    Gate,
    HostModel,
    Participant,
    Person,
    Round,
    SeatRoute,
    StandingContext,
    Status,
    TopicBrief,
    Turn,
)
from bot.text.command import Flags
from bot.text.markdown import slug

# What is stored of a roundtable. To change a field, see `store/formats.py`.


class TableFields(BaseModel):
    """The part of the state that belongs to no single feature: the question, the seats and their rounds."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    created_at: datetime
    now: datetime  # The time of the latest transition.
    asker: Person
    client: ClientTerms | None = None  # Set if the asker is a program.
    channel: Channel | None = None  # None in the terminal.
    question: str
    context: str = ""
    standing_context: StandingContext | None = None  # The channel's, as it was when the asker added it.
    language: str | None = None  # What the models are told to write in. None is the question's language.
    locale: str | None = None  # The catalogue for our own words. With None, the Host translates the headings.
    fallback_language: str | None = None  # The channel's, for a question whose language is not clear.
    # What the command took off the question's ends. A form takes none.
    command_flags: Flags = Field(
        default=Flags(), validation_alias="command_options", serialization_alias="command_options"
    )
    stored_slug: str | None = None  # Older roundtables have none, and keep the file names that they had.
    participants: list[Participant]
    hosts: list[HostModel]  # The Host, then those who may stand in for it.

    # The terms that it was opened on.
    auto: bool = False
    asker_steers: bool = False
    search_unasked: bool = False  # A seat searches though neither the asker nor the channel chose it.
    seat_timeout_s: float = 300
    expert_field: str | None = None
    sealed_until: datetime | None = None

    credential: str | None = None  # The kind of secret that the asker's own words seem to hold.
    cleared: list[Gate] = []
    gate: Gate | None = None
    brief: TopicBrief | None = None
    rounds: list[Round] = []
    queued_round: Round | None = None  # It opens once the sources added for it have passed the gates.
    turns: list[Turn] = []
    reply_count: int = 0  # Number of the team's replies when the thread was last read.
    events: list[AnyEvent] = []

    step: int = 0  # Rises whenever someone steers, which makes every older button stale.
    concluded: bool = False
    reopened: bool = False
    stopped: bool = False
    deleted: bool = False
    deleted_message: DeletedMessage | None = None
    charges: list[Charge] = []


# What follows from a roundtable's stored fields, such as its stage and the work that it needs.

MIN_FAMILIES = 2


class Stage(StrEnum):
    """Where a roundtable stands. The stage is derived from the state, and is never stored."""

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


class RoundtableState(
    SourceFields,
    SynthesisFields,
    OptionFields,
    RevisionFields,
    InquiryFields,
    ObjectionFields,
    PositionFields,
    DecisionFields,
    RecordFields,
    TableFields,
):
    """The fields of a roundtable, and the questions that they answer. It has no methods that change it.

    Each feature declares its own fields in its `models.py`, and they are stored as one flat object. They hold only
    statuses and references, so that the state stays small. Long texts are stored beside it.

    Functions that only read take this type, and so work on a `Roundtable` and a `PublicRoundtable` alike.
    """

    @property
    def stage(self) -> Stage:
        if self.deleted:
            return Stage.DELETED
        if self.stopped:
            return Stage.STOPPED
        if self.gate:
            return Stage.ASKING
        if self.sources_to_read:
            return Stage.READING
        if not self.rounds:
            return Stage.BRIEFING
        if self.turns_with(Status.PENDING) or self.turns_to_check:
            return Stage.ANSWERING
        if not self.has_quorum:
            return Stage.NO_QUORUM
        if not self.rounds[-1].settled:
            return Stage.INCOMPLETE
        if self.sealed:
            return Stage.SEALED
        if self.awaited_draft is not None:
            return Stage.HOST_FAILED if self.failed_draft else Stage.SYNTHESIZING
        return Stage.CONCLUDED if self.concluded else Stage.OPEN

    @property
    def stage_if_reopened(self) -> Stage:
        stage = self.model_copy(update={"concluded": False, "stopped": False, "awaited_draft": None}).stage
        if stage is Stage.INCOMPLETE:
            return Stage.SEALED if self.sealed else Stage.OPEN
        return stage

    @property
    def responsible(self) -> Person:
        """Who answers in the asker's role. That is the asker, unless the asker is a program.

        For a program it is the person whom it named, or else whoever added the sources that wait at a gate.
        With neither, it is the program itself.
        """
        if not self.client:
            return self.asker
        adders = (source.by for source in self.sources if self.gate and source.from_round is None)
        return self.client.responsible or next(adders, self.asker)

    def acts_as_asker(self, person: Person) -> bool:
        """Whether a person has the asker's rights. If nobody answers for a program, the whole team has them."""
        responsible = self.responsible
        return person.id == responsible.id or (responsible.is_client and person.may_spend)

    def may_decide(self, person: Person) -> bool:
        """Whether a person may record, amend or supersede the decision."""
        owner = self.decision.owner.id if self.decision else None
        return person.admin or person.id == owner or self.acts_as_asker(person)

    @property
    def runs_for_client(self) -> bool:
        """Whether its calls are still those that a program asked for, and not those that the team added."""
        has_team_calls = self.reopened or any(event.is_own_request for event in self.events)
        return self.client is not None and not has_team_calls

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
    def is_withdrawn(self) -> bool:
        """Whether its channel message was deleted, and the asker has yet to say what becomes of the rest."""
        return self.deleted_message is not None and not self.deleted_message.rest_is_kept

    @property
    def asked_texts(self) -> list[str]:
        """All that the asker typed."""
        return list(filter(None, [self.question, *self.named_lists.values(), self.context]))

    @property
    def asked_bytes(self) -> int:
        """The size of all that the asker typed, of the standing context and of the team's facts."""
        standing = self.standing_context.text if self.standing_context else ""
        facts = (each.text for each in self.team_facts)
        return len("".join([*self.asked_texts, standing, *facts]).encode())

    @property
    def cost(self) -> Cost:
        return Cost.of(self.charges)

    @property
    def quorum(self) -> int:
        """How many families a synthesis needs."""
        return 1 if self.is_panel else MIN_FAMILIES

    @property
    def has_quorum(self) -> bool:
        heard = {turn.label for turn in self.answered}
        return len({each.family for each in self.participants if each.label in heard}) >= self.quorum

    @property
    def answered(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.status is Status.OK]

    @property
    def has_visible_answers(self) -> bool:
        return bool(self.answered) and not self.sealed

    @property
    def latest_answers(self) -> list[Turn]:
        """The most recent answer of each participant that has given one."""
        return list({turn.label: turn for turn in self.answered}.values())

    @property
    def synthesis(self) -> Draft | None:
        """The latest synthesis that the team has been shown."""
        shown = [event.draft for event in self.events if isinstance(event, SynthesisShown)]
        return self.drafts[shown[-1]] if shown else None

    @property
    def unanswered_questions(self) -> list[str]:
        """The latest synthesis's questions to the team that nobody has answered since."""
        if not (draft := self.synthesis):
            return []
        later = (each for each in self.team_facts if each.round > draft.basis.rounds)
        answered = {question for each in later for question in each.answers}
        return [question for question in draft.questions if question not in answered]

    @property
    def awaits_facts(self) -> bool:
        """Whether the advice that stands depends on facts that only the team knows."""
        draft = self.synthesis
        return self.concluded and not self.decision and bool(draft and draft.headline.questions)

    @property
    def unused_related(self) -> list[str]:
        """The related decisions that nobody has added as a source."""
        added = {each.location if each.kind == "decision" else each.roundtable for each in self.sources}
        return [each for each in self.related if each not in added]

    @property
    def has_round_in_waiting(self) -> bool:
        """Whether a round opens by itself once its sources have been read and have passed the gates."""
        return bool(self.awaited_revision or self.queued_round)

    @property
    def has_unused_related(self) -> bool:
        return bool(self.unused_related)

    @property
    def is_just_revised(self) -> bool:
        """Whether the latest round checked a new version."""
        return bool(self.rounds) and self.rounds[-1].is_revision

    @property
    def turns_to_call(self) -> list[Turn]:
        """The turns that need a `turn` job. Paste seats and guests bring their answers themselves."""
        return [] if self.awaiting_search_consent else self.pending_by("api")

    @property
    def turns_to_check(self) -> list[Turn]:
        """The replies to a revision that need a `check` job."""
        return [
            turn
            for revision in self.revisions
            for turn in self.answered
            if turn.round == revision.round and revision.checked.get(turn.id) != turn.attempt
        ]

    def entries_to_mark(self, turn: Turn) -> list[Entry]:
        """The objections that a seat is asked about in this turn of a revision."""
        revisions = (each for each in self.revisions if each.round == turn.round)
        asked = {mark.number for each in revisions for mark in each.marks if mark.label == turn.label}
        return [entry for entry in self.objection_entries if entry.number in asked]

    @property
    def awaiting_search_consent(self) -> list[TeamFacts | CarriedReplies | Draft]:
        """Whatever would bring the team's words to a seat that searches in this round, and lacks the asker's consent.

        An answer or a synthesis can repeat the replies that its author read, so earlier rounds count too.
        """
        searching = [turn for turn in self.turns_with(Status.PENDING) if self.participant(turn.label).search]
        carriers: list[TeamFacts | CarriedReplies | Draft] = [*self.team_facts] if searching else []
        if any(self.has_read_others(turn.id) for turn in searching):
            syntheses = (self.drafts[each.synthesis] for each in self.rounds if each.synthesis is not None)
            carriers += [each.replies for each in self.rounds if each.replies]
            carriers += [draft for draft in syntheses if draft.team_replies_read or draft.positions_read]
        return [each for each in carriers if not each.search_allowed]

    @property
    def unread_replies(self) -> int:
        """How many of the team's replies the latest synthesis has not read."""
        return max(self.reply_count - self.synthesis.team_replies_read, 0) if self.synthesis else 0

    @property
    def unread_positions(self) -> int:
        """How many positions the Host may read, and has not read for the latest synthesis."""
        read = self.synthesis.positions_read if self.synthesis else ()
        return len(set(self.positions_for_host).difference(read))

    @property
    def record_is_current(self) -> bool:
        is_same = self.record_fingerprint in (None, self.progress_fingerprint)
        return is_same and self.record_covers == len(self.events)

    @property
    def progress_fingerprint(self) -> str:
        """Identifies what a record shows that can change without an event, such as a seat's failure or the cost."""
        facts = (
            [turn.status.value for turn in self.turns],
            [source.status for source in self.sources if source.from_round is not None],
            [each.disabled for each in self.participants],
            f"{self.cost.usd:.6f}",
            self.cost.unpriced_calls,
        )
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]

    @property
    def basis(self) -> Basis:
        """What a synthesis written now would rest on."""
        return Basis(rounds=len(self.rounds), answers=tuple(turn.id for turn in self.answered))

    @property
    def active_at(self) -> datetime:
        return self.events[-1].at if self.events else self.created_at

    @property
    def slug(self) -> str:
        return self.stored_slug or slug(self.question)

    @property
    def record_name(self) -> str:
        return f"{self.created_at:%Y%m%d-%H%M}-{self.slug}.md"

    def is_outdated(self, draft: Draft) -> bool:
        """Whether an answer has come since this synthesis was written."""
        return draft.basis.answers != self.basis.answers

    def as_shown(self, draft: Draft) -> Self:
        """The table as far as a synthesis could know it: without later answers and positions."""
        shown_at = next(
            each.at for each in self.events if isinstance(each, SynthesisShown) and each.draft == draft.id
        )
        turns = [turn for turn in self.turns if turn.round <= draft.basis.rounds]
        positions = [each for each in self.positions if each.at <= shown_at]
        return self.model_copy(update={"turns": turns, "positions": positions})

    def participant(self, label: str) -> Participant:
        return next(each for each in self.participants if each.label == label)

    def family_of(self, turn: Turn) -> str:
        """The family of the model that gave an answer."""
        return turn.family or self.participant(turn.label).family

    def has_read_others(self, turn_id: int) -> bool:
        """Whether a turn's seat was given lettered answers or a synthesis."""
        turn = self.turns[turn_id]
        return not (turn.is_independent or self.rounds[turn.round - 1].is_fresh_take)

    def turns_with(self, *statuses: Status) -> list[Turn]:
        """The current round's turns that have one of these statuses."""
        return [turn for turn in self.turns if turn.round == len(self.rounds) and turn.status in statuses]

    def pending_by(self, route: SeatRoute) -> list[Turn]:
        """The turns that wait for a model, for a paste or for a guest."""
        return [
            turn for turn in self.turns_with(Status.PENDING) if self.participant(turn.label).route == route
        ]

    def latest_turn(self, label: str) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.label == label), None)


# The roundtable that transitions change, with the basic changes that they are made of.

REPLIES_KEY = "replies"


class Roundtable(RoundtableState):
    """The whole stored state of a roundtable, including what is sealed or held back.

    A transition is a function that mutates this value and does no I/O. The engine gives it a private copy with
    `now` set, and saves that copy only if nobody else has written in the meantime.
    """

    # pydantic copies this default for each instance. With a factory, it would inspect that at every load.
    _unsaved: dict[str, BaseModel | str | None] = PrivateAttr(default={})

    def add_event(self, event: Event, *, outdates_record: bool = True) -> None:
        """Some events, such as a reminder, are no reason to upload the record again."""
        self.events.append(event)
        if not outdates_record:
            self.record_covers += 1

    def add_note(self, notice: Notice, by: Person | None = None) -> None:
        self.add_event(Note(at=self.now, by=by, notice=notice))

    def add_record_note(self, notice: Notice, by: Person | None = None) -> None:
        self.add_event(RecordNote(at=self.now, by=by, notice=notice))

    def reopen(self) -> None:
        """Go on after a synthesis or a stop, without the seats that have failed. It no longer runs by itself."""
        self.reopened = True
        self.concluded = self.stopped = False
        self.awaited_draft = None
        if self.stage is Stage.INCOMPLETE:
            self.rounds[-1].settled = True

    def request_record_upload(self) -> None:
        """Have the record attached to the thread as it stands. See `record_to_upload`."""
        self.record_edition += 1
        self.record_covers, self.record_fingerprint = len(self.events), self.progress_fingerprint

    def request_archive_commit(self) -> None:
        """Have the record committed to the git archive. See `needs_archive_commit`."""
        self.archive_wanted += 1

    def charge(self, charges: list[Charge]) -> None:
        """While the team reads, a cost alone, such as a prepared synthesis's, puts no record out of date."""
        stays_current = self.stage is Stage.OPEN and self.record_is_current
        self.charges += [each for each in charges if each not in self.charges]
        if stays_current:
            self.record_fingerprint = self.progress_fingerprint

    def save_text(self, key: str, value: BaseModel | str) -> None:
        """Store a long value beside the state, in the same atomic write as this transition."""
        self._unsaved[key] = value

    def erase_text(self, key: str) -> None:
        self._unsaved[key] = None

    @property
    def unsaved_texts(self) -> dict[str, BaseModel | str | None]:
        """What this transition has saved, by key. None stands for a value to erase."""
        return self._unsaved
