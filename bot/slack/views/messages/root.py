"""The one message in the channel: who asked what, what each seat says, and in the end, what came of it."""

from bot.core.domain.actions import CONTINUE, STOP, offered
from bot.core.domain.models import Status
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.record_renewal import is_out_of_date
from bot.core.domain.state import WORKING, Stage
from bot.core.formatting import shorten
from bot.core.i18n import N_, _
from bot.core.punctuation import labelled
from bot.core.render import phrases
from bot.core.stored_text import source_name
from bot.core.synthesis.gaps import merged_families, source_gaps
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, link, plain_text, safe, section
from bot.slack.views.buttons import action_button
from bot.slack.views.messages.controls import controls
from bot.slack.views.messages.headline import decision, headline
from bot.slack.views.messages.post import Message
from bot.slack.views.messages.verdicts import Address, seat_statuses, seat_verdicts
from bot.slack.views.text import fallback, typed_block
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import emoji, rich_line

QUESTION_CHARS = 500
QUESTION_LINES = 8
SOURCE_NAME_CHARS = 80
OPTIONS_CHARS = 500

_NOW = {
    Stage.ASKING: N_("Waiting for {asker} to confirm, in the thread"),
    Stage.READING: N_("Reading the sources"),
    Stage.BRIEFING: N_("The Host is drawing a topic brief"),
    Stage.ANSWERING: N_("Answers land in the thread"),
    Stage.NO_QUORUM: N_("Too few answers for a synthesis: see the thread"),
    Stage.INCOMPLETE: N_("A seat failed: choose what to do in the thread"),
    Stage.SEALED: N_("Sealed: add your own position in the thread"),
    Stage.OPEN: N_("Your turn: read the answers and steer in the thread"),
    Stage.SYNTHESIZING: N_("The Host is writing the synthesis"),
    Stage.HOST_FAILED: N_("The synthesis failed: retry in the thread"),
    Stage.CONCLUDED: N_("Answers and full synthesis in the thread"),
    Stage.STOPPED: N_("Stopped"),
}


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
        name=table.asker.name, panel=phrases.panel_kind(table)
    )
    if replacement:
        body = [
            section(f"_{_('The first message was deleted, so the roundtable goes on here.')}_"),
            seat_statuses(table),
        ]
    else:
        body = [
            typed_block(shortened(table.question)),
            *_options(table),
            *_gaps(table),
            *seat_verdicts(view, address),
            *decision(table.decision),
            *headline(view),
        ]
    is_current = record_is_newest and not is_out_of_date(table)
    record = (
        link(record_link, _("Record") if is_current else _("Record (out of date)")) if record_link else ""
    )
    # The cost waits for the confirmations too, or each of them would take one of Slack's scarce edits.
    is_spending = table.stage in WORKING or table.drafts_to_confirm
    cost = phrases.cost(table.cost) if table.cost.usd and not is_spending else ""
    small_print = context(" · ".join(filter(None, [_now(table), record, cost])))
    blocks = [context(safe(opening)), *body, small_print, *_buttons(table)]
    summary = opening if replacement else labelled(opening, table.question)
    return Message(fallback(summary), blocks, sender=None, icon=None)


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


def _options(table: PublicRoundtable) -> list[Json]:
    """What the command took off the question, right below it, so that a word which was lost is seen at once."""
    if not (options := str(table.command_options)):
        return []
    line = _("Taken as options: {options}").format(options=options)
    return [{"type": "context", "elements": [plain_text(line, OPTIONS_CHARS)]}]


def _gaps(table: PublicRoundtable) -> list[Json]:
    """The sources that the seats did not get whole, and seats that are no longer of different families."""
    sources = (
        gap.model_copy(update={"name": shorten(source_name(gap.name), SOURCE_NAME_CHARS)})
        for gap in source_gaps(table)
    )
    lines = [*(gap.briefly for gap in sources), *map(str, merged_families(table))]
    return [rich_text([rich_line(emoji("warning"), f" {line}") for line in lines])] if lines else []


def _buttons(table: PublicRoundtable) -> list[Json]:
    """While work is under way the thread may have no controls, so the buttons stand here."""
    if table.stage not in WORKING:
        return []
    shown = offered(table)
    if controls(table):
        shown = [action for action in shown if action in (CONTINUE, STOP)]
    return [actions(*(action_button(action, table) for action in shown))]
