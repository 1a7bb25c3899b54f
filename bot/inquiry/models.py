"""An inquiry: a question that a person puts to the Host about the roundtable, and the Host's checked answer."""

from typing import ClassVar, Literal

from pydantic import BaseModel

from bot.core.notice import AnyNotice, TextOrNotice
from bot.core.value import Value
from bot.table.events import Event
from bot.table.models import HostModel, Person, Status
from bot.table.quotations import HostText, Quotation

MAX_POINTS = 20


class Inquiry(BaseModel):
    """One use of Ask the Host. Its answer is kept apart, under `text_key`."""

    id: int
    by: Person
    question: str
    request_id: str = ""  # The form or offer that it came from, so that one sent twice is asked once.
    status: Status = Status.PENDING
    problem: AnyNotice | None = None  # Why it has no answer.
    first_host: int = 0  # How many Hosts people have skipped. It also tells one attempt from the next.
    current_host: int = 0  # The position of the Host that is at work.

    @property
    def text_key(self) -> str:
        return f"inquiry:{self.id}"

    def awaits(self, attempt: int) -> bool:
        """Whether the result of this attempt is still wanted."""
        return self.status is Status.PENDING and attempt == self.first_host


class HostAsked(Event):
    """A person put a question about the roundtable to the Host."""

    kind: Literal["inquiry"] = "inquiry"
    inquiry: int
    is_own_request: ClassVar[bool] = True


class HostAnswered(Event):
    """An inquiry ended, with an answer or with the reason why there is none."""

    kind: Literal["inquiry answer"] = "inquiry answer"
    inquiry: int


InquiryEvent = HostAsked | HostAnswered


class Excerpt(Value):
    """Words that code found in a source, or in something that a person wrote."""

    origin: TextOrNotice  # The name of the source or of the person.
    text: str
    typed: bool = False  # A person wrote it, so it is shown character for character.


class Finding(Value):
    """One statement in the Host's answer, with the quotations that back it."""

    text: HostText
    support: tuple[Quotation, ...] = ()
    excerpt: Excerpt | None = None
    overclaimed: bool = False  # The Host offered a further quotation, which failed the check.

    @property
    def quotation_count(self) -> int:
        return len(self.support) + (1 if self.excerpt else 0)


class InquiryAnswer(Value):
    """The Host's answer after the check. With no findings, none dropped and no prose, nobody addressed it."""

    host: HostModel
    findings: tuple[Finding, ...] = ()
    not_addressed: HostText = HostText()  # The part of the question that nobody spoke to.
    dropped: int = 0  # Number of statements whose every quotation failed the check.
    prose: HostText | None = None  # What the Host wrote if it did not keep the form.
    unread: AnyNotice | None = None  # What did not fit the Host's window.
    sources_unread: tuple[TextOrNotice, ...] = ()
    replaced: tuple[AnyNotice, ...] = ()  # The Hosts that were tried first.
    truncated: bool = False
    truncation_is_guess: bool = False
    # Whether the Host's own words repeat a source or a teammate's reply. None if nobody checked that.
    repeats_evidence: bool | None = None
    cost_usd: float | None = None
    cost_is_estimate: bool = False


class InquiryFields(BaseModel):
    """The part of a roundtable's state that holds the questions to the Host."""

    inquiries: list[Inquiry] = []

    @property
    def inquiries_to_answer(self) -> list[Inquiry]:
        """The inquiries that need an `inquiry` job."""
        return [inquiry for inquiry in self.inquiries if inquiry.status is Status.PENDING]
