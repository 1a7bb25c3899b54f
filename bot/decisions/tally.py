"""The tally of outcomes: how decisions turned out, and how often each family's and role's verdicts held up.

It is for people to read. It never enters a prompt or picks a seat, and it holds nothing about persons.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from bot.decisions.models import DecisionFields, JudgedVerdict, Rating

MIN_OUTCOMES_TO_RANK = 10


class Scorecard(NamedTuple):
    """What a roundtable's latest outcome adds to the tally."""

    rating: Rating | None
    verdicts: tuple[JudgedVerdict, ...]


@dataclass
class Score:
    """The counts for one family or one role."""

    held_up: int = 0
    verdicts: int = 0
    outcomes: int = 0  # Fewer than the verdicts if a family played several roles in one panel.

    @property
    def share(self) -> float:
        return self.held_up / self.verdicts


@dataclass
class Tally:
    """Counts over some roundtables. Each roundtable counts once, with its latest outcome."""

    ratings: Counter[Rating | None] = field(default_factory=Counter)
    families: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    roles: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))

    @classmethod
    def of(cls, scorecards: Iterable[Scorecard | None]) -> Self:
        tally = cls()
        for rating, verdicts in filter(None, scorecards):
            tally.ratings[rating] += 1
            _add(tally.families, [(each.family, each.held_up) for each in verdicts])
            _add(tally.roles, [(each.role, each.held_up) for each in verdicts if each.role])
        return tally


def scorecard(table: DecisionFields) -> Scorecard | None:
    outcome = next((version.outcome for version in reversed(table.decisions) if version.outcome), None)
    return Scorecard(outcome.rating, outcome.verdicts) if outcome else None


def standings(scores: dict[str, Score]) -> list[tuple[int | None, str]]:
    """Each name with its place. Those with enough outcomes are ranked, and equal shares take the same place.

    The others follow in alphabetical order, with no place. One alone is no ranking.
    """
    names = sorted(scores, key=str.casefold)
    shares = {name: scores[name].share for name in names if scores[name].outcomes >= MIN_OUTCOMES_TO_RANK}
    ranked = sorted(shares, key=lambda name: -shares[name]) if len(shares) > 1 else []
    best_first = [shares[name] for name in ranked]
    places = {name: best_first.index(shares[name]) + 1 for name in ranked}
    return [(places.get(name), name) for name in dict.fromkeys(ranked + names)]


def _add(scores: dict[str, Score], verdicts: list[tuple[str, bool]]) -> None:
    for name, held_up in verdicts:
        scores[name].verdicts += 1
        if held_up:
            scores[name].held_up += 1
    for name in dict(verdicts):
        scores[name].outcomes += 1
