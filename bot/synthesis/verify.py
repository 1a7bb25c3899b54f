"""From the Host's reply to a synthesis: each part checked, and its repairs applied."""

from copy import deepcopy
from dataclasses import dataclass

from bot.core.formatting import shorten
from bot.objections.citing import host_notes, without_repeats
from bot.options import comparison
from bot.synthesis.checker import Checker, FailedClaim, check_citations, cited_verdict
from bot.synthesis.form import MAX_QUESTIONS, REQUIRED
from bot.synthesis.gaps import gaps
from bot.synthesis.material import Material, without_new_addresses
from bot.synthesis.models import HEADINGS, Synthesis, Verdict
from bot.synthesis.notices import HostDidNotRead
from bot.synthesis.parse import HostReply, Repair, Translation, as_prose, parse_reply
from bot.synthesis.verdicts import answers_without_verdict, verdicts_of
from bot.table.model_call import Answer
from bot.table.models import HostModel
from bot.table.public_view import PublicView

MAX_HEADING_CHARS = 60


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
    cut = {"truncated": answer.truncated, "truncation_is_guess": answer.truncation_is_guess}
    frame = _frame(material, host).model_copy(update=cut)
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
    checker = Checker(material, named)
    # Of two claims in the same words the first is kept, so the sides are checked first.
    divergences = tuple(filter(None, map(checker.divergence, reply.divergences)))
    assumptions = checker.points(reply.assumptions)
    assessments, strays = comparison.checked(checker, reply.comparison)
    notes = host_notes(material, reply)
    agreements = without_repeats(material, reply.agreements, notes)
    lone_points = without_repeats(material, reply.lone_points, notes)
    points = (*checker.points([*agreements, *lone_points, *strays]), *checker.not_sides)
    recommendation = checker.text(reply.recommendation)
    questions = checker.texts(reply.open_questions)[:MAX_QUESTIONS]
    given = reply.model_fields_set - (set() if recommendation else {"recommendation"})
    required = (*REQUIRED, "comparison") if material.view.table.options else REQUIRED
    parts = {
        "verdicts": _verdicts(material.view, named),
        "agreements": tuple(point for point in points if point.is_agreed),
        "divergences": divergences,
        "comparison": assessments,
        "lone_points": tuple(point for point in points if not point.is_agreed),
        "changes": checker.changes(reply.changes),
        "misreadings": tuple(filter(None, map(checker.misreading, reply.misreadings))),
        "assumptions": assumptions,
        "open_questions": questions,
        "needs_answers": bool(questions and reply.needs_answers),
        "recommendation": recommendation,
        "explanations": {each.cited: why for each in reply.references if (why := checker.text(each.why))},
        "headings": _headings(reply.headings),
        "objections": notes,
        "agreed_objections": len(reply.agreements) - len(agreements),
        "missing": tuple(name for name in required if name not in given),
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
