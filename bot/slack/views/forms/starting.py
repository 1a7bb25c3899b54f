"""The form for a new roundtable."""

from bot.config import SeatConfig
from bot.core.domain.channel_settings import StandingContext
from bot.core.domain.roles import ROLES
from bot.core.errors import Refusal
from bot.core.formatting import shorten
from bot.core.i18n import N_, _
from bot.core.text.command import MAX_PARTICIPANTS, MIN_PARTICIPANTS
from bot.engine.create import NO_SEATS, ChannelRoster
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, modal
from bot.slack.views.forms import fields
from bot.slack.views.messages.private import seat_kind

# Translators: An option in a form. At most 75 characters.
STANDING_HINT_CHARS = 300

_SWITCHES = {
    "auto": N_("Go straight to the synthesis"),
    "sealed": N_("Sealed: the team states its positions first"),
    "pictures": N_("Also send the pictures inside PDFs, Word files and slides"),
}


def start(channel_roster: ChannelRoster, *, links: str = "") -> Json:
    assert channel_roster.channel
    if not channel_roster.allowed:
        raise Refusal(_(NO_SEATS))
    seats, standing = seat_choices(channel_roster.allowed), channel_roster.settings.standing_context
    searchers = {seat.label: f"@{seat.label}" for seat in channel_roster.allowed if seat.route == "api"}
    hosts = seat_choices(channel_roster.possible_hosts)
    panels = {str(size): ", ".join(ROLES[:size]) for size in range(MIN_PARTICIPANTS, MAX_PARTICIPANTS + 1)}
    limit = _("Up to {limit:,} characters: give anything longer as a file or a link.").format(
        limit=fields.MAX_INPUT
    )
    question_hint = _("Every seat gets it exactly as you write it.")
    context_hint = _("Facts only. An opinion here would sway the answers. Links are read as sources.")
    blocks = [
        fields.text("question", _("Question"), required=True, hint=f"{question_hint} {limit}"),
        fields.text("context", _("Context"), hint=f"{context_hint} {limit}"),
        _standing_context_box(standing) if standing else None,
        fields.links(links),
        fields.files(),
        fields.some_of(
            "seats", _("Seats"), seats, [seat.label for seat in channel_roster.default], required=True
        ),
        fields.some_of("search", _("Web search"), searchers) if searchers else None,
        fields.one_of("roles", _("Roles"), {"0": _("None: each seat speaks for itself"), **panels}),
        fields.one_of("host", _("Host"), hosts, hint=_("The model that writes the synthesis."))
        if hosts
        else None,
        fields.text("language", _("Language"), limit=40, lines=False, hint=_("By default, the question's.")),
        fields.some_of("switches", _("Options"), {value: _(label) for value, label in _SWITCHES.items()}),
        fields.field("deadline", _("Sealed until"), "datetimepicker", hint=_("By default, a day from now.")),
    ]
    ref = Ref(key=channel_roster.channel.id)
    return modal(
        _("New roundtable"), [each for each in blocks if each], submit=_("Ask"), form="start", ref=ref
    )


def seat_choices(seats: list[SeatConfig]) -> dict[str, str]:
    return {seat.label: f"@{seat.label} ({seat_kind(seat)})" for seat in seats}


def _standing_context_box(standing: StandingContext) -> Json:
    """It is never ticked beforehand, because nothing enters a packet that the asker did not choose."""
    choice = {"yes": _("Give it to the seats")}
    return fields.some_of(
        "standing_context", standing.title, choice, hint=shorten(standing.text, STANDING_HINT_CHARS)
    )
