"""Fitting a long roundtable into a model's window, and keeping account of what the model does not get.

Sizes are UTF-8 bytes, which follow tokens across alphabets far better than characters do.
"""

import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import regex

from bot.synthesis.notices import AnswersOf, Unread
from bot.table.models import Turn
from bot.text.unicode_pattern import UnicodePattern

K = TypeVar("K")
Part = tuple[str, str]  # A title, and the text under it.

PART_BYTES = 110  # The two marked lines around each part of a prompt.
MIN_TEXT_BYTES = 500  # No text is cut to less than this.
OMISSION = "\n\n[… The middle of this text is left out, to fit your window. …]\n\n"

_SENTENCE_END = r"\n|[.!?]\S{0,3}\s|[。！？]"
_FIRST_END = UnicodePattern(_SENTENCE_END)
_LAST_END = UnicodePattern(_SENTENCE_END, regex.REVERSE)


@dataclass(frozen=True)
class Words:
    """Something that a person wrote, as a part of a prompt."""

    round: int  # It stands before the answers of this round.
    title: str
    text: str
    author: str
    is_cut: bool = False


def room_in(window: int | None) -> int:
    """A window that nobody knows sets no limit."""
    return sys.maxsize if window is None else window


def size_of(*texts: str) -> int:
    """What these texts take up as parts of a prompt."""
    return sum(len(text.encode(errors="replace")) + PART_BYTES for text in texts)


def first_and_latest(turns: Collection[Turn]) -> set[int]:
    """The answers that are never dropped: each seat's first, its latest, and the one with its verdict."""
    in_order = sorted(turns, key=lambda turn: turn.id)
    groups = (reversed(in_order), in_order, (turn for turn in in_order if turn.verdict))
    return {turn_id for group in groups for turn_id in {turn.label: turn.id for turn in group}.values()}


def fit_words(words: list[Words], free_bytes: int, answer_count: int) -> list[Words]:
    """People's words have the first claim on the room, but leave so many answers their start and end."""
    free_bytes -= answer_count * (MIN_TEXT_BYTES + PART_BYTES) + sum(
        len(each.title.encode()) for each in words
    )
    texts = cut_to_fit({key: each.text for key, each in enumerate(words)}, free_bytes)
    return [replace(each, text=texts[key], is_cut=texts[key] != each.text) for key, each in enumerate(words)]


def with_cut_words(unread: Unread | None, words: list[Words]) -> Unread | None:
    """What a model did not get of the answers, together with the people whose words were cut."""
    cut_by = tuple(dict.fromkeys(each.author for each in words if each.is_cut))
    return (unread or Unread()).model_copy(update={"cut_words_by": cut_by}) if cut_by else unread


def fit_answers(
    turns: Collection[Turn], texts: Mapping[int, str], free_bytes: int
) -> tuple[dict[int, str], Unread | None]:
    """The texts by turn, without answers from the middle rounds, and if need be without the middle of the longest."""
    kept = {turn.id: texts[turn.id] for turn in turns}
    if size_of(*kept.values()) <= free_bytes:
        return kept, None
    essential = first_and_latest(turns)
    middle = (min(turn.round for turn in turns) + max(turn.round for turn in turns)) / 2 if turns else 0
    # One long paste is cut, and does not push out every other answer.
    sizes = {turn_id: min(size_of(text), free_bytes // 2) for turn_id, text in kept.items()}
    excess = sum(sizes.values()) - free_bytes
    for turn in sorted(turns, key=lambda turn: (abs(turn.round - middle), turn.round)):
        if excess > 0 and turn.id not in essential:
            excess -= sizes[turn.id]
            del kept[turn.id]
    fitted = cut_to_fit(kept, free_bytes)
    dropped = _by_seat(turn for turn in turns if turn.id not in kept)
    cut = _by_seat(turn for turn in turns if fitted.get(turn.id) != kept.get(turn.id))
    return fitted, Unread(dropped=dropped, cut=cut) if dropped or cut else None


def cut_to_fit(texts: Mapping[K, str], free_bytes: int) -> dict[K, str]:
    """The texts with the longest ones cut to an equal share of the room."""
    fitted = dict(texts)
    shortest_first = sorted(texts, key=lambda key: size_of(texts[key]))
    for position, key in enumerate(shortest_first):
        share = free_bytes // (len(texts) - position)
        fitted[key] = _without_middle(texts[key], max(share - PART_BYTES, MIN_TEXT_BYTES))
        free_bytes -= size_of(fitted[key])
    return fitted


def _without_middle(text: str, max_bytes: int) -> str:
    """The start and the end of a text, in whole sentences wherever it has any."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= max_bytes:
        return text
    third = (max_bytes - len(OMISSION.encode())) // 3
    start, end = encoded[: 2 * third].decode(errors="ignore"), encoded[-third:].decode(errors="ignore")
    if last := _LAST_END.search(start):
        start = start[: last.end()]
    first = _FIRST_END.search(end)
    return start.rstrip() + OMISSION + (end[first.end() :].lstrip() if first else "")


def _by_seat(turns: Iterable[Turn]) -> tuple[AnswersOf, ...]:
    rounds: dict[str, list[int]] = {}
    for turn in sorted(turns, key=lambda turn: turn.id):
        rounds.setdefault(turn.label, []).append(turn.round)
    return tuple(AnswersOf(label=label, rounds=tuple(numbers)) for label, numbers in rounds.items())
