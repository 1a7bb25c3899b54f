"""The tally of outcomes: how decisions turned out, and how often each family's and role's verdicts held up.

It is for people to read. It never enters a prompt or picks a seat, and it holds nothing about persons.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from bot.decisions.models import Rating
from bot.table.roundtable import RoundtableState

MIN_OUTCOMES_TO_RANK = 10


@dataclass
class Score:
    """The counts for one family or one role."""

    held_up: int = 0
    verdicts: int = 0
    outcomes: int = 0  # Fewer than the verdicts if a family played several roles in one panel.

    @property
    def can_be_ranked(self) -> bool:
        return self.outcomes >= MIN_OUTCOMES_TO_RANK


@dataclass
class Tally:
    """Counts over some roundtables. Each roundtable counts once, with its latest outcome."""

    ratings: Counter[Rating | None] = field(default_factory=Counter)
    families: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    roles: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))

    @classmethod
    def of(cls, scorecards: Iterable[str]) -> Self:
        tally = cls()
        for card, times in Counter(filter(None, scorecards)).items():
            rating, *judged = card.split(";")
            verdicts = [[unquote(part) for part in each.split(":")] for each in judged]
            tally.ratings[None if rating == "-" else Rating(rating)] += times
            _add(tally.families, [(family, held) for family, role, held in verdicts], times)
            _add(tally.roles, [(role, held) for family, role, held in verdicts if role], times)
        return tally


def scorecard(table: RoundtableState) -> str:
    """What a roundtable adds to the tally, as one word that an index can hold: `worse;Claude::1;GPT::0`."""
    outcome = next((version.outcome for version in reversed(table.decisions) if version.outcome), None)
    if outcome is None:
        return ""
    verdicts = (
        f"{quote(each.family)}:{quote(each.role or '')}:{each.held_up:d}" for each in outcome.verdicts
    )
    return ";".join([outcome.rating or "-", *sorted(verdicts)])


def ranked(scores: dict[str, Score]) -> list[tuple[str, Score]]:
    """Those with enough outcomes, best share first. One alone is no ranking."""
    enough = sorted(((name, score) for name, score in scores.items() if score.can_be_ranked), key=_by_name)
    return sorted(enough, key=lambda each: -each[1].held_up / each[1].verdicts) if len(enough) > 1 else []


def unranked(scores: dict[str, Score]) -> list[tuple[str, Score]]:
    """All the others, in alphabetical order."""
    in_ranking = dict(ranked(scores))
    return sorted(((name, score) for name, score in scores.items() if name not in in_ranking), key=_by_name)


def _by_name(row: tuple[str, Score]) -> str:
    return row[0].casefold()


def _add(scores: dict[str, Score], verdicts: list[tuple[str, str]], times: int) -> None:
    for name, held in verdicts:
        scores[name].verdicts += times
        scores[name].held_up += times * int(held)
    for name in dict(verdicts):
        scores[name].outcomes += times
