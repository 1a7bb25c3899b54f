"""The outline of a synthesis: its sections and their items. It is drawn in full, for skimming, and as a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.core.formatting import in_quotes
from bot.core.i18n import N_, _, ngettext
from bot.options.models import Assessment
from bot.positions.models import Position
from bot.synthesis.models import ANSWER_FIRST, Change, Divergence, SourceQuotation, Synthesis, Verdict
from bot.table.quotations import HostText, Point, Quotation


@dataclass(frozen=True)
class Claim:
    """A point in its section, which decides what must be said beside it."""

    point: Point
    is_agreement: bool = False
    is_shared_premise: bool = False
    source: SourceQuotation | None = None  # What a seat is said to have misread.

    @property
    def subject(self) -> str:
        return self.point.subject if isinstance(self.point, Assessment) else ""

    @property
    def remarks(self) -> list[str]:
        remarks = {
            _("every seat assumes this, and nobody checked it"): self.is_shared_premise,
            _("reached only after a round"): self.point.after_round,
            _("checked only for those quoted"): self.point.overclaimed,
            _("no longer counts as an agreement"): self.is_agreement and not self.point.is_agreed,
        }
        return [remark for remark, applies in remarks.items() if applies]


Item = Verdict | Position | Change | Claim | Divergence | Quotation | HostText


@dataclass(frozen=True)
class Section:
    heading: str  # In English.
    items: Sequence[Item]
    if_empty: str = ""  # Without this, a section that has no items is left out.


class Outline:
    """Every section that is a list, which is all but the decision path. Each drawing has its own order."""

    def __init__(self, synthesis: Synthesis, positions: Sequence[Position] = ()) -> None:
        none = (
            _("None that could be checked.") if synthesis.dropped or synthesis.missing else _("None found.")
        )
        agreements = [Claim(each, is_agreement=True) for each in synthesis.agreements]
        # Only a synthesis from before the list of objections holds any itself.
        objections = [
            each.objection for each in synthesis.confirmations if each.objection and not each.missed
        ]
        misreadings = [Claim(each.point, source=each.source) for each in synthesis.misreadings]
        self.verdicts = Section("Verdicts", [*synthesis.verdicts, *positions])
        self.changes = Section("Changed Positions", synthesis.changes)
        no_agreement = _("Only in the list of objections.") if synthesis.agreed_objections else none
        self.agreements = Section("Points of Agreement", agreements, no_agreement)
        self.divergences = Section("Points of Divergence", synthesis.divergences, none)
        self.comparison = Section(
            N_("What Speaks For and Against"), [Claim(each) for each in synthesis.comparison]
        )
        self.lone_points = Section("Raised by One Seat", [Claim(each) for each in synthesis.lone_points])
        self.objections = Section(N_("Objections That the Host Left Out"), objections)
        self.misreadings = Section(N_("Where a Seat May Have Misread a Source"), misreadings)
        premise = synthesis.shared_premise
        assumptions = [Claim(each, is_shared_premise=each is premise) for each in synthesis.assumptions]
        self.assumptions = Section("Assumptions", assumptions)
        asked = ANSWER_FIRST if synthesis.needs_answers else "Open Questions"
        self.questions = Section(asked, synthesis.open_questions)


def quoted_words(text: str, inline: Callable[[str], str] = str) -> str:
    """The text of a quotation, which is empty if the passage was too long to keep."""
    return in_quotes(inline(text)) if text else _("a passage too long to repeat here")


def dropped_sides(number: int) -> str:
    return ngettext(
        "{number} side not shown: no quotation bore the Host out.",
        "{number} sides not shown: no quotation bore the Host out.",
        number,
    ).format(number=number)
