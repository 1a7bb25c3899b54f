"""The people, seats, turns and rounds of a roundtable. They are stored, so see `store.formats` before a change."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, Field

from bot.core.formatting import calendar_day
from bot.core.i18n import _
from bot.core.notice import AnyNotice, TextOrNotice
from bot.core.value import Value
from bot.options.models import Choice
from bot.table.model_call import Cause, Failure
from bot.table.notices import SeatAbsent
from bot.table.quotations import VerdictSentence

SeatRoute = Literal["api", "paste", "mailbox"]

CLIENT_PREFIX = "client:"  # No id of Slack's starts like this.


class Person(Value):
    """Someone who asks, steers or decides."""

    id: str
    name: str
    # These can change at any time, so they are looked up for each action and are never stored.
    admin: bool = Field(default=False, exclude=True)
    external: bool = Field(default=False, exclude=True)  # From another organisation.
    is_app: bool = Field(default=False, exclude=True)
    may_spend: bool = Field(default=True, exclude=True)
    time_zone: str | None = Field(default=None, exclude=True)

    @classmethod
    def for_client(cls, name: str) -> Self:
        """A program as an asker."""
        return cls(id=CLIENT_PREFIX + quote(name.casefold(), safe=""), name=name)

    @property
    def is_client(self) -> bool:
        return self.id.startswith(CLIENT_PREFIX)


class ClientTerms(BaseModel):
    """What a roundtable keeps about the request of the program that started it."""

    responsible: Person | None = None  # Who answers the gates in its place.
    accepts_sources: bool = False
    daily_usd: float = 0  # Its own budget, if it has one.
    request_digest: str = ""  # Tells a retry from another request with the same idempotency key.
    stored_files: list[str] = []  # The keys of the inline files that have yet to be read.
    failure: AnyNotice | None = None  # Why the roundtable was stopped before any seat ran.


class Channel(Value):
    """The Slack conversation in which a roundtable was asked."""

    id: str
    name: str = ""
    private: bool = False  # A private channel or a DM.
    direct: bool = False  # A DM, with the bot or among several people.
    shared: bool = False  # The channel is shared with another organisation.
    aliases: tuple[str, ...] = ()  # The names and earlier ids under which the config has had a rule for it.

    @property
    def names(self) -> tuple[str, ...]:
        return *self.aliases, self.name


class DeletedMessage(Value):
    """A channel message that was deleted in Slack, and the asker's answer to that. See `steering.withdraw`."""

    ts: str
    rest_is_kept: bool = False


class Participant(BaseModel):
    """One voice at the table: a seat, or in a panel, a role played by a seat."""

    seat: str
    family: str
    route: SeatRoute = "api"
    model: str | None = None
    role: str | None = None
    search: bool = False
    letter: str = ""  # Its name in blind rounds and before the Host.
    icon: str = ""
    disabled: bool = False

    @property
    def label(self) -> str:
        return f"{self.role} ({self.seat})" if self.role else self.seat

    @property
    def mode(self) -> str:
        if self.route != "api":
            return "external"
        return "web search" if self.search else "packet-only"


class HostModel(Value):
    """A model that may act as the Host."""

    seat: str | None  # The seat whose model it is, or None for the config's [host].
    model: str
    family: str


class Status(StrEnum):
    PENDING = "pending"
    OK = "ok"
    FAILED = "failed"
    DISABLED = "disabled"


