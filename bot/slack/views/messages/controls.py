"""The Host's control message: what the table is waiting for, with one obvious next step."""

from bot.core.domain import steering
from bot.core.domain.models import Status, Turn
from bot.core.domain.roundtable import Roundtable, Stage
from bot.core.render import phrases
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, context, local_time, safe, section
from bot.slack.views.messages.post import Message
from bot.slack.views.messages.questions import public_question

DELETE_WARNING = "This removes the stored roundtable, the bot's messages and the record, for good."
ARCHIVE_WARNING = "The git archive keeps its copy in its history."


def controls(table: Roundtable) -> Message | None:
    ref = Ref(id=table.id, step=table.step)
    blocks = _for_stage(table, ref)
    if table.sealed and table.stage not in (Stage.ASKING, Stage.READING, Stage.BRIEFING):
        blocks += _sealed(table, ref)
    if not blocks:
        return None
    waits_for = f"<@{table.asker.id}>, this" if table.stage is Stage.ASKING else "The"
    return Message(f"{waits_for} roundtable is waiting for a next step.", blocks)


def delete_button(table: Roundtable) -> Json:
    warning = f"{DELETE_WARNING} {ARCHIVE_WARNING}" if table.archive_done else DELETE_WARNING
    return button("Delete", "delete", Ref(id=table.id), confirm=warning)


def record_button(table: Roundtable) -> Json:
    return button("Get record", "record", Ref(id=table.id, item=table.record_edition))


def _for_stage(table: Roundtable, ref: Ref) -> list[Json]:
    match table.stage:
        case Stage.ASKING:
            return public_question(table)
        case Stage.ANSWERING | Stage.NO_QUORUM | Stage.INCOMPLETE:
            return _gaps(table, ref)
        case Stage.OPEN:
            return _open(table, ref)
        case Stage.HOST_FAILED:
            problem = safe(table.drafts[table.awaited_draft or 0].problem, 1500)
            return [
                section(f":x: *No Host could write the synthesis:* {problem}. The answers are all kept."),
                actions(button("Retry", "retry", ref, primary=True), *_rounds(table, ref), _stop(ref)),
            ]
        case Stage.CONCLUDED | Stage.STOPPED:
            return _closed(table, ref)
        case _:
            return []


def _gaps(table: Roundtable, ref: Ref) -> list[Json]:
    short = table.stage is Stage.NO_QUORUM
    turns = [turn for turn in steering.pastable(table) if short or turn.status is not Status.DISABLED]
    if not turns and not short:
        return []
    # While other seats are still at work, going on would throw their answers away.
    may_go_on = table.has_quorum and all(turn in turns for turn in table.turns_with(Status.PENDING))
    return [
        *(_gap(table, turn) for turn in turns),
        *([context(phrases.shortfall(table))] if short else []),
        actions(
            button("Retry", "retry", ref, primary=True) if table.turns_with(Status.FAILED) else None,
            button("Continue", "continue", ref) if may_go_on else None,
            _stop(ref),
        ),
    ]


def _gap(table: Roundtable, turn: Turn) -> Json:
    label = f"*@{safe(turn.label)}*"
    if turn.failure:
        line = f":x: {label} failed: *{turn.failure.cause}.* {safe(turn.failure.detail, 600)}"
    elif turn.status is Status.DISABLED:
        line = f":no_entry_sign: {label} is disabled."
    else:
        line = f":clipboard: {label} is a paste seat: run its prompt yourself, and paste what it says."
    return section(line, button("Paste answer", "paste", Ref(id=table.id, item=turn.id)))


def _open(table: Roundtable, ref: Ref) -> list[Json]:
    failed = table.turns_with(Status.FAILED)
    hint = "Have the Host set out where the seats agree and differ, or let them respond first."
    return [
        *(_gap(table, turn) for turn in failed if table.is_panel),  # A panel went on without asking.
        section(f"*{_news(table)}* {hint}"),
        actions(button("Synthesize", "synthesize", ref, primary=True), *_rounds(table, ref)),
        actions(
            button("Retry", "retry", ref) if failed else None,
            _decide(table) if table.synthesis else None,
            button("Add my position", "position", ref),
            button("Add source", "add_source", ref),
            record_button(table),
            _stop(ref),
        ),
    ]


def _news(table: Roundtable) -> str:
    if table.synthesis and table.synthesis.input_fingerprint == table.input_fingerprint:
        return "The table is open again."
    if not table.turns_with(Status.OK):
        return f"Nobody replied in round {len(table.rounds)}."
    return "The answers are in." if len(table.rounds) == 1 else f"Round {len(table.rounds)} is in."


def _closed(table: Roundtable, ref: Ref) -> list[Json]:
    lead = "A roundtable only advises. What does the team decide?" if table.concluded else "Stopped."
    return [
        context("The decision is recorded." if table.decision else lead),
        actions(
            _decide(table),
            None if table.sealed else button("Add my position", "position", ref),
            button("Reopen", "reopen", ref),
            record_button(table),
            delete_button(table),
        ),
    ]


def _sealed(table: Roundtable, ref: Ref) -> list[Json]:
    assert table.sealed_until
    until = f"until {safe(table.asker.name)} reveals them, or {local_time(table.sealed_until)}"
    more = [button("Add source", "add_source", ref), record_button(table), _stop(ref)]
    return [
        section(f":lock: *What would you do?* Answers and positions stay sealed {until}."),
        actions(button("Add my position", "position", ref, primary=True), button("Reveal", "reveal", ref)),
        *([actions(*more)] if table.stage is Stage.SEALED else []),
    ]


def _rounds(table: Roundtable, ref: Ref) -> list[Json]:
    if not steering.possible_responders(table):
        return []
    return [button("Response round", "round", ref), button("Interject", "interject", ref)]


def _decide(table: Roundtable) -> Json:
    ref = Ref(id=table.id, item=len(table.decisions))
    if table.decision:
        return button("Amend decision", "decide", ref)
    return button("Record decision", "decide", ref, primary=table.concluded)


def _stop(ref: Ref) -> Json:
    return button("Stop", "stop", ref)
