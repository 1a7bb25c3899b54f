"""The Home tab, with the spending at its foot."""

import hashlib
import secrets
from dataclasses import replace
from itertools import islice

from bot import clock
from bot.core.formatting import calendar_day, labelled, money
from bot.core.i18n import N_, _, ngettext
from bot.decisions.slack_views import tally_blocks
from bot.slack.client.api import Json
from bot.slack.listing import PAGE_SIZE, HomeLocation, Listing, Page, Section, VisibleChannels
from bot.slack.views.blocks import (
    DIVIDER,
    Ref,
    actions,
    button,
    context,
    header,
    menu,
    mrkdwn,
    plain_text,
    safe,
    section,
)
from bot.slack.views.form_fields import MAX_OPTIONS
from bot.slack.views.rows import row, title
from bot.slack.views.text import typed_block
from bot.slack.workspace import Workspace
from bot.store.spending import DAYS, SpendingReport
from bot.table.model_call import HOST, Cost

MAX_ROWS = 15  # Of channels, and of seats. A section's field takes 2,000 characters.
TOP = 5  # The most rows of each section on the overview.
MAX_SECTION_BLOCKS = 85  # A view takes 100 blocks. The rest are for what stands above and below the sections.
MAX_QUERY_CHARS = 200

_WELCOME = N_("""\
Put one question to several model families, and see where they agree and differ.

*1. Ask* in any channel: `/roundtable Should we build search, or buy it?`
*2. Read and steer.* Each model answers in the thread, without seeing the others.
*3. Decide.* The Host sets the answers side by side, and you record what the team decided.""")
_TO_COME = N_("Open roundtables, decisions and revisits will gather here. `/roundtable help` has the flags.")


def tab(listing: Listing, footer: list[Json], notes: list[Json]) -> Json:
    location = listing.location
    ask = _menu("home_ask", _("Ask in a channel…"), listing.visible)
    if location.section:
        blocks = [_search_box(location.query), *_whole_page(listing.pages[0], listing)]
    elif listing.pages:
        invitation = _afresh(section(_("Put a question to several model families."), ask))
        blocks = [invitation, _search_box(""), *_overview(listing), *tally_blocks(listing.tally)]
    else:
        welcome = [header(_("Welcome to Roundtable")), section(_(_WELCOME))]
        blocks = [*welcome, *([_afresh(actions(ask))] if ask else []), context(_(_TO_COME))]
    return _view(location, notes, [*blocks, *footer])


def unavailable(why: str, location: HomeLocation, notes: list[Json]) -> Json:
    """Takes the place of the last tab, which may show what its reader can no longer see."""
    again = button(
        _("Try again"), "home_shelf", Ref(key=location.section or "", item=location.page), primary=True
    )
    return _view(location, notes, [section(f":warning: {why}"), actions(again)])


def _view(location: HomeLocation, notes: list[Json], blocks: list[Json]) -> Json:
    lead = [*notes, DIVIDER] if notes else []
    return {"type": "home", "private_metadata": location.model_dump_json(), "blocks": [*lead, *blocks]}


def _overview(listing: Listing) -> list[Json]:
    """The top of every section, with as many rows of each as the view has room for."""
    for rows in range(TOP, 0, -1):
        pages = [replace(page, summaries=page.summaries[:rows]) for page in listing.pages]
        blocks = [block for page in pages for block in _top_of(page, listing)]
        if len(blocks) <= MAX_SECTION_BLOCKS:
            break
    return blocks


def _top_of(page: Page, listing: Listing) -> list[Json]:
    blocks = [DIVIDER, header(title(page)), *_rows(page, listing)]
    if page.total > len(page.summaries):
        label = _("Show all {count:,}").format(count=page.total)
        blocks.append(actions(button(label, "home_shelf", Ref(key=page.section))))
    return blocks


def _whole_page(page: Page, listing: Listing) -> list[Json]:
    last = max(page.total - 1, 0) // PAGE_SIZE
    blocks = [actions(button(_("Back to overview"), "home_shelf", Ref())), DIVIDER, header(title(page))]
    if not page.total:
        missed = _("No roundtable that you can see holds “{query}”.").format(query=listing.location.query)
        return [
            *blocks,
            typed_block(missed if page.section is Section.FOUND else _("Nothing is here any more.")),
        ]
    blocks += _rows(page, listing)
    if last:
        previous = button(_("Previous"), "home_previous", Ref(key=page.section, item=page.number - 1))
        following = button(_("Next"), "home_next", Ref(key=page.section, item=page.number + 1))
        turn = actions(previous if page.number else None, following if page.number < last else None)
        blocks += [
            DIVIDER,
            turn,
            context(_("Page {page:,} of {pages:,}").format(page=page.number + 1, pages=last + 1)),
        ]
    return blocks


def _rows(page: Page, listing: Listing) -> list[Json]:
    return [block for summary in page.summaries for block in (DIVIDER, *row(summary, listing))][1:]


