"""The seats on the channel message: how each is doing, and its verdict once it has one."""

from collections.abc import Callable

from bot.core.domain.models import Participant, Status
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.quotations import Quotation
from bot.core.i18n import _
from bot.core.punctuation import in_quotes
from bot.core.render.standing import Standing, standings
from bot.core.synthesis.verdicts import LINE_CHARS
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, safe
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, emoji, link_element, rich_line

ANSWERED = "speech_balloon"  # A tick would read as approval, whatever the seat said.
AWAITED = "hourglass_flowing_sand"

Address = Callable[[Quotation], str | None]


def seat_statuses(table: PublicRoundtable) -> Json:
    """All seats on one small line, without anything that they said."""
    states = ((who.label, *_status(table, who)) for who in table.participants)
    return context(*(f":{mark}: *@{safe(label)}* {safe(state)}".rstrip() for label, mark, state in states))


def seat_verdicts(view: PublicView, address: Address) -> list[Json]:
    """A block for each seat, once any has answered. It is rich text, so no sign in a verdict is read as markup."""
    found = standings(view)
    if not found:
        return [seat_statuses(view.table)]
    table = view.table
    return [rich_text([_line(table, who, found.get(who.label), address)]) for who in table.participants]


def _line(table: PublicRoundtable, who: Participant, standing: Standing | None, address: Address) -> Json:
    mark, state = _status(table, who)
    parts: list[Json | str] = [emoji(mark), " ", bold(f"@{who.label}")]
    if state and not (standing and mark == ANSWERED):
        parts.append(f" {state} ·" if standing else f" {state}")
    if standing:
        parts += [
            " ",
            _quoted_or_linked(standing, address),
            *(f" ({remark})" for remark in standing.remarks),
        ]
    return rich_line(*parts)


def _quoted_or_linked(standing: Standing, address: Address) -> Json | str:
    """A long verdict is linked to, because a cut could drop its "not"."""
    said = standing.said
    if 0 < len(said.text) <= LINE_CHARS:
        return in_quotes(said.text)
    too_long = _("Its verdict is too long for this line: read it in the thread")
    pointer, url = too_long if standing.has_verdict else _("answered"), address(said)
    return link_element(pointer, url) if url else pointer


def _status(table: PublicRoundtable, who: Participant) -> tuple[str, str]:
    """The name of an emoji, and the same in words."""
    turn = table.latest_turn(who.label)
    if who.disabled and not (turn and turn.pasted_by):
        return "no_entry_sign", _("disabled")
    if turn is None:
        return "white_circle", ""
    if turn.failure:
        return "white_circle" if turn.was_interrupted else "x", str(turn.failure.cause)
    if turn.status is Status.OK:
        return ANSWERED, _("answered")
    waiting = {"paste": _("needs a paste"), "mailbox": _("invited")}
    return AWAITED, waiting.get(who.route, _("searching") if who.search else _("thinking"))
