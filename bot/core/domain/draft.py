"""A draft: one run of the Host, and what the roundtable's state keeps of its synthesis."""

from typing import Literal

from pydantic import BaseModel

from bot.core.domain.models import Status
from bot.core.domain.quotations import HostText, Quotation
from bot.core.notices import AnyNotice
from bot.core.value import Value


class HeadlineSide(Value):
    """One side of the main divergence."""

    text: HostText
    holders: tuple[str, ...]  # The labels of the seats that are quoted for it, and do not dispute it.


class Headline(Value):
    """The lines of a synthesis that the channel message shows."""

    recommendation: HostText = HostText()
    agreement: HostText = HostText()
    divergence: HostText = HostText()
    sides: tuple[HeadlineSide, ...] = ()
    uncertainty: HostText = HostText()
    disputed_by: tuple[str, ...] = ()  # The seats that dispute any statement of the synthesis.
    objections_by: tuple[str, ...] = ()  # The seats that added an objection which the Host had left out.


class Confirmation(Value):
    """What came of one seat's right of reply. With no problem and no disputes, the seat confirmed."""

    label: str
    problem: AnyNotice | None = None  # Why it was not asked, or why its reply was of no use.
    disputes: tuple[int, ...] = ()  # Indices into `statements_about` this seat.
    verdict: Quotation | None = None  # The sentence that it names in place of the Host's choice.
    objection: Quotation | None = None
    objection_failed: bool = False  # It offered an objection that is not in its answers.


class Draft(BaseModel):
    """One run of the Host. The synthesis that it wrote is kept apart, under `text_key`."""

    id: int
    input_fingerprint: str  # The answers that it rests on. A prepared draft is used only if they still hold.
    with_replies: bool = False
    replies_read: int = 0  # Number of the team's replies that the Host was given.
    search_allowed: bool = (
        False  # The asker agreed that what it took from them may reach a seat that searches.
    )
    # Positions in `hosts_in_order`. The Hosts before the first were skipped, and the current one is at work.
    first_host: int = 0
    current_host: int = 0
    status: Status = Status.PENDING
    problem: AnyNotice | None = None  # Why it failed.
    shown: bool = False
    headline: Headline = Headline()
    tests: list[str] = []  # What would settle each divergence.
    confirmation: Literal["off", "pending", "done", "failed"] = "off"  # The seats' right of reply.
    replies: dict[str, Confirmation] = {}  # By label, and only while other seats have yet to reply.

    @property
    def is_being_confirmed(self) -> bool:
        """Whether it needs a `confirmation` job. One that is only prepared is never put to the seats."""
        return self.shown and self.confirmation == "pending"

    @property
    def text_key(self) -> str:
        """The amended synthesis has a key of its own, so that a state and its texts always agree."""
        return f"synthesis:{self.id}:confirmed" if self.confirmation == "done" else f"synthesis:{self.id}"