def _search_box(query: str) -> Json:
    box = {
        "type": "plain_text_input",
        "action_id": "home_search",
        "placeholder": plain_text(_("Words, or a “phrase”, from a question, a decision or its outcome")),
        "max_length": MAX_QUERY_CHARS,
        "dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]},
        **({"initial_value": query} if query else {}),
    }
    # Slack keeps what was typed for as long as the block's id stays the same.
    name = f"search:{hashlib.sha256(query.encode()).hexdigest()[:8]}"
    return {
        "type": "input",
        "block_id": name,
        "dispatch_action": True,
        "label": plain_text(_("Search")),
        "element": box,
    }


def _afresh(block: Json) -> Json:
    """Slack keeps a menu's choice while its block's id stays, and the same choice cannot be made twice."""
    return block | {"block_id": secrets.token_hex(4)}


def _menu(action_id: str, placeholder: str, visible: VisibleChannels) -> Json | None:
    """A menu of the reader's channels, if they are in any."""
    places = islice(visible.places_to_ask.items(), MAX_OPTIONS)
    return menu(placeholder, action_id, {channel_id: f"#{name}" for channel_id, name in places})


# The foot of the tab: what the workspace has spent, and for an admin, where it went and the channel settings.


async def spending_blocks(space: Workspace, listing: Listing) -> list[Json]:
    """At most three blocks, for the overview. Guests and people from other organisations get none."""
    if listing.location.section or not listing.visible.full_member:
        return []
    report = await space.engine.store.spending.report(clock.now().date())
    if listing.reader.admin:
        return _for_admin(report, space.engine.config.limits.daily_usd, listing.visible)
    return [DIVIDER, context(_month(report.month))] if listing.pages or report.month else []


def _for_admin(report: SpendingReport, budget_usd: float, visible: VisibleChannels) -> list[Json]:
    summary = [f"*{_('Spending')}*", _today(report.today, budget_usd), _month(report.month)]
    heading = _afresh(section("\n".join(summary), _menu("home_settings", _("Channel settings…"), visible)))
    earlier = [_row(_("Before costs were itemized"), report.not_itemized)] if report.not_itemized else []
    lists = {
        _("By channel, this month"): [*_channel_rows(report.by_channel, visible), *earlier],
        _("By seat, this month"): [*_seat_rows(report.by_seat), *earlier],
        _("By day, the last {days} days").format(days=DAYS): [
            _row(calendar_day(day), spend, budget_usd) for day, spend in report.by_day.items()
        ],
    }
    columns = [mrkdwn("\n".join([f"*{title}*", *rows])) for title, rows in lists.items() if rows]
    return [DIVIDER, heading, *([{"type": "section", "fields": columns}] if columns else [])]


def _month(spend: Cost) -> str:
    calls = spend.unpriced_calls
    if calls and not spend.usd:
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


def _today(spend: Cost, budget_usd: float) -> str:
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


def _channel_rows(by_channel: dict[str, Cost], visible: VisibleChannels) -> list[str]:
    """A channel that the reader cannot see is never named or listed apart, even for an admin."""
    seen = {*visible.channels, *visible.own}
    shown = {each: spend for each, spend in by_channel.items() if each in seen and not visible.is_dm(each)}
    hidden = sum((spend for each, spend in by_channel.items() if each not in shown), Cost())
    rows = _ranked({f"<#{each}>": spend for each, spend in shown.items()})
    return [*rows, _row(_("DMs, and channels that you cannot see"), hidden)] if hidden else rows


def _seat_rows(by_seat: dict[str, Cost]) -> list[str]:
    return _ranked(
        {_("Host") if seat == HOST else f"@{safe(seat)}": spend for seat, spend in by_seat.items()}
    )


def _ranked(spends: dict[str, Cost]) -> list[str]:
    """The dearest first, and those beyond `MAX_ROWS` summed in one last row."""
    ranked = sorted(spends.items(), key=lambda each: (-each[1].usd, -each[1].unpriced_calls, each[0]))
    rows = [_row(name, spend) for name, spend in ranked[:MAX_ROWS]]
    if rest := [spend for _name, spend in ranked[MAX_ROWS:]]:
        rows.append(_row(_("{count:,} more").format(count=len(rest)), sum(rest, Cost())))
    return rows


def _row(name: str, spend: Cost, budget_usd: float = 0) -> str:
    if not (budget_usd and spend.usd):
        return labelled(name, _amount(spend))
    share = _("{percent:.0f}% of the budget").format(percent=100 * spend.usd / budget_usd)
    return labelled(name, f"{_amount(spend)} · {share}")


def _amount(spend: Cost) -> str:
    """Calls without a price are never shown as $0.00."""
    if not (calls := spend.unpriced_calls):
        return _known(spend)
    if spend.usd:
        words = ngettext(
            "{amount} and {count:,} unpriced call", "{amount} and {count:,} unpriced calls", calls
        )
    else:
        words = ngettext("{count:,} unpriced call", "{count:,} unpriced calls", calls)
    return words.format(amount=_known(spend), count=calls)


def _known(spend: Cost) -> str:
    return money(spend.usd, is_estimate=spend.is_estimate)
