"""The form for a new roundtable."""

from bot.core.domain.roles import ROLES
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.text.command import MAX_PARTICIPANTS, MIN_PARTICIPANTS
from bot.engine.create import NO_SEATS, ChannelRoster
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, modal
from bot.slack.views.forms import fields
from bot.slack.views.messages.private import seat_kind

# Translators: An option in a form. At most 75 characters.
_SWITCHES = {
    "auto": N_("Go straight to the synthesis"),
    "sealed": N_("Sealed: the team states its positions first"),
    "pictures": N_("Also send the pictures inside PDFs, Word files and slides"),
}


def start(channel_roster: ChannelRoster, *, links: str = "") -> Json:
    assert channel_roster.channel
    if not channel_roster.allowed:
        raise Refusal(_(NO_SEATS))
    seats = {seat.label: f"@{seat.label} ({seat_kind(seat)})" for seat in channel_roster.allowed}
    searchers = {seat.label: f"@{seat.label}" for seat in channel_roster.allowed if seat.route == "api"}
    hosts = {seat.label: seats[seat.label] for seat in channel_roster.possible_hosts}
    panels = {str(size): ", ".join(ROLES[:size]) for size in range(MIN_PARTICIPANTS, MAX_PARTICIPANTS + 1)}
    limit = _("Up to {limit:,} characters: give anything longer as a file or a link.").format(
        limit=fields.MAX_INPUT
    )
    question_hint = _("Every seat gets it exactly as you write it.")
    context_hint = _("Facts only. An opinion here would sway the answers. Links are read as sources.")
    blocks = [
        fields.text("question", _("Question"), required=True, hint=f"{question_hint} {limit}"),
        fields.text("context", _("Context"), hint=f"{context_hint} {limit}"),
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
