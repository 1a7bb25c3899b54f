"""What goes into reading a source, what comes out, and the limits in between."""

from dataclasses import dataclass, field

from bot.core.domain.shortening import Shortener
from bot.core.notices import Notice
from bot.core.notices.unreadable import CannotRead, TooLarge

MAX_BYTES = 20 * 1024 * 1024
TIME_LIMIT_S = 20

TOO_LARGE = TooLarge(megabytes=MAX_BYTES >> 20)
SIGN_IN = CannotRead(reason="sign_in")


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


@dataclass(frozen=True)
class Extract:
    """The text that a file reader found."""

    text: str
    notes: tuple[Notice, ...] = ()  # What was left out or guessed.
    title: str = ""
    shortener: Shortener | None = None
    pictures: tuple[str, ...] = field(default=(), repr=False)  # Data URLs, for the seats that can see.
    holds_pictures: bool = False  # It has pictures inside that `Hints.pictures_only` would give.
