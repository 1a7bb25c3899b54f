"""The job that asks a seat for its answer."""

from dataclasses import replace
from functools import partial

from bot.engine.calls import Calls, ask_fitted, model_of
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop, parse_ahead
from bot.sources.rules import WINDOW_BYTES, picture_keys_for
from bot.synthesis.misquotations import with_quotations_checked
from bot.table import results
from bot.table.job import Job
from bot.table.model_call import Answer, Failure, Prompt
from bot.table.prompts import material_for
from bot.table.roundtable import Roundtable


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
    keys = picture_keys_for(table, turn.round)
    images = await engine.store.pictures(table, keys) if keys and engine.models.sees_pictures(model) else ()
    window = engine.models.input_bytes(model)
    free_bytes = window and window - len(images) * WINDOW_BYTES
    calls = Calls(engine, table, job, turn.label)

    async def ask(prompt: Prompt) -> Answer | Failure:
        return await calls.ask(model, replace(prompt, images=images), search=participant.search)

    material, result = await ask_fitted(view, free_bytes, partial(material_for, view, turn), ask)
    if isinstance(result, Answer):
        result = await off_the_loop(view, with_quotations_checked, view, turn, result)
        await parse_ahead(result)

    def finish(latest: Roundtable) -> None:
        if isinstance(result, Answer) and results.awaits(latest, turn.id, job.attempt):
            answered = latest.turns[turn.id]
            answered.model, answered.family, answered.unread = model.model, model.family, material.unread
            answered.saw_pictures = len(images) > result.pictures_left_out
            answered.pictures_left_out = result.pictures_left_out
        results.finish_turn(latest, turn.id, job.attempt, result)

    await calls.finish(finish)
