"""The shapes in which a thread is described."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import context
from bot.slack.views.splitting import split
from bot.slack.views.text import MAX_CHARACTERS, chunks, labelled_block, literal, size, typed_blocks
from bot.table.models import Participant

HOST_ICON = ":scales:"
MAX_LINES = 40  # Labelled texts in one message.
# For the labelled texts of one message. The rest is for the heading above them.
ROOM = MAX_CHARACTERS - 2_000

Line = tuple[str, str]  # A label, and the text after it.


@dataclass(frozen=True)
class Message:
    """One Slack message."""

    blocks: list[Json]
    sender: str | None = None  # With None, the message goes under the app's own name.
    icon: str | None = None
    # What those whom it mentions are told, already escaped. Without it, they are told how the message begins.
    notification: str = ""
    is_in_record: bool = True  # If so, a note that says so can stand in for it.
    start: int = 0  # Where it begins in its post's text.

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
    # The `fingerprint` of what it shows that can change. A change of wording then edits nothing.
    revision: str = ""


@dataclass(frozen=True)
class Attachment:
    """A file in the thread. `content` is called only when the file has to be uploaded."""

    key: str
    name: str
    comment: str
    content: Callable[[], str]

    def as_messages(self) -> list[Message]:
        note = _("*{name}* · as text, since this workspace would not take the file").format(name=self.name)
        heading = context(note, self.comment)
        return _framed(literal(self.content()), [heading], heading)


def host_says(*blocks: Json) -> list[Message]:
    return [Message(list(blocks), _("Host"), HOST_ICON)]


def typed_text(text: str, head: Sequence[Json], continued: Json, foot: Sequence[Json] = ()) -> list[Message]:
    """What a person typed, of any length."""
    return _framed([[block] for block in typed_blocks(text)], head, continued, foot)


def labelled_messages(
    head: Sequence[Json], lines: Iterable[Line], foot: Sequence[Json] = ()
) -> list[Message]:
    """Labelled texts, in as many messages as they need."""
    pages: list[list[Line]] = [[]]
    used = 0
    for label, part in ((label, part) for label, text in lines for part in chunks(text, ROOM)):
        if pages[-1] and (used + size(label + part) > ROOM or len(pages[-1]) == MAX_LINES):
            pages.append([])
            used = 0
        pages[-1].append((label, part))
        used += size(label + part)
    return _framed([labelled_block(page) for page in pages], head, context(_("Continued")), foot)


def long_text(
    markdown: str,
    head: Sequence[Json],
    continued: Json,
    foot: Sequence[Json] = (),
    *,
    seat: Participant | None = None,
    notification: str = "",
) -> list[Message]:
    """Markdown of any length, from a seat or else from the Host."""
    # The Host's own text holds no link with a label. Those in its messages are ours, and lead into the thread.
    pieces = split(markdown, name_hosts=seat is not None)
    messages = _framed([piece.blocks for piece in pieces], head, continued, foot)
    if seat:
        messages = [replace(each, sender=seat.label, icon=seat.icon) for each in messages]
    later = (replace(each, start=piece.start) for each, piece in zip(messages[1:], pieces[1:], strict=True))
    return [replace(messages[0], notification=notification), *later]


def _framed(
    bodies: list[list[Json]], head: Sequence[Json], continued: Json, foot: Sequence[Json] = ()
) -> list[Message]:
    """The Host's messages. The first begins with `head` and any other with `continued`. The last ends in `foot`."""
    first, *rest = bodies or [[]]
    pages = [[*head, *first], *([continued, *body] for body in rest)]
    pages[-1] += foot
    return [Message(blocks, _("Host"), HOST_ICON) for blocks in pages]
