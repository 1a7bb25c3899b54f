"""What a person gives with an action. Forms, dialogs and programs all build these same values."""

from bot.core.domain.source import Source
from bot.core.domain.team import Decision
from bot.core.value import Value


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

    words: str = ""
    responders: list[str] | None = None  # Labels. None means every seat that can respond.
    reads: list[int] | None = None  # The ids of turns. None means each seat's latest answer.
    with_synthesis: bool = False


class PastedAnswer(Arguments):
    turn: int
    text: str

    @property
    def text_from_files(self) -> str:
        return self.text


class NewSources(Arguments):
    sources: list[Source]


class EditedBrief(Arguments):
    text: str


class RecordRequest(Arguments):
    known_edition: (
        int  # The edition of the record when the button was drawn, so that two clicks attach it once.
    )


class NewPosition(Arguments):
    view: str
    reason: str = ""


class NewDecision(Arguments):
    decision: Decision
    known_decisions: int  # How many decisions there were when the form was opened.


class NewOutcome(Arguments):
    text: str
