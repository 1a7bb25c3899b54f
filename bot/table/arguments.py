"""What a person gives with an action. Forms, dialogs and programs all build these same values."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

from bot.core.value import Value
from bot.sources.models import Source
from bot.table.models import Reply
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


class PastedAnswer(Arguments):
    turn: int
    text: str

    @property
    def text_from_files(self) -> str:
        return self.text


class NewSources(Arguments):
    sources: list[Source]


class EditedBrief(Arguments):
    text: TypedText


class RecordRequest(Arguments):
    known_edition: (
        int  # The edition of the record when the button was drawn, so that two clicks attach it once.
    )
