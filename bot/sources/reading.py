"""What goes into reading a source, what comes out, and the limits in between."""

from dataclasses import dataclass

MAX_BYTES = 20 * 1024 * 1024
TIME_LIMIT_S = 20

TOO_LARGE = f"It holds more than {MAX_BYTES >> 20} MB, so upload only the part that matters."
SIGN_IN = "It is behind a sign-in, so export it and upload the file instead."


class Unreadable(Exception):
    """A source has no text to give. The message is one sentence, to be shown after the source's name."""


@dataclass(frozen=True)
class Reading:
    """A source's own text."""

    name: str
    text: str
    url: str | None = None
    internal: bool = False  # Some host on the way was reachable only because allow_hosts names it.
    note: str = ""  # What was left out or guessed.


@dataclass(frozen=True)
class Hints:
    """What a name or a server claims about some bytes. The bytes have the last word."""

    name: str
    media_type: str = ""
    charset: str = ""
    host: str = ""


@dataclass(frozen=True)
class Extract:
    """The text that one format's reader found."""

    text: str
    note: str = ""
    title: str = ""


def join_notes(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
