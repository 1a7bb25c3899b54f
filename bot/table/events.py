"""The events of a roundtable. The thread, the record and the terminal all show them in the order of this list.

Each `kind` is stored, and is also part of the key under which a Slack message is remembered as sent.
"""

from typing import Annotated, Literal

from pydantic import Field

from bot.core.notice import AnyNotice
from bot.inquiry.models import HostAnswered, HostAsked
from bot.objections.models import ObjectionsListed
from bot.revisions.models import RevisionChecked
from bot.table.models import BaseEvent, Person


class Note(BaseEvent):
    """A one-line notice, such as who pressed what. It shows everywhere."""

    kind: Literal["note"] = "note"
    notice: AnyNotice


class RecordNote(BaseEvent):
    """A one-line notice that is kept out of the Slack thread, and shows in the record and the terminal."""

    kind: Literal["private note"] = "private note"
    notice: AnyNotice


class SourcesAdmitted(BaseEvent):
    """These sources have passed every gate, and reach the turns to come."""

    kind: Literal["sources"] = "sources"
    sources: tuple[int, ...]


class BriefSettled(BaseEvent):
    """A panel's topic brief is final."""

    kind: Literal["brief"] = "brief"


class AnswerShown(BaseEvent):
    """An answer became visible: when it arrived, or under a seal, when the seal was lifted."""

    kind: Literal["answer"] = "answer"
    turn: int


class RoundStarted(BaseEvent):
    """A person asked for a round after the first."""

    kind: Literal["round"] = "round"
    round: int


class SynthesisShown(BaseEvent):
    kind: Literal["synthesis"] = "synthesis"
    draft: int


class PositionsOpened(BaseEvent):
    """The first position was stated or asked for. All positions share its message."""

    kind: Literal["positions"] = "positions"


class PeopleInvited(BaseEvent):
    """These people are asked for their positions, each for the first time."""

    kind: Literal["invited"] = "invited"
    people: tuple[Person, ...]


class DecisionRecorded(BaseEvent):
    kind: Literal["decision"] = "decision"
    decision: int  # An index into the roundtable's decisions, where each amendment is a new item.


class RevisitDue(BaseEvent):
    """A decision's revisit date has come, and its owner is asked how it turned out."""

    kind: Literal["reminder"] = "reminder"
    decision: int


class OutcomeRecorded(BaseEvent):
    kind: Literal["outcome"] = "outcome"
    decision: int  # The version that it judges.
    outcome: int = 0  # An index into that version's outcomes, where each correction is a new item.


class ResultsDue(BaseEvent):
    """The due date of these promised tests has come, and their tester is asked what they showed."""

    kind: Literal["results due"] = "results due"
    decision: int
    tests: tuple[str, ...]


class ResultRecorded(BaseEvent):
    """Someone said what a promised test showed."""

    kind: Literal["result"] = "result"
    test: str
    text: str


DecisionEvent = DecisionRecorded | RevisitDue | ResultsDue | ResultRecorded | OutcomeRecorded

Event = Annotated[
    Note
    | RecordNote
    | SourcesAdmitted
    | BriefSettled
    | AnswerShown
    | RoundStarted
    | RevisionChecked
    | SynthesisShown
    | HostAsked
    | HostAnswered
    | ObjectionsListed
    | PositionsOpened
    | PeopleInvited
    | DecisionEvent,
    Field(discriminator="kind"),
]
