"""The questions that people put to the Host, and its checked answers."""

from typing import Self

from bot.api.result_parts import Note, Person, Shape
from bot.core.notice import in_english
from bot.inquiry import models
from bot.synthesis.result import HostText, Quotation
from bot.table import quotations
from bot.table.public_view import PublicView


class Excerpt(Shape):
    """Where code found the words that a statement rests on: in a source, or in something that a person wrote."""

    origin: str
    text: str = ""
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
        return cls(
            claim=HostText.of(quotations.HostText() if withheld else found.text),
            quotations=[Quotation.of(each) for each in found.support],
            excerpt=Excerpt(origin=in_english(found.excerpt.origin)) if found.excerpt else None,
            overclaimed=found.overclaimed,
        )


class HostAnswer(Shape):
    """The Host's answer, as far as it passed the check."""

    findings: list[Finding]
    not_addressed: HostText | None
    """The part of the question that nobody spoke to."""
    prose: HostText | None
    findings_dropped: int
    unread: Note | None
    sources_unread: list[str]
    truncated: bool
    host_model: str
    words_withheld: bool
    """The Host's own words are left out, since they repeat a source or a teammate's reply. The record has them."""

    @classmethod
    def of(cls, view: PublicView, answer: models.InquiryAnswer) -> Self:
        withheld = answer.repeats_evidence
        if withheld is None:
            withheld = bool(view.table.sources or view.replies)
        return cls(
            findings=[Finding.of(each, withheld) for each in answer.findings],
            not_addressed=None if withheld else HostText.if_any(answer.not_addressed),
            prose=None if withheld else HostText.if_any(answer.prose),
            findings_dropped=answer.dropped,
            unread=Note.of(answer.unread) if answer.unread else None,
            sources_unread=list(map(in_english, answer.sources_unread)),
            truncated=answer.truncated,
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
        answer = view.answers_by_inquiry.get(asked.id)
        return cls(
            by=Person.of(asked.by),
            question=asked.question,
            status=asked.status.value,
            problem=Note.of(asked.problem) if asked.problem else None,
            answer=HostAnswer.of(view, answer) if answer else None,
        )
