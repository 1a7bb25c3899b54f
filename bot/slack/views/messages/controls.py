"""The Host's control message: what the roundtable is waiting for, and the buttons for the actions on offer."""

from bot.core.domain import actions, steering
from bot.core.domain.models import Status, Turn
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.record_renewal import is_out_of_date
from bot.core.domain.state import Stage
from bot.core.i18n import _, ngettext
from bot.core.punctuation import without_full_stop
from bot.core.render import phrases
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, local_time, mention, safe, section
from bot.slack.views.buttons import action_button, button_rows
from bot.slack.views.messages.post import Message
from bot.slack.views.messages.questions import public_question


def controls(table: PublicRoundtable) -> Message | None:
    """None while the roundtable waits for nobody. The channel message then carries the buttons.

    The controls are deleted at every step, and Slack may not delete a message that has a custom name, so they
    go under the app's own.
    """
    if table.stage is Stage.ASKING:
        summary = _("{asker}, this roundtable is waiting for a next step.").format(
            asker=mention(table.responsible)
        )
        return Message(summary, public_question(table), sender=None, icon=None)
    offered = actions.offered(table)
    blocks = _missing_answers(table) if actions.PASTE in offered else []
    if actions.REPLACE_PASTE in offered:
        blocks += _replaceable_answers(table)
    blocks += _situation(table)
    if actions.SYNTHESIZE_WITH_REPLIES in offered:
        blocks.append(_unread_replies(table.unread_replies))
    if actions.REVEAL in offered:
        blocks.append(_seal(table))
    if not blocks:
        return None
    if is_out_of_date(table):
        blocks.append(
            context(":warning: " + _("The attached record is out of date: it lacks the latest steps."))
        )
    # Each missing or pasted answer has a button of its own.
    blocks += button_rows(
        (each for each in offered if each not in (actions.PASTE, actions.REPLACE_PASTE)), table
    )
    return Message(_("The roundtable is waiting for a next step."), blocks, sender=None, icon=None)


def _situation(table: PublicRoundtable) -> list[Json]:
    match table.stage:
        case Stage.NO_QUORUM:
            return [context(phrases.shortfall(table))]
        case Stage.OPEN:
            hint = _("Have the Host set out where the seats agree and differ, or let them respond first.")
            return [section(f"*{_news(table)}* {hint}")]
        case Stage.HOST_FAILED if table.failed_draft:
            line = _("*No Host could write the synthesis:* {problem}. The answers are all kept.")
            return [
                section(
                    ":x: "
                    + line.format(problem=safe(without_full_stop(str(table.failed_draft.problem)), 1500))
                )
            ]
        case Stage.CONCLUDED | Stage.STOPPED if table.decision:
            return [context(_("The decision is recorded."))]
        case Stage.CONCLUDED:
            return [context(_("A roundtable only advises. What does the team decide?"))]
        case Stage.STOPPED:
            return [context(_("Stopped."))]
        case _:
            return []


def _unread_replies(count: int) -> Json:
    sentence = ngettext(
        "The synthesis has not read {count} reply in this thread.",
        "The synthesis has not read {count} replies in this thread.",
        count,
    )
    return context(sentence.format(count=count))


def _missing_answers(table: PublicRoundtable) -> list[Json]:
    """A disabled seat is no reason to interrupt the team while the others are answering."""
    turns = steering.pastable(table)
    if table.stage is Stage.ANSWERING:
        turns = [turn for turn in turns if turn.status is not Status.DISABLED]
    return [section(_why_missing(turn), action_button(actions.PASTE, table, item=turn.id)) for turn in turns]


def _replaceable_answers(table: PublicRoundtable) -> list[Json]:
    line = _("{name} can replace the answer of {seat} until a round or a synthesis has read it.")
    return [
        section(
            line.format(name=safe(turn.pasted_by.name), seat=f"*@{safe(turn.label)}*"),
            action_button(actions.REPLACE_PASTE, table, item=turn.id),
        )
        for turn in steering.replaceable(table)
        if turn.pasted_by
    ]


def _why_missing(turn: Turn) -> str:
    label = f"*@{safe(turn.label)}*"
    if turn.failure and turn.was_interrupted:
        line = _("{seat} was {cause} before it answered.").format(seat=label, cause=turn.failure.cause)
        return f":white_circle: {line}"
    if turn.failure:
        line = _("{seat} failed: *{cause}.*").format(seat=label, cause=turn.failure.cause)
        return f":x: {line} {safe(str(turn.failure.detail or ''), 600)}"
    if turn.status is Status.DISABLED:
        return ":no_entry_sign: " + _("{seat} is disabled.").format(seat=label)
    line = _("{seat} is a paste seat: run its prompt yourself, and paste what it says.")
    return ":clipboard: " + line.format(seat=label)


def _news(table: PublicRoundtable) -> str:
    if table.synthesis and table.synthesis.input_fingerprint == table.input_fingerprint:
        return _("The table is open again.")
    if not table.turns_with(Status.OK):
        return _("Nobody replied in round {round}.").format(round=len(table.rounds))
    if len(table.rounds) == 1:
        return _("The answers are in.")
    return _("Round {round} is in.").format(round=len(table.rounds))


def _seal(table: PublicRoundtable) -> Json:
    assert table.sealed_until
    line = _(
        "*What would you do?* Answers and positions stay sealed until {asker} reveals them, or {deadline}."
    )
    if table.responsible.is_client:
        line = _(
            "*What would you do?* Answers and positions stay sealed until one of you reveals them, or {deadline}."
        )
    return section(
        ":lock: " + line.format(asker=safe(table.responsible.name), deadline=local_time(table.sealed_until))
    )
