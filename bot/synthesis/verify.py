"""Checking the Host, and applying its repairs. An attribution stands only with a quotation that code took."""

import re
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass

from bot.core.formatting import shorten
from bot.synthesis.citations import check_citations, check_claim, check_source_quotation, cited_verdict
from bot.synthesis.form import REQUIRED, is_copied
from bot.synthesis.gaps import gaps
from bot.synthesis.material import Material, without_new_addresses
from bot.synthesis.models import HEADINGS, Change, Divergence, Misreading, Point, Synthesis, Verdict
from bot.synthesis.notices import HostDidNotRead
from bot.synthesis.parse import Cite, Claim, Dispute, HostReply, Repair, Translation, as_prose, parse_reply
from bot.synthesis.verdicts import answers_without_verdict, verdicts_of
from bot.table.model_call import Answer
from bot.table.models import HostModel
from bot.table.public_view import PublicView
from bot.table.quotations import HostText, Quotation

MAX_HEADING_CHARS = 60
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


@dataclass(frozen=True)
class Checked:
    """One reply of the Host after the checks."""

    synthesis: Synthesis
    reply: HostReply
    failures: list[FailedClaim]

    @property
    def needs_repair(self) -> bool:
        return bool(self.failures or self.synthesis.missing or self.synthesis.prose is not None)

    @property
    def merit(self) -> tuple[bool, int, int, int]:
        """Orders two whole replies, so that a second one which is worse is thrown away."""
        found = self.synthesis
        return found.prose is None, -len(found.missing), found.checked, -found.dropped


def check(material: Material, host: HostModel, answer: Answer) -> Checked:
    """The synthesis in the Host's reply. One that has no usable form is kept as prose, marked as unchecked."""
    frame = _frame(material, host).model_copy(update={"truncated": answer.truncated})
    reply = parse_reply(answer.text, HostReply) or HostReply()
    checked = check_reply(material, frame, reply)
    if checked.synthesis.checked or not checked.synthesis.missing:
        return checked
    prose = material.host_text(as_prose(answer.text)).model_copy(update={"unchecked": True})
    return Checked(frame.model_copy(update={"prose": prose}), reply, [])


def check_reply(material: Material, frame: Synthesis, reply: HostReply) -> Checked:
    """Put the parts of `reply` that pass the checks into `frame`."""
    named = [
        Verdict(said=said, origin="host")
        for turn in answers_without_verdict(material.view)
        if (said := cited_verdict(material, turn, reply.verdicts))
    ]
    checker = _Checker(material, named)
    # Of two claims in the same words the first is kept, so the sides are checked first.
    divergences = tuple(filter(None, map(checker.divergence, reply.divergences)))
    points = (*checker.points([*reply.agreements, *reply.lone_points]), *checker.not_sides)
    recommendation = checker.text(reply.recommendation)
    given = reply.model_fields_set - (set() if recommendation else {"recommendation"})
    parts = {
        "verdicts": _verdicts(material.view, named),
        "agreements": tuple(point for point in points if point.is_agreed),
        "divergences": divergences,
        "lone_points": tuple(point for point in points if not point.is_agreed),
        "changes": checker.changes(reply.changes),
        "misreadings": tuple(filter(None, map(checker.misreading, reply.misreadings))),
        "open_questions": checker.texts(reply.open_questions),
        "recommendation": recommendation,
        "uncertainty": checker.text(reply.uncertainty),
        "explanations": {each.cited: why for each in reply.references if (why := checker.text(each.why))},
        "follow_ups": checker.texts(reply.follow_ups),
        "headings": _headings(reply.headings),
        "missing": tuple(name for name in REQUIRED if name not in given),
    }
    counts = {"checked": checker.checked, "dropped": checker.dropped}
    return Checked(frame.model_copy(update=parts | counts), reply, checker.failures)


def _frame(material: Material, host: HostModel) -> Synthesis:
    """The parts of a synthesis that code writes without the Host."""
    table = material.view.table
    read = [source for source, _ in material.sources]
    unread = (HostDidNotRead(unread=material.unread),) if material.unread else ()
    return Synthesis(
        host=host,
        absences=(*gaps(table), *unread),
        sources_read=tuple(source.name for source in read),
        sources_unread=tuple(each.name for each in table.sources_for(len(table.rounds)) if each not in read),
        verdicts=_verdicts(material.view, named=[]),
    )


def _verdicts(view: PublicView, named: list[Verdict]) -> tuple[Verdict, ...]:
    return tuple(_verdict(view, turn.label, named) for turn in view.table.latest_answers)


