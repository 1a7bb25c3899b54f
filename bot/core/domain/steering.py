"""What people do to a running roundtable. Each transition either happens whole or raises a `Refusal`."""

from dataclasses import dataclass

from bot.core.domain import flow
from bot.core.domain.model_call import Answer, Cause, Failure
from bot.core.domain.models import Person, Round, Status, Turn
from bot.core.domain.results import accept
from bot.core.domain.roundtable import Roundtable, Stage
from bot.core.domain.source import Source
from bot.core.errors import Refusal, Stale
from bot.core.prompts import blinding
from bot.core.render.phrases import count, failures, labels
from bot.core.text.reasoning import strip_reasoning

OUTSIDER = "A roundtable spends this team's money, so only its own members may start or steer one."
MAX_CARRIED = 100
MAX_SOURCES = 20
MAX_PASTED_CHARS = 200_000

_MOVED_ON = {
    Stage.ASKING: "it is waiting for the asker",
    Stage.READING: "sources are being read",
    Stage.BRIEFING: "the Host is drawing the topic brief",
    Stage.ANSWERING: "the seats are answering",
    Stage.NO_QUORUM: "too few seats have answered",
    Stage.INCOMPLETE: "a failed seat needs a decision first",
    Stage.SEALED: "the answers are still sealed",
    Stage.OPEN: "it is waiting for the team's next step",
    Stage.SYNTHESIZING: "the Host is writing the synthesis",
    Stage.HOST_FAILED: "the synthesis failed",
    Stage.CONCLUDED: "the synthesis is written",
    Stage.STOPPED: "it was stopped",
    Stage.DELETED: "it was deleted",
}


@dataclass(frozen=True)
class RoundRequest:
    """None stands for the presets: everyone responds, and reads the latest answers."""

    words: str = ""
    responders: list[str] | None = None
    reads: list[int] | None = None
    with_synthesis: bool = False


def ensure(table: Roundtable, by: Person, step: int | None, *stages: Stage) -> None:
    """Refuse unless this person may steer, and the table is where they last saw it."""
    if not by.may_spend:
        raise Refusal(OUTSIDER)
    if table.asker_steers and by.id != table.asker.id:
        raise Refusal(f"Only {table.asker.name}, who asked the question, can steer this roundtable.")
    if step not in (None, table.step) or table.stage not in stages:
        raise Stale(f"This roundtable has moved on: {_MOVED_ON[table.stage]}. See the end of its thread.")


def possible_responders(table: Roundtable) -> list[str]:
    return [turn.label for turn in table.latest_answers if not table.participant(turn.label).disabled]


def start_round(table: Roundtable, by: Person, step: int, request: RoundRequest) -> None:
    ensure(table, by, step, Stage.OPEN, Stage.HOST_FAILED, Stage.CONCLUDED)
    possible = possible_responders(table)
    responders = possible if request.responders is None else list(dict.fromkeys(request.responders))
    if not responders or not set(responders) <= set(possible):
        raise Refusal(f"Choose who responds from {labels(possible) or 'the seats that are still enabled'}.")
    reads = sorted(
        {turn.id for turn in table.latest_answers} if request.reads is None else set(request.reads)
    )
    if not set(reads) <= {turn.id for turn in table.answered}:
        raise Refusal("One of the chosen answers does not exist.")
    synthesis = table.synthesis if request.with_synthesis else None
    new_round = Round(
        number=len(table.rounds) + 1,
        by=by,
        words=request.words,
        reads=reads[:MAX_CARRIED],
        left_out=len(reads[MAX_CARRIED:]),
        synthesis=synthesis.id if synthesis else None,
        disclosed=blinding.named_in(table, request.words),
    )
    _resume(table)
    flow.open_round(table, new_round, responders)
    table.add_event("round", new_round.number, by=by)


def synthesize(table: Roundtable, by: Person, step: int, *, with_replies: bool = False) -> None:
    ensure(table, by, step, Stage.OPEN, Stage.HOST_FAILED, *([Stage.CONCLUDED] if with_replies else []))
    table.step += 1
    table.note(f"asked for the synthesis{', with the replies in this thread' if with_replies else ''}.", by)
    flow.await_synthesis(table, with_replies=with_replies)


def retry(table: Roundtable, by: Person, step: int) -> None:
    """Run again whatever failed: the current round's seats, or the Host."""
    if table.stage is Stage.HOST_FAILED and table.awaited_draft is not None:
        synthesize(table, by, step, with_replies=table.drafts[table.awaited_draft].with_replies)
        return
    ensure(table, by, step, Stage.ANSWERING, Stage.NO_QUORUM, Stage.INCOMPLETE, Stage.SEALED, Stage.OPEN)
    failed = [turn for turn in table.turns_with(Status.FAILED) if not table.participant(turn.label).disabled]
    if not failed:
        raise Stale("No seat needs a retry any more.")
    table.step += 1
    table.note(f"retried {failures(failed)}.", by)
    table.rounds[-1].settled = False
    for turn in failed:
        turn.attempt += 1
        turn.status, turn.failure, turn.started_at = Status.PENDING, None, table.now


