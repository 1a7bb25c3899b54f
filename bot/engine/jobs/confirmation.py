"""The job that gives each seat its right of reply to a synthesis, and then amends the synthesis once."""

import asyncio
from functools import partial

from bot.config import ModelConfig
from bot.core.domain import confirming
from bot.core.domain.draft import Confirmation, Draft
from bot.core.domain.model_call import Answer, Cause, Failure
from bot.core.domain.models import Turn
from bot.core.domain.public_view import PublicView
from bot.core.domain.roundtable import Roundtable
from bot.core.notices.synthesis import NotAsked, NoUsableReply
from bot.core.prompts.confirmation import confirmation_prompt
from bot.core.synthesis.confirmation import confirmation_from
from bot.core.synthesis.statements import amended
from bot.engine.engine import Engine
from bot.engine.jobs.calls import Calls, model_of
from bot.engine.jobs.windows import ask_fitted
from bot.engine.long_texts import off_the_loop
from bot.engine.pending_jobs import Job
from bot.seats import always_searches


async def confirm(engine: Engine, table: Roundtable, job: Job) -> None:
    view, draft = await engine.store.view(table), table.drafts[job.ref]
    synthesis = view.synthesis(draft)
    latest = {turn.label: turn for turn in table.as_shown(draft).latest_answers}
    asking = (_reply_of(engine, table, view, draft, latest[each.said.label]) for each in synthesis.verdicts)
    replies = []
    # Every call runs to its end even if another raises, so that the cost of each is counted.
    for outcome in await asyncio.gather(*asking, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        replies.append(outcome)
    result = amended(synthesis, replies)
    await engine.change_with_retry(table.id, lambda latest: confirming.amend(latest, draft.id, result))


async def _reply_of(
    engine: Engine, table: Roundtable, view: PublicView, draft: Draft, turn: Turn
) -> Confirmation:
    label = turn.label
    if label in draft.replies:
        return draft.replies[label]
    model = _model_to_ask(engine, table, turn)
    if isinstance(model, NotAsked):
        return Confirmation(label=label, problem=model)
    calls = Calls(engine, table, "confirmation", label)
    request, result = await ask_fitted(
        view,
        engine.models.input_bytes(model),
        partial(confirmation_prompt, view, draft, label),
        partial(calls.ask, model),
    )
    if isinstance(result, Answer):
        synthesis = view.synthesis(draft)
        reply = await off_the_loop(view, confirmation_from, request.material, synthesis, label, result.text)
    elif result.cause is Cause.OVER_BUDGET:
        reply = Confirmation(label=label, problem=NotAsked(reason="over budget"))
    else:
        reply = Confirmation(label=label, problem=NoUsableReply(cause=result.cause))
    await calls.finish(lambda latest: confirming.store_confirmation(latest, draft.id, reply))
    return reply


def _model_to_ask(engine: Engine, table: Roundtable, turn: Turn) -> ModelConfig | NotAsked:
    """Only the model that wrote a seat's latest answer can say what it meant."""
    participant = table.participant(turn.label)
    if participant.disabled:
        return NotAsked(reason="disabled")
    if turn.pasted_by or participant.route != "api":
        return NotAsked(reason="pasted" if turn.pasted_by else "guest")
    model = model_of(engine, table, participant.seat)
    if isinstance(model, Failure):
        return NotAsked(reason="unavailable")
    if model.model != (turn.model or participant.model):
        return NotAsked(reason="other model")
    return NotAsked(reason="searches") if always_searches(model) else model
