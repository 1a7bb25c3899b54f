"""Where the config file overrules what an admin has set for a channel."""

from bot.core.formatting import labels
from bot.core.i18n import _, ngettext
from bot.core.notices import Notice


class DefaultSeatsOverruled(Notice, kind="channel_settings.seats_overruled"):
    labels: tuple[str, ...]
    replaced: bool  # Too few of the admin's seats were left for a roundtable.

    def __str__(self) -> str:
        sentence = ngettext(
            "{seats} is among this channel's default seats, but the config file no longer allows it here.",
            "{seats} are among this channel's default seats, but the config file no longer allows them here.",
            len(self.labels),
        ).format(seats=labels(self.labels))
        outcome = _("The config file's default seats are used instead.")
        return f"{sentence} {outcome}" if self.replaced else sentence


class DefaultHostOverruled(Notice, kind="channel_settings.host_overruled"):
    label: str

    def __str__(self) -> str:
        return _(
            "@{seat} is this channel's default Host, but the config file no longer lets it host here."
        ).format(seat=self.label)
