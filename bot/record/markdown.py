"""The record: one markdown file that holds a whole roundtable. No text in it can change its structure."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import regex

from bot.core.features import feature_parts
from bot.core.formatting import (
    clauses,
    labelled,
    labels,
    listing,
    shorten,
    utc_time,
    with_colon,
    with_full_stop,
)
from bot.core.i18n import N_, _, in_language
from bot.decisions.models import Decision
from bot.decisions.wording import decision_facts, outcomes_markdown, reasoning, result_markdown
from bot.objections.wording import list_markdown
from bot.options.wording import named_lines
from bot.positions.wording import reveal_remark, stance
from bot.record.files import id_line
from bot.record.notices import Archived
from bot.record.outline import Outline, source_link, summary_section
from bot.record.references import references
from bot.sources.models import Source
from bot.synthesis.markdown import Style, synthesis_markdown
from bot.synthesis.models import Draft
from bot.synthesis.wording import provenance
from bot.table import wording
from bot.table.events import AnswerShown, Event, Note, RecordNote, RoundStarted, SynthesisShown
from bot.table.model_call import HOST, NOT_ITEMIZED, Cost
from bot.table.models import Participant, Round, Status, Turn
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Quotation
from bot.table.roundtable import Stage
from bot.text.languages import language_name
from bot.text.markdown import fact_lines, inline, link, quoted, with_hosts
from bot.text.typed import printable, typed_block, typed_line

TITLE_CHARS = 100

_HEADING = re.compile(r"^[> ]*#+ (.*)", re.MULTILINE)

# Translators: How a seat takes part, in the record's table.
_ROUTES = {"api": N_("api"), "paste": N_("paste"), "mailbox": N_("mailbox")}
# Translators: How a seat's last turn went, in the record's table.
_STATUSES = {
    Status.PENDING: N_("pending"),
    Status.OK: N_("ok"),
    Status.FAILED: N_("failed"),
    Status.DISABLED: N_("disabled"),
}


def record(view: PublicView) -> str:
    """The record is in the roundtable's language, whoever asks for it."""
    with in_language(view.table.locale):
        return _record(view)


def _record(view: PublicView) -> str:
    table = view.table
    synthesis = view.synthesis(table.synthesis) if table.synthesis else None
    follow_ups = [f"- {inline(str(idea))}" for idea in synthesis.work_left] if synthesis else []
    style = Style(inline=inline, block=quoted, heading=str, address=_anchor)
    sections = {
        "Brief": brief_section(view),
        "Seat Status": _seat_status(view),
        "Objections": list_markdown(view, style),
        "Transcript": "\n\n".join(_transcript(view)) or _("Nothing yet."),
        "Host Synthesis": _synthesis(view),
        "Decision": _decisions(table),
        "References": _references(view),
        "Follow-up Candidates": "\n".join(follow_ups) or _("None."),
    }
    title = _("Roundtable: {question}").format(question=typed_line(shorten(table.question, TITLE_CHARS)))

    def heading(name: str) -> str:
        return inline(_(synthesis.heading(name) if synthesis else name))

    def link_to(name: str) -> str:
        """Viewers number the headings that share a name, and an answer above may have one like this."""
        above = "\n".join(list(sections.values())[: list(sections).index(name)])
        fragment = _fragment(heading(name))
        earlier = sum(_fragment(each) == fragment for each in _HEADING.findall(above))
        return f"[{heading(name)}]({fragment}{f'-{earlier}' if earlier else ''})"

    parts = [f"# {title}"]
    for name, body in {"Summary": summary_section(Outline(view, style), link_to), **sections}.items():
        if body:
            parts += [f"## {heading(name)}", body]
    return printable("\n\n".join(parts) + "\n")


def brief_section(view: PublicView) -> str:
    table = view.table
    hosts = [view.synthesis(table.synthesis).host] if table.synthesis else table.hosts
    host = hosts[0].model if hosts else _("none")
    seats = ", ".join(f"@{each.label}" for each in table.participants)
    asker = table.asker.name
    if table.channel and table.channel.name:
        asker = _("{name} in #{channel}").format(name=asker, channel=table.channel.name)
    if table.is_panel:
        seats = _("{seats}; a {panel}").format(seats=seats, panel=wording.panel_kind(table))
    facts = {_("Asker"): f"{asker}, {utc_time(table.created_at)}", _("Host model"): host, _("Seats"): seats}
    language = language_name(table.language) if table.language else _("the language of the question")
    rules = _(
        "Each seat is told its own label, its source mode and the date, and to write in {language}, only"
        " read, cite what it relies on, state its assumptions, lead with its verdict, say what would "
        "change it and list its objections."
    ).format(language=inline(language))
    parts = [
        "\n".join([*fact_lines(facts), id_line(inline(table.id))]),
        f"**{_('User Question')}**",
        typed_block(table.question),
        *(f"**{with_colon(label)}** {inline(names)}" for label, names in named_lines(table)),
        f"**{_('Objective Context')}**",
        _objective_context(table) or _("None."),
        f"**{_('Original Sources')}**",
        "\n".join(map(_source, table.sources)) or _("None."),
        f"**{_('Operational Constraints')}**",
        rules,
    ]
    if table.brief and table.brief.text:
        title = _("**Topic Brief** (the Host's, not confirmed by the asker)")
        if table.brief.by:
            title = _("**Topic Brief** ({name}'s)").format(name=inline(table.brief.by.name))
        parts += [title, typed_block(str(table.brief.text))]
    return "\n\n".join(parts)


