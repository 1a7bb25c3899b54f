"""The message that tells a channel how an admin has changed its settings."""

from bot.core.domain.channel_settings import ChannelSettings, StandingContext
from bot.core.domain.models import Person
from bot.core.formatting import labels
from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import context
from bot.slack.views.text import labelled_block, typed_block


def announcement(by: Person, old: ChannelSettings, new: ChannelSettings) -> list[Json]:
    """The standing context is not quoted, so that an admin who removes it leaves no copy in the channel."""
    before, after = _worded(old), _worded(new)
    changes = [
        (name, _("{new} (was: {old})").format(new=value, old=before[name]))
        for name, value in after.items()
        if value != before[name]
    ]
    changes.append((_("Standing context"), _context_change(old.standing_context, new.standing_context)))
    return [
        typed_block(headline(by)),
        *labelled_block(changes),
        context(_("This applies to new roundtables. `/roundtable settings` shows all the settings.")),
    ]


def headline(by: Person) -> str:
    return _("{name} changed this channel's Roundtable settings.").format(name=by.name)


def _worded(settings: ChannelSettings) -> dict[str, str]:
    unset = _("as the config file says")
    return {
        _("Default seats"): labels(settings.seats) or unset,
        _("Host"): f"@{settings.host}" if settings.host else unset,
        _("Fallback language"): settings.fallback_language or _("none"),
    }


def _context_change(old: StandingContext | None, new: StandingContext | None) -> str:
    if new == old:
        return ""
    if new is None:
        return _("removed")
    if old is None:
        return _("added. The seats get it if you ask with --context, or tick its box in the form.")
    return _("rewritten")
