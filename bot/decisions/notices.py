"""Notices about a team's decision, and about earlier decisions."""

from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.documents.notices import SourceNote


class OutOfReach(Notice, kind="decisions.out_of_reach"):
    """The owner or the tester of a decision cannot see the channel in which they would be reminded."""

    name: str
    template = N_(
        "{name} is not in this channel, so no reminder can reach them. Invite them, or amend the decision."
    )


class Superseded(Notice, kind="earlier_decision.superseded"):
    name: str = ""  # Who did it. Format 2 did not store that.

    def __str__(self) -> str:
        if self.name:
            return _("{name} superseded this decision with a later one.").format(name=self.name)
        return _("A later decision superseded this roundtable's.")


NoLongerSuperseded = Notice.declare(
    "earlier_decision.no_longer_superseded", N_("The later decision no longer supersedes this roundtable's.")
)
DecisionGone = Notice.declare("earlier_decision.gone", N_("That roundtable is no longer stored."))


class CompactForm(SourceNote, kind="earlier_decision.compact"):
    is_gap = False  # This is all that was asked for, so nothing is missing.
    template = N_("Only its question and result are sent, and not its answers or its thread.")
