"""A synthesis as it is stored: names put back, and every attribution found in its seat's own words."""

from collections.abc import Mapping

from bot.core.domain.draft import Headline
from bot.core.domain.models import HostModel
from bot.core.formatting import shorten
from bot.core.notices import AnyNotice
from bot.core.value import Value

HEADLINE_CHARS = 280

# The headings that the Host translates when the roundtable is not in English.
HEADINGS = (
    "Brief",
    "Seat Status",
    "Transcript",
    "Host Synthesis",
    "References",
    "Follow-up Candidates",
    "Decision",
    "Verdicts",
    "Points of Agreement",
    "Points of Divergence",
    "Raised by One Seat",
    "Changed Positions",
    "Open Questions",
    "Recommended Decision Path",
    "What would settle it",
    "Main uncertainty",
)


class Quotation(Value):
    label: str
    turn: int
    round: int
    offset: int  # Where it starts in the answer, which tells the message that holds it.
    text: str


class Point(Value):
    text: str  # Empty in a verdict that the Host failed to back, where the seat's opening words stand in.
    evidence: str = ""
    support: tuple[Quotation, ...]
    after_round: bool = False
    overclaimed: bool = False  # The Host credited more seats than it could quote.


class Divergence(Value):
    topic: str
    sides: tuple[Point, ...]
    settle: str = ""
    sides_dropped: int = 0


class Synthesis(Value):
    host: HostModel
    replaced: tuple[AnyNotice, ...] = ()  # The Hosts that failed before this one, each with its cause.
    absences: tuple[AnyNotice, ...] = ()  # What is missing from it, to be said first.
    cost_usd: float | None = None
    prose: str = ""  # Set, in place of all below, when the Host could not produce the structure.
    truncated: bool = False
    verdicts: tuple[Point, ...] = ()
    agreements: tuple[Point, ...] = ()
    divergences: tuple[Divergence, ...] = ()
    lone_points: tuple[Point, ...] = ()
    changes: tuple[Point, ...] = ()
    open_questions: tuple[str, ...] = ()
    recommendation: str = ""
    uncertainty: str = ""
    explanations: Mapping[str, str] = {}  # Why a reference matters, by its link or name.
    follow_ups: tuple[str, ...] = ()
    headings: Mapping[str, str] = {}
    checked: int = 0
    dropped: int = 0
    missing: tuple[str, ...] = ()  # The parts that the Host left out.

    @property
    def headline(self) -> Headline:
        if self.prose:
            return Headline(recommendation=shorten(f"(unchecked) {self.prose}", HEADLINE_CHARS))
        return Headline(
            recommendation=shorten(self.recommendation, HEADLINE_CHARS),
            agreement=shorten(self.agreements[0].text, HEADLINE_CHARS) if self.agreements else "",
            divergence=shorten(self.divergences[0].topic, HEADLINE_CHARS) if self.divergences else "",
            uncertainty=shorten(self.uncertainty, HEADLINE_CHARS),
        )

    def heading(self, english: str) -> str:
        return self.headings.get(english, english)
