"""Checking the claims in the Host's reply. An attribution stands only with a quotation that code took."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.core.formatting import shorten
from bot.synthesis.citations import check_citations, check_claim, check_source_quotation
from bot.synthesis.form import is_copied
from bot.synthesis.material import Material
from bot.synthesis.models import Change, Divergence, Misreading, Verdict
from bot.synthesis.parse import Cite, Claim, Dispute
from bot.synthesis.verdicts import verdicts_of
from bot.table.quotations import HostText, Point, Quotation

MAX_SHORT_SIDE_WORDS = 3  # A side such as "Not yet" may stand under several topics.
MAX_ECHO_CHARS = 200  # A failed citation is cut to this length when it is repeated to the Host.

# What points to a seat or a sentence, and says nothing: "⟦A⟧", "Seat A" and "A3".
_POINTER = re.compile(r"(?:\b[Ss]eats? )?⟦[^⟧]{0,8}⟧|\b[Ss]eat [A-Z]\b|\b[A-Z]\d{1,5}\b|\band\b")


@dataclass(frozen=True)
class FailedClaim:
    """A claim that credits a seat without a quotation. Its `str` is for the Host, in a request for repairs."""

    claim: Claim
    cites: tuple[Cite, ...] = ()
    source_quote: bool = False

    def __str__(self) -> str:
        faults = [
            f"no answer that you read has {shorten(str(each), MAX_ECHO_CHARS)!r}" for each in self.cites
        ]
        if self.source_quote:
            faults.append("no source has the words that you copied")
        claim = self.claim.point or "A seat changed its position in a later round."
        return f"{claim} ({'; '.join(faults) or 'it cites no sentence that could show this'})"


class Checker:
    """Checks the claims of one reply, and keeps count of what stood and what was dropped."""

    def __init__(self, material: Material, named: list[Verdict]) -> None:
        self.material = material
        self._table = material.view.table
        self._named = named
        self._claimed: set[str] = set()  # The wording of each claim that stands.
        self.not_sides: list[Point] = []  # Claims that the Host set against their own seat's side.
        self.failures: list[FailedClaim] = []
        self.checked = 0
        self.dropped = 0

    def text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        return self.material.host_text(written, quoted) if has_own_words(written) else HostText()

    def texts(self, written: Iterable[str]) -> tuple[HostText, ...]:
        distinct = {_wording(each): each for each in written}
        return tuple(filter(None, map(self.text, distinct.values())))

    def points(self, claims: list[Claim], *, are_sides: bool = False) -> tuple[Point, ...]:
        """Claims in the same words become one. Those that repeat a claim from an earlier list are left out."""
        alike: dict[str, list[Claim]] = {}
        for claim in claims:
            if has_own_words(claim.point):
                alike.setdefault(_wording(claim.point), []).append(claim)
            elif claim.cites:
                self.dropped += 1
        points = []
        for wording, same in alike.items():
            may_recur = are_sides and len(wording.split()) <= MAX_SHORT_SIDE_WORDS
            if (may_recur or wording not in self._claimed) and (point := self.point(same)):
                self._claimed.add(wording)
                points.append(point)
        return tuple(points)

    def divergence(self, dispute: Dispute) -> Divergence | None:
        """A divergence stays though its sides fail the check, or a careless Host could hide a dissent."""
        wordings = {_wording(side.point) for side in dispute.sides}
        repeated = wordings & self._claimed
        sides, topic = self.points(dispute.sides, are_sides=True), self.text(dispute.topic)
        if not sides and (not topic or (repeated and repeated == wordings)):
            return None
        if len({label for side in sides for label in side.credited}) == 1:  # It takes two seats to differ.
            self.not_sides += sides[1:]
            sides = sides[:1]
        dropped = max(len(wordings - repeated) - len(sides), 0)
        return Divergence(topic=topic, sides=sides, settle=self.text(dispute.settle), sides_dropped=dropped)

    def changes(self, claims: list[Claim]) -> tuple[Change, ...]:
        if all(turn.round == 1 for turn in self._table.answered):
            return ()
        changes: dict[int, Change] = {}
        for claim in claims:
            found = check_citations(self.material, claim.cites)
            later = [change for each in found.quotations if (change := self._change(each))]
            if found.failed or not later:
                self._fail(FailedClaim(claim, found.failed))
            changes |= {change.after.turn: change for change in later}
        self.checked += len(changes)
        return tuple(changes.values())

    def misreading(self, claim: Claim) -> Misreading | None:
        if not has_own_words(claim.point):
            return None
        if not (source := check_source_quotation(self.material, claim.source_quote)):
            self._fail(FailedClaim(claim, source_quote=True))
            return None
        point = self.point([claim])
        return Misreading(point=point, source=source) if point else None

    def _change(self, cited: Quotation) -> Change | None:
        if self._table.turns[cited.turn].is_independent:
            return None
        given = verdicts_of(self.material.view, cited.label, self._named)
        verdicts = [each.said for each in given if each.origin != "none"]
        before = next((each for each in reversed(verdicts) if each.round < cited.round), None)
        after = next((each for each in verdicts if each.turn == cited.turn), cited)
        if before and after.text == before.text:
            after = cited  # Its verdict is as it was, so the change is in what the Host cites.
        return Change(before=before, after=after, reason=None if cited.offset == after.offset else cited)

    def point(self, same: list[Claim]) -> Point | None:
        """One point from one or more claims in the same words. A claim that fails is noted for repair."""
        claim = same[0]
        found = check_claim(self.material, claim.point, [cite for each in same for cite in each.cites])
        if found.failed or not found.quotations:
            self._fail(FailedClaim(claim, found.failed))
        if not found.quotations:
            return None
        self.checked += len(found.seats)
        from_the_start = {
            each.label for each in found.quotations if not self._table.has_read_others(each.turn)
        }
        return Point(
            text=self.text(claim.point, found.seats),
            support=found.quotations,
            after_round=len(found.seats) > 1 and len(from_the_start) < 2,
            overclaimed=bool(found.failed),
        )

    def _fail(self, failure: FailedClaim) -> None:
        self.failures.append(failure)
        self.dropped += len(failure.cites) or 1


def has_own_words(written: str) -> bool:
    """Whether a text of the Host's holds more than pointers, or a copy of its instructions."""
    return any(sign.isalnum() for sign in _POINTER.sub("", written)) and not is_copied(written)


def _wording(written: str) -> str:
    """What two texts have in common if one repeats the other. Signs stay, since "< 5" is not "> 5"."""
    return " ".join(written.casefold().split()).rstrip(".。!")
