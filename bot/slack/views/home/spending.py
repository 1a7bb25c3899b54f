"""The foot of the Home tab: what the workspace has spent, and for an admin, where it went and the channel settings."""

import secrets
from itertools import islice

from bot import clock
from bot.core.domain.model_call import HOST
from bot.core.formatting import calendar_day, money
from bot.core.i18n import _, ngettext
from bot.core.punctuation import labelled
from bot.slack.client.api import Json
from bot.slack.client.visible_channels import VisibleChannels
from bot.slack.views.blocks import context, mrkdwn, plain_text, safe, section
from bot.slack.views.forms.fields import MAX_OPTIONS
from bot.slack.views.home.sections import Listing
from bot.slack.workspace import Workspace
from bot.store.spending_report import DAYS, Spend, SpendingReport, spending_report

MAX_ROWS = 15  # Of channels, and of seats. A section's field takes 2,000 characters.

_DIVIDER = {"type": "divider"}


async def spending_blocks(space: Workspace, listing: Listing) -> list[Json]:
    """At most three blocks, for the overview. Guests and people from other organisations get none."""
    if listing.location.section or not listing.visible.full_member:
        return []
    store = space.engine.store
    report = await spending_report(store.redis, store.keys, clock.now().date())
    if listing.reader.admin:
        return _for_admin(report, space.engine.config.limits.daily_usd, listing.visible)
    return [_DIVIDER, context(_month(report.month))] if listing.pages or report.month else []


def _for_admin(report: SpendingReport, budget_usd: float, visible: VisibleChannels) -> list[Json]:
    summary = [f"*{_('Spending')}*", _today(report.today, budget_usd), _month(report.month)]
    # Slack keeps a menu's choice while its block's id stays, and the same choice cannot be made twice.
    heading = section("\n".join(summary), _settings_menu(visible)) | {"block_id": secrets.token_hex(4)}
    earlier = [_row(_("Before costs were itemized"), report.not_itemized)] if report.not_itemized else []
    lists = {
        _("By channel, this month"): [*_channel_rows(report.by_channel, visible), *earlier],
        _("By seat, this month"): [*_seat_rows(report.by_seat), *earlier],
        _("By day, the last {days} days").format(days=DAYS): [
            _row(calendar_day(day), spend, budget_usd) for day, spend in report.by_day.items()
        ],
    }
    columns = [mrkdwn("\n".join([f"*{title}*", *rows])) for title, rows in lists.items() if rows]
    return [_DIVIDER, heading, *([{"type": "section", "fields": columns}] if columns else [])]


def _month(spend: Spend) -> str:
    calls = spend.unpriced_calls
    if calls and not spend.micros:
        sentence = ngettext(
            "The workspace's cost this month (UTC) is unknown: it made {count:,} unpriced call.",
            "The workspace's cost this month (UTC) is unknown: it made {count:,} unpriced calls.",
            calls,
        )
    elif calls:
        sentence = ngettext(
            "The workspace has spent *{amount}* this month (UTC). {count:,} unpriced call is not in that sum.",
            "The workspace has spent *{amount}* this month (UTC). {count:,} unpriced calls are not in that sum.",
            calls,
        )
    else:
        sentence = _("The workspace has spent *{amount}* this month (UTC).")
    return sentence.format(amount=_known(spend), count=calls)


def _today(spend: Spend, budget_usd: float) -> str:
    if not budget_usd:
        sentence = _("Today: {spend}. There is no daily budget.")
    elif spend.usd >= budget_usd:
        sentence = _("Today: {spend}. The daily budget of {budget} is used up until midnight UTC.")
    else:
        sentence = _("Today: {spend}. Of the daily budget of {budget}, {left} is left.")
    left = money(budget_usd - spend.usd, is_estimate=spend.is_estimate)
    text = sentence.format(spend=_amount(spend), budget=money(budget_usd), left=left)
    advice = _("The budget cannot count unpriced calls: give those seats `prices` in the config file.")
    return f"{text} {advice}" if budget_usd and spend.unpriced_calls else text


def _channel_rows(by_channel: dict[str, Spend], visible: VisibleChannels) -> list[str]:
    """A channel that the reader cannot see is never named or listed apart, even for an admin."""
    seen = {*visible.channels, *visible.own}
    shown = {each: spend for each, spend in by_channel.items() if each in seen and not visible.is_dm(each)}
    hidden = sum((spend for each, spend in by_channel.items() if each not in shown), Spend())
    rows = _ranked({f"<#{each}>": spend for each, spend in shown.items()})
    return [*rows, _row(_("DMs, and channels that you cannot see"), hidden)] if hidden else rows


def _seat_rows(by_seat: dict[str, Spend]) -> list[str]:
    return _ranked(
        {_("Host") if seat == HOST else f"@{safe(seat)}": spend for seat, spend in by_seat.items()}
    )


def _ranked(spends: dict[str, Spend]) -> list[str]:
    """The dearest first, and those beyond `MAX_ROWS` summed in one last row."""
    ranked = sorted(spends.items(), key=lambda each: (-each[1].micros, -each[1].unpriced_calls, each[0]))
    rows = [_row(name, spend) for name, spend in ranked[:MAX_ROWS]]
    if rest := [spend for _name, spend in ranked[MAX_ROWS:]]:
        rows.append(_row(_("{count:,} more").format(count=len(rest)), sum(rest, Spend())))
    return rows


def _row(name: str, spend: Spend, budget_usd: float = 0) -> str:
    if not (budget_usd and spend.micros):
        return labelled(name, _amount(spend))
    share = _("{percent:.0f}% of the budget").format(percent=100 * spend.usd / budget_usd)
    return labelled(name, f"{_amount(spend)} · {share}")


def _amount(spend: Spend) -> str:
    """Calls without a price are never shown as $0.00."""
    if not (calls := spend.unpriced_calls):
        return _known(spend)
    if spend.micros:
        words = ngettext(
            "{amount} and {count:,} unpriced call", "{amount} and {count:,} unpriced calls", calls
        )
    else:
        words = ngettext("{count:,} unpriced call", "{count:,} unpriced calls", calls)
    return words.format(amount=_known(spend), count=calls)


def _known(spend: Spend) -> str:
    return money(spend.usd, is_estimate=spend.is_estimate)


def _settings_menu(visible: VisibleChannels) -> Json | None:
    places = islice(visible.places_to_ask.items(), MAX_OPTIONS)
    options = [{"text": plain_text(f"#{name}"), "value": channel_id} for channel_id, name in places]
    menu = {
        "type": "static_select",
        "action_id": "home_settings",
        "placeholder": plain_text(_("Channel settings…")),
    }
    return menu | {"options": options} if options else None
