"""The questions that people put to the Host, and its checked answers."""

from typing import Self

from bot.api.result.base import Note, Person, Shape
from bot.api.result.synthesis import HostText, Quotation
from bot.core.domain import inquiry


class Excerpt(Shape):
    """Words that code found in a source, or in something that a person wrote."""

    origin: str
    text: str


class Finding(Shape):
    """One statement in the Host's answer, with the quotations that back it."""

    claim: HostText
    quotations: list[Quotation]
    excerpt: Excerpt | None
    overclaimed: bool
    """The Host offered a further quotation, which failed the check."""

    @classmethod
    def of(cls, found: inquiry.Finding) -> Self:
        return cls(
            claim=HostText.of(found.text),
            quotations=[Quotation.of(each) for each in found.support],
            excerpt=Excerpt(origin=found.excerpt.origin, text=found.excerpt.text) if found.excerpt else None,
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

    @classmethod
    def of(cls, answer: inquiry.InquiryAnswer) -> Self:
        return cls(
            findings=[Finding.of(each) for each in answer.findings],
            not_addressed=HostText.if_any(answer.not_addressed),
            prose=HostText.if_any(answer.prose),
            findings_dropped=answer.dropped,
            unread=Note.of(answer.unread) if answer.unread else None,
            sources_unread=list(answer.sources_unread),
            truncated=answer.truncated,
            host_model=answer.host.model,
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
    def of(cls, asked: inquiry.Inquiry, answer: inquiry.InquiryAnswer | None) -> Self:
        return cls(
            by=Person.of(asked.by),
            question=asked.question,
            status=asked.status.value,
            problem=Note.of(asked.problem) if asked.problem else None,
            answer=HostAnswer.of(answer) if answer else None,
        )
