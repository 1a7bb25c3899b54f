"""Ranking with BM25F, which is BM25 over two fields: a roundtable's title, and the rest of its text."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.core.search.query import Term

SATURATION = 1.2  # BM25's k1.
LENGTH_EFFECT = 0.75  # BM25's b.
TITLE_WEIGHT = 3
WHOLE_WORD = 2  # What an occurrence counts. The start of a longer word counts 1.


class Match(NamedTuple):
    """A roundtable that holds at least one of the terms."""

    id: str
    channel: str
    at: int  # The second of its decision, or else of its start.
    topic_size: int  # How many topic words its title has.
    title_length: int
    body_length: int
    counts: list[
        tuple[int, int, int]
    ]  # For each term that it holds: its number, and its count in each field.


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
        return Counter(count[0] for match in self.found for count in match.counts)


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
    hits = []
    for match in matches.found:
        if required and not required.issubset(count[0] for count in match.counts):
            continue
        title_weight = TITLE_WEIGHT / (1 - LENGTH_EFFECT + per_title * match.title_length)
        body_weight = 1 / (1 - LENGTH_EFFECT + per_body * match.body_length)
        score = 0.0
        for term, in_title, in_body in match.counts:
            frequency = (in_title * title_weight + in_body * body_weight) / WHOLE_WORD
            score += rarity[term] * frequency / (SATURATION + frequency)
        hits.append(Hit(score * len(match.counts) / len(terms), match.at, match.id, match.channel))
    return sorted(hits, reverse=True)
