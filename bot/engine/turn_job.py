"""The job that asks a seat for its answer."""

from functools import partial

from bot.engine.calls import Calls, model_of
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.objections.reading import read_objections
from bot.sources.rules import picture_keys_for
from bot.synthesis.misquotations import with_quotations_checked
from bot.synthesis.verdicts import announced_verdict
from bot.table import results
from bot.table.job import Job
from bot.table.model_call import Answer, Failure
from bot.table.models import Turn
from bot.table.prompts import material_for
from bot.table.public_view import PromptView
from bot.table.roundtable import Roundtable


async def take_turn(engine: Engine, table: Roundtable, job: Job) -> None:
    turn = table.turns[job.ref]
    participant = table.participant(turn.label)
    calls, model = Calls(engine, table, job, turn.label), model_of(engine, table, participant.seat)
    if isinstance(model, Failure):
        await calls.finish(lambda latest: results.finish_turn(latest, turn.id, job.attempt, model))
        return
    view = await engine.store.prompt_view(table)
    keys = picture_keys_for(table, turn.round)
    images = await engine.store.pictures(table, keys) if keys and engine.models.sees_pictures(model) else ()
    build = partial(material_for, view, turn)
    material, result = await calls.ask_fitted(view, model, build, images=images, search=participant.search)
    if isinstance(result, Answer):
        result = await off_the_loop(view, _checked_and_parsed, view, turn, result)

    def finish(latest: Roundtable) -> None:
        if isinstance(result, Answer) and results.awaits(latest, turn.id, job.attempt):
            answered = latest.turns[turn.id]
            answered.model, answered.family, answered.unread = model.model, model.family, material.unread
            answered.saw_pictures = len(images) > result.pictures_left_out
            answered.pictures_left_out = result.pictures_left_out
        results.finish_turn(latest, turn.id, job.attempt, result)

    await calls.finish(finish)


def _checked_and_parsed(view: PromptView, turn: Turn, answer: Answer) -> Answer:
    """The transition that stores an answer is on the event loop, so it must find the answer's parts in the cache."""
    checked = with_quotations_checked(view, turn, answer)
    announced_verdict(answer.text, truncated=answer.truncated)
    read_objections(answer.text, truncated=answer.truncated)
    return checked
