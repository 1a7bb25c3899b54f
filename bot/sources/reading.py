"""What goes into reading a source, what comes out, and the limits in between."""

from dataclasses import dataclass, field
from typing import Self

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


@dataclass(frozen=True)
class Reading:
    """A source's own text, with its name and where it came from."""

    name: str
    text: str
    url: str | None = None
    internal: bool = False  # Some host on the way was reachable only because allow_hosts names it.
    notes: tuple[Notice, ...] = ()
    shortener: Shortener | None = None
    private: bool = False  # It was read with the bot's access, so no search engine may get it unasked.
    restricted: bool = False  # Fewer people can see it than can see the roundtable.
    signed_in: bool = False  # A connector read it, so only the asker may take a prompt that holds it.
    pictures: tuple[str, ...] = field(default=(), repr=False)
    holds_pictures: bool = False

    @classmethod
    def of(cls, found: Extract, name: str, url: str | None = None, *, internal: bool = False) -> Self:
        return cls(
            name,
            found.text,
            url,
            internal,
            found.notes,
            found.shortener,
            pictures=found.pictures,
            holds_pictures=found.holds_pictures,
        )
