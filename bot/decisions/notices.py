"""Notices about a team's decision, and about earlier decisions."""

from bot.core.i18n import _
from bot.core.notice import Notice
from bot.documents.notices import SourceNote

# Notices about a team's decision.


class OutOfReach(Notice, kind="decisions.out_of_reach"):
    """The owner or the tester of a decision cannot see the channel in which they would be reminded."""

    name: str

    def __str__(self) -> str:
        return _(
            "{name} is not in this channel, so no reminder can reach them. Invite them, or amend the decision."
        ).format(name=self.name)


# Notes about earlier decisions, as sources and as superseded.


class Superseded(Notice, kind="earlier_decision.superseded"):
    name: str = ""  # Who did it. Format 2 did not store that.

    def __str__(self) -> str:
        if self.name:
            return _("{name} superseded this decision with a later one.").format(name=self.name)
        return _("A later decision superseded this roundtable's.")


class NoLongerSuperseded(Notice, kind="earlier_decision.no_longer_superseded"):
    def __str__(self) -> str:
        return _("The later decision no longer supersedes this roundtable's.")


class CompactForm(SourceNote, kind="earlier_decision.compact"):
    def __str__(self) -> str:
        return _("Only its question and result are sent, and not its answers or its thread.")


class DecisionGone(Notice, kind="earlier_decision.gone"):
    def __str__(self) -> str:
        return _("That roundtable is no longer stored.")
