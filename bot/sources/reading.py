"""A source that has been read."""

from dataclasses import dataclass, field
from typing import Self

from bot.core.notices import Notice
from bot.documents.model import Extract, Shortener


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
    untrimmed_chars: int | None = None

    @property
    def is_for_members(self) -> bool:
        """Whether it was read with the organisation's own access, which a guest does not have."""
        return self.internal or self.signed_in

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
            untrimmed_chars=found.untrimmed_chars,
        )
