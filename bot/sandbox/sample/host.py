"""The scripted Host. Like a real one it sees only letters, and its quotations go through the same check."""

from typing import Any

from bot.sandbox.sample.script import Divergence, Point, said_by_letter, script

Json = dict[str, Any]
Said = dict[str, str]


def synthesize(parts: dict[str, str]) -> Json:
    notes, said = script().host, said_by_letter(parts)
    agreements = [_claim(point, said) for point in notes.agreements]
    divergences = [_dispute(each, said) for each in notes.divergences if not _has_ended(each, said)]
    lone_points = [_claim(point, said) for point in notes.lone_points]
    return {
        "verdicts": _stances(notes.verdicts, said),
        "changes": _stances(notes.changes, said),
        "agreements": [claim for claim in agreements if len(claim["support"]) > 1],
        "divergences": [dispute for dispute in divergences if len(dispute["sides"]) > 1],
        "lone_points": [claim for claim in lone_points if claim["support"]],
        **notes.conclusion,
    }


def _support(quotes: list[str], said: Said) -> list[Json]:
    """For each seat, the last of these quotations that it said."""
    found = {letter: quote for quote in quotes for letter, text in said.items() if quote in text}
    return [{"seat": letter, "quote": quote} for letter, quote in found.items()]


def _stances(by_quote: dict[str, str], said: Said) -> list[Json]:
    return [each | {"verdict": by_quote[each["quote"]]} for each in _support(list(by_quote), said)]


def _claim(point: Point, said: Said) -> Json:
    return {"point": point.point, "evidence": point.evidence, "support": _support(point.quotes, said)}


def _dispute(divergence: Divergence, said: Said) -> Json:
    sides = [claim for side in divergence.sides if (claim := _claim(side, said))["support"]]
    return {"topic": divergence.topic, "sides": sides, "settle": divergence.settle}


def _has_ended(divergence: Divergence, said: Said) -> bool:
    return bool(divergence.ended_by and _support([divergence.ended_by], said))
