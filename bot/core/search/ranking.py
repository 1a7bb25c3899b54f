"""Ranking with BM25, in which a word of a roundtable's title counts twice."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.core.search.query import Term

SATURATION = 1.2  # BM25's k1.
LENGTH_EFFECT = 0.75  # BM25's b.
TITLE_WEIGHT = 2


class Match(NamedTuple):
    """A roundtable that holds at least one of the terms."""

    id: str
    channel: str
    at: int  # The second of its decision, or else of its start.
    topic_size: int  # How many topic words its title has.
    length: int
    # How often each term stands in the title, and in the rest. The start of a longer word counts half.
    in_title: list[float]
    in_body: list[float]

    def holds(self, term: int) -> bool:
        return bool(self.in_title[term] or self.in_body[term])


@dataclass
class Matches:
    """The roundtables that hold any term, with the number and the total length of all that were searched."""

    found: list[Match] = field(default_factory=list)
    searched: int = 0
    length: int = 0

    def add(self, other: "Matches") -> None:
        self.found += other.found
        self.searched += other.searched
        self.length += other.length

    def holders(self, term: int) -> int:
        """How many roundtables hold the term with this number."""
        return sum(match.holds(term) for match in self.found)


class Hit(NamedTuple):
    """One result. Hits sort by their score and then by their time. Scores compare only within one search."""

    score: float
    at: int
    id: str
    channel: str


def rank(terms: list[Term], matches: Matches) -> list[Hit]:
    """Best first, and of equal ones the latest first."""
    holders = map(matches.holders, range(len(terms)))
    rarities = [math.log(1 + (matches.searched - held + 0.5) / (held + 0.5)) for held in holders]
    required = [number for number, term in enumerate(terms) if term.required]
    hits = []
    for match in matches.found:
        if not all(map(match.holds, required)):
            continue
        relative_length = match.length * matches.searched / matches.length
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length)
        score = 0.0
        for rarity, in_title, in_body in zip(rarities, match.in_title, match.in_body, strict=True):
            frequency = in_title * TITLE_WEIGHT + in_body
            score += rarity * frequency / (frequency + damping)
        hits.append(Hit(score, match.at, match.id, match.channel))
    return sorted(hits, reverse=True)
