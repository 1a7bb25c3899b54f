"""The Home tab, with the spending at its foot."""

import hashlib
import secrets
from dataclasses import replace
from datetime import datetime
from itertools import islice

from bot import clock
from bot.core.formatting import calendar_day, integer, labelled, money, shorten
from bot.core.i18n import N_, _, ngettext, pgettext
from bot.decisions.models import Decision
from bot.decisions.rules import RECORD_OUTCOME, RECORD_RESULTS
from bot.decisions.slack_views import tally_blocks
from bot.decisions.wording import link_facts, not_in_force, rating_label, row_lines
from bot.positions.rules import ADD_POSITION, awaited_people
from bot.slack.client.api import Json
from bot.slack.listing import PAGE_SIZE, HomeLocation, Listing, Page, Section, Summary, VisibleChannels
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
from bot.slack.views.controls import action_button, review_button
from bot.slack.views.form_fields import MAX_OPTIONS
from bot.slack.views.private import answers
from bot.slack.views.text import bold, emoji, labelled_block, link_element, rich_line, rich_text, typed_block
from bot.slack.workspace import Workspace
from bot.store.spending import DAYS, SpendingReport
from bot.table.action import ENDED
from bot.table.actions import APPROVE, DELETE
from bot.table.gates import PRIVATE_GATES
from bot.table.model_call import HOST, Cost
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Stage
from bot.text.markdown import excerpt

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


# A roundtable in a few lines: as a row of the Home tab, and as a line of `/roundtable list`.


QUESTION_CHARS = 140
RESULT_CHARS = 200
BRIEF_CHARS = 80
ROW_LINES = 3

# Translators: A section of the Home tab, which lists roundtables. At most 60 characters.
TITLES = {
    Section.WAITING: N_("Waiting for you"),
    Section.DUE: N_("Due for a revisit"),
    Section.OPEN: N_("Open"),
    Section.UNDECIDED: N_("Awaiting a decision"),
    Section.DECIDED: N_("Decided"),
    Section.ENDED: N_("Ended without a decision"),
    Section.FOUND: N_("Found"),
}
# Translators: Where a roundtable stands.
_STATES = {
    Stage.ASKING: N_("Needs the asker's go-ahead"),
    Stage.READING: N_("Reading the sources"),
    Stage.BRIEFING: N_("Drawing a topic brief"),
    Stage.ANSWERING: N_("Seats are answering"),
    Stage.NO_QUORUM: N_("Too few answers"),
    Stage.INCOMPLETE: N_("A seat has not answered"),
    Stage.SEALED: N_("Sealed"),
    Stage.OPEN: N_("Answers are in"),
    Stage.SYNTHESIZING: N_("Writing the synthesis"),
    Stage.HOST_FAILED: N_("The synthesis failed"),
    Stage.CONCLUDED: N_("Synthesized"),
    Stage.STOPPED: N_("Stopped"),
}


def row(summary: Summary, listing: Listing) -> list[Json]:
    table = summary.table
    question = rich_line(*_question(summary, excerpt(table.question, QUESTION_CHARS, ROW_LINES)))
    text = rich_text([question, *(line for block in _results(table) for line in block["elements"])])
    state, day = _state(table)
    channel_id = _channel_id(table, listing)
    where = f"<#{channel_id}>" if channel_id else _("a DM")
    facts = " · ".join(filter(None, [state + (_date_token(day) if day else ""), where, safe(_who(table))]))
    buttons = _buttons(table, listing)
    if len(buttons) == 1:  # It stands beside the facts, which spares a block.
        return [text, section(facts, *buttons)]
    return [text, context(facts), *([actions(*buttons)] if buttons else [])]


def brief_list(listing: Listing) -> list[Json]:
    if not listing.pages:
        return [
            section(_("No roundtables yet in the channels that you can see. Try `/roundtable <question>`."))
        ]
    blocks = []
    for page in listing.pages:
        lines = [_line(summary, listing) for summary in page.summaries]
        blocks.append(rich_text([rich_line(bold(title(page))), *lines]))
    if any(page.total > len(page.summaries) for page in listing.pages):
        return [*blocks, context(_("The app's Home tab has the rest, and a search."))]
    return [*blocks, context(_("The app's Home tab has a search."))]


def title(page: Page) -> str:
    return f"{_(TITLES[page.section])} ({integer(page.total)})"