def _verdict(view: PublicView, label: str, named: list[Verdict]) -> Verdict:
    table, given = view.table, verdicts_of(view, label, named)
    said = given[-1].said
    first = next((each.said for each in given if each.origin != "none"), said)
    replied_in = [
        table.rounds[t.round - 1] for t in table.answered if t.label == label and not t.is_independent
    ]
    seen = {number for each in replied_in for number in (each.number, *each.recalls)}
    since = said.round - 1 if table.turns[said.turn].joins_late else said.round
    unseen = (each.number for each in table.rounds[since:] if each.words and each.number not in seen)
    return Verdict(
        said=said,
        origin=given[-1].origin,
        first=first if first.text != said.text else None,
        unseen_rounds=tuple(unseen),
    )


class _Checker:
    """Checks the claims of one reply, and keeps count of what stood and what was dropped."""

    def __init__(self, material: Material, named: list[Verdict]) -> None:
        self._material = material
        self._table = material.view.table
        self._named = named
        self._claimed: set[str] = set()  # The wording of each claim that stands.
        self.not_sides: list[Point] = []  # Claims that the Host set against their own seat's side.
        self.failures: list[FailedClaim] = []
        self.checked = 0
        self.dropped = 0

    def text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        return self._material.host_text(written, quoted) if has_own_words(written) else HostText()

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
            if (may_recur or wording not in self._claimed) and (point := self._point(same)):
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
            found = check_citations(self._material, claim.cites)
            later = [change for each in found.quotations if (change := self._change(each))]
            if found.failed or not later:
                self._fail(FailedClaim(claim, found.failed))
            changes |= {change.after.turn: change for change in later}
        self.checked += len(changes)
        return tuple(changes.values())

    def misreading(self, claim: Claim) -> Misreading | None:
        if not has_own_words(claim.point):
            return None
        if not (source := check_source_quotation(self._material, claim.source_quote)):
            self._fail(FailedClaim(claim, source_quote=True))
            return None
        point = self._point([claim])
        return Misreading(point=point, source=source) if point else None

    def _change(self, cited: Quotation) -> Change | None:
        if self._table.turns[cited.turn].is_independent:
            return None
        given = verdicts_of(self._material.view, cited.label, self._named)
        verdicts = [each.said for each in given if each.origin != "none"]
        before = next((each for each in reversed(verdicts) if each.round < cited.round), None)
        after = next((each for each in verdicts if each.turn == cited.turn), cited)
        if before and after.text == before.text:
            after = cited  # Its verdict is as it was, so the change is in what the Host cites.
        return Change(before=before, after=after, reason=None if cited.offset == after.offset else cited)

    def _point(self, same: list[Claim]) -> Point | None:
        """One point from one or more claims in the same words."""
        claim = same[0]
        found = check_claim(self._material, claim.point, [cite for each in same for cite in each.cites])
        if found.failed or not found.quotations:
            self._fail(FailedClaim(claim, found.failed))
        if not found.quotations:
            return None
        self.checked += len(found.seats)
        from_the_start = {
            each.label for each in found.quotations if self._table.turns[each.turn].is_independent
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


def _headings(translations: list[Translation]) -> dict[str, str]:
    offered = {each.english: without_new_addresses(each.translation, "")[0] for each in translations}
    known = {name: shorten(offered[name], MAX_HEADING_CHARS) for name in HEADINGS if offered.get(name)}
    distinct = len({known.get(name, name).casefold() for name in HEADINGS}) == len(HEADINGS)
    return known if distinct else {}


def repaired(material: Material, first: Checked, answer: Answer) -> Checked:
    """The first reply with the repairs in `answer`. If the Host sent a whole form again, the better of the two."""
    second = parse_reply(answer.text, HostReply) or HostReply()
    asked_for = {"repairs", *first.synthesis.missing}
    if first.synthesis.prose is not None or not (second.repairs or second.model_fields_set <= asked_for):
        return max(first, check(material, first.synthesis.host, answer), key=lambda each: each.merit)

    reply, failures = deepcopy(
        (first.reply, first.failures)
    )  # The copied failures point into the copied reply.
    repairs = {each.number.strip(". "): each for each in second.repairs}
    for number, failure in enumerate(failures, 1):
        if repair := repairs.get(str(number)):
            _apply(material, failure, repair)
    for name in second.model_fields_set.intersection(first.synthesis.missing):
        setattr(reply, name, getattr(second, name))
    return check_reply(material, first.synthesis, reply)


def _apply(material: Material, failure: FailedClaim, repair: Repair) -> None:
    claim = failure.claim
    if repair.holds is False:  # The Host takes the claim back, so no seat is credited with it any longer.
        claim.cites = list(failure.cites)
    if not repair.holds:
        return
    standing = [cite for cite in claim.cites if check_citations(material, [cite]).quotations]
    new = [cite for cite in repair.cites if check_citations(material, [cite]).quotations]
    gained = check_citations(material, new).seats - check_citations(material, standing).seats
    # A failed cite still counts as dropped, unless the repair brings a seat to take its place.
    claim.cites = [*(standing if len(gained) >= len(failure.cites) else claim.cites), *new]
    claim.source_quote = repair.source_quote or claim.source_quote
