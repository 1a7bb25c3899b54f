"""Checking the Host: an attribution stands only with a quotation that code took from that seat's answer."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.core.domain.model_call import Answer
from bot.core.domain.models import HostModel
from bot.core.domain.quotations import HostText, Quotation
from bot.core.formatting import shorten
from bot.core.notices.synthesis import HostDidNotRead
from bot.core.prompts import blinding
from bot.core.synthesis.addresses import without_new_addresses
from bot.core.synthesis.citations import check_citations, check_source_quotation
from bot.core.synthesis.form import REQUIRED, is_copied
from bot.core.synthesis.gaps import gaps
from bot.core.synthesis.material import Material
from bot.core.synthesis.parse import Cite, Claim, Dispute, HostReply, Translation, as_prose, parse_reply
from bot.core.synthesis.schema import HEADINGS, Change, Divergence, Misreading, Point, Synthesis, Verdict
from bot.core.synthesis.verdicts import verdict_in

MAX_HEADING_CHARS = 60
MAX_ECHO_CHARS = 200  # A failed citation is cut to this length when it is repeated to the Host.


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
    checker = _Checker(material)
    shared = checker.points(reply.agreements)
    recommendation = checker.text(reply.recommendation)
    given = reply.model_fields_set - (set() if recommendation else {"recommendation"})
    parts = {
        "agreements": tuple(point for point in shared if point.is_agreed),
        "divergences": tuple(filter(None, map(checker.divergence, reply.divergences))),
        "lone_points": (*checker.points(reply.lone_points), *(p for p in shared if not p.is_agreed)),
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
        verdicts=tuple(_verdict(material, turn.label) for turn in table.latest_answers),
    )


def _verdict(material: Material, label: str) -> Verdict:
    table = material.view.table
    given = _verdicts_of(material, label)
    first, said = given[0], given[-1]
    replied_in = [
        table.rounds[t.round - 1] for t in table.answered if t.label == label and not t.is_independent
    ]
    seen = {number for each in replied_in for number in (each.number, *each.recalls)}
    since = said.round - 1 if table.turns[said.turn].joins_late else said.round
    unseen = (each.number for each in table.rounds[since:] if each.words and each.number not in seen)
    return Verdict(said=said, first=first if first.text != said.text else None, unseen_rounds=tuple(unseen))


def _verdicts_of(material: Material, label: str) -> list[Quotation]:
    """Every verdict that a seat gave, oldest first. Turns of format 1 have none stored."""
    table, verdicts = material.view.table, []
    for turn in (turn for turn in table.answered if turn.label == label):
        answer = material.view.answer(turn)
        if verdict := turn.verdict or verdict_in(table, turn, answer.text, truncated=answer.truncated):
            verdicts.append(blinding.quotation_from(table, turn, verdict.text, verdict.offset))
    return verdicts


class _Checker:
    """Checks the claims of one reply, and keeps count of what stood and what was dropped."""

    def __init__(self, material: Material) -> None:
        self._material = material
        self._table = material.view.table
        self.failures: list[FailedClaim] = []
        self.checked = 0
        self.dropped = 0

    def text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        return HostText() if is_copied(written) else self._material.host_text(written, quoted)

    def texts(self, written: Iterable[str]) -> tuple[HostText, ...]:
        return tuple(filter(None, map(self.text, written)))

    def points(self, claims: list[Claim]) -> tuple[Point, ...]:
        return tuple(filter(None, map(self._point, claims)))

    def divergence(self, dispute: Dispute) -> Divergence | None:
        """A divergence stays though its sides fail the check, or a careless Host could hide a dissent."""
        sides, topic = self.points(dispute.sides), self.text(dispute.topic)
        if not (sides or topic):
            return None
        dropped = len(dispute.sides) - len(sides)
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
        if not claim.point or is_copied(claim.point):
            return None
        if not (source := check_source_quotation(self._material, claim.source_quote)):
            self._fail(FailedClaim(claim, source_quote=True))
            return None
        point = self._point(claim)
        return Misreading(point=point, source=source) if point else None

    def _change(self, cited: Quotation) -> Change | None:
        verdicts = _verdicts_of(self._material, cited.label)
        earlier = [each for each in verdicts if each.round < cited.round]
        after = next((each for each in verdicts if each.turn == cited.turn), cited)
        if not earlier:
            return None
        if (
            after.text == earlier[-1].text
        ):  # Its opening is as it was, so the change is in what the Host cites.
            after = cited
        return Change(before=earlier[-1], after=after, reason=None if cited.offset == after.offset else cited)

    def _point(self, claim: Claim) -> Point | None:
        if not claim.point or is_copied(claim.point):
            return None
        found = check_citations(self._material, claim.cites)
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
            evidence=self.text(claim.evidence, found.seats),
            support=found.quotations,
            after_round=len(found.seats) > 1 and len(from_the_start) < 2,
            overclaimed=bool(found.failed),
        )

    def _fail(self, failure: FailedClaim) -> None:
        self.failures.append(failure)
        self.dropped += len(failure.cites) or 1


def _headings(translations: list[Translation]) -> dict[str, str]:
    offered = {each.english: without_new_addresses(each.translation, "")[0] for each in translations}
    known = {name: shorten(offered[name], MAX_HEADING_CHARS) for name in HEADINGS if offered.get(name)}
    distinct = len({known.get(name, name).casefold() for name in HEADINGS}) == len(HEADINGS)
    return known if distinct else {}
