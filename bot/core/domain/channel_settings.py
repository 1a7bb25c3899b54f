"""What an admin has set for a channel in Slack. It is stored, so see `store.formats` before a change."""

from datetime import datetime

from bot.core.domain.models import Person
from bot.core.formatting import calendar_day
from bot.core.i18n import _
from bot.core.value import Value


class StandingContext(Value):
    """Facts about a team, such as its stack and size, which an asker may add to a packet."""

    text: str
    by: Person  # The admin who last changed the text.
    at: datetime

    @property
    def day(self) -> str:
        return f"{self.at:%Y-%m-%d}"

    @property
    def title(self) -> str:
        return _("Standing context from {name}, {day}").format(name=self.by.name, day=calendar_day(self.at))


class ChannelSettings(Value):
    """A channel's defaults. They count only as far as today's config allows them: see `ChannelRoster`."""

    seats: tuple[str, ...] = ()  # Labels. Empty leaves the choice to the config.
    host: str | None = None  # A seat's label. None leaves the choice to the config.
    fallback_language: str | None = None
    standing_context: StandingContext | None = None
