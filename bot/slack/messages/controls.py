"""The Host's control message: what the table is waiting for, with one obvious next step."""

from bot.core import flow, gates, steering, words
from bot.core.parts import Gate, Source, Status
from bot.core.table import Roundtable, Stage
from bot.slack.api import Json
from bot.slack.blocks import Ref, actions, button, context, local_time, safe, section, sections
from bot.slack.messages.post import Message, host_says

DELETE_WARNING = "This removes the stored roundtable, the bot's messages and the record, for good."


def controls(table: Roundtable) -> Message | None:
    ref = Ref(id=table.id, step=table.step)
    blocks = _for_stage(table, ref)
    if table.sealed and table.stage not in (Stage.ASKING, Stage.READING, Stage.BRIEFING):
        blocks += _sealed(table, ref)
    if not blocks:
        return None
    waits_for = f"<@{table.asker.id}>, this" if table.stage is Stage.ASKING else "The"
    return Message(f"{waits_for} roundtable is waiting for a next step.", blocks)


def private_question(table: Roundtable) -> Message:
    """A gate that only the asker may see. `table` is the stored one, with the names of the sources."""
    ref = Ref(id=table.id, step=table.step)
    assert table.gate
    sources = gates.concerned(table, table.gate)
    if table.held:
        ask = (
            f"*Your question seems to hold {safe(table.credential or '')}.* Nothing has been posted or sent. "
            "If it is real, cancel and ask again without it."
        )
        yes, no = "Send anyway", "Cancel"
    elif table.gate is Gate.CREDENTIAL:
        ask = "*A source seems to hold a credential.* It has not been sent to any seat."
        yes, no = "Send anyway", "Leave it out"
    else:
        ask = "*Not everyone here can see this source.* The answers may quote it, in a thread that they can read."
        yes, no = "Continue", "Leave it out"
    found = [
        f"• {safe(each.name, 200)}" + (f": {safe(each.credential)}" if each.credential else "")
        for each in sources
    ]
    buttons = actions(button(no, "decline", ref, primary=True), button(yes, "approve", ref))
    return host_says("Roundtable has a private question for you.", *sections([ask, *found]), buttons)[0]


def source_lines(sources: list[Source]) -> list[str]:
    return [
        f"{':page_facing_up:' if source.status == 'read' else ':warning:'} *{safe(words.shorten(source.name, 120), 160)}*"
        f" · {safe(words.source_state(source), 300)}"
        for source in sources
    ]


def delete_button(table: Roundtable) -> Json:
    archived = " The git archive keeps its copy in its history." if table.archive_done else ""
    return button("Delete", "delete", Ref(id=table.id), confirm=DELETE_WARNING + archived)


def _for_stage(table: Roundtable, ref: Ref) -> list[Json]:
    match table.stage:
        case Stage.ASKING:
            return _gate(table, ref)
        case Stage.ANSWERING | Stage.SHORT | Stage.INCOMPLETE:
            return _gaps(table, ref)
        case Stage.OPEN:
            return _open(table, ref)
        case Stage.HOST_FAILED:
            problem = table.drafts[table.awaited_draft or 0].problem
            return [
                section(
                    f":x: *No Host could write the synthesis:* {safe(problem, 1500)}. The answers are all kept."
                ),
                actions(button("Retry", "retry", ref, primary=True), _round(ref), _stop(ref)),
            ]
        case Stage.CONCLUDED | Stage.STOPPED:
            return _closed(table, ref)
        case _:
            return []


