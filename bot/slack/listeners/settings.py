"""`/roundtable settings`, and the same form from App Home: an admin sets a channel's defaults."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot import clock
from bot.core.errors import Refusal, Stale
from bot.core.formatting import labels, with_colon
from bot.core.i18n import _
from bot.engine.create import MAX_SEATS, ChannelRoster
from bot.slack.client.api import Json, SlackError, retrying
from bot.slack.delivery.receipts import Receipts
from bot.slack.delivery.sender import Sender
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.listeners import home
from bot.slack.listeners.interaction import Interaction, open_when_ready
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.form_fields import Submission, one_of, some_of, text
from bot.slack.views.forms import seat_choices
from bot.slack.views.post import Message
from bot.slack.views.text import labelled_block, typed_block
from bot.slack.workspace import Workspace
from bot.table.models import ChannelSettings, Person, StandingContext
from bot.text.credentials import find_credential
from bot.text.languages import is_language
from bot.text.typed import refuse_spaces

FORM = "channel_settings"
CONFIG_HOST = "*"  # The choice that leaves the Host to the config. No seat can have this label.
MAX_LANGUAGE_CHARS = 40
POST_PATIENCE_S = 20


async def open_from_command(act: Interaction) -> None:
    await open_when_ready(act, _dialog(act, act.channel_id))


async def open_from_home(act: Interaction) -> None:
    await open_when_ready(act, _dialog(act, act.value))
    home.refresh_later(act)  # Clears the menu, so that the same channel can be chosen again.


async def submit(act: Interaction, form: Submission) -> None:
    """The announcement comes first, so that no failure can leave a change that the channel was not told of."""
    directory, engine, channel_id = act.space.directory, act.space.engine, act.ref.key
    if not await directory.is_admin_now(act.user_id):
        raise Stale(_("Only a workspace admin can change a channel's settings, so nothing was changed."))
    await act.ensure_can_see(channel_id)
    channel, admin = await directory.enter(channel_id), await act.person()
    stored = await engine.channel_settings.load(channel_id)
    channel_roster = ChannelRoster(engine.config, engine.roster, channel, settings=stored.settings)
    settings = _read(form, channel_roster, admin)
    if settings == stored.settings:
        return
    overtaken = Stale(
        _(
            "These settings were changed while your form was open, so yours were not saved. Open the form again."
        )
    )
    if stored.version != act.ref.item:
        raise overtaken
    blocks = _announcement(admin, stored.settings, settings)
    async with _provisional_post(act.space, channel_id, blocks):
        if not await engine.channel_settings.save(channel_id, settings, stored.version):
            raise overtaken
    act.took_effect = True


async def _dialog(act: Interaction, channel_id: str) -> Json:
    directory, engine = act.space.directory, act.space.engine
    facts = await directory.channel(channel_id, fresh=True)
    if facts is None:
        problem = _("I can't see this channel. If it is private, type `/invite @{bot}` there and try again.")
        raise Refusal(problem.format(bot=act.space.api.installation.bot_name))
    await act.ensure_can_see(channel_id)
    stored = await engine.channel_settings.load(channel_id)
    channel_roster = ChannelRoster(engine.config, engine.roster, facts.channel, settings=stored.settings)
    if await directory.is_admin_now(act.user_id):
        return settings_form(channel_roster, stored.version)
    return _read_only(channel_roster)


def _read(form: Submission, channel_roster: ChannelRoster, admin: Person) -> ChannelSettings:
    """The form's settings, checked against today's config, which may be newer than the form."""
    language, facts = " ".join(form.text("language").split()), form.text("standing_context")
    if kind := find_credential(f"{language}\n{facts}"):
        problem = _(
            "This seems to hold {kind}, and keys are never typed into Slack. Take it out, and save again."
        )
        raise Refusal(problem.format(kind=kind))
    if language and not is_language(language):
        problem = _(
            "“{language}” is not a language that I know. Give its English name or its code, as in ja."
        )
        raise Refusal(problem.format(language=language))
    standing = channel_roster.settings.standing_context
    if not refuse_spaces(facts):
        standing = None
    elif standing is None or standing.text != facts:
        standing = StandingContext(text=facts, by=admin, at=clock.now())
    return ChannelSettings(
        seats=_seats(form, channel_roster),
        host=_host(form, channel_roster),
        fallback_language=language or None,
        standing_context=standing,
    )


def _seats(form: Submission, channel_roster: ChannelRoster) -> tuple[str, ...]:
    chosen = channel_roster.named(tuple(form.choices("seats")))
    if len(chosen) > MAX_SEATS:
        raise Refusal(_("A table has at most {limit} seats.").format(limit=MAX_SEATS))
    if chosen and not channel_roster.is_enough(chosen):
        problem = _("A roundtable needs two model families. Add a seat of another family to {seats}.")
        raise Refusal(problem.format(seats=labels(seat.label for seat in chosen)))
    # In the roster's order, since the order in which boxes were ticked is no change.
    return tuple(seat.label for seat in channel_roster.allowed if seat in chosen)


def _host(form: Submission, channel_roster: ChannelRoster) -> str | None:
    choice = form.choice("host")
    if choice in (None, CONFIG_HOST):
        return None
    return channel_roster.hosts(channel_roster.default, choice)[0].seat  # It refuses one that may not host.


@asynccontextmanager
async def _provisional_post(space: Workspace, channel_id: str, blocks: list[Json]) -> AsyncIterator[None]:
    """Post a message, and delete it again if the body raises. If it cannot be posted, the body does not run."""
    no_roundtable = SlackThread(space.api, Receipts({}), table_id="", channel=channel_id)
    sender = Sender(no_roundtable, f"settings:{secrets.token_hex(8)}")
    try:
        await retrying(lambda: sender.post([Message(blocks, is_in_record=False)]), POST_PATIENCE_S)
        yield
    except Exception:
        with suppress(SlackError):
            await retrying(sender.remove)
        raise
    finally:
        space.engine.spawn(_remove_twins(sender))


async def _remove_twins(sender: Sender) -> None:
    with suppress(SlackError):
        await retrying(sender.remove_twins)


# The form for an admin, what everyone else is shown, and the message about a change.


def settings_form(channel_roster: ChannelRoster, version: int) -> Json:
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


def _read_only(channel_roster: ChannelRoster) -> Json:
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


def _announcement(by: Person, old: ChannelSettings, new: ChannelSettings) -> list[Json]:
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
