"""The record: one markdown file that holds a whole roundtable. No text in it can pose as one of its sections."""

from collections.abc import Iterator
from itertools import zip_longest

import regex

from bot.core.domain.draft import Draft
from bot.core.domain.events import (
    AnswerShown,
    Event,
    HostAsked,
    Note,
    RecordNote,
    RoundStarted,
    SynthesisShown,
)
from bot.core.domain.inquiry import Inquiry
from bot.core.domain.models import Participant, Round, Status, Turn
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.quotations import Quotation
from bot.core.domain.roundtable import Stage
from bot.core.domain.source import Source
from bot.core.domain.team import Decision
from bot.core.formatting import labels, money, shorten
from bot.core.i18n import _
from bot.core.render import phrases
from bot.core.render.inquiry import answer_facts, answer_markdown
from bot.core.render.outcomes import outcomes_markdown, result_markdown
from bot.core.render.provenance import provenance
from bot.core.render.references import references
from bot.core.render.summary import summary_section
from bot.core.render.synthesis import Style, synthesis_markdown
from bot.core.text.markdown import inline, link, quoted
from bot.core.text.typed import printable, typed_block, typed_line

TITLE_CHARS = 100


def record(view: PublicView) -> str:
    table = view.table
    synthesis = view.synthesis(table.synthesis) if table.synthesis else None
    follow_ups = [f"- {inline(str(idea))}" for idea in synthesis.follow_ups] if synthesis else []
    sections = {
        "Summary": summary_section(view, _anchor),
        "Brief": brief_section(view),
        "Seat Status": _seat_status(view),
        "Transcript": "\n\n".join(_transcript(view)) or "Nothing yet.",
        "Host Synthesis": synthesis_section(view, table.synthesis)
        if table.synthesis
        else _no_synthesis(table),
        "Decision": _decisions(table),
        "References": _references(view),
        "Follow-up Candidates": "\n".join(follow_ups) or "None.",
    }
    parts = [f"# Roundtable: {typed_line(shorten(table.question, TITLE_CHARS))}"]
    for name, body in sections.items():
        if body:
            parts += [f"## {inline(synthesis.heading(name)) if synthesis else name}", body]
    return printable("\n\n".join(parts) + "\n")


def brief_section(view: PublicView) -> str:
    table = view.table
    hosts = [view.synthesis(table.synthesis).host] if table.synthesis else table.hosts
    host = hosts[0].model if hosts else "none"
    seats = ", ".join(f"@{each.label}" for each in table.participants)
    where = f" in #{table.channel.name}" if table.channel and table.channel.name else ""
    facts = {
        "Asker": f"{table.asker.name}{where}, {table.created_at:%Y-%m-%d %H:%M} UTC",
        "Host model": host,
        "Seats": f"{seats}; a {phrases.panel_kind(table)}" if table.is_panel else seats,
        "Roundtable": table.id,
    }
    rules = (
        f"Each seat is told its own label, its source mode and the date, and to write in "
        f"{inline(table.language or 'the language of the question')}, only read, cite what it relies on, "
        "state its assumptions, lead with its verdict and say what would change it."
    )
    parts = [
        "\n".join(f"- **{name}:** {inline(value)}" for name, value in facts.items()),
        "**User Question**",
        typed_block(table.question),
        "**Objective Context**",
        f"From {inline(table.asker.name)}:\n\n{typed_block(table.context)}" if table.context else "None.",
        "**Original Sources**",
        "\n".join(map(_source, table.sources)) or "None.",
        "**Operational Constraints**",
        rules,
    ]
    if table.brief and table.brief.text:
        whose = (
            f"{inline(table.brief.by.name)}'s" if table.brief.by else "the Host's, not confirmed by the asker"
        )
        parts += [f"**Topic Brief** ({whose})", typed_block(table.brief.text)]
    return "\n\n".join(parts)


def turn_section(view: PublicView, turn: Turn) -> str:
    answer = view.answer(turn)
    facts = phrases.turn_facts(view.table, turn, answer)
    return f"### {inline(_turn_title(turn.label, turn.round))}\n\n*{inline(' · '.join(facts))}*\n\n{quoted(answer.text)}"


def synthesis_section(view: PublicView, draft: Draft, *, level: int = 3) -> str:
    style = Style(inline=inline, block=quoted, heading=lambda text: f"{'#' * level} {text}", address=_anchor)
    small_print = inline(" · ".join(provenance(view, draft)))
    caveat = f"**{phrases.OUTDATED}**\n\n" if view.table.is_outdated(draft) else ""
    return f"{caveat}{synthesis_markdown(view, draft, style)}\n\n*{small_print}*"


def _source(source: Source) -> str:
    name = link(source.name, source.location) if source.kind in ("link", "thread") else inline(source.name)
    later = (
        f"; added by {source.by.name} for round {source.from_round} on"
        if (source.from_round or 1) > 1
        else ""
    )
    return f"- {name}: {inline(phrases.source_state(source) + later)}"


def _seat_status(view: PublicView) -> str:
    rows = [["Seat", "Route", "Model", "Status", "Source mode", "Cost", "Notes"], ["---"] * 7]
    rows += [[inline(cell) or "-" for cell in _seat_row(view, each)] for each in view.table.participants]
    total = f"Total, with every call of the Host: {inline(phrases.total_cost(view.table))}."
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + f"\n\n{total}"