class Turn(BaseModel):
    """One participant's part in one round. Its answer is kept apart, under `text_key`."""

    id: int
    round: int
    label: str
    started_at: datetime
    joins_late: bool = False  # It is the seat's first answer, though not in the first round.
    attempt: int = 1  # Each result names its attempt, so that the result of an earlier attempt is ignored.
    status: Status = Status.PENDING
    failure: Failure | None = None
    seconds: float | None = None
    cost_usd: float | None = None
    pasted_by: Person | None = None
    saw_pictures: bool = False  # Its model was sent the pictures of its round.
    pictures_left_out: int = 0  # If so, how many of them, the last ones, it did not take.
    model: str | None = None  # The model that answered, and its family. A config change can alter a seat's.
    family: str | None = None
    verdict: VerdictSentence | None = None  # None if its answer announces none.
    choice: Choice | None = None  # None without options, or if its answer leaves an earlier choice standing.
    unread: AnyNotice | None = None  # What was left out of its prompt, to fit its model's window.

    @property
    def text_key(self) -> str:
        return f"answer:{self.id}"

    @property
    def is_independent(self) -> bool:
        """Whether it gets the packet alone, and nothing that anyone has said since."""
        return self.round == 1 or self.joins_late

    @property
    def was_interrupted(self) -> bool:
        """Whether a person stopped or skipped it. It has no answer, but the seat did not fail."""
        return self.failure is not None and self.failure.cause in (Cause.STOPPED, Cause.SKIPPED)

    def fail(self, failure: Failure) -> None:
        self.status, self.failure = Status.FAILED, failure

    def restart(self, now: datetime) -> None:
        """Begin a new attempt, which puts the turn among the roundtable's `turns_to_call` again."""
        self.attempt += 1
        self.status, self.failure, self.started_at = Status.PENDING, None, now


def absent_seats(turns: Iterable[Turn]) -> tuple[SeatAbsent, ...]:
    """Say for each of these turns why it has no answer."""
    return tuple(
        SeatAbsent(label=turn.label, cause=turn.failure.cause if turn.failure else None) for turn in turns
    )


class CarriedReplies(BaseModel):
    """The team's replies that a round carries. Their texts are kept apart, under the round's `replies_key`."""

    count: int
    left_out: int = 0  # Older replies beyond those that a round can carry.
    redacted: int = 0  # Number of replies from which something like a credential was taken out.
    digest: str  # Tells whether a later round carries the very same replies.
    search_allowed: bool = False  # The asker agreed that they may reach a seat that searches.


class Round(BaseModel):
    """First turns are round 1. Every later round is one person's request."""

    number: int
    by: Person | None = None
    words: str = ""
    reads: list[int] = []  # The turns whose answers the responders get.
    left_out: int = 0  # Chosen answers beyond those that a round can carry.
    synthesis: int | None = None  # The synthesis that they get too.
    disclosed: list[str] = []  # Labels that the words name, whose letters the responders are told.
    settled: bool = False  # Everyone answered, or the table chose to go on without the rest.
    recalls: list[int] = []  # The earlier rounds whose words the responders get.
    without_words: list[int] = []  # The earlier rounds whose words a person has taken out.
    replies: CarriedReplies | None = None
    is_revision: bool = False  # The seats check a new version of a document. See `Revision`.

    @property
    def is_fresh_take(self) -> bool:
        return not (self.reads or self.is_revision) and self.synthesis is None

    @property
    def replies_key(self) -> str:
        return f"replies:{self.number}"


class Gate(StrEnum):
    """A question that only the asker can answer, in the order in which they are put."""

    CREDENTIAL = "credential"
    PRIVACY = "privacy"
    SOURCES = "sources"
    SEARCH = "search"
    BRIEF = "brief"


class TopicBrief(BaseModel):
    """What a panel is told about the decision. Empty if the Host could not draw one."""

    text: TextOrNotice = ""  # A person's text, or a `HostBrief`.
    by: Person | None = None  # None while it is the Host's.


class Reply(Value):
    """Something that a teammate wrote in the roundtable's thread."""

    author: str
    text: str
    to_bot: bool = False  # It mentions the bot, so it is a request and not part of the team's discussion.


class Replies(Value):
    """All that teammates have written in a roundtable's thread, as it is stored."""

    replies: list[Reply]


# What an admin has set for a channel in Slack. It is stored, so see `store.formats` before a change.


class StandingContext(Value):
    """Facts about a team, such as its stack and size, which an asker may add to a packet."""

    text: str
    by: Person  # The admin who last changed the text.
    at: datetime

    @property
    def day(self) -> str:
        return f"{self.at:%Y-%m-%d}"

    @property
    def title(self) -> str:
        return _("Standing context from {name}, {day}").format(name=self.by.name, day=calendar_day(self.at))


class ChannelSettings(Value):
    """A channel's defaults. They count only as far as today's config allows them: see `ChannelRoster`."""

    seats: tuple[str, ...] = ()  # Labels. Empty leaves the choice to the config.
    host: str | None = None  # A seat's label. None leaves the choice to the config.
    fallback_language: str | None = None
    standing_context: StandingContext | None = None
