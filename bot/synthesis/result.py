"""The synthesis in a result, with its quotations and disputes."""

from typing import Self

from pydantic import AliasPath, Field

from bot.api.result_parts import English, Note, NullIfEmpty, Shape, Withheld
from bot.options.choices import Option, considered_options
from bot.synthesis import models
from bot.synthesis.gaps import missing_from
from bot.table.public_view import PublicRoundtable, PublicView


class Quotation(Shape):
    """Whole sentences that code found in a seat's answer, without markup."""

    seat: str = Field(validation_alias="label")
    answer_id: int = Field(validation_alias="turn")
    round: int
    text: str
    """Empty if the passage is too long to repeat. It is then in the answer, at `offset`."""
    offset: int
    """Where the passage starts in the answer's text, in Unicode code points."""


class HostText(Shape):
    """The Host's own words. They hold no picture, and no link that hides its address."""

    text: str
    unchecked: bool
    """The Host wrote prose in place of the form, so nothing in it was checked."""
    names_without_quotation: list[str] = Field(validation_alias="names")
    """The seats that it speaks of with no quotation to back that."""
    address_left_out: bool
    """The Host wrote an address that it had not been given, and […] stands in its place."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""


class Point(Shape):
    """A claim in the Host's words, with a quotation from each seat that is credited with it."""

    claim: HostText = Field(validation_alias="text")
    evidence: NullIfEmpty[HostText]
    held_by: list[str] = Field(validation_alias="holders")
    """The quoted seats that do not dispute it. A point of agreement holds only while there are two."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""
    quotations: list[Quotation] = Field(validation_alias="support")
    after_round: bool
    """It was reached only after the seats had read each other."""
    overclaimed: bool
    """The Host credited more seats than it could quote."""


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
        cells = [Cell.copy_of(option.by(each), criterion=each) for each in table.criteria or [None]]
        return cls(option=option.name, named_by="asker" if table.options else "host", cells=cells)


class Verdict(Shape):
    """Where a seat stands, in its own words."""

    seat: str = Field(validation_alias=AliasPath("said", "label"))
    quotation: Quotation = Field(validation_alias="said")
    origin: str
    """How it was found: `label` if the seat announced it, `host` or `seat` if that named the sentence, and
    `opening` if an earlier release took the opening sentence. With `none`, the quotation has no text."""
    first: Quotation | None
    """Its first verdict, if that was worded differently."""
    unseen_rounds: list[int]
    """Later rounds in which a person spoke, and the seat gave no reply."""
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""


class Divergence(Shape):
    """A question on which the seats differ."""

    topic: HostText
    sides: list[Point]
    would_settle_it: NullIfEmpty[HostText] = Field(validation_alias="settle")
    sides_dropped: int
    """How many sides are left out, because no quotation backed them."""


class ChangedPosition(Shape):
    """A position that the Host says changed in a round."""

    seat: str = Field(validation_alias=AliasPath("after", "label"))
    before: Quotation | None
    after: Quotation
    reason: Quotation | None
    disputed_by: list[str]
    """The seats that say that the Host misreported them here. It does not mean that they disagree."""


class Misreading(Shape):
    """The Host's claim that a seat misread a source."""

    point: Point
    source: English = Field(validation_alias=AliasPath("source", "source"))
    source_says: Withheld = ""
    """Always empty, because a result never holds a source's text. The record has the sentence."""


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
    def of(cls, reply: models.Confirmation) -> Self:
        return cls.copy_of(reply, seat=reply.label, disputes=len(reply.disputes))


class Synthesis(Shape):
    """What the Host wrote, as far as it passed the checks. It advises, and verifies nothing."""

    missing: list[Note]
    """What it does not rest on, such as a seat that failed or a source that was cut. Read this first."""
    recommendation: NullIfEmpty[HostText]
    uncertainty: NullIfEmpty[HostText]
    """The first open question, or else the first assumption."""
    prose: NullIfEmpty[HostText]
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
    sources_unread_by_host: list[English]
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
    def of(cls, view: PublicView, shown: models.Draft) -> Self:
        table, written = view.table, view.synthesis(shown)
        return cls.copy_of(
            written,
            missing=missing_from(view, shown),
            uncertainty=written.main_uncertainty,
            comparison=[ComparedOption.of(table, each) for each in considered_options(table, written)],
            raised_by_one_seat=written.lone_points,
            changed_positions=written.changes,
            follow_ups=written.work_left,
            host_model=written.host.model,
            host_family=written.host.family,
            failed_hosts=written.replaced,
            sources_unread_by_host=written.sources_unread,
            parts_left_out=written.missing,
            attributions_checked=written.checked,
            attributions_dropped=written.dropped,
            confirmation=shown.confirmation,
            confirmations=[Confirmation.of(each) for each in written.confirmations],
            outdated=table.is_outdated(shown),
        )
