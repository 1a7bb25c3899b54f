"""Fitting a long roundtable, and what people have said in it, into a model's window."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import regex

from bot.synthesis.models import TeamFacts
from bot.synthesis.notices import AnswersOf, Unread
from bot.table import blinding
from bot.table.events import RoundStarted
from bot.table.models import Round, Turn
from bot.table.public_view import PromptView
from bot.table.roundtable import RoundtableState
from bot.text.unicode_pattern import UnicodePattern

# Fitting a long roundtable into a model's window, and keeping account of what the model does not get.
#
# Sizes are UTF-8 bytes, which follow tokens across alphabets far better than characters do.

K = TypeVar("K")

PART_BYTES = 110  # The two marked lines around each part of a prompt.
MIN_TEXT_BYTES = 500  # No text is cut to less than this.
OMISSION = "\n\n[… The middle of this text is left out, to fit your window. …]\n\n"

_SENTENCE_END = r"\n|[.!?]\S{0,3}\s|[。！？]"
_FIRST_END = UnicodePattern(_SENTENCE_END)
_LAST_END = UnicodePattern(_SENTENCE_END, regex.REVERSE)


@dataclass(frozen=True)
class FittedAnswers:
    texts: dict[int, str]  # By turn. An answer that was dropped is not among them.
    unread: Unread | None


def size_of(*texts: str) -> int:
    """What these texts take up as parts of a prompt."""
    return sum(len(text.encode(errors="replace")) + PART_BYTES for text in texts)


def first_and_latest(turns: Collection[Turn]) -> set[int]:
    """The answers that are never dropped: each seat's first, its latest, and the one with its verdict."""
    in_order = sorted(turns, key=lambda turn: turn.id)
    groups = (reversed(in_order), in_order, (turn for turn in in_order if turn.verdict))
    return {turn_id for group in groups for turn_id in {turn.label: turn.id for turn in group}.values()}


def fit_answers(turns: Collection[Turn], texts: Mapping[int, str], free_bytes: int | None) -> FittedAnswers:
    """Drop answers from the middle rounds outwards. If that is not enough, cut the middle of the longest."""
    kept = {turn.id: texts[turn.id] for turn in turns}
    if free_bytes is None or size_of(*kept.values()) <= free_bytes:
        return FittedAnswers(kept, None)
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
    return FittedAnswers(fitted, Unread(dropped=dropped, cut=cut) if dropped or cut else None)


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


# What people have said, as the responders of a round are given it.

Part = tuple[str, str]  # A title, and the text under it.


@dataclass(frozen=True)
class CarriedWords:
    parts: list[Part]
    cut_by: tuple[str, ...]  # The people whose words lost their middle, to fit the window.


def interjection(table: RoundtableState, of: Round) -> Part:
    """A person's words under a title that names their author, and the letters of any seats that they name."""
    title = f"Request from {of.by.name if of.by else 'the team'} in round {of.number}"
    return _with_keys(table, title, of.disclosed), of.words


def blind_facts(table: RoundtableState, facts: TeamFacts) -> str:
    """The team's answers as they were typed, each after its question, in which the Host may have named a seat."""
    answers = {blinding.with_letters(table, question): answer for question, answer in facts.answers.items()}
    return facts.model_copy(update={"answers": answers}).text


def carried_words(view: PromptView, of: Round, free_bytes: int | None) -> CarriedWords:
    """The words of earlier rounds and the team's replies that this round carries, in at most `free_bytes` bytes."""
    table = view.table
    said: list[tuple[str, str, str]] = []
    for earlier in (table.rounds[number - 1] for number in of.recalls):
        author = (earlier.by or table.asker).name
        title = _with_keys(table, f"Earlier words from {author} in round {earlier.number}", earlier.disclosed)
        said.append((author, title, earlier.words))
    for number, reply in enumerate(view.round_replies if of.replies else (), 1):
        title = f"Team reply {number} from {reply.author}"
        said.append(
            (reply.author, _with_keys(table, title, blinding.named_in(table, reply.text)), reply.text)
        )
    texts = {key: text for key, (_, _, text) in enumerate(said)}
    if free_bytes is not None:
        texts = cut_to_fit(texts, free_bytes - sum(len(title.encode()) for _, title, _ in said))
    cut_by = (author for key, (author, _, text) in enumerate(said) if texts[key] != text)
    parts = [(title, texts[key]) for key, (_, title, _) in enumerate(said)]
    return CarriedWords(parts, tuple(dict.fromkeys(cut_by)))


def later_date(table: RoundtableState, of: Round) -> list[Part]:
    """The date of a round that began on a later day. The packet keeps its own, so that it can stay cached."""
    starts = (each.at for each in table.events if isinstance(each, RoundStarted) and each.round == of.number)
    day = next(starts, table.created_at).date()
    if day == table.created_at.date():
        return []
    return [("Date", f"Today is {day} (UTC). The date in the constraints is that of the question.")]


def _with_keys(table: RoundtableState, title: str, labels: list[str]) -> str:
    keys = [f"{label} is Seat {table.participant(label).letter}" for label in labels]
    return f"{title} ({'; '.join(keys)})" if keys else title
