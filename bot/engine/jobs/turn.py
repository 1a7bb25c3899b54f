"""The jobs that call a seat, and the one place where any model call is counted."""

import secrets
from dataclasses import replace
from functools import partial

from bot.config import ModelConfig, SeatConfig
from bot.core.domain import pictures, results
from bot.core.domain.model_call import Answer, Cause, Failure, Prompt
from bot.core.domain.roundtable import Roundtable
from bot.core.notices.absences import NoLongerAllowed, NoLongerInRoster
from bot.core.prompts.seat import material_for
from bot.engine.engine import Engine, despite_outage
from bot.engine.jobs.windows import ask_fitted
from bot.engine.pending_jobs import Job
from bot.telemetry import MODEL_CALLS, MODEL_SECONDS, SPENT, log

SEAT_PURPOSES = ("turn", "confirmation")  # Any other call is the Host's, whichever seat's model makes it.


async def take_turn(engine: Engine, table: Roundtable, job: Job) -> None:
    turn = table.turns[job.ref]
    participant = table.participant(turn.label)
    model = model_of(engine, table, participant.seat)
    if isinstance(model, Failure):
        await engine.change_with_retry(
            table.id, partial(results.finish_turn, turn_id=turn.id, attempt=job.attempt, result=model)
        )
        return
    view = await engine.store.prompt_view(table)
    keys = pictures.keys_for(table, turn.round)
    images = await engine.store.pictures(table, keys) if keys and engine.models.sees_pictures(model) else ()
    window = engine.models.input_bytes(model)
    free_bytes = window and window - len(images) * pictures.WINDOW_BYTES

    async def ask(prompt: Prompt) -> Answer | Failure:
        return await call(
            engine, table, "turn", model, replace(prompt, images=images), search=participant.search
        )

    material, result = await ask_fitted(view, free_bytes, partial(material_for, view, turn), ask)

    def finish(latest: Roundtable) -> None:
        if isinstance(result, Answer) and results.awaits(latest, turn.id, job.attempt):
            answered = latest.turns[turn.id]
            answered.model, answered.family, answered.unread = model.model, model.family, material.unread
            answered.saw_pictures = bool(images)
        results.finish_turn(latest, turn.id, job.attempt, result)

    await engine.change_with_retry(table.id, finish)


def model_of(engine: Engine, table: Roundtable, seat: str | None) -> ModelConfig | Failure:
    """How to reach a seat, or with None the [host], if today's config still allows it in this channel."""
    model = engine.roster.host if seat is None else engine.roster.find(seat)
    if model is None:
        return Failure(cause=Cause.UNREACHABLE, detail=NoLongerInRoster())
    if table.channel and not engine.config.channel(table.channel.id, table.channel.name).allows(
        seat or "Host"
    ):
        return Failure(cause=Cause.UNREACHABLE, detail=NoLongerAllowed())
    return model


async def call(
    engine: Engine,
    table: Roundtable,
    purpose: str,
    model: ModelConfig | Failure,
    prompt: Prompt,
    *,
    search: bool = False,
) -> Answer | Failure:
    if isinstance(model, Failure):
        return model
    with MODEL_SECONDS.labels(purpose).time():
        result = await engine.models.ask(model, prompt, timeout_s=table.seat_timeout_s, search=search)
    outcome = result.cause.value if isinstance(result, Failure) else "ok"
    MODEL_CALLS.labels(purpose, model.model, outcome).inc()
    log.info("model call", roundtable=table.id, job=purpose, model=model.model, outcome=outcome)
    if isinstance(result, Answer) or result.cost_usd:
        seat = model.label if purpose in SEAT_PURPOSES and isinstance(model, SeatConfig) else "Host"
        _count_cost(engine, table, seat, result.cost_usd)
    return result


def _count_cost(engine: Engine, table: Roundtable, seat: str, cost_usd: float | None) -> None:
    """Add a call to the workspace's ledger, and to its client's. A cost of None is not known."""
    SPENT.inc(cost_usd or 0)
    call_id, channel_id = secrets.token_hex(8), table.channel.id if table.channel else ""
    ledgers = [engine.store.spending]
    if table.client:
        ledgers.append(engine.store.spending.of_client(table.asker.id))
    for ledger in ledgers:
        count = partial(ledger.count, call_id, table.id, cost_usd, channel_id=channel_id, seat=seat)
        engine.spawn(despite_outage(count), table.id)
