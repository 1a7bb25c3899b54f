"""What a roundtable is waiting for, in words, and the flags that answer in the asker's place."""

from functools import partial

from bot.core.domain import decisions, gates, steering
from bot.core.domain.models import Gate, Status
from bot.core.domain.roundtable import WORKING, Roundtable, Stage
from bot.core.render import phrases
from bot.engine.engine import Transition
from bot.terminal.order import Answers
from bot.terminal.screen import source_lines

_GATE_ADVICE = {
    Gate.CREDENTIAL: "If that is a false alarm, add --allow-credential.",
    Gate.SOURCES: "To go on with that, add --accept-sources.",
    Gate.SEARCH: "Add --allow-search, or --no-search to go on without that seat.",
}
_STAGE_ADVICE = {
    Stage.SEALED: "To reveal them, add --reveal.",
    Stage.NO_QUORUM: "To run the failed seats again, resume with --retry.",
    Stage.HOST_FAILED: "To ask the Host again, resume with --retry.",
}


def is_busy(table: Roundtable) -> bool:
    """Whether something is running, so that the roundtable will move without anyone's help."""
    if table.stage is Stage.ANSWERING:
        return any(table.participant(turn.label).route == "api" for turn in table.turns_with(Status.PENDING))
    return table.stage in WORKING


def situation(table: Roundtable) -> str:
    match table.stage:
        case Stage.ASKING:
            return _question(table)
        case Stage.ANSWERING:
            return f"Waiting for {phrases.labels(turn.label for turn in table.turns_with(Status.PENDING))}."
        case Stage.NO_QUORUM:
            return phrases.shortfall(table)
        case Stage.INCOMPLETE:
            return f"No answer from {phrases.failures(table.turns_with(Status.FAILED))}."
        case Stage.SEALED:
            return "The answers are in, and sealed."
        case Stage.OPEN:
            return "The answers are in. The Host can set them side by side, or the seats can respond first."
        case Stage.HOST_FAILED:
            return f"No Host could write the synthesis: {table.drafts[table.awaited_draft or 0].problem}."
        case Stage.CONCLUDED:
            return "The decision is recorded." if table.decision else "A roundtable only advises. You decide."
        case Stage.STOPPED:
            return "The roundtable was stopped."
        case _:
            return "Work is under way."


def advice(table: Roundtable) -> str:
    """For a run that nobody attends: how to get past this point."""
    flag = (
        _GATE_ADVICE.get(table.gate) if table.gate and not table.stopped else _STAGE_ADVICE.get(table.stage)
    )
    return f"{situation(table)}\n{flag or 'To go on, resume it on a terminal.'}"


def by_flag(table: Roundtable, answers: Answers) -> Transition | None:
    if table.stage is Stage.SEALED and answers.reveal:
        return partial(decisions.reveal, by=table.asker)
    if table.stage is not Stage.ASKING:
        return None
    approves = {
        Gate.CREDENTIAL: answers.allow_credential or None,
        Gate.SOURCES: answers.accept_sources or None,
        Gate.SEARCH: answers.search,
    }
    if table.gate is None or (verdict := approves.get(table.gate)) is None:
        return None
    return partial(gates.approve if verdict else gates.decline, by=table.asker, step=table.step)


def unsteered(table: Roundtable) -> Transition | None:
    """What `--auto` does for a resumed roundtable that was opened without it."""
    if table.stage is Stage.ASKING and table.gate is Gate.BRIEF:
        return _skip_brief
    step = {Stage.INCOMPLETE: steering.go_on, Stage.OPEN: steering.synthesize}.get(table.stage)
    return partial(step, by=table.asker, step=table.step) if step else None


def _skip_brief(table: Roundtable) -> None:
    table.auto = True
    table.add_event("brief")


def _question(table: Roundtable) -> str:
    if table.awaits_credential_check:
        return f"Your question seems to hold {table.credential}. Nothing has been stored or sent."
    match table.gate:
        case Gate.CREDENTIAL:
            found = (f"- {each.name}: {each.credential}" for each in gates.concerned(table, Gate.CREDENTIAL))
            return "\n".join(["A source seems to hold a credential. No seat has been sent it.", *found])
        case Gate.SEARCH:
            seats = phrases.labels(each.label for each in gates.searchers(table))
            return f"May {seats} search the web? {gates.search_concern(table)}"
        case Gate.BRIEF if table.brief:
            return (
                f"Is this the decision? The panel gets this brief beside your question.\n{table.brief.text}"
            )
        case _:
            return f"This is what the seats would get:\n{source_lines(gates.new_sources(table))}"
