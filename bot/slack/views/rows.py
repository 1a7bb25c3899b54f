"""A roundtable in a few lines: as a row of the Home tab, and as a line of `/roundtable list`."""

from datetime import datetime

from bot.core.formatting import calendar_day, integer, labelled, shorten
from bot.core.i18n import N_, _, pgettext
from bot.decisions.models import Decision
from bot.decisions.rules import RECORD_OUTCOME, RECORD_RESULTS
from bot.decisions.wording import link_facts, not_in_force, rating_label, row_lines
from bot.positions.rules import ADD_POSITION, awaited_people
from bot.slack.client.api import Json
from bot.slack.listing import Listing, Page, Section, Summary
from bot.slack.views.blocks import actions, context, safe, section
from bot.slack.views.controls import action_button, review_button
from bot.slack.views.private import answers
from bot.slack.views.text import bold, emoji, labelled_block, link_element, rich_line, rich_text
from bot.table.action import ENDED
from bot.table.actions import APPROVE, DELETE
from bot.table.gates import PRIVATE_GATES
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Stage
from bot.text.typed import excerpt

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
