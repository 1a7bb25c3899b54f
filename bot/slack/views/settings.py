"""A channel's settings: the form for an admin, what everyone else is shown, and the message about a change."""

from bot.core.formatting import labels, with_colon
from bot.core.i18n import _
from bot.engine.create import ChannelRoster
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.form_fields import one_of, some_of, text
from bot.slack.views.forms import seat_choices
from bot.slack.views.text import labelled_block, typed_block
from bot.table.models import ChannelSettings, Person, StandingContext

FORM = "channel_settings"
CONFIG_HOST = "*"  # The choice that leaves the Host to the config. No seat can have this label.
MAX_LANGUAGE_CHARS = 40


def form(channel_roster: ChannelRoster, version: int) -> Json:
    """`version` is that of the stored settings, so that a form cannot undo a change made while it was open."""
    assert channel_roster.channel
    settings = channel_roster.settings
    standing = settings.standing_context
    blocks = [
        *_heading(channel_roster),
        *_seats_field(channel_roster),
        _host_field(channel_roster),
        text(
            "language",
            _("Fallback language"),
            value=settings.fallback_language or "",
            limit=MAX_LANGUAGE_CHARS,
            lines=False,
            hint=_(
                "Such as German or pt-BR. It is used when neither --lang nor the question settles the language."
            ),
        ),
        text(
            "standing_context",
            _("Standing context"),
            value=standing.text if standing else "",
            hint=_(
                "Facts such as the team's stack and size, and no opinions. The seats get them only if the asker "
                "ticks the box or adds --context. Everyone in the channel can read them. Links are not followed."
            ),
        ),
        context(
            _(
                "The config file wins on privacy and limits: which seats are allowed here, who may search, and the "
                "budget. Keys are never typed into Slack. Each change is announced in the channel."
            )
        ),
    ]
    ref = Ref(key=channel_roster.channel.id, item=version)
    return modal(_("Channel settings"), blocks, submit=_("Save"), form=FORM, ref=ref)


def read_only(channel_roster: ChannelRoster) -> Json:
    """The settings as they apply today, for someone who may not change them."""
    settings, hosts = channel_roster.settings, channel_roster.hosts(channel_roster.default, None)
    standing = settings.standing_context
    lines = {
        _("Default seats"): labels(seat.label for seat in channel_roster.default) or _("None"),
        _("Host"): hosts[0].model if hosts else _("None"),
        _("Fallback language"): settings.fallback_language or _("None"),
        _("Standing context"): "" if standing else _("None"),
    }
    blocks = [
        *_heading(channel_roster),
        *labelled_block(lines.items()),
        typed_block(standing.text, label=with_colon(standing.title)) if standing else None,
        context(_("Only a workspace admin can change these settings.")),
    ]
    return modal(_("Channel settings"), blocks)


def _heading(channel_roster: ChannelRoster) -> list[Json]:
    assert channel_roster.channel
    where = f"<#{channel_roster.channel.id}>" if channel_roster.channel.name else _("this conversation")
    warnings = [section(f":warning: {safe(notice)}") for notice in channel_roster.overruled()]
    return [section(_("Defaults for new roundtables in {channel}.").format(channel=where)), *warnings]


def _seats_field(channel_roster: ChannelRoster) -> list[Json]:
    if not (choices := seat_choices(channel_roster.possible_defaults)):
        return []
    chosen = [seat.label for seat in map(channel_roster.roster.find, channel_roster.settings.seats) if seat]
    hint = _("Choose none to follow the config file, which today seats {seats}.").format(
        seats=labels(seat.label for seat in channel_roster.configured_default) or _("nobody")
    )
    return [some_of("seats", _("Default seats"), choices, chosen, hint=hint)]


def _host_field(channel_roster: ChannelRoster) -> Json:
    if fixed := channel_roster.fixed_host:
        return section(_("The config file makes @{seat} the Host here.").format(seat=safe(fixed)))
    choices = {CONFIG_HOST: _("As the config file says"), **seat_choices(channel_roster.possible_hosts)}
    seat = channel_roster.roster.find(channel_roster.settings.host or "")
    chosen = seat.label if seat and seat.label in choices else CONFIG_HOST
    hint = _("The model that writes the synthesis, unless the asker chooses another.")
    return one_of("host", _("Host"), choices, chosen, hint=hint)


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
        typed_block(_("{name} changed this channel's Roundtable settings.").format(name=by.name)),
        *labelled_block(changes),
        context(_("This applies to new roundtables. `/roundtable settings` shows all the settings.")),
    ]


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
