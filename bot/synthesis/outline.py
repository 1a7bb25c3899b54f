"""The outline of a synthesis: its sections and their items. It is drawn in full, for skimming, and as a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.core.formatting import in_quotes
from bot.core.i18n import N_, _, ngettext
from bot.positions.models import Position
from bot.synthesis.models import ANSWER_FIRST, Change, Divergence, Misreading, Synthesis, Verdict
from bot.table.quotations import HostText, Point, Quotation

Item = Verdict | Position | Change | Point | Misreading | Divergence | Quotation | HostText


@dataclass(frozen=True)
class Section:
    heading: str  # In English.
    items: Sequence[Item]
    if_empty: str = ""  # Without this, a section that has no items is left out.


class Outline:
    """Every section that is a list, which is all but the decision path. Each drawing has its own order."""

    def __init__(self, synthesis: Synthesis, positions: Sequence[Position] = ()) -> None:
        is_partial = synthesis.dropped or synthesis.missing
        none = _("None that could be checked.") if is_partial else _("None found.")
        no_agreement = _("Only in the list of objections.") if synthesis.agreed_objections else none
        # Only a synthesis from before the list of objections holds any itself.
        objections = [
            each.objection for each in synthesis.confirmations if each.objection and not each.missed
        ]
        asked = ANSWER_FIRST if synthesis.needs_answers else "Open Questions"
        self.verdicts = Section("Verdicts", [*synthesis.verdicts, *positions])
        self.changes = Section("Changed Positions", synthesis.changes)
        self.agreements = Section("Points of Agreement", synthesis.agreements, no_agreement)
        self.divergences = Section("Points of Divergence", synthesis.divergences, none)
        self.comparison = Section(N_("What Speaks For and Against"), synthesis.comparison)
        self.lone_points = Section("Raised by One Seat", synthesis.lone_points)
        self.objections = Section(N_("Objections That the Host Left Out"), objections)
        self.misreadings = Section(N_("Where a Seat May Have Misread a Source"), synthesis.misreadings)
        self.assumptions = Section("Assumptions", synthesis.assumptions)
        self.questions = Section(asked, synthesis.open_questions)


def remarks_on(point: Point, synthesis: Synthesis | None = None) -> list[str]:
    """What must be said beside a point. Some of it depends on the point's place in its synthesis."""
    is_premise = synthesis and point is synthesis.shared_premise
    is_agreement = synthesis and any(point is each for each in synthesis.agreements)
    remarks = {
        _("every seat assumes this, and nobody checked it"): is_premise,
        _("reached only after a round"): point.after_round,
        _("checked only for those quoted"): point.overclaimed,
        _("no longer counts as an agreement"): is_agreement and not point.is_agreed,
    }
    return [remark for remark, applies in remarks.items() if applies]


def quoted_words(text: str, inline: Callable[[str], str] = str) -> str:
    """The text of a quotation, which is empty if the passage was too long to keep."""
    return in_quotes(inline(text)) if text else _("a passage too long to repeat here")


def dropped_sides(number: int) -> str:
    return ngettext(
        "{number} side not shown: no quotation bore the Host out.",
        "{number} sides not shown: no quotation bore the Host out.",
        number,
    ).format(number=number)
