"""From the Host's reply to a synthesis, with its repairs. An attribution stands only with a quotation that code took."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass

from bot.core.formatting import shorten
from bot.core.i18n import N_
from bot.objections.citing import host_notes, without_repeats
from bot.options import comparison
from bot.synthesis import form
from bot.synthesis.addresses import without_new_addresses
from bot.synthesis.citations import (
    check_citations,
    check_claim,
    check_source_quotation,
    cited_verdict,
    passages,
)
from bot.synthesis.form import Cite, Claim, Dispute, HostReply, has_own_words
from bot.synthesis.gaps import gaps
from bot.synthesis.material import Material
from bot.synthesis.models import HEADINGS, Change, Divergence, Misreading, Synthesis, Verdict
from bot.synthesis.verdicts import answers_without_verdict, latest_verdicts, verdicts_of
from bot.table.model_call import Answer
from bot.table.models import HostModel
from bot.table.quotations import HostText, Point, Quotation

MAX_HEADING_CHARS = 60
MAX_SHORT_SIDE_WORDS = 3  # A side such as "Not yet" may stand under several topics.
MAX_ECHO_CHARS = 200  # A failed citation is cut to this length when it is repeated to the Host.

# Translators: A part of the synthesis, in "the Host left out its {parts}".
_REQUIRED = (N_("agreements"), N_("divergences"), N_("recommendation"))
_REQUIRED_WITH_OPTIONS = (*_REQUIRED, N_("comparison"))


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
    table, read = material.view.table, [source for source, _ in material.sources]
    unread = (material.unread,) if material.unread else ()
    frame = Synthesis(  # What code writes without the Host.
        host=host,
        absences=(*gaps(table), *unread),
        sources_read=tuple(source.name for source in read),
        sources_unread=tuple(each.name for each in table.sources_for(len(table.rounds)) if each not in read),
        truncated=answer.truncated,
        truncation_is_guess=answer.truncation_is_guess,
        verdicts=latest_verdicts(material.view),
    )
    reply = form.parse_reply(answer.text, HostReply) or HostReply()
    checked = _Checker(material, reply).fill(frame)
    if checked.synthesis.checked or not checked.synthesis.missing:
        return checked
    prose = material.host_text(form.as_prose(answer.text)).model_copy(update={"unchecked": True})
    return Checked(frame.model_copy(update={"prose": prose}), reply, [])


class _Checker:
    """Checks the claims of one reply, and keeps count of what stood and what was dropped."""

    def __init__(self, material: Material, reply: HostReply) -> None:
        self.material, self.reply, self.table = material, reply, material.view.table
        self.named_verdicts = [
            Verdict(said=said, origin="host")
            for turn in answers_without_verdict(material.view)
            if (said := cited_verdict(material, turn, reply.verdicts))
        ]
        self.claimed: set[str] = set()  # The wording of each claim that stands.
        self.not_sides: list[Point] = []  # Claims that the Host set against their own seat's side.
        self.failures: list[FailedClaim] = []
        self.checked = 0
        self.wordless = 0  # Claims that cite a seat, and say nothing.

    def fill(self, frame: Synthesis) -> Checked:
        """Put the parts of the reply that pass the checks into `frame`."""
        material, reply = self.material, self.reply
        # Of two claims in the same words the first is kept, so the sides are checked first.
        divergences = tuple(filter(None, map(self.divergence, reply.divergences)))
        assumptions = self.points(reply.assumptions)
        assessments, strays = comparison.checked(material, reply.comparison, self.point)
        notes = host_notes(material, reply)
        agreements = without_repeats(material, reply.agreements, notes)
        lone_points = without_repeats(material, reply.lone_points, notes)
        points = (*self.points([*agreements, *lone_points, *strays]), *self.not_sides)
        recommendation = self.text(reply.recommendation)
        distinct_questions = {_wording(each): each for each in reply.open_questions}.values()
        questions = tuple(filter(None, map(self.text, distinct_questions)))[: form.MAX_QUESTIONS]
        given = reply.model_fields_set - (set() if recommendation else {"recommendation"})
        required = _REQUIRED_WITH_OPTIONS if self.table.options else _REQUIRED
        parts = {
            "verdicts": latest_verdicts(material.view, self.named_verdicts),
            "agreements": tuple(point for point in points if point.is_agreed),
            "divergences": divergences,
            "comparison": assessments,
            "lone_points": tuple(point for point in points if not point.is_agreed),
            "changes": self.changes(reply.changes),
            "misreadings": tuple(filter(None, map(self.misreading, reply.misreadings))),
            "assumptions": assumptions,
            "open_questions": questions,
            "needs_answers": bool(questions and reply.needs_answers),
            "recommendation": recommendation,
            "explanations": {each.cited: why for each in reply.references if (why := self.text(each.why))},
            "headings": _headings(reply.headings),
            "objections": notes,
            "agreed_objections": len(reply.agreements) - len(agreements),
            "missing": tuple(name for name in required if name not in given),
        }
        dropped = self.wordless + sum(len(each.cites) or 1 for each in self.failures)
        counts = {"checked": self.checked, "dropped": dropped}
        return Checked(frame.model_copy(update=parts | counts), reply, self.failures)

    def text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        return self.material.host_text(written, quoted) if has_own_words(written) else HostText()

    def points(self, claims: list[Claim], *, are_sides: bool = False) -> tuple[Point, ...]:
        """Claims in the same words become one. Those that repeat a claim from an earlier list are left out."""
        alike: dict[str, list[Claim]] = {}
        for claim in claims:
            if has_own_words(claim.point):
                alike.setdefault(_wording(claim.point), []).append(claim)
            elif claim.cites:
                self.wordless += 1
        points = []
        for wording, same in alike.items():
            may_recur = are_sides and len(wording.split()) <= MAX_SHORT_SIDE_WORDS
            if (may_recur or wording not in self.claimed) and (point := self.point(same)):
                self.claimed.add(wording)
                points.append(point)
        return tuple(points)

    def divergence(self, dispute: Dispute) -> Divergence | None:
        """A divergence stays though its sides fail the check, or a careless Host could hide a dissent."""
        wordings = {_wording(side.point) for side in dispute.sides}
        repeated = wordings & self.claimed
        sides, topic = self.points(dispute.sides, are_sides=True), self.text(dispute.topic)
        if not sides and (not topic or (repeated and repeated == wordings)):
            return None
        if len({label for side in sides for label in side.credited}) == 1:  # It takes two seats to differ.
            self.not_sides += sides[1:]
            sides = sides[:1]
        dropped = max(len(wordings - repeated) - len(sides), 0)
        return Divergence(topic=topic, sides=sides, settle=self.text(dispute.settle), sides_dropped=dropped)

    def changes(self, claims: list[Claim]) -> tuple[Change, ...]:
        if all(turn.round == 1 for turn in self.table.answered):
            return ()
        changes: dict[int, Change] = {}
        for claim in claims:
            found = check_citations(self.material, claim.cites)
            later = [change for each in found.quotations if (change := self._change(each))]
            if found.failed or not later:
                self.failures.append(FailedClaim(claim, found.failed))
            changes |= {change.after.turn: change for change in later}
        self.checked += len(changes)
        return tuple(changes.values())

    def misreading(self, claim: Claim) -> Misreading | None:
        if not has_own_words(claim.point):
            return None
        if not (source := check_source_quotation(self.material, claim.source_quote)):
            self.failures.append(FailedClaim(claim, source_quote=True))
            return None
        point = self.point([claim])
        return Misreading(point=point, source=source) if point else None

    def _change(self, cited: Quotation) -> Change | None:
        if self.table.turns[cited.turn].is_independent:
            return None
        given = verdicts_of(self.material.view, cited.label, self.named_verdicts)
        verdicts = [each.said for each in given if each.origin != "none"]
        before = next((each for each in reversed(verdicts) if each.round < cited.round), None)
        after = next((each for each in verdicts if each.turn == cited.turn), cited)
        if before and after.text == before.text:
            after = cited  # Its verdict is as it was, so the change is in what the Host cites.
        return Change(before=before, after=after, reason=None if cited.offset == after.offset else cited)

    def point(self, same: list[Claim], option: str = "") -> Point | None:
        """One point from one or more claims in the same words. A claim that fails is noted for repair."""
        claim, cites = same[0], [cite for each in same for cite in each.cites]
        found = check_claim(self.material, claim.point, cites, option)
        if found.failed or not found.quotations:
            self.failures.append(FailedClaim(claim, found.failed))
        if not found.quotations:
            return None
        self.checked += len(found.seats)
        independent = {each.label for each in found.quotations if not self.table.has_read_others(each.turn)}
        return Point(
            text=self.text(claim.point, found.seats),
            support=found.quotations,
            after_round=len(found.seats) > 1 and len(independent) < 2,
            overclaimed=bool(found.failed),
        )


def _wording(written: str) -> str:
    """What two texts have in common if one repeats the other. Signs stay, since "< 5" is not "> 5"."""
    return " ".join(written.casefold().split()).rstrip(".。!")


def _headings(translations: list[form.Translation]) -> dict[str, str]:
    offered = {each.english: without_new_addresses(each.translation, "")[0] for each in translations}
    known = {name: shorten(offered[name], MAX_HEADING_CHARS) for name in HEADINGS if offered.get(name)}
    distinct = len({known.get(name, name).casefold() for name in HEADINGS}) == len(HEADINGS)
    return known if distinct else {}


def repaired(material: Material, first: Checked, answer: Answer) -> Checked:
    """The first reply with the repairs in `answer`. If the Host sent a whole form again, the better of the two."""
    second = form.parse_reply(answer.text, HostReply) or HostReply()
    asked_for = {"repairs", *first.synthesis.missing}
    if first.synthesis.prose is not None or not (second.repairs or second.model_fields_set <= asked_for):
        return max(first, check(material, first.synthesis.host, answer), key=lambda each: each.merit)

    # They are copied together, so that the failures point into the copied reply.
    reply, failures = deepcopy((first.reply, first.failures))
    repairs = {each.number.strip(". "): each for each in second.repairs}
    for number, failure in enumerate(failures, 1):
        if repair := repairs.get(str(number)):
            _apply(material, failure, repair)
    for name in second.model_fields_set.intersection(first.synthesis.missing):
        setattr(reply, name, getattr(second, name))
    return _Checker(material, reply).fill(first.synthesis)


def _apply(material: Material, failure: FailedClaim, repair: form.Repair) -> None:
    claim = failure.claim
    if repair.holds is False:  # The Host takes the claim back, so no seat is credited with it any longer.
        claim.cites = list(failure.cites)
    if not repair.holds:
        return
    standing = [cite for cite in claim.cites if passages(material, [cite])]
    new = [cite for cite in repair.cites if passages(material, [cite])]
    gained = check_citations(material, new).seats - check_citations(material, standing).seats
    # A failed cite still counts as dropped, unless the repair brings a seat to take its place.
    claim.cites = [*(standing if len(gained) >= len(failure.cites) else claim.cites), *new]
    claim.source_quote = repair.source_quote or claim.source_quote
