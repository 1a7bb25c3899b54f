"""The questions that people put to the Host, and its checked answers."""

from typing import Self

from bot.api.result_parts import English, Note, NullIfEmpty, Person, Shape, Withheld
from bot.inquiry import models
from bot.synthesis.result import HostText, Quotation
from bot.table import quotations
from bot.table.public_view import PublicView


class Excerpt(Shape):
    """Where code found the words that a statement rests on: in a source, or in something that a person wrote."""

    origin: English
    text: Withheld = ""
    """Always empty, because a result holds neither a source's text nor the team's replies."""


class Finding(Shape):
    """One statement in the Host's answer, with the quotations that back it."""

    claim: HostText
    quotations: list[Quotation]
    excerpt: Excerpt | None
    overclaimed: bool
    """The Host offered a further quotation, which failed the check."""

    @classmethod
    def of(cls, found: models.Finding, withheld: bool) -> Self:
        return cls.copy_of(
            found, claim=quotations.HostText() if withheld else found.text, quotations=found.support
        )


class HostAnswer(Shape):
    """The Host's answer, as far as it passed the check."""

    findings: list[Finding]
    not_addressed: NullIfEmpty[HostText]
    """The part of the question that nobody spoke to."""
    prose: NullIfEmpty[HostText]
    findings_dropped: int
    unread: Note | None
    sources_unread: list[English]
    truncated: bool
    host_model: str
    words_withheld: bool
    """The Host's own words are left out, since they repeat a source or a teammate's reply. The record has them."""

    @classmethod
    def of(cls, view: PublicView, answer: models.InquiryAnswer) -> Self:
        withheld = answer.repeats_evidence
        if withheld is None:
            withheld = bool(view.table.sources or view.replies)
        return cls.copy_of(
            answer,
            findings=[Finding.of(each, withheld) for each in answer.findings],
            not_addressed=None if withheld else answer.not_addressed,
            prose=None if withheld else answer.prose,
            findings_dropped=answer.dropped,
            host_model=answer.host.model,
            words_withheld=withheld,
        )


class HostQuestion(Shape):
    """One use of Ask the Host."""

    by: Person
    question: str
    status: str
    """One of pending, ok and failed."""
    problem: Note | None
    answer: HostAnswer | None

    @classmethod
    def of(cls, view: PublicView, asked: models.Inquiry) -> Self:
        answer = view.texts_of(models.InquiryAnswer).get(asked.text_key)
        return cls.copy_of(asked, answer=HostAnswer.of(view, answer) if answer else None)
