"""Notices about a team's decision."""

from bot.core.i18n import _
from bot.core.notices import Notice


class OutOfReach(Notice, kind="decisions.out_of_reach"):
    """The owner or the tester of a decision cannot see the channel in which they would be reminded."""

    name: str

    def __str__(self) -> str:
        return _(
            "{name} is not in this channel, so no reminder can reach them. Invite them, or amend the decision."
        ).format(name=self.name)
