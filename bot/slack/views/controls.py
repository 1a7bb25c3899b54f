"""The buttons for the table of actions, the questions for the asker, and the control message."""

from bot.core.formatting import labelled, labels, listing, shorten, without_full_stop
from bot.core.i18n import _, ngettext
from bot.positions.rules import REVEAL
from bot.record.rules import is_out_of_date
from bot.slack.client.api import Json
from bot.slack.views import blocks
from bot.slack.views.blocks import Ref, button, context, local_time, mention, safe, section
from bot.slack.views.post import Message
from bot.slack.views.text import bold, clip, emoji, rich_line, rich_text, typed_block
from bot.sources.models import Source
from bot.sources.rules import TAKE_OUT_SOURCE
from bot.table import actions, gates, steering
from bot.table.action import ENDED, AnyAction
from bot.table.jobs import side_calls
from bot.table.models import Gate, Status, Turn
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable, RoundtableState, Stage
from bot.table.wording import secret_concern, shortfall, source_state
from bot.text.credentials import redact

MENU = "menu"
MAX_BRIEF_SHOWN = 9_000
SOURCE_NAME_CHARS = 120
SOURCE_STATE_CHARS = 300
SEARCH_CONCERN_CHARS = 1_500


def action_button(action: AnyAction, table: RoundtableState, *, primary: bool = False, item: int = 0) -> Json:
    """A button that takes this action on the roundtable as it stands now. `item` names a turn, if it needs one."""
    return blocks.button(
        action.label_for(table).text,
        action.id,
        _ref(action, table, item),
        primary=primary,
        confirm=action.warning(table) if action.warning else "",
    )


def _ref(action: AnyAction, table: RoundtableState, item: int) -> Ref:
    return Ref(
        id=table.id, step=table.step, item=table.record_edition if action is actions.GET_RECORD else item
    )


def steering_row(table: RoundtableState) -> Json:
    """A button for each obvious next step, the first of them primary, and one menu for all else that is offered."""
    next_steps = actions.next_steps(table)
    buttons: list[Json] = []
    entries: dict[str, str] = {}
    for action in actions.offered(table):
        for number, (label, item) in enumerate(_variants(action, table)):
            ref = _ref(action, table, item)
            if action in next_steps and number == 0:
                buttons.append(button(label, action.id, ref, primary=not buttons))
            else:
                ref.key = action.id
                entries[str(ref)] = label
    return blocks.actions(*buttons, blocks.menu(_("More"), MENU, entries))


def _variants(action: AnyAction, table: RoundtableState) -> list[tuple[str, int]]:
    """An action on a seat's answer is offered once for each such answer. Each has a label and the turn's id."""
    label = action.label_for(table).text
    if action not in (actions.PASTE, actions.REPLACE_PASTE):
        return [(label, 0)]
    turns = steering.pastable(table) if action is actions.PASTE else steering.replaceable(table)
    return [(labelled(label, f"@{turn.label}") if len(turns) > 1 else label, turn.id) for turn in turns]


def confirmation(action: AnyAction, table: RoundtableState) -> Json:
    """An entry of a menu cannot ask for confirmation as a button can, so this dialog does."""
    assert action.warning
    label = action.label_for(table).text
    warning = {"type": "section", "text": blocks.plain_text(action.warning(table), blocks.MAX_TEXT)}
    go_on = button(label, action.id, _ref(action, table, 0)) | {"style": "danger"}
    return blocks.modal(f"{label}?", [warning, blocks.actions(go_on)])


def public_question(table: PublicRoundtable) -> list[Json]:
    asker = mention(table.responsible)
    if table.gate is Gate.SOURCES:
        ask = _("{asker}, *this is what the seats would get.* Go on with it?").format(asker=asker)
        return [section(ask), *source_list(gates.new_sources(table)), steering_row(table)]
    if table.gate is Gate.BRIEF and table.brief:
        ask = _("{asker}, *is this the decision?* The panel gets this brief beside your question.")
        brief = typed_block(clip(str(table.brief.text), MAX_BRIEF_SHOWN))
        return [section(ask.format(asker=asker)), brief, steering_row(table)]
    if table.gate is Gate.SEARCH:
        seats = safe(labels(each.label for each in gates.searchers(table)))
        return [
            section(_("{asker}, *may {seats} search the web?*").format(asker=asker, seats=seats)),
            rich_text([rich_line(clip(gates.search_concern(table), SEARCH_CONCERN_CHARS))]),
            steering_row(table),
        ]
    ask = _("Waiting for {asker} to answer a private question.").format(asker=asker)
    ways_out = (action for action in (TAKE_OUT_SOURCE, actions.STOP) if action.is_offered(table))
    return [
        section(ask),
        blocks.actions(review_button(table), *(action_button(each, table) for each in ways_out)),
    ]


def review_button(table: PublicRoundtable) -> Json:
    return button(_("Review"), "review", Ref(id=table.id, step=table.step), primary=True)