def pastable(table: Roundtable) -> list[Turn]:
    """The turns that a person may fill by hand."""
    return [
        turn
        for turn in table.turns_with(Status.PENDING, Status.FAILED, Status.DISABLED)
        if turn.status is not Status.PENDING or table.participant(turn.label).route == "paste"
    ]


def turn_to_paste(table: Roundtable, by: Person, turn_id: int) -> Turn:
    ensure(table, by, None, Stage.ANSWERING, Stage.NO_QUORUM, Stage.INCOMPLETE, Stage.SEALED, Stage.OPEN)
    turn = next((turn for turn in pastable(table) if turn.id == turn_id), None)
    if turn is None:
        raise Stale("That seat no longer needs an answer.")
    if table.participant(turn.label).disabled and by.id != table.asker.id:
        raise Refusal(f"{table.asker.name} disabled this seat for privacy, so only they can fill it.")
    sensitive = any(source.restricted or source.credential for source in table.sources_for(turn.round))
    if sensitive and by.id != table.asker.id:
        raise Refusal(f"The prompt holds a private source in full, so only {table.asker.name} can take it.")
    return turn


def paste(table: Roundtable, by: Person, turn_id: int, text: str) -> None:
    turn = turn_to_paste(table, by, turn_id)
    text = strip_reasoning(text)
    if not text.strip():
        raise Refusal("The answer is empty.")
    if len(text) > MAX_PASTED_CHARS:
        raise Refusal(f"The answer has {len(text):,} characters; the most is {MAX_PASTED_CHARS:,}.")
    turn.pasted_by = by
    accept(table, turn, Answer(text=text))


def go_on(table: Roundtable, by: Person, step: int) -> None:
    """Continue without the seats that have failed or are still thinking."""
    ensure(table, by, step, Stage.ANSWERING, Stage.INCOMPLETE)
    table.step += 1
    for turn in table.turns_with(Status.PENDING):
        flow.fail(turn, Failure(cause=Cause.SKIPPED, detail=f"{by.name} went on without it."))
    table.rounds[-1].settled = True
    table.note(f"continued without {failures(table.turns_with(Status.FAILED))}.", by)


def stop(table: Roundtable, by: Person) -> None:
    ensure(table, by, None, *(set(Stage) - {Stage.STOPPED, Stage.CONCLUDED, Stage.DELETED}))
    table.step += 1
    if table.awaits_credential_check:
        table.deleted = True
        return
    for turn in table.turns_with(Status.PENDING):
        flow.fail(turn, Failure(cause=Cause.STOPPED, detail=f"{by.name} stopped the roundtable."))
    table.stopped, table.awaited_draft = True, None
    table.note("stopped the roundtable.", by)
    table.issue_record()


def reopen(table: Roundtable, by: Person, step: int) -> None:
    ensure(table, by, step, Stage.CONCLUDED, Stage.STOPPED)
    _resume(table)
    table.note("reopened the roundtable.", by)


def add_sources(table: Roundtable, by: Person, sources: list[Source]) -> None:
    ensure(table, by, None, Stage.OPEN, Stage.SEALED)
    table.note(f"added {count(enlist(table, sources), 'source')} for the turns to come.", by)


def enlist(table: Roundtable, sources: list[Source]) -> int:
    """Put sources on the list to be read, each once. Returns how many were new."""
    kept = {source.location for source in table.sources if source.status != "dropped"}
    new = list({source.location: source for source in sources if source.location not in kept}.values())
    if sources and not new:
        raise Refusal("The table already has that source.")
    if len(kept) + len(new) > MAX_SOURCES:
        raise Refusal(f"That makes {len(kept) + len(new)} sources; a roundtable takes at most {MAX_SOURCES}.")
    for source in new:
        table.sources.append(source.model_copy(update={"id": len(table.sources)}, deep=True))
    return len(new)


def get_record(table: Roundtable, by: Person, edition: int) -> None:
    """Anyone may have the record. `edition` is the one they knew of, so two clicks attach it once."""
    if table.record_edition == edition:
        table.add_event("private note", by=by, text="asked for the record.")
        table.issue_record()


def _resume(table: Roundtable) -> None:
    table.step += 1
    table.reopened = True
    table.concluded = table.stopped = False
    table.awaited_draft = None
