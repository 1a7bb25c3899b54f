"""How a source that is too long offers a shorter form of itself, instead of being cut at the end."""

from dataclasses import dataclass

from bot.core.notices import Notice
from bot.core.value import Value


@dataclass(frozen=True)
class Shortened:
    """A source's shorter form, with notes that say how it differs from the whole."""

    text: str
    notes: tuple[Notice, ...] = ()


class Shortener(Value):
    """Makes one source fit a size that is known only after all the sources have been read.

    A subclass keeps what it needs in its fields, such as a table's statistics or where each message starts.
    The fields travel from the parser's process as JSON, so the module of a file reader's subclass must be
    under `bot.documents` and quick to import. A shortener is never stored.
    """

    def shorten(self, text: str, max_bytes: int) -> Shortened | None:
        """The source's whole `text` in at most `max_bytes` of UTF-8, or None to have it cut at the end."""
        raise NotImplementedError