def _seat_row(view: PublicView, who: Participant) -> list[str]:
    turns = [turn for turn in view.table.turns if turn.label == who.label]
    status = Status.DISABLED if who.disabled else turns[-1].status if turns else Status.PENDING
    shown: str = status
    if status is Status.FAILED and turns[-1].was_interrupted and turns[-1].failure:
        shown = str(turns[-1].failure.cause)
    notes = [f"round {turn.round}: {turn.failure}" for turn in turns if turn.failure]
    notes += [f"round {turn.round} pasted by {turn.pasted_by.name}" for turn in turns if turn.pasted_by]
    notes += [f"round {t.round} hit its length limit" for t, a in view.answers if a.truncated and t in turns]
    costs = [turn.cost_usd for turn in turns if turn.status is Status.OK or turn.cost_usd is not None]
    cost = money(None if None in costs else sum(filter(None, costs))) if costs else ""
    mode = "external" if turns and turns[0].pasted_by else who.mode
    models = ", ".join(dict.fromkeys(turn.model for turn in turns if turn.model)) or who.model
    return [f"@{who.label}", who.route, models or who.family, shown, mode, cost, "; ".join(notes)]


def _transcript(view: PublicView) -> Iterator[str]:
    table = view.table
    if table.sealed:
        yield "The answers and positions are sealed, and will stand here once they are revealed."
    for event in table.events:
        yield from _event(view, event)
    if table.positions:
        yield "### Team positions"
    for position in table.positions:
        when = "before the answers were revealed" if position.sealed else f"{position.at:%Y-%m-%d %H:%M} UTC"
        if position.changed_after_reveal:
            when = _("changed after the reveal, {time}").format(time=when)
        yield f"**{inline(position.by.name)}** ({when})"
        yield from (typed_block(text) for text in (position.view, position.reason) if text)
    if view.replies:
        yield "### Team replies"
    for reply in view.replies:
        yield f"**{inline(reply.author)}**\n\n{typed_block(reply.text)}"


def _event(view: PublicView, event: Event) -> Iterator[str]:
    table = view.table
    match event:
        case Note() | RecordNote():
            yield f"*{inline(str(event.notice))}*"
        case AnswerShown():
            yield turn_section(view, table.turns[event.turn])
        case RoundStarted():
            yield from _round(table, table.rounds[event.round - 1])
        case HostAsked():
            yield from _inquiry(view, table.inquiries[event.inquiry])
        case SynthesisShown() if table.drafts[event.draft] != table.synthesis:
            yield "### Earlier synthesis"
            yield synthesis_section(view, table.drafts[event.draft], level=4)


def _inquiry(view: PublicView, inquiry: Inquiry) -> Iterator[str]:
    yield f"### Question to the Host by {inline(inquiry.by.name)}"
    yield typed_block(inquiry.question)
    yield "**The Host's answer**"
    yield answer_markdown(view, inquiry, Style(inline=inline, block=quoted, heading=str, address=_anchor))
    if facts := answer_facts(view, inquiry):
        yield f"*{inline(' · '.join(facts))}*"


def _round(table: PublicRoundtable, of: Round) -> Iterator[str]:
    yield f"### {'Interjection' if of.words else 'Request'} by {inline(of.by.name if of.by else '')}, Round {of.number}"
    if of.words:
        yield typed_block(of.words)
    terms = f"{phrases.round_terms(table, of)} {phrases.legend(table)}."
    if of.disclosed:
        terms += f" The interjection names {labels(of.disclosed)}, so the responders were told the letter."
    yield f"*{inline(terms)}*"


def _no_synthesis(table: PublicRoundtable) -> str:
    if table.stage is Stage.NO_QUORUM:
        return inline(f"{phrases.sentences(phrases.absences(table))} {phrases.shortfall(table)}".strip())
    if table.stage is Stage.HOST_FAILED and table.failed_draft:
        return f"None. Every Host failed: {inline(str(table.failed_draft.problem))}"
    return "None. The roundtable was stopped." if table.stopped else "None yet."


def _decisions(table: PublicRoundtable) -> str:
    versions = [_decision(*pair) for pair in zip_longest(table.decisions, table.decisions[1:])]
    return "\n\n### Earlier decision, since amended\n\n".join(reversed(versions))


def _decision(decision: Decision, successor: Decision | None) -> str:
    """One version. A result or an outcome that the next version took over is shown only there."""
    facts = [
        f"- **{inline(name)}:** {inline(value)}" for name, value in phrases.decision_facts(decision).items()
    ]
    facts.append(f"- **Recorded by:** {inline(decision.by.name)}, {decision.at:%Y-%m-%d %H:%M} UTC")
    parts = [typed_block(decision.what), "\n".join(facts)]
    for title, text in (("Why", decision.why), ("Dissent", decision.dissent)):
        if text:
            parts += [f"**{title}**", typed_block(text)]
    for test, progress in decision.promised_tests.items():
        if progress.result and not (successor and test in successor.tests):
            parts.append(result_markdown(test, progress.result))
    if not (successor and successor.decides_the_same(decision)):
        parts += outcomes_markdown(decision)
    return "\n\n".join(parts)


def _references(view: PublicView) -> str:
    lines = [
        f"- {link(each.title, each.url) if each.url else inline(each.title)}: cited by "
        + inline(f"{labels(each.seats)}. {each.why}".strip())
        for each in references(view)
    ]
    return "\n".join(lines) or "None."


def _turn_title(label: str, round_number: int) -> str:
    return f"@{label} Round {round_number}"


def _anchor(quotation: Quotation) -> str:
    """The fragment that markdown viewers give to the heading of the quoted turn."""
    return "#" + regex.sub(r"[^\w -]", "", _turn_title(quotation.label, quotation.round)).lower().replace(
        " ", "-"
    )