def turn_section(view: PublicView, turn: Turn) -> str:
    answer = view.answer(turn)
    facts = wording.turn_facts(view.table, turn, answer, in_full=True)
    title = inline(_turn_title(turn.label, turn.round))
    parts = [f"### {title}", f"*{inline(' · '.join(facts))}*", quoted(with_hosts(answer.text))]
    if line := wording.not_found_line(turn, answer):
        parts.append(f"*{inline(line)}*")
    return "\n\n".join(parts)


def synthesis_section(view: PublicView, draft: Draft, *, level: int = 3) -> str:
    style = Style(inline=inline, block=quoted, heading=lambda text: f"{'#' * level} {text}", address=_anchor)
    small_print = inline(" · ".join(provenance(view, draft)))
    caveat = f"**{_(wording.OUTDATED)}**\n\n" if view.table.is_outdated(draft) else ""
    return f"{caveat}{synthesis_markdown(view, draft, style)}\n\n*{small_print}*"


def _objective_context(table: PublicRoundtable) -> str:
    parts = []
    if table.context:
        parts += [_("From {name}:").format(name=inline(table.asker.name)), typed_block(table.context)]
    if standing := table.standing_context:
        parts += [with_colon(inline(standing.title)), typed_block(standing.text)]
    for facts in table.team_facts:
        title = _("From {name}, in answer to the Host's questions, for round {round} on:")
        parts += [title.format(name=inline(facts.by.name), round=facts.round), typed_block(facts.text)]
    return "\n\n".join(parts)


def _source(source: Source) -> str:
    states = [wording.source_state(source)]
    if (source.from_round or 1) > 1 and source.status == "read":
        later = _("added by {name} for round {round} on")
        states.append(later.format(name=source.by.name, round=source.from_round))
    return f"- {labelled(source_link(source), inline(clauses(states)))}"


def _seat_status(view: PublicView) -> str:
    rows = [
        [_("Seat"), _("Route"), _("Model"), _("Status"), _("Source mode"), _("Cost"), _("Notes")],
        ["---"] * 7,
    ]
    rows += [[inline(cell) or "-" for cell in _seat_row(view, each)] for each in view.table.participants]
    for label, title in ((HOST, _("Host")), (NOT_ITEMIZED, _("Before costs were itemized"))):
        if cost := _cost_of(view.table, label):
            rows.append([inline(title), "-", "-", "-", "-", inline(cost), "-"])
    total = _("Total: {cost}").format(cost=inline(wording.cost(view.table.cost)))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + f"\n\n{total}"


def _cost_of(table: PublicRoundtable, label: str) -> str:
    """Every call of one participant, with its confirmations and the attempts that failed. Empty if there is none."""
    charges = [each for each in table.charges if each.label == label]
    return wording.cost(Cost.of(charges)) if charges else ""


def _seat_row(view: PublicView, who: Participant) -> list[str]:
    turns = [turn for turn in view.table.turns if turn.label == who.label]
    status = Status.DISABLED if who.disabled else turns[-1].status if turns else Status.PENDING
    shown = _(_STATUSES[status])
    if status is Status.FAILED and turns[-1].was_interrupted and turns[-1].failure:
        shown = str(turns[-1].failure.cause)
    notes = [_with_round(turn, str(turn.failure)) for turn in turns if turn.failure]
    pasted = _("round {round} pasted by {name}")
    notes += [pasted.format(round=turn.round, name=turn.pasted_by.name) for turn in turns if turn.pasted_by]
    for turn, answer in view.answers:
        if answer.truncated and turn in turns:
            notes.append(_with_round(turn, wording.cut_remark(is_guess=answer.truncation_is_guess)))
    mode = "external" if turns and turns[0].pasted_by else who.mode
    models = ", ".join(dict.fromkeys(turn.model for turn in turns if turn.model)) or who.model
    return [
        f"@{who.label}",
        _(_ROUTES[who.route]),
        models or who.family,
        shown,
        wording.mode_label(mode),
        _cost_of(view.table, who.label),
        clauses(notes),
    ]


