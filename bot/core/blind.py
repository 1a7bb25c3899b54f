"""Hiding who wrote what from the models, because they defer to names and to themselves."""

import random
import re
from collections.abc import Iterable

from bot.core.parts import Participant, Turn
from bot.core.table import Roundtable

_LETTER = re.compile(r"(?<![\w\]])\[(?:Seat )?([A-Z])\](?!\()|\b(?:[Ss]eat|Answer|Participant) ([A-Z])\b")
_LETTERS = re.compile(r"\b[Ss]eats ((?:[A-Z](?:, and |, | and ))+[A-Z])\b")


def masked(table: Roundtable, turn: Turn, text: str) -> str:
    """An answer with its author's own name replaced by its letter."""
    author = table.participant(turn.label)
    name = _name_pattern(author)
    if re.search(rf"(?<!\w){name}(?!\w)", table.question, re.IGNORECASE):
        # The name is also the topic. Masking every mention would garble the answer and give its author away.
        pattern = rf"(?:@|(?<=\bAs )|(?<=\bI am )|(?<=\bI'm )){name}(?!\w)"
    else:
        pattern = rf"(?:@(?i:{name})|(?<![\w/.-]){name})(?!\w)"
    return re.sub(pattern, f"Seat {author.letter}", text)


def shuffled(table: Roundtable, turns: Iterable[Turn], reader: str) -> list[Turn]:
    """Answers round by round, in an order of this reader's own that stays the same if the job runs again."""
    ordered = list(turns)
    random.Random(f"{table.id}/{reader}").shuffle(ordered)
    return sorted(ordered, key=lambda turn: turn.round)


def named_in(table: Roundtable, words: str) -> list[str]:
    """The labels of the participants that a person's words mention."""
    return [
        each.label
        for each in table.participants
        if any(
            re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", words, re.IGNORECASE)
            for name in filter(None, (each.seat, each.role))
        )
    ]


def with_names(table: Roundtable, text: str) -> str:
    """The Host's words with each letter turned back into a label."""
    names = {each.letter: f"@{each.label}" for each in table.participants}
    text = _LETTERS.sub(lambda found: re.sub("[A-Z]", r"Seat \g<0>", found[1]), text)
    return _LETTER.sub(lambda found: names.get(found[1] or found[2], found[0]), text)


def with_letters(table: Roundtable, text: str) -> str:
    """The reverse, for a synthesis that goes back to the seats."""
    for each in sorted(table.participants, key=lambda each: -len(each.label)):
        text = text.replace(f"@{each.label}", f"Seat {each.letter}")
    return text


def _name_pattern(author: Participant) -> str:
    names = sorted({author.label, author.seat, author.family}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, names))})"
