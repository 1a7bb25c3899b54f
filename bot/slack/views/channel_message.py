"""The one message in the channel: who asked what, what each seat says, and what came of it."""

from bot.core.formatting import in_quotes, labels, listing, shorten, with_colon
from bot.core.i18n import N_, _, ngettext
from bot.decisions.models import Decision, Outcome
from bot.decisions.wording import link_facts, rating_label
from bot.objections.slack_views import channel_line
from bot.options.wording import named_lines
from bot.positions.wording import everyones_choices
from bot.record.rules import is_out_of_date
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, link, plain_context, safe, section
from bot.slack.views.controls import action_button, controls
from bot.slack.views.post import Message
from bot.slack.views.text import (
    bold,
    emoji,
    labelled_block,
    link_element,
    rich_line,
    rich_text,
    typed_block,
    warnings,
)
from bot.synthesis.gaps import merged_families, source_gaps
from bot.synthesis.models import Synthesis
from bot.synthesis.outline import dropped_sides
from bot.synthesis.verdicts import LINE_CHARS
from bot.synthesis.wording import Standing, standings
from bot.table import wording
from bot.table.actions import offered
from bot.table.models import Participant, Status
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address, with_remarks
from bot.table.roundtable import WORKING, Stage
from bot.table.wording import right_of_reply, synthesis_title
from bot.text.typed import excerpt

ANSWERED = "speech_balloon"  # A tick would read as approval, whatever the seat said.
AWAITED = "hourglass_flowing_sand"


DECISION_CHARS = 300
DECISION_LINES = 5

QUESTION_CHARS = 500
QUESTION_LINES = 8
SOURCE_NAME_CHARS = 80
FLAGS_CHARS = 500

_NOW = {
    Stage.ASKING: N_("Waiting for {asker} to confirm, in the thread"),
    Stage.READING: N_("Reading the sources"),
    Stage.BRIEFING: N_("The Host is drawing a topic brief"),
    Stage.ANSWERING: N_("Answers land in the thread"),
    Stage.NO_QUORUM: N_("Too few answers for a synthesis: see the thread"),
    Stage.INCOMPLETE: N_("A seat failed: choose what to do in the thread"),
    Stage.SEALED: N_("Sealed: add your own position in the thread"),
    Stage.OPEN: N_("Your turn, in the thread"),
    Stage.SYNTHESIZING: N_("The Host is writing the synthesis"),
    Stage.HOST_FAILED: N_("The synthesis failed: retry in the thread"),
    Stage.CONCLUDED: N_("More in the thread"),
    Stage.STOPPED: N_("Stopped"),
}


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


def decision(made: Decision | None) -> list[Json]:
    if made is None:
        return []
    terms = _("owner: {name}, revisit {date}") if made.awaits_revisit else _("owner: {name}")
    dissenters = shorten(listing(each.name for each in made.dissenters), DECISION_CHARS)
    lines = [
        (
            _("Superseded decision") if made.superseded_by else _("Decision"),
            f"{_excerpt(made.what)} ({terms.format(name=made.owner.name, date=made.revisit_on)})",
        ),
        *link_facts(made, with_address=False).items(),
        (_("Dissent"), " — ".join(filter(None, [dissenters, _excerpt(made.dissent)]))),
        (_("Outcome"), _outcome(made.outcome) if made.outcome else ""),
    ]
    return labelled_block(lines)


def headline(view: PublicView) -> list[Json]:
    """The recommendation, the shape of the debate, and what the seats replied: a block each, to be skimmed."""
    table = view.table
    if table.synthesis is None:
        return []
    synthesis = view.synthesis(table.synthesis)
    found = synthesis.headline
    parts = {
        _("The advice depends on"): [" ".join(map(str, found.questions))],
        _("Recommendation"): [str(found.recommendation)],
        _("Agreement"): [str(found.agreement)],
        _("Divergence"): _divergence(synthesis),
        _("Every seat assumes"): [str(found.premise)],
        _("Uncertainty"): ["" if found.questions or found.premise else str(found.uncertainty)],
        _("Right of reply"): [right_of_reply(found)],
    }
    return [
        rich_text(
            [rich_line(bold(with_colon(synthesis_title(table, name))), f" {text}"), *map(rich_line, more)]
        )
        for name, (text, *more) in parts.items()
        if text
    ]


