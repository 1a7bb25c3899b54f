"""What one person is shown alone: help, questions, and their own words when those could not be used."""

from bot.config import SeatConfig
from bot.core.i18n import N_, _
from bot.engine.create import NO_SEATS, ChannelRoster
from bot.seats import Models
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, context, link, local_time, safe, section, sections
from bot.slack.views.controls import action_button
from bot.slack.views.text import literal
from bot.table.actions import DELETE, KEEP
from bot.table.roundtable import RoundtableState
from bot.text.typed import excerpt

MAX_ECHO_CHARS = 4_000

_USAGE = N_("""\
*`/roundtable Should we move billing to Postgres?`*
Several model families answer without seeing each other. You steer in the thread, and the Host sets out \
where they agree and differ. Links in the question are read for all of them.
Their objections are kept in one list, and *Check revision* holds a document's next version against it.

`--options "a,b"` each seat chooses one of these, and `--criteria "a,b"` says what to compare them by
`--seats a,b` only these seats
`--search a,b` these seats search the web
`--participants N` a role panel of 2 to 5 (`--roles` means 3)
`--auto` go straight to the synthesis
`--sealed` the team states its positions before it sees the answers
`--pictures` also send the pictures inside PDFs, Word files and slides
`--context` give the seats this channel's standing context
`--lang X` reply in this language""")
_MORE = N_(
    "`/roundtable` alone opens a form, with files and context. `/roundtable seats` shows who can answer, and "
    "`/roundtable list` what is open and decided. Message me directly to ask in private. Mention me in any "
    "thread to ask about that discussion, or in "
    "a roundtable's own thread to ask the Host, or to put your words and the team's replies to the table. "
    "`/roundtable settings` shows this channel's defaults, which an admin can change."
)


def given_back(reason: str, *typed: str) -> list[list[Json]]:
    """The blocks of one or more messages: the `reason`, which is mrkdwn, and then every text whole.

    It is for words that could not be used, so that their author need not type them again.
    """
    first, *rest = [blocks for text in typed for blocks in literal(text)] or [[]]
    lead = f"{reason}\n{_('Here is what you wrote:')}" if first else reason
    return [[section(lead), *first], *rest]


def usage() -> list[Json]:
    return [section(_(_USAGE)), context(_(_MORE))]


def seats(channel_roster: ChannelRoster, models: Models) -> list[Json]:
    if not channel_roster.allowed:
        return [section(safe(" ".join([*channel_roster.roster.notes, _(NO_SEATS)])))]
    hosts = channel_roster.hosts(channel_roster.default, None)
    notes = [
        _("Host: {model}.").format(model=hosts[0].model) if hosts else _("Host: none is set up."),
        *channel_roster.roster.notes,
    ]
    notes += map(str, channel_roster.overruled())
    lines = [_seat(seat, models, seat in channel_roster.default) for seat in channel_roster.allowed]
    return [*sections(lines)[:4], context(safe(" ".join(notes)))]


def doubt(hint: str, typed: str, ref: Ref) -> list[Json]:
    """Why a question was not put to the seats, and the button that puts it all the same."""
    return [
        section(f"{safe(hint)}\n{_('Nothing was posted or spent. You wrote:')}"),
        *literal(excerpt(typed, MAX_ECHO_CHARS, MAX_ECHO_CHARS))[0],
        actions(button(_("Ask anyway"), "ask_anyway", ref)),
    ]


def seat_kind(seat: SeatConfig) -> str:
    """The seat's model, or how it answers without one."""
    return seat.model or (_("guest seat") if seat.route == "mailbox" else _("paste seat"))


def _seat(seat: SeatConfig, models: Models, by_default: bool) -> str:
    problem = models.check(seat, search=seat.search) if seat.route == "api" else None
    facts = [
        seat_kind(seat),
        _("{family} family").format(family=seat.family),
        _("searches the web") if seat.search else "",
        "" if by_default else _("joins when named"),
        str(problem or ""),
    ]
    mark = ":x:" if problem else ":white_check_mark:"
    return f"{mark} *@{safe(seat.label)}* · {safe(' · '.join(filter(None, facts)), 400)}"


def delete_the_rest(table: RoundtableState, thread_url: str) -> list[Json]:
    """What the asker is asked once the channel message has been deleted. It never repeats the question."""
    assert table.channel
    question = _(
        "The channel message of the roundtable that you started in {channel} ({time}) was deleted. "
        "Shall I delete the rest too?"
    ).format(channel=f"<#{table.channel.id}>", time=local_time(table.created_at))
    terms = _(
        "Until you answer, I post nothing more for it, not even a reminder, and no list or search shows it. "
        "If you keep it, {thread} moves under a new message, and its record still holds the question."
    ).format(thread=link(thread_url, _("its thread")))
    return [section(question), context(terms), actions(*answers(table))]


def answers(table: RoundtableState) -> list[Json]:
    return [action_button(DELETE, table), action_button(KEEP, table)]