def _line(summary: Summary, listing: Listing) -> Json:
    table = summary.table
    state, day = _state(table)
    channel_id = _channel_id(table, listing)
    return rich_line(
        "• ",
        *_question(summary, shorten(table.question, BRIEF_CHARS)),
        _briefly(table.decision) if table.decision and not table.is_withdrawn else "",
        f" · {state}",
        _date_element(day) if day else "",
        " · ",
        {"type": "channel", "channel_id": channel_id} if channel_id else _("a DM"),
    )


def _briefly(decision: Decision) -> str:
    links = link_facts(decision, with_address=False).items()
    ties = (labelled(name, shorten(text, BRIEF_CHARS)) for name, text in links)
    return " · ".join([f" → {shorten(decision.what, BRIEF_CHARS)}", *ties])


def _question(summary: Summary, question: str) -> list[Json | str]:
    if summary.table.is_withdrawn:
        return [_("The channel message of this roundtable was deleted. Delete the rest too?")]
    if summary.table.awaits_credential_check:
        return [emoji("lock"), " " + _("A question of yours is held back, as it may hold a credential")]
    return [link_element(question, summary.link) if summary.link else question]


def _who(table: PublicRoundtable) -> str:
    if not table.decision:
        return _("asked by {name}").format(name=table.asker.name)
    owner = table.decision.owner.name  # An imported ADR may name nobody.
    return _("owned by {name}").format(name=owner) if owner else ""


def _results(table: PublicRoundtable) -> list[Json]:
    if table.is_withdrawn:
        return []
    return labelled_block(row_lines(table, lambda text: excerpt(text, RESULT_CHARS, ROW_LINES)))


def _state(table: PublicRoundtable) -> tuple[str, datetime | None]:
    """Where the roundtable stands, and the day to show after that in the reader's time zone, if any."""
    decision = table.decision
    if table.awaits_credential_check:
        return _("Not posted"), None
    if table.is_withdrawn:
        return f"{pgettext('before a date', 'Asked')} ", table.created_at
    if status := not_in_force(table):
        return status, None
    if not decision:
        return f"{_(_STATES[table.stage])} · ", table.active_at
    if not table.decided_on:
        return _("Decided, date unknown"), None
    if table.stage not in ENDED:
        return f"{_('Decided, and reopened')} · {_(_STATES[table.stage])} · ", table.active_at
    rating = [rating_label(decision.outcome.rating)] if decision.outcome and decision.outcome.rating else []
    if due := _what_is_due(decision):
        return " · ".join([*rating, *due]), None
    return " · ".join([*rating, pgettext("before a date", "Decided") + " "]), decision.at


def _what_is_due(decision: Decision) -> list[str]:
    due = []
    if test_dates := [each.due_on for each in decision.awaited_tests.values() if each.due_on]:
        due.append(_("Test due on {date}").format(date=min(test_dates)))
    if decision.awaits_revisit:
        wording = _("Outcome due since {date}") if decision.reminded else _("Revisit on {date}")
        due.append(wording.format(date=decision.revisit_on))
    return due


def _channel_id(table: PublicRoundtable, listing: Listing) -> str | None:
    """None for a DM, which has no name to show."""
    assert table.channel
    return None if listing.visible.is_dm(table.channel.id) else table.channel.id


def _date_token(moment: datetime) -> str:
    return f"<!date^{int(moment.timestamp())}^{{date_short}}|{calendar_day(moment)}>"


def _date_element(moment: datetime) -> Json:
    return {
        "type": "date",
        "timestamp": int(moment.timestamp()),
        "format": "{date_short}",
        "fallback": calendar_day(moment),
    }


def _buttons(table: PublicRoundtable, listing: Listing) -> list[Json]:
    reader, decision, buttons = listing.reader, table.decision, []
    if table.is_withdrawn:
        return answers(table)
    if APPROVE.is_offered(table) and APPROVE.permits(table, reader) and table.gate in PRIVATE_GATES:
        buttons.append(review_button(table))
    if any(person.id == reader.id for person in awaited_people(table)):
        buttons.append(action_button(ADD_POSITION, table))
    awaits_outcome = decision and (decision.awaits_revisit or not decision.outcome)
    if decision and awaits_outcome and reader.id == decision.owner.id and RECORD_OUTCOME.is_possible(table):
        buttons.append(action_button(RECORD_OUTCOME, table, primary=decision.is_outcome_due))
    if decision and reader.id == decision.test_runner.id and decision.awaited_tests:
        buttons.append(action_button(RECORD_RESULTS, table))
    # Review offers to cancel a held one.
    if DELETE.permits(table, reader) and not table.awaits_credential_check:
        buttons.append(action_button(DELETE, table))
    return buttons
