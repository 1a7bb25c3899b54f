"""The synthesis in a result, with its quotations and disputes."""

from typing import Self

from bot.api.result_parts import Note, Shape
from bot.core.notice import in_english
from bot.options.choices import Option, considered_options
from bot.synthesis import models as draft
from bot.synthesis import models as schema
from bot.synthesis.gaps import missing_from
from bot.table import quotations as stored
from bot.table.public_view import PublicRoundtable, PublicView


class Quotation(Shape):
    """Whole sentences that code found in a seat's answer, without markup."""

    seat: str
    answer_id: int
    round: int
    text: str
    """Empty if the passage is too long to repeat. It is then in the answer, at `offset`."""
    offset: int
    """Where the passage starts in the answer's text, in Unicode code points."""

    @classmethod
    def of(cls, said: stored.Quotation) -> Self:
        return cls(seat=said.label, answer_id=said.turn, round=said.round, text=said.text, offset=said.offset)

    @classmethod
    def if_any(cls, said: stored.Quotation | None) -> Self | None:
        return cls.of(said) if said else None


class HostText(Shape):
    """The Host's own words. They hold no picture, and no link that hides its address."""

    text: str
    unchecked: bool
    """The Host wrote prose in place of the form, so nothing in it was checked."""
    names_without_quotation: list[str]
    """The seats that it speaks of with no quotation to back that."""
    address_left_out: bool
    """The Host wrote an address that it had not been given, and […] stands in its place."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""

    @classmethod
    def of(cls, words: stored.HostText) -> Self:
        return cls(
            text=words.text,
            unchecked=words.unchecked,
            names_without_quotation=list(words.names),
            address_left_out=words.address_left_out,
            disputed_by=list(words.disputed_by),
        )

    @classmethod
    def if_any(cls, words: stored.HostText | None) -> Self | None:
        return cls.of(words) if words else None


class Point(Shape):
    """A claim in the Host's words, with a quotation from each seat that is credited with it."""

    claim: HostText
    evidence: HostText | None
    held_by: list[str]
    """The quoted seats that do not dispute it. A point of agreement holds only while there are two."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""
    quotations: list[Quotation]
    after_round: bool
    """It was reached only after the seats had read each other."""
    overclaimed: bool
    """The Host credited more seats than it could quote."""

    @classmethod
    def of(cls, point: stored.Point) -> Self:
        return cls(
            claim=HostText.of(point.text),
            evidence=HostText.if_any(point.evidence),
            held_by=list(point.holders),
            disputed_by=list(point.disputed_by),
            quotations=[Quotation.of(each) for each in point.support],
            after_round=point.after_round,
            overclaimed=point.overclaimed,
        )


class Cell(Shape):
    """What the seats say about one option by one criterion. Both lists are empty if nobody addressed it."""

    criterion: str | None
    """Null if the asker named no criteria, and the option then has only this cell."""
    pros: list[Point]
    cons: list[Point]
    seats_differ: bool
    """Some seats speak for the option here, and others against it."""


class ComparedOption(Shape):
    """One row of the comparison."""

    option: str
    named_by: str
    """`asker`, or `host` if it is the Host's own reading of what the seats discussed."""
    cells: list[Cell]

    @classmethod
    def of(cls, table: PublicRoundtable, option: Option) -> Self:
        cells = []
        for criterion in table.criteria or [None]:
            cell = option.by(criterion)
            pros, cons = list(map(Point.of, cell.pros)), list(map(Point.of, cell.cons))
            cells.append(Cell(criterion=criterion, pros=pros, cons=cons, seats_differ=cell.seats_differ))
        return cls(option=option.name, named_by="asker" if table.options else "host", cells=cells)


class Verdict(Shape):
    """Where a seat stands, in its own words."""

    seat: str
    quotation: Quotation
    origin: str
    """How it was found: `label` if the seat announced it, `host` or `seat` if that named the sentence, and
    `opening` if an earlier release took the opening sentence. With `none`, the quotation has no text."""
    first: Quotation | None
    """Its first verdict, if that was worded differently."""
    unseen_rounds: list[int]
    """Later rounds in which a person spoke, and the seat gave no reply."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""

    @classmethod
    def of(cls, verdict: schema.Verdict) -> Self:
        return cls(
            seat=verdict.said.label,
            quotation=Quotation.of(verdict.said),
            origin=verdict.origin,
            first=Quotation.if_any(verdict.first),
            unseen_rounds=list(verdict.unseen_rounds),
            disputed_by=list(verdict.disputed_by),
        )


class Divergence(Shape):
    """A question on which the seats differ."""

    topic: HostText
    sides: list[Point]
    would_settle_it: HostText | None
    sides_dropped: int
    """How many sides are left out, because no quotation backed them."""

    @classmethod
    def of(cls, divergence: schema.Divergence) -> Self:
        return cls(
            topic=HostText.of(divergence.topic),
            sides=[Point.of(side) for side in divergence.sides],
            would_settle_it=HostText.if_any(divergence.settle),
            sides_dropped=divergence.sides_dropped,
        )


class ChangedPosition(Shape):
    """A position that the Host says changed in a round."""

    seat: str
    before: Quotation | None
    after: Quotation
    reason: Quotation | None
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""

    @classmethod
    def of(cls, change: schema.Change) -> Self:
        return cls(
            seat=change.after.label,
            before=Quotation.if_any(change.before),
            after=Quotation.of(change.after),
            reason=Quotation.if_any(change.reason),
            disputed_by=list(change.disputed_by),
        )


class Misreading(Shape):
    """The Host's claim that a seat misread a source."""

    point: Point
    source: str
    source_says: str = ""
    """Always empty, because a result never holds a source's text. The record has the sentence."""

    @classmethod
    def of(cls, found: schema.Misreading) -> Self:
        return cls(point=Point.of(found.point), source=in_english(found.source.source))


