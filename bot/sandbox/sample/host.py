"""The scripted Host. Like a real one it sees only letters, and its citations go through the same check."""

from typing import Any

from bot.sandbox.sample.script import Divergence, Point, numbered_sentences, script

Json = dict[str, Any]
Said = dict[str, str]  # Each sentence, by its number.


def synthesize(parts: dict[str, str]) -> Json:
    notes, said = script().host, numbered_sentences(parts)
    agreements = [_claim(point, said) for point in notes.agreements]
    divergences = [_dispute(each, said) for each in notes.divergences if not _has_ended(each, said)]
    lone_points = [_claim(point, said) for point in notes.lone_points]
    return {
        "changes": _cites(notes.changes, said),
        "agreements": [claim for claim in agreements if len(claim["cites"]) > 1],
        "divergences": [dispute for dispute in divergences if len(dispute["sides"]) > 1],
        "lone_points": [claim for claim in lone_points if claim["cites"]],
        **notes.conclusion,
    }


def _cites(quotes: list[str], said: Said) -> list[str]:
    """For each seat, the number of its sentence with the last of these quotations that it said."""
    by_seat = {number[0]: number for quote in quotes for number, text in said.items() if quote in text}
    return list(by_seat.values())


def _claim(point: Point, said: Said) -> Json:
    return {"point": point.point, "cites": _cites(point.quotes, said)}


def _dispute(divergence: Divergence, said: Said) -> Json:
    sides = [claim for side in divergence.sides if (claim := _claim(side, said))["cites"]]
    return {"topic": divergence.topic, "sides": sides, "settle": divergence.settle}


def _has_ended(divergence: Divergence, said: Said) -> bool:
    return bool(divergence.ended_by and _cites([divergence.ended_by], said))
