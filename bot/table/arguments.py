"""What a person gives with an action. Forms, dialogs and programs all build these same values."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated

from pydantic import AfterValidator, Field

from bot.core.value import Value
from bot.decisions.models import DecisionLink, Rating
from bot.sources.models import Source
from bot.table.models import Person, Reply
from bot.text.markdown import refuse_spaces

# A person's own words. They are kept exactly as typed, and spaces only raise a `Refusal`.
TypedText = Annotated[str, AfterValidator(refuse_spaces)]


class Arguments(Value):
    """The base of every action's arguments."""

    @property
    def text_from_files(self) -> str:
        """Text that may have come from a file and not from a form's field, and needs the credential check too."""
        return ""


class NoArguments(Arguments):
    """For an action that is a single press."""


class RoundRequest(Arguments):
    """The terms of a response round."""

    words: TypedText = ""
    responders: list[str] | None = None  # Labels. None means every seat that has answered before.
    reads: list[int] | None = None  # The ids of turns. None means each seat's latest answer.
    with_synthesis: bool = False
    # The earlier rounds whose words are taken out. None leaves that as it was in the last round.
    without_words: list[int] | None = None
    replies: Sequence[
        Reply
    ] = ()  # The thread's replies as they stand now, if the responders are to read them.


class NewInquiry(Arguments):
    """A question for the Host."""

    question: TypedText
    request_id: str = ""  # The form or offer that it comes from, so that sending that twice asks once.


class ChosenSources(Arguments):
    ids: list[int]


class PastedAnswer(Arguments):
    turn: int
    text: str

    @property
    def text_from_files(self) -> str:
        return self.text


class NewSources(Arguments):
    sources: list[Source]


class RelatedDecision(Arguments):
    id: str  # The earlier roundtable's id.


class EditedBrief(Arguments):
    text: TypedText


class RecordRequest(Arguments):
    known_edition: (
        int  # The edition of the record when the button was drawn, so that two clicks attach it once.
    )


class NewPosition(Arguments):
    view: TypedText
    reason: TypedText = ""


class NewDecision(Arguments):
    what: TypedText
    why: TypedText = ""
    dissent: TypedText = ""
    dissenters: list[Person] = Field(default_factory=list)
    owner: Person
    tests: dict[str, date | None] = Field(default_factory=dict)  # Those to run, each with its due date.
    tester: Person | None = None
    revisit_on: date | None = None
    supersedes: DecisionLink | None = None
    known_decisions: int  # How many decisions there were when the form was opened.
    out_of_reach: tuple[Person, ...] = ()  # Its owner or tester, if they cannot see the channel.


class NewOutcome(Arguments):
    text: TypedText
    rating: Rating | None = None
    held_up: list[str] | None = None  # The labels of the seats whose verdicts held up. None judges none.
    version: int | None = None  # The version of the decision that was shown. None means the latest.
    known_events: int  # How many events there were when the form was opened.


class NewResults(Arguments):
    results: dict[str, TypedText]  # What each test showed, by the test's words.
    known_events: int  # How many events there were when the form was opened.
