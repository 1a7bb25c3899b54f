"""Hiding who wrote what from the models, because they defer to names and to themselves."""

import random
import re
from collections.abc import Iterable

from bot.core.domain.models import Turn
from bot.core.domain.roundtable import RoundtableState

_ONE = r"[A-Z](?![A-Za-z0-9'’]|\.[A-Z])|[A-Z](?=['’]s\b)"
_LETTERS = re.compile(
    rf"(?<![A-Za-z])(?:[Ss]eats?|Answers?|Participants?) ((?:{_ONE})(?:(?:,? (?:and|or|&) |, ?|/)(?:{_ONE}))*)"
)
_SELF = r"(?:\b(?:[Aa]s|I am|I'm|I’m) (?:the )?)"


def masked(table: RoundtableState, turn: Turn, text: str) -> str:
    """An answer with its author's mentions of itself replaced by its letter."""
    author = table.participant(turn.label)
    name, mask = _any_of(author.label, author.seat, author.family), f"Seat {author.letter}"
    own = _any_of(author.label, author.seat, author.family, f"Chat{author.family}", author.role)
    text = re.sub(rf"({_SELF}){own}(?:-?\d[\w.]*\w|-?\d)?(?!\w)", lambda found: found[1] + mask, text)
    text = re.sub(rf"@(?i:{name})(?!\w)", mask, text)
    if re.search(rf"(?<!\w){name}(?!\w)", table.question, re.IGNORECASE):
        return (
            text  # The name is also the topic. Masking it would garble the answer and give its author away.
        )
    return re.sub(rf"(?<![\w/.-]){name}(?!\w|-\w| [A-Z0-9])", mask, text)  # Spares a product, as in "GPT-5".


def shuffled(table: RoundtableState, turns: Iterable[Turn], reader: str) -> list[Turn]:
    """Answers round by round, in an order of this reader's own that stays the same if the job runs again."""
    ordered = list(turns)
    random.Random(f"{table.id}/{reader}").shuffle(ordered)
    return sorted(ordered, key=lambda turn: turn.round)


def named_in(table: RoundtableState, words: str) -> list[str]:
    """The labels of the participants that a person's words mention."""
    return [
        each.label
        for each in table.participants
        if any(
            re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", words, re.IGNORECASE)
            for name in filter(None, (each.seat, each.role))
        )
    ]


def with_names(table: RoundtableState, text: str) -> str:
    """The Host's words with each letter turned back into a label."""
    names = {each.letter: f"@{each.label}" for each in table.participants}

    def named(found: re.Match[str]) -> str:
        if re.findall("[A-Z]", found[1])[0] not in names:
            return found[0]
        return re.sub("[A-Z]", lambda letter: names.get(letter[0], letter[0]), found[1])

    return _LETTERS.sub(named, text)


def with_letters(table: RoundtableState, text: str) -> str:
    """The reverse, for a synthesis that goes back to the seats."""
    for each in sorted(table.participants, key=lambda each: -len(each.label)):
        text = text.replace(f"@{each.label}", f"Seat {each.letter}")
    return text


def _any_of(*names: str | None) -> str:
    longest_first = sorted(set(filter(None, names)), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, longest_first))})"
