"""The shapes in which a thread is described."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bot.slack.client.api import Json
from bot.slack.views.text import Piece, fallback, split

HOST = "Host"
HOST_ICON = ":scales:"


@dataclass(frozen=True)
class Message:
    summary: str  # What a notification shows. Already escaped.
    head: Sequence[Json]
    piece: Piece | None = None
    foot: Sequence[Json] = field(default_factory=list)
    sender: str | None = HOST
    icon: str | None = HOST_ICON

    @property
    def blocks(self) -> list[Json]:
        return [*self.head, *(self.piece.blocks if self.piece else []), *self.foot]

    @property
    def plain_blocks(self) -> list[Json]:
        return [*self.head, *(self.piece.plain_blocks if self.piece else []), *self.foot]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.blocks).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Post:
    """One or more consecutive messages. They are drawn only if they have yet to be sent, or are live."""

    key: str
    draw: Callable[[], list[Message]]
    live: bool = False  # One message, edited whenever it would be drawn differently.


@dataclass(frozen=True)
class Attachment:
    key: str
    name: str
    comment: str
    content: Callable[[], str]


def host_says(summary: str, *blocks: Json) -> list[Message]:
    return [Message(fallback(summary), blocks)]


def long_text(
    summary: str,
    markdown: str,
    head: Sequence[Json],
    continued: Json,
    foot: Sequence[Json] = (),
    sender: str = HOST,
    icon: str = HOST_ICON,
) -> list[Message]:
    """Markdown of any length. Each message after the first is headed by `continued`."""
    pieces: Sequence[Piece | None] = split(markdown) or [None]
    return [
        Message(
            summary if number == 0 else fallback(f"{sender}, continued"),
            head if number == 0 else [continued],
            piece,
            foot if number == len(pieces) - 1 else (),
            sender,
            icon,
        )
        for number, piece in enumerate(pieces)
    ]