def private_question(table: Roundtable) -> list[Json]:
    """Only the asker is shown this, so it is drawn from the whole roundtable, with the sources' names."""
    assert table.gate
    shown, kind = [], safe(_(table.credential)) if table.credential else ""
    # Whoever answers for a program has not seen its words.
    if table.awaits_credential_check and table.client:
        ask = _(
            "*{client} named you as responsible for this question, which seems to hold {credential}.* "
            "Nothing has been posted or sent. If it is real, cancel."
        ).format(client=safe(table.asker.name), credential=kind)
        shown = [typed_block(clip(redact("\n\n".join(table.asked_texts)), MAX_BRIEF_SHOWN))]
    elif table.awaits_credential_check:
        ask = _(
            "*Your question seems to hold {kind}.* Nothing has been posted or sent. If it is real, cancel "
            "and ask again without it."
        ).format(kind=kind)
    elif gates.holds_only_unchecked_pictures(table):
        ask = _("*A picture could not be checked for secrets.* It has not been sent to any seat.")
    elif table.gate is Gate.CREDENTIAL:
        ask = _("*A source seems to hold a credential.* It has not been sent to any seat.")
    else:
        ask = _(
            "*Not everyone here can see this source.* The answers may quote it, in a thread that they can read."
        )
    found = [
        rich_line(f"• {_name(each)}", f": {concern}" if (concern := secret_concern(each)) else "")
        for each in gates.concerned(table, table.gate)
    ]
    buttons = blocks.actions(
        action_button(actions.DECLINE, table, primary=True), action_button(actions.APPROVE, table)
    )
    listed = [rich_text(found)] if found else []
    return [section(ask), *listed, *shown, buttons]


def source_list(sources: list[Source]) -> list[Json]:
    """A line for each source. It is rich text, so a name such as `__init__.py` is not read as markup."""
    lines = [
        rich_line(
            emoji("page_facing_up" if source.status == "read" else "warning"),
            " ",
            bold(_name(source)),
            f" · {clip(source_state(source), SOURCE_STATE_CHARS)}",
        )
        for source in sources
    ]
    return [rich_text(lines)] if lines else []


def _name(source: Source) -> str:
    """Slack refuses an empty run of rich text, so a source without a name gets a general one."""
    return shorten(str(source.name), SOURCE_NAME_CHARS) or _("A source")


def controls(table: PublicRoundtable) -> Message | None:
    """None while the roundtable waits for nobody. The channel message then carries the buttons.

    The controls are deleted at every step, and Slack may not delete a message that has a custom name, so they
    go under the app's own.
    """
    if table.stage is Stage.ASKING:
        waiting = _("{asker}, this roundtable is waiting for a next step.")
        return Message(public_question(table), notification=waiting.format(asker=mention(table.responsible)))
    offered = actions.offered(table)
    blocks = _missing_answers(table) if actions.PASTE in offered and table.stage not in ENDED else []
    if actions.REPLACE_PASTE in offered:
        blocks += _replaceable_answers(table)
    blocks += _situation(table)
    if actions.SYNTHESIZE_WITH_REPLIES in offered and table.stage is Stage.CONCLUDED:
        blocks.append(_unread(table))
    for kind in side_calls(table):
        if kind.status:
            blocks.append(context(f":hourglass_flowing_sand: {safe(kind.status(table))}"))
    if REVEAL in offered:
        blocks.append(_seal(table))
    if not blocks:
        return None
    if is_out_of_date(table):
        blocks.append(
            context(":warning: " + _("The attached record is out of date: it lacks the latest steps."))
        )
    blocks.append(steering_row(table))
    return Message(blocks)


def _situation(table: PublicRoundtable) -> list[Json]:
    match table.stage:
        case Stage.NO_QUORUM:
            return [context(shortfall(table))]
        case Stage.OPEN:
            return [section(f"*{_news(table)}*")]
        case Stage.HOST_FAILED if table.failed_draft:
            line = _("*No Host could write the synthesis:* {problem}. The answers are all kept.")
            problem = safe(without_full_stop(str(table.failed_draft.problem)), 1500)
            return [section(":x: " + line.format(problem=problem))]
        case Stage.CONCLUDED | Stage.STOPPED if table.decision:
            if table.decision.superseded_by:
                return [context(_("This decision is superseded."))]
            return [context(_("The decision is recorded."))]
        case Stage.CONCLUDED if table.awaits_facts:
            return [context(_("The advice depends on facts that only you know."))]
        case Stage.CONCLUDED:
            return [context(_("What does the team decide?"))]
        case Stage.STOPPED:
            return [context(_("Stopped."))]
        case _:
            return []


def _unread(table: PublicRoundtable) -> Json:
    replies, positions = table.unread_replies, table.unread_positions
    counts = {
        ngettext("{count} reply", "{count} replies", replies): replies,
        ngettext("{count} position", "{count} positions", positions): positions,
    }
    unread = listing(phrase.format(count=count) for phrase, count in counts.items() if count)
    return context(_("The synthesis has not read {unread} in this thread.").format(unread=unread))


def _missing_answers(table: PublicRoundtable) -> list[Json]:
    """A disabled seat is no reason to interrupt the team while the others are answering."""
    turns = steering.pastable(table)
    if table.stage is Stage.ANSWERING:
        turns = [turn for turn in turns if turn.status is not Status.DISABLED]
    return [section(_why_missing(turn)) for turn in turns]


def _replaceable_answers(table: PublicRoundtable) -> list[Json]:
    line = _("{name} can replace the answer of {seat} until a round or a synthesis has read it.")
    return [
        context(line.format(name=safe(turn.pasted_by.name), seat=f"*@{safe(turn.label)}*"))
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
    if table.synthesis and table.synthesis.basis == table.basis:
        return _("The table is open again.")
    if not table.turns_with(Status.OK):
        return _("Nobody replied in round {round}.").format(round=len(table.rounds))
    if table.is_just_revised:
        return _("The new version is checked.")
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
