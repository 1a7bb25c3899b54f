"""Ranking with BM25F, which is BM25 over two fields: a roundtable's title, and the rest of its text."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from bot.core.search.query import Term

SATURATION = 1.2  # BM25's k1.
LENGTH_EFFECT = 0.75  # BM25's b.
TITLE_WEIGHT = 3
WHOLE_WORD = 2  # What an occurrence counts. The start of a longer word counts 1.


# The second of a roundtable's decision, or else of its start; its id; and its channel.
Place = tuple[int, str, str]


class Match(NamedTuple):
    """Roundtables that hold at least one of the terms, and are alike in all that their score depends on."""

    topic_size: int  # How many topic words the title has.
    title_length: int
    body_length: int
    counts: tuple[
        tuple[int, int, int], ...
    ]  # For each term that they hold: its number, and its count in each field.
    places: list[Place]


@dataclass
class Matches:
    """The roundtables that hold any term, with totals over all that were searched."""

    found: list[Match] = field(default_factory=list)
    searched: int = 0
    title_length: int = 0
    body_length: int = 0

    def add(self, other: "Matches") -> None:
        self.found += other.found
        self.searched += other.searched
        self.title_length += other.title_length
        self.body_length += other.body_length

    def holders(self) -> Counter[int]:
        """How many roundtables hold each term, by its number."""
        holders = Counter[int]()
        for match in self.found:
            for term, _in_title, _in_body in match.counts:
                holders[term] += len(match.places)
        return holders


class Hit(NamedTuple):
    """One result. Scores compare only within one search."""

    score: float
    at: int
    id: str
    channel: str


def rank(terms: list[Term], matches: Matches) -> list[Hit]:
    """Best first, and of equal ones the latest first. A score shrinks with the share of terms that is missing."""
    if not matches.found:
        return []
    total = matches.searched
    rarity = {
        term: math.log(1 + (total - held + 0.5) / (held + 0.5)) for term, held in matches.holders().items()
    }
    required = {number for number, term in enumerate(terms) if term.required}
    per_title = LENGTH_EFFECT * total / max(matches.title_length, 1)
    per_body = LENGTH_EFFECT * total / max(matches.body_length, 1)
    scored = []
    for match in matches.found:
        if required and not required.issubset(count[0] for count in match.counts):
            continue
        title_weight = TITLE_WEIGHT / (1 - LENGTH_EFFECT + per_title * match.title_length)
        body_weight = 1 / (1 - LENGTH_EFFECT + per_body * match.body_length)
        score = 0.0
        for term, in_title, in_body in match.counts:
            frequency = (in_title * title_weight + in_body * body_weight) / WHOLE_WORD
            score += rarity[term] * frequency / (SATURATION + frequency)
        scored.append((score * len(match.counts) / len(terms), match))
    return best_first(scored)


def best_first(scored: list[tuple[float, Match]]) -> list[Hit]:
    hits: list[Hit] = []
    for score, alike in groupby(sorted(scored, key=itemgetter(0), reverse=True), itemgetter(0)):
        places = sorted(
            (place for _score, match in alike for place in match.places), key=itemgetter(0), reverse=True
        )
        hits += [Hit(score, at, table_id, channel) for at, table_id, channel in places]
    return hits
