"""A roundtable in a few lines: as a row of the tab, and as a line of `/roundtable list`."""

from datetime import datetime

from bot.core.domain.actions import APPROVE, DELETE, RECORD_OUTCOME
from bot.core.domain.gates import PRIVATE_GATES
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Stage
from bot.core.formatting import shorten
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, link, safe, section, sections
from bot.slack.views.buttons import action_button
from bot.slack.views.home.sections import Listing, Page, Section, Summary
from bot.slack.views.messages.questions import review_button

QUESTION_CHARS = 140
RESULT_CHARS = 200
BRIEF_CHARS = 80

TITLES = {
    Section.WAITING: "Waiting for you",
    Section.DUE: "Due for a revisit",
    Section.OPEN: "Open",
    Section.DECIDED: "Decided",
    Section.ENDED: "Ended without a decision",
    Section.FOUND: "Found",
}
_STATES = {
    Stage.ASKING: "Needs the asker's go-ahead",
    Stage.READING: "Reading the sources",
    Stage.BRIEFING: "Drawing a topic brief",
    Stage.ANSWERING: "Seats are answering",
    Stage.NO_QUORUM: "Too few answers",
    Stage.INCOMPLETE: "A seat failed",
    Stage.SEALED: "Sealed",
    Stage.OPEN: "Answers are in",
    Stage.SYNTHESIZING: "Writing the synthesis",
    Stage.HOST_FAILED: "The synthesis failed",
    Stage.CONCLUDED: "Synthesized",
    Stage.STOPPED: "Stopped",
}


def row(summary: Summary, listing: Listing) -> list[Json]:
    table = summary.table
    text = "\n".join([_question(summary, QUESTION_CHARS), *_results(table)])
    who = f"owned by {table.decision.owner.name}" if table.decision else f"asked by {table.asker.name}"
    facts = context(" · ".join([_state(table), _where(table, listing), safe(who)]))
    buttons = _buttons(table, listing)
    if len(buttons) > 1:
        return [section(text), facts, actions(*buttons)]
    return [section(text, *buttons), facts]


def brief_list(listing: Listing) -> list[Json]:
    if not listing.pages:
        return [section("No roundtables yet in the channels that you can see. Try `/roundtable <question>`.")]
    blocks = []
    for page in listing.pages:
        blocks += sections([f"*{title(page)}*", *(_line(summary, listing) for summary in page.summaries)])
    more = any(page.total > len(page.summaries) for page in listing.pages)
    return [*blocks, context(f"The app's Home tab has {'the rest, and ' if more else ''}a search.")]


def title(page: Page) -> str:
    return f"{TITLES[page.section]} ({page.total:,})"


def _line(summary: Summary, listing: Listing) -> str:
    table = summary.table
    decided = f" → {safe(shorten(table.decision.what, BRIEF_CHARS), 200)}" if table.decision else ""
    return f"• {_question(summary, BRIEF_CHARS)}{decided} · {_state(table)} · {_where(table, listing)}"


def _question(summary: Summary, limit: int) -> str:
    if summary.table.awaits_credential_check:
        return ":lock: A question of yours is held back, as it may hold a credential"
    question = shorten(summary.table.question, limit)
    return link(summary.link, question) if summary.link else safe(question)


def _results(table: PublicRoundtable) -> list[str]:
    lines = {}
    if decision := table.decision:
        lines = {"Decision": decision.what, "Outcome": decision.outcome.text if decision.outcome else ""}
    elif table.synthesis:
        lines = {"Recommendation": table.synthesis.headline.recommendation}
    return [f"*{name}:* {safe(shorten(text, RESULT_CHARS), 600)}" for name, text in lines.items() if text]


def _state(table: PublicRoundtable) -> str:
    decision = table.decision
    if table.awaits_credential_check:
        return "Not posted"
    if decision and decision.revisit_on and not decision.outcome:
        return f"{'Outcome due since' if decision.reminded else 'Revisit on'} {decision.revisit_on}"
    if decision and table.stage in (Stage.CONCLUDED, Stage.STOPPED):
        return f"Decided {_day(decision.at)}"
    return f"{_STATES[table.stage]} · {_day(table.active_at)}"


def _where(table: PublicRoundtable, listing: Listing) -> str:
    assert table.channel
    return "a DM" if listing.visible.is_dm(table.channel.id) else f"<#{table.channel.id}>"


def _day(moment: datetime) -> str:
    return f"<!date^{int(moment.timestamp())}^{{date_short}}|{moment:%Y-%m-%d}>"


def _buttons(table: PublicRoundtable, listing: Listing) -> list[Json]:
    reader, decision, buttons = listing.reader, table.decision, []
    if APPROVE.is_offered(table) and APPROVE.permits(table, reader) and table.gate in PRIVATE_GATES:
        buttons.append(review_button(table))
    if decision and decision.reminded and not decision.outcome and reader.id == decision.owner.id:
        buttons.append(action_button(RECORD_OUTCOME, table, primary=True))
    if (
        DELETE.permits(table, reader) and not table.awaits_credential_check
    ):  # Review offers to cancel a held one.
        buttons.append(action_button(DELETE, table))
    return buttons
