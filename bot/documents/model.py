"""What goes into reading a document, what comes out, and the limits in between."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from bot.core.notice import AnyNotice, Notice
from bot.core.value import Value
from bot.documents.notices import CannotRead, HiddenText, LeftOut, NotSent, Part, TooLarge

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES = 20 * 1024 * 1024
TIME_LIMIT_S = 20
MAX_PICTURES = 20  # With more than 20 pictures, Claude accepts only smaller ones.

# Only the Confluence connector and Slack give these media types.
CONFLUENCE_STORAGE = "application/vnd.roundtable.confluence-storage"
SLACK_CANVAS = "application/vnd.slack-docs"

TOO_LARGE = TooLarge(megabytes=MAX_BYTES >> 20)
SIGN_IN = CannotRead(reason="sign_in")


class Shortener(Value):
    """Makes one source fit a size that is known only after all the sources have been read.

    A subclass keeps what it needs in its fields, such as a table's statistics or where each message starts.
    It is never stored. One that comes from a child process must be known to `decode_outcome`.
    """

    def shorten(self, text: str, max_bytes: int) -> "Extract | None":
        """The source's whole `text` in at most `max_bytes` of UTF-8, with notes on how it differs. None has it cut."""
        raise NotImplementedError

    def trim(self, text: str, max_chars: int) -> tuple[str, Self]:
        """Drop what `shorten` would not need for any size below `max_chars`. The text's start has to stay."""
        return text, self


class Unreadable(Exception):
    """A source has no text to give. The notice says why, and is shown after the source's name."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


@dataclass(frozen=True)
class Hints:
    """What a name or a server claims about some bytes. The bytes have the last word."""

    name: str
    media_type: str = ""
    charset: str = ""
    host: str = ""
    pictures_only: bool = False  # Read the pictures inside a document, and not its text.
    language: str = ""  # The code of the question's language, which a scan is likely to be in.
    max_chars: int | None = None  # Nobody will read more of its text than this, so the rest may be dropped.


@dataclass(frozen=True)
class Extract:
    """The text that a file reader found."""

    text: str
    notes: tuple[AnyNotice, ...] = ()  # What was left out or guessed.
    title: str = ""
    shortener: Shortener | None = None
    pictures: tuple[str, ...] = field(default=(), repr=False)  # Data URLs, for the seats that can see.
    holds_pictures: bool = False  # It has pictures inside that `Hints.pictures_only` would give.
    left_out_chars: int = 0  # About how much of the file's text is missing from `text`.
    untrimmed_chars: int | None = None  # The length of the whole text, if `text` was trimmed.

    def trimmed(self, max_chars: int | None) -> Self:
        """Without the text that could not be sent in `max_chars`, whether it is cut at the end or shortened."""
        # A picture shows all of its words, so all of them have to be checked for secrets.
        if max_chars is None or len(self.text) <= max_chars or self.pictures:
            return self
        if self.shortener:
            text, shortener = self.shortener.trim(self.text, max_chars)
        else:
            text, shortener = self.text[:max_chars], None
        return replace(self, text=text, shortener=shortener, untrimmed_chars=len(self.text))


@dataclass
class Omissions:
    """The parts of one document that the seats will not get."""

    parts: Counter[Part] = field(default_factory=Counter)
    hidden_text: bool = False
    chars: int = 0  # About how much text is in all that was left out.

    def hide(self, text: str) -> None:
        """Record that this text was left out because a person would not see it."""
        self.hidden_text = self.hidden_text or bool(text.strip())
        self.chars += len(" ".join(text.split()))

    def notes(self, to_confirm: Collection[Part] = ()) -> tuple[Notice, ...]:
        """The notes only inform, except those on the parts in `to_confirm`."""
        notes: list[Notice] = [
            (LeftOut if part in to_confirm else NotSent)(part=part, count=count)
            for part, count in self.parts.items()
            if count
        ]
        if self.hidden_text:
            notes.append(HiddenText())
        return tuple(notes)

    def extract(self, text: str, *notes: Notice, to_confirm: Collection[Part] = ()) -> Extract:
        """The text that was kept, with the notes on these omissions and any further ones."""
        return Extract(text, (*self.notes(to_confirm), *notes), left_out_chars=self.chars)


@dataclass(frozen=True)
class Embedded:
    """A picture inside a document. It is decoded only once it is known to be within the limits."""

    place: str  # Where a seat can find it in the document's text, such as "slide 3".
    load: Callable[[], "Image"]
