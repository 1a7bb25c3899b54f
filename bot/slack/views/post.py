"""The shapes in which a thread is described."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import context
from bot.slack.views.splitting import Piece, split
from bot.slack.views.text import MAX_CHARACTERS, chunks, fallback, labelled_block, size, typed_blocks

HOST_ICON = ":scales:"
MAX_LINES = 40  # Labelled texts in one message.
# For the labelled texts of one message. The rest is for the heading above them.
ROOM = MAX_CHARACTERS - 2_000

Line = tuple[str, str]  # A label, and the text after it.


@dataclass(frozen=True)
class Message:
    """One Slack message: a share of a long text, if it has one, between a heading and the small print."""

    # Already escaped. Slack's `text` is made from the blocks, and opens with this if it mentions someone.
    summary: str
    head: Sequence[Json]
    piece: Piece | None = None
    foot: Sequence[Json] = field(default_factory=list)
    # With None, the message goes under the app's own name.
    sender: str | None = field(default_factory=lambda: _("Host"))
    icon: str | None = HOST_ICON

    @property
    def blocks(self) -> list[Json]:
        return [*self.head, *(self.piece.blocks if self.piece else []), *self.foot]

    @property
    def plain_blocks(self) -> list[Json]:
        return [*self.head, *(self.piece.plain_blocks if self.piece else []), *self.foot]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.blocks).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Post:
    """One or more consecutive messages, which are sent once under their key.

    Drawing a long post is slow, so `draw` is called only when the post is new, its `revision` has changed,
    or it is `live`. The messages that then differ are edited in place. A post that has shrunk loses its last
    messages, and one that has grown continues at the end of the thread, above the controls. An edit can
    reset a message's custom name, so delivery writes that name into every message that it edits.
    """

    key: str
    draw: Callable[[], list[Message]]
    live: bool = False  # Drawn on every pass to see whether it has changed. Only for short posts.
    revision: str = (
        ""  # The `fingerprint` of what it shows that can change. A change of wording then edits nothing.
    )


@dataclass(frozen=True)
class Attachment:
    """A file in the thread. `content` is called only when the file has to be uploaded."""

    key: str
    name: str
    comment: str
    content: Callable[[], str]


def host_says(summary: str, *blocks: Json) -> list[Message]:
    return [Message(fallback(summary), blocks)]


def typed_text(
    summary: str, text: str, head: Sequence[Json], continued: Json, foot: Sequence[Json] = ()
) -> list[Message]:
    """What a person typed, of any length. Each message after the first is headed by `continued`."""
    first, *rest = [[block] for block in typed_blocks(text)] or [[]]
    bodies = [[*head, *first], *([continued, *blocks] for blocks in rest)]
    return [Message(summary, blocks, foot=foot if blocks is bodies[-1] else ()) for blocks in bodies]


def labelled_messages(
    summary: str, head: Sequence[Json], lines: Iterable[Line], foot: Sequence[Json] = ()
) -> list[Message]:
    """Labelled texts between a heading and the small print, in as many messages as they need."""
    pages: list[list[Line]] = [[]]
    used = 0
    for label, part in ((label, part) for label, text in lines for part in chunks(text, ROOM)):
        if pages[-1] and (used + size(label + part) > ROOM or len(pages[-1]) == MAX_LINES):
            pages.append([])
            used = 0
        pages[-1].append((label, part))
        used += size(label + part)
    continued = _("Continued")
    return [
        Message(
            continued if number else summary,
            [*([context(continued)] if number else head), *labelled_block(page)],
            foot=foot if page is pages[-1] else (),
        )
        for number, page in enumerate(pages)
    ]


def long_text(
    summary: str,
    markdown: str,
    head: Sequence[Json],
    continued: Json,
    foot: Sequence[Json] = (),
    sender: str | None = None,
    icon: str = HOST_ICON,
) -> list[Message]:
    """Markdown of any length. Each message after the first is headed by `continued`. The Host is the usual sender."""
    # The Host's own text holds no link with a label. Those in its messages are ours, and lead into the thread.
    pieces: Sequence[Piece | None] = split(markdown, name_hosts=sender is not None) or [None]
    sender = sender or _("Host")
    return [
        Message(
            summary if number == 0 else fallback(_("{sender}, continued").format(sender=sender)),
            head if number == 0 else [continued],
            piece,
            foot if number == len(pieces) - 1 else (),
            sender,
            icon,
        )
        for number, piece in enumerate(pieces)
    ]
