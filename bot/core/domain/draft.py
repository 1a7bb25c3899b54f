"""A draft: one run of the Host, and what the roundtable's state keeps of its synthesis."""

from pydantic import BaseModel

from bot.core.domain.models import Status
from bot.core.notices import AnyNotice
from bot.core.value import Value


class Headline(Value):
    """The lines of a synthesis that the channel message shows."""

    recommendation: str = ""
    agreement: str = ""
    divergence: str = ""
    uncertainty: str = ""


class Draft(BaseModel):
    """One run of the Host. The synthesis that it wrote is kept apart, under `text_key`."""

    id: int
    input_fingerprint: str  # The answers that it rests on. A prepared draft is used only if they still hold.
    with_replies: bool = False
    status: Status = Status.PENDING
    problem: AnyNotice | None = None  # Why it failed.
    shown: bool = False
    headline: Headline = Headline()
    tests: list[str] = []  # What would settle each divergence.

    @property
    def text_key(self) -> str:
        return f"synthesis:{self.id}"