def _with_round(turn: Turn, cause: str) -> str:
    return _("round {round}: {cause}").format(round=turn.round, cause=cause)


def _transcript(view: PublicView) -> Iterator[str]:
    table = view.table
    if table.sealed:
        yield _("The answers and positions are sealed, and will stand here once they are revealed.")
    for event in table.events:
        yield from _event(view, event)
    if table.positions or table.invited:
        yield f"### {_('Team positions')}"
    for position in table.positions:
        when = ", ".join(filter(None, [reveal_remark(table, position), utc_time(position.at)]))
        yield f"**{inline(position.by.name)}** ({_('before the answers were revealed') if position.sealed else when})"
        yield from (typed_block(text) for text in (stance(position), position.reason) if text)
    if missing := listing(person.name for person in table.missing_people):
        yield f"*{inline(_('Invited, but stated no position: {people}').format(people=missing))}*"
    if view.replies:
        yield f"### {_('Team replies')}"
    for reply in view.replies:
        yield f"**{inline(reply.author)}**\n\n{typed_block(reply.text)}"


def _event(view: PublicView, event: Event) -> Iterator[str]:
    table = view.table
    match event:
        case Note(notice=Archived()):
            return  # The record would differ from its own commit.
        case Note() | RecordNote():
            yield f"*{inline(str(event.notice))}*"
        case AnswerShown():
            yield turn_section(view, table.turns[event.turn])
        case RoundStarted():
            yield from _round(table, table.rounds[event.round - 1])
        case SynthesisShown() if table.drafts[event.draft] != table.synthesis:
            yield f"### {_('Earlier synthesis')}"
            yield synthesis_section(view, table.drafts[event.draft], level=4)
        case _:
            for record_section in feature_parts("wording", "record_section"):
                yield from record_section(view, event, _anchor)


def _round(table: PublicRoundtable, of: Round) -> Iterator[str]:
    title = _("Interjection by {name}, Round {round}") if of.words else _("Request by {name}, Round {round}")
    if facts := table.facts_given_in(of.number):
        title = _("Answers by {name}, Round {round}")
    yield "### " + title.format(name=inline(of.by.name if of.by else ""), round=of.number)
    if words := facts.text if facts else of.words:
        yield typed_block(words)
    terms = f"{wording.round_terms(table, of)} {with_full_stop(wording.legend(table))}"
    if of.disclosed:
        terms += " " + _("The interjection names {seats}, so the responders were told the letter.").format(
            seats=labels(of.disclosed)
        )
    yield f"*{inline(terms)}*"


def _synthesis(view: PublicView) -> str:
    table = view.table
    if table.synthesis:
        return synthesis_section(view, table.synthesis)
    if table.stage is Stage.NO_QUORUM:
        return inline(" ".join([*map(str, wording.absences(table)), wording.shortfall(table)]))
    if table.stage is Stage.HOST_FAILED and table.failed_draft:
        return _("None. Every Host failed: {problem}").format(problem=inline(str(table.failed_draft.problem)))
    return _("None. The roundtable was stopped.") if table.stopped else _("None yet.")


def _decisions(table: PublicRoundtable) -> str:
    versions = [_decision(*pair) for pair in zip_longest(table.decisions, table.decisions[1:])]
    return f"\n\n### {_('Earlier decision, since amended')}\n\n".join(reversed(versions))


def _decision(decision: Decision, successor: Decision | None) -> str:
    """One version. A result or an outcome that the next version took over is shown only there."""
    facts = decision_facts(decision)
    facts[_("Recorded by")] = f"{decision.by.name}, {utc_time(decision.at)}"
    parts = [typed_block(decision.what), "\n".join(fact_lines(facts))]
    for title, text in (*reasoning(decision), (_("Dissent"), decision.dissent)):
        if text:
            parts += [f"**{inline(title)}**", typed_block(text)]
    for test, progress in decision.promised_tests.items():
        if progress.result and not (successor and test in successor.tests):
            parts.append(result_markdown(test, progress.result))
    if not (successor and successor.decides_the_same(decision)):
        parts += outcomes_markdown(decision)
    return "\n\n".join(parts)


def _references(view: PublicView) -> str:
    lines = []
    for each in references(view):
        name = with_hosts(link(each.title, each.url)) if each.url else inline(each.title)
        cited = _("cited by {seats}. {reason}").format(seats=labels(each.seats), reason=each.why)
        lines.append(labelled(f"- {name}", inline(cited.strip())))
    return "\n".join(lines) or _("None.")


def _turn_title(label: str, round_number: int) -> str:
    return _("@{label} Round {round}").format(label=label, round=round_number)


def _anchor(quotation: Quotation) -> str:
    return _fragment(_turn_title(quotation.label, quotation.round))


def _fragment(heading: str) -> str:
    """The address that markdown viewers give to a heading."""
    return "#" + regex.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
