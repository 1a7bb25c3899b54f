"""The one message in the channel: who asked what, how each seat is doing, and in the end, what came of it."""

from bot.core.domain.actions import CONTINUE, STOP, offered
from bot.core.domain.draft import Headline
from bot.core.domain.models import Participant, Status
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import WORKING, Stage
from bot.core.formatting import labels, shorten
from bot.core.i18n import _
from bot.core.render import phrases
from bot.core.synthesis.gaps import merged_families, source_gaps
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, link, safe, section, sections
from bot.slack.views.buttons import action_button
from bot.slack.views.messages.controls import controls
from bot.slack.views.messages.post import Message
from bot.slack.views.text import fallback, labelled_block, typed_block

QUESTION_CHARS = 500
QUESTION_LINES = 8
SOURCE_NAME_CHARS = 80
DECISION_CHARS = 300
DECISION_LINES = 5

_NOW = {
    Stage.ASKING: "Waiting for {asker} to confirm, in the thread",
    Stage.READING: "Reading the sources",
    Stage.BRIEFING: "The Host is drawing a topic brief",
    Stage.ANSWERING: "Answers land in the thread",
    Stage.NO_QUORUM: "Too few answers for a synthesis: see the thread",
    Stage.INCOMPLETE: "A seat failed: choose what to do in the thread",
    Stage.SEALED: "Sealed: add your own position in the thread",
    Stage.OPEN: "Your turn: read the answers and steer in the thread",
    Stage.SYNTHESIZING: "The Host is writing the synthesis",
    Stage.HOST_FAILED: "The synthesis failed: retry in the thread",
    Stage.CONCLUDED: "Answers and full synthesis in the thread",
    Stage.STOPPED: "Stopped",
}


def root(table: PublicRoundtable, record_link: str | None, *, replacement: bool) -> Message:
    """A `replacement` stands in for a root that someone deleted, so it does not repeat the question."""
    opening = f"{table.asker.name} asks {f'a {phrases.panel_kind(table)}' if table.is_panel else 'the table'}"
    question = section("_The first message was deleted, so the roundtable goes on here._")
    if not replacement:
        question = typed_block(shortened(table.question))
    record = link(record_link, "Record") if record_link else ""
    cost = phrases.total_cost(table) if table.spent_usd and table.stage not in WORKING else ""
    blocks = [
        context(safe(opening)),
        question,
        context(*(_status(table, each) for each in table.participants)),
        *([] if replacement else [*_gaps(table), *_decision(table), *_outcome(table)]),
        context(" · ".join(filter(None, [_now(table), record, cost]))),
        *_buttons(table),
    ]
    summary = opening if replacement else f"{opening}: {table.question}"
    return Message(fallback(summary), blocks, sender=None, icon=None)


def shortened(question: str) -> str:
    """As much of a question as the channel is shown. The thread has the rest."""
    return excerpt(question, QUESTION_CHARS, QUESTION_LINES)


def _now(table: PublicRoundtable) -> str:
    if table.sealed and table.stage is Stage.ANSWERING:
        return "The answers stay sealed for now"
    now = _NOW[table.stage].format(asker=safe(table.asker.name))
    needs_both = table.sealed and table.stage is Stage.INCOMPLETE
    return f"{_NOW[Stage.SEALED]} · {now}" if needs_both else now


def _status(table: PublicRoundtable, who: Participant) -> str:
    turn, label = table.latest_turn(who.label), f"*@{safe(who.label)}*"
    if who.disabled and not (turn and turn.pasted_by):
        return f":no_entry_sign: {label} disabled"
    if turn is None:
        return f":white_circle: {label}"
    if turn.failure:
        return f":x: {label} {turn.failure.cause}"
    if turn.status is Status.OK:
        return f":white_check_mark: {label}"
    doing = {"paste": "needs a paste", "mailbox": "invited"}.get(
        who.route, "searching" if who.search else "thinking"
    )
    return f":hourglass_flowing_sand: {label} {doing}"


def _gaps(table: PublicRoundtable) -> list[Json]:
    """The sources that the seats did not get whole, and seats that are no longer of different families."""
    sources = (
        gap.model_copy(update={"name": shorten(gap.name, SOURCE_NAME_CHARS)}) for gap in source_gaps(table)
    )
    lines = [*(gap.briefly for gap in sources), *map(str, merged_families(table))]
    return sections(f":warning: {safe(line)}" for line in lines)


def _decision(table: PublicRoundtable) -> list[Json]:
    if not (made := table.decision):
        return []
    revisit = f", revisit {made.revisit_on}" if made.revisit_on and not made.outcome else ""
    what = f"{excerpt(made.what, DECISION_CHARS, DECISION_LINES)} (owner: {made.owner.name}{revisit})"
    outcome = excerpt(made.outcome.text, DECISION_CHARS, DECISION_LINES) if made.outcome else ""
    return labelled_block([("Decision", what), ("Outcome", outcome)])


def _outcome(table: PublicRoundtable) -> list[Json]:
    """What was recommended, and the shape of the debate: a block each, to be skimmed."""
    groups: list[dict[str, object]] = []
    if table.synthesis:
        found = table.synthesis.headline
        caveat = ", before the latest answers" if table.is_outdated(table.synthesis) else ""
        groups.append({f"Recommendation{caveat}": found.recommendation})
        groups.append(
            {"Agreement": found.agreement, "Divergence": found.divergence, "Uncertainty": found.uncertainty}
        )
        groups.append({_("Right of reply"): _replies(found)})
    lines = (
        [f"*{name}:* {safe(str(text), 700)}" for name, text in group.items() if text] for group in groups
    )
    return [block for group in lines for block in sections(group)]


def _replies(headline: Headline) -> str:
    sentences = {
        _("The synthesis has statements that are disputed by {seats}."): headline.disputed_by,
        _(
            "The Host left out an objection from {seats}, which now stands in the thread."
        ): headline.objections_by,
    }
    return " ".join(sentence.format(seats=labels(seats)) for sentence, seats in sentences.items() if seats)


def _buttons(table: PublicRoundtable) -> list[Json]:
    """While work is under way the thread may have no controls, so the buttons stand here."""
    if table.stage not in WORKING:
        return []
    shown = offered(table)
    if controls(table):
        shown = [action for action in shown if action in (CONTINUE, STOP)]
    return [actions(*(action_button(action, table) for action in shown))]