def _outcome(outcome: Outcome) -> str:
    return _excerpt(outcome.text) + (f" ({rating_label(outcome.rating)})" if outcome.rating else "")


def _excerpt(typed: str) -> str:
    return excerpt(typed, DECISION_CHARS, DECISION_LINES)


def _divergence(synthesis: Synthesis) -> list[str]:
    """What the main split is about, a line for each of its sides, and a line for any further splits."""
    if not synthesis.divergences:
        return [""]
    found, (main, *further) = synthesis.headline, synthesis.divergences
    sides = [with_remarks(str(side.text), labels(side.holders)) for side in found.sides]
    if main.sides_dropped:
        sides.append(dropped_sides(main.sides_dropped))
    lines = [str(found.divergence) or _("They differ"), *(f"• {side}" for side in sides)]
    if count := len(further):
        more = ngettext(
            "{count} further split is in the thread.", "{count} further splits are in the thread.", count
        )
        lines.append(more.format(count=count))
    return lines


def root(
    view: PublicView,
    address: Address,
    record_link: str | None,
    *,
    record_is_newest: bool = True,
    replacement: bool = False,
) -> Message:
    """A `replacement` stands in for a root that someone deleted, so it repeats nothing that was asked or said."""
    table = view.table
    opening = (_("{name} asks a {panel}") if table.is_panel else _("{name} asks the table")).format(
        name=table.asker.name, panel=wording.panel_kind(table)
    )
    if replacement:
        body = [
            section(f"_{_('The first message was deleted, so the roundtable goes on here.')}_"),
            seat_statuses(table),
        ]
    else:
        body = [
            typed_block(shortened(table.question)),
            *_flags(table),
            *_gaps(table),
            *labelled_block(named_lines(table)),
            *seat_verdicts(view, address),
            *labelled_block((str(choice), names) for choice, names in everyones_choices(table).items()),
            *channel_line(table),
            *decision(table.decision),
            *headline(view),
        ]
    is_current = record_is_newest and not is_out_of_date(table)
    record = (
        link(record_link, _("Record") if is_current else _("Record (out of date)")) if record_link else ""
    )
    # The cost waits for the confirmations too, or each of them would take one of Slack's scarce edits.
    is_spending = table.stage in WORKING or table.drafts_to_confirm
    cost = wording.cost(table.cost) if table.cost.usd and not is_spending else ""
    small_print = context(" · ".join(filter(None, [_now(table), record, cost])))
    return Message([context(safe(opening)), *body, small_print, *_buttons(table)])


def shortened(question: str) -> str:
    """As much of a question as the channel is shown. The thread has the rest."""
    return excerpt(question, QUESTION_CHARS, QUESTION_LINES)


def _now(table: PublicRoundtable) -> str:
    if table.sealed and table.stage is Stage.ANSWERING:
        return _("The answers stay sealed for now")
    now = _(_NOW[table.stage]).format(asker=safe(table.responsible.name))
    if table.stage is Stage.INCOMPLETE and all(t.was_interrupted for t in table.turns_with(Status.FAILED)):
        now = _("A seat was stopped: choose what to do in the thread")
    needs_both = table.sealed and table.stage is Stage.INCOMPLETE
    return f"{_(_NOW[Stage.SEALED])} · {now}" if needs_both else now


def _flags(table: PublicRoundtable) -> list[Json]:
    """What the command took off the question, right below it, so that a word which was lost is seen at once."""
    if not (flags := str(table.command_flags)):
        return []
    return [plain_context(_("Taken as flags: {flags}").format(flags=flags), FLAGS_CHARS)]


def _gaps(table: PublicRoundtable) -> list[Json]:
    """The sources that the seats did not get whole, and seats that are no longer of different families."""
    sources = (
        gap.model_copy(update={"name": shorten(str(gap.name), SOURCE_NAME_CHARS)})
        for gap in source_gaps(table)
    )
    return warnings([*(gap.briefly for gap in sources), *merged_families(table)])


def _buttons(table: PublicRoundtable) -> list[Json]:
    """While work is under way the thread may have no controls, so the few buttons stand here."""
    if table.stage not in WORKING or controls(table):
        return []
    return [actions(*(action_button(action, table) for action in offered(table)))]