def _gate(table: Roundtable, ref: Ref) -> list[Json]:
    asker, go_on = f"<@{table.asker.id}>", button("Continue", "approve", ref, primary=True)
    if table.gate is Gate.SOURCES:
        ask = f"{asker}, *this is what the seats would get.* Go on with it?"
        return [*sections([ask, *source_lines(gates.new_sources(table))]), actions(go_on, _stop(ref))]
    if table.gate is Gate.BRIEF and table.brief:
        return [
            section(f"{asker}, *is this the decision?* The panel gets this brief beside your question."),
            section(safe(table.brief.text, 3000)),
            actions(go_on, button("Edit brief", "edit_brief", ref), _stop(ref)),
        ]
    if table.gate is Gate.SEARCH:
        seats = safe(words.labels(each.label for each in gates.searchers(table)))
        return [
            section(f"{asker}, *may {seats} search the web?* {safe(gates.search_concern(table), 1500)}"),
            actions(
                button("Allow search", "approve", ref), button("Disable seat", "decline", ref), _stop(ref)
            ),
        ]
    ask = f"Waiting for {asker} to answer a private question."
    return [section(ask), actions(button("Review", "review", ref, primary=True), _stop(ref))]


def _gaps(table: Roundtable, ref: Ref) -> list[Json]:
    short = table.stage is Stage.SHORT
    turns = [turn for turn in steering.pastable(table) if short or turn.status is not Status.DISABLED]
    if not turns and not short:
        return []
    blocks = []
    for turn in turns:
        label = f"*@{safe(turn.label)}*"
        if turn.failure:
            line = f":x: {label} failed: *{turn.failure.cause}.* {safe(turn.failure.detail, 600)}"
        elif turn.status is Status.DISABLED:
            line = f":no_entry_sign: {label} is disabled."
        else:
            line = f":clipboard: {label} is a paste seat: run its prompt yourself, and paste what it says."
        blocks.append(section(line, button("Paste answer", "paste", Ref(id=table.id, item=turn.id))))
    if short:
        blocks.append(context(words.shortfall(table)))
    retry = button("Retry", "retry", ref, primary=True) if table.turns_with(Status.FAILED) else None
    go_on = button("Continue", "continue", ref) if table.has_quorum else None
    return [*blocks, actions(retry, go_on, _stop(ref))]


def _open(table: Roundtable, ref: Ref) -> list[Json]:
    lead = "The answers are in." if len(table.rounds) == 1 else f"Round {len(table.rounds)} is in."
    if table.synthesis and table.synthesis.basis == flow.basis(table):
        lead = "The table is open again."
    hint = "Have the Host set out where they agree and differ, or let the seats respond first."
    return [
        section(f"*{lead}* {hint}"),
        actions(
            button("Synthesize", "synthesize", ref, primary=True),
            _round(ref),
            button("Interject", "interject", ref),
        ),
        actions(
            button("Retry", "retry", ref) if table.turns_with(Status.FAILED) else None,
            _position(ref),
            button("Add source", "add_source", ref),
            _record(table),
            _stop(ref),
        ),
    ]


def _closed(table: Roundtable, ref: Ref) -> list[Json]:
    decide = Ref(id=table.id, item=len(table.decisions))
    if table.decision:
        lead, first = "The decision is recorded.", button("Amend decision", "decide", decide)
    else:
        lead = "A roundtable only advises. What does the team decide?" if table.concluded else "Stopped."
        first = button("Record decision", "decide", decide, primary=table.concluded)
    position = None if table.sealed else _position(ref)
    return [
        context(lead),
        actions(first, position, button("Reopen", "reopen", ref), _record(table), delete_button(table)),
    ]


def _sealed(table: Roundtable, ref: Ref) -> list[Json]:
    assert table.sealed_until
    until = f"until {safe(table.asker.name)} reveals them, or {local_time(table.sealed_until)}"
    waiting = table.stage is Stage.SEALED
    return [
        section(f":lock: *What would you do?* Answers and positions stay sealed {until}."),
        actions(
            button("Add my position", "position", ref, primary=True),
            button("Reveal", "reveal", ref),
            _stop(ref) if waiting else None,
        ),
    ]


def _round(ref: Ref) -> Json:
    return button("Response round", "round", ref)


def _position(ref: Ref) -> Json:
    return button("Add my position", "position", ref)


def _record(table: Roundtable) -> Json:
    return button("Get record", "record", Ref(id=table.id, item=table.record_edition))


def _stop(ref: Ref) -> Json:
    return button("Stop", "stop", ref)