class Confirmation(Shape):
    """What came of one seat's right of reply. With no problem and no disputes, the seat confirmed.

    That covers only what the synthesis credits to the seat, and never the Host's advice, prose or misreadings.
    """

    seat: str
    problem: Note | None
    disputes: int
    objection: Quotation | None
    """The first objection that it added to the result's `objections`."""

    @classmethod
    def of(cls, reply: draft.Confirmation) -> Self:
        return cls(
            seat=reply.label,
            problem=Note.of(reply.problem) if reply.problem else None,
            disputes=len(reply.disputes),
            objection=Quotation.if_any(reply.objection),
        )


class Synthesis(Shape):
    """What the Host wrote, as far as it passed the checks. It advises, and verifies nothing."""

    missing: list[Note]
    """What it does not rest on, such as a seat that failed or a source that was cut. Read this first."""
    recommendation: HostText | None
    uncertainty: HostText | None
    """The first open question, or else the first assumption."""
    prose: HostText | None
    """Set in place of the Host's other parts, if it did not keep the form."""
    verdicts: list[Verdict]
    comparison: list[ComparedOption]
    agreements: list[Point]
    divergences: list[Divergence]
    raised_by_one_seat: list[Point]
    changed_positions: list[ChangedPosition]
    misreadings: list[Misreading]
    assumptions: list[Point]
    """What the advice takes for granted, and nobody checked."""
    shared_premise: Point | None
    """The assumption that every seat makes, if there is one."""
    open_questions: list[HostText]
    """Facts that only the team knows."""
    needs_answers: bool
    """The advice depends on those facts. A program can ask again with them as `context`."""
    follow_ups: list[HostText]
    host_model: str
    host_family: str
    failed_hosts: list[Note]
    sources_unread_by_host: list[str]
    parts_left_out: list[str]
    """The parts of the form that the Host did not fill in."""
    attributions_checked: int
    attributions_dropped: int
    confirmation: str
    """The seats' right of reply: off, pending, done or failed. Disputes can still come while it is pending."""
    confirmations: list[Confirmation]
    truncated: bool
    outdated: bool
    """An answer has come since it was written."""

    @classmethod
    def of(cls, view: PublicView, shown: draft.Draft) -> Self:
        written = view.synthesis(shown)
        return cls(
            missing=[Note.of(each) for each in missing_from(view, shown)],
            recommendation=HostText.if_any(written.recommendation),
            uncertainty=HostText.if_any(written.main_uncertainty),
            prose=HostText.if_any(written.prose),
            verdicts=[Verdict.of(each) for each in written.verdicts],
            comparison=[
                ComparedOption.of(view.table, each) for each in considered_options(view.table, written)
            ],
            agreements=[Point.of(each) for each in written.agreements],
            divergences=[Divergence.of(each) for each in written.divergences],
            raised_by_one_seat=[Point.of(each) for each in written.lone_points],
            changed_positions=[ChangedPosition.of(each) for each in written.changes],
            misreadings=[Misreading.of(each) for each in written.misreadings],
            assumptions=[Point.of(each) for each in written.assumptions],
            shared_premise=Point.of(written.shared_premise) if written.shared_premise else None,
            needs_answers=written.needs_answers,
            open_questions=[HostText.of(each) for each in written.open_questions],
            follow_ups=[HostText.of(each) for each in written.work_left],
            host_model=written.host.model,
            host_family=written.host.family,
            failed_hosts=[Note.of(each) for each in written.replaced],
            sources_unread_by_host=list(map(in_english, written.sources_unread)),
            parts_left_out=list(written.missing),
            attributions_checked=written.checked,
            attributions_dropped=written.dropped,
            confirmation=shown.confirmation,
            confirmations=[Confirmation.of(each) for each in written.confirmations],
            truncated=written.truncated,
            outdated=view.table.is_outdated(shown),
        )
