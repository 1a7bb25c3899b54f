"""A thread as text, and its shorter form, which keeps the start and the newest messages."""

from bisect import bisect_right
from collections import deque

from bot.core.notices import Notice
from bot.core.notices.slack_sources import LongMessagesCut, MiddleLeftOut
from bot.documents.model import Shortened, Shortener

START_SHARE = 1 / 3  # Of the room. The rest is for the newest messages, where a discussion ends up.
MIN_MESSAGE_SHARE = 1 / 5  # One message is cut no shorter than this, so that a pasted log crowds out little.

_BETWEEN = "\n\n"
_GAP = "[Messages left out here: {count}]"
_CUT = "\n[The rest of this message is left out.]"
_BYTES_FOR_GAPS = 2 * len(_BETWEEN + _GAP)


class Transcript(Shortener):
    """Where each message is in a thread's text."""

    spans: dict[int, tuple[int, int]]  # By the message's place in the thread.

    @classmethod
    def of(cls, messages: dict[int, str]) -> tuple[str, "Transcript"]:
        """Join messages, given by their places in the thread. Places that are missing are marked."""
        pieces, spans, length, expected = [], {}, 0, 0
        for place, message in sorted(messages.items()):
            gap = _GAP.format(count=place - expected) + _BETWEEN if place > expected else ""
            spans[place] = (length + len(gap), length + len(gap) + len(message))
            pieces.append(gap + message)
            length, expected = spans[place][1] + len(_BETWEEN), place + 1
        return _BETWEEN.join(pieces), cls(spans=spans)

    def shorten(self, text: str, max_bytes: int) -> Shortened | None:
        free_bytes = max_bytes - _BYTES_FOR_GAPS
        if free_bytes * MIN_MESSAGE_SHARE <= 2 * len(_CUT):
            return None
        whole = {place: text[start:end].encode() for place, (start, end) in self.spans.items()}
        longest = _longest_allowed([len(message) for message in whole.values()], free_bytes)
        sizes = {place: min(len(message), longest) + len(_BETWEEN) for place, message in whole.items()}
        kept = _start_and_newest(sizes, free_bytes)
        shortened, _ = self.of({place: _cut(whole[place], longest) for place in kept})
        notes: list[Notice] = []
        if len(kept) < len(whole):
            notes.append(MiddleLeftOut(count=max(whole) + 1 - len(kept)))
        if cut := sum(len(whole[place]) > longest for place in kept):
            notes.append(LongMessagesCut(count=cut))
        return Shortened(shortened, tuple(notes))


def _longest_allowed(sizes: list[int], free_bytes: int) -> int:
    """The greatest length for one message at which all of them fit, if that is not too short."""

    def total(longest: int) -> int:
        return sum(min(size, longest) + len(_BETWEEN) for size in sizes)

    return max(
        bisect_right(range(free_bytes), free_bytes, key=total) - 1, int(free_bytes * MIN_MESSAGE_SHARE)
    )


def _start_and_newest(sizes: dict[int, int], free_bytes: int) -> list[int]:
    """The places of the messages that fit. Room that the newest cannot use goes back to the start."""
    waiting, used = deque(sizes), 0
    kept: list[int] = []
    for from_start, limit in ((True, free_bytes * START_SHARE), (False, free_bytes), (True, free_bytes)):
        while waiting and (not kept or used + sizes[waiting[0 if from_start else -1]] <= limit):
            kept.append(waiting.popleft() if from_start else waiting.pop())
            used += sizes[kept[-1]]
    return kept


def _cut(message: bytes, longest: int) -> str:
    if len(message) <= longest:
        return message.decode()
    return message[: longest - len(_CUT)].decode(errors="ignore") + _CUT
