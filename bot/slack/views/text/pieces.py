"""Markdown of any length as consecutive Slack messages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.text.markdown import host_notes
from bot.core.text.sanitize import edited
from bot.core.text.syntax import with_line_feeds
from bot.slack.views.text.limits import MAX_CHARACTERS, size
from bot.slack.views.text.parts import Part, as_code, cut_into_parts
from bot.slack.views.text.rich import Block, plain_blocks


@dataclass(frozen=True)
class Piece:
    """One message's share of a text. It is safe on its own, and leaves room for a few more blocks."""

    start: int  # Where it begins in the original text.
    markdown: str

    @property
    def blocks(self) -> list[Block]:
        return [{"type": "markdown", "text": self.markdown}]

    @property
    def plain_blocks(self) -> list[Block]:
        """The same content, for when Slack answers `invalid_blocks`."""
        return plain_blocks(self.markdown)


def split(markdown: str, *, name_hosts: bool = False) -> list[Piece]:
    """The messages that show `markdown`, in order. A blank text needs none.

    Slack shows only a link's label, so in a model's text, `name_hosts` says where each link leads.
    """
    # Where each carriage return went missing, so that offsets can be given in the original.
    dropped = [match.start() - count for count, match in enumerate(re.finditer("\r\n", markdown))]
    text = with_line_feeds(markdown)
    notes = sorted(host_notes(text)) if name_hosts else []

    def in_original(offset: int) -> int:
        for start, _end, note in notes:
            offset -= min(len(note), max(offset - start, 0))
        return offset + bisect_left(dropped, offset)

    messages = [message for message in _messages(edited(text, notes)) if message.text.strip()]
    return [
        Piece(in_original(message.start) if number else 0, message.text.strip("\n"))
        for number, message in enumerate(messages)
    ]


def _messages(markdown: str) -> Iterator[Part]:
    if size(markdown) <= MAX_CHARACTERS and (whole := Part.of(markdown, 0)).fits:
        yield whole
        return
    for message in _packed(cut_into_parts(markdown)):
        # Parts that were safe apart could read differently together, so the message is checked as a whole.
        checked = Part.of(message.text, message.start) if message.joined else message
        yield from [checked] if checked.fits else as_code(message.text, message.start)


def _packed(small: Iterator[Part]) -> Iterator[Part]:
    waiting: list[Part] = []
    total = None
    for part in small:
        if total and not (total + part).fits:
            # A heading belongs with what follows it.
            carry = len(waiting) > 1 and waiting[-1].text.startswith("#") and (waiting[-1] + part).fits
            yield sum(waiting[1:-1], waiting[0]) if carry else total
            waiting, total = ([waiting[-1]], waiting[-1]) if carry else ([], None)
        waiting.append(part)
        total = total + part if total else part
    if total:
        yield total
