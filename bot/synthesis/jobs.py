"""The jobs of a synthesis: the topic brief, the Host's checked synthesis, and the seats' right of reply."""

import asyncio
from functools import partial

from bot.config import ModelConfig
from bot.core.notice import Notice
from bot.engine.calls import Calls, model_of
from bot.engine.engine import Engine, Handlers
from bot.engine.long_texts import off_the_loop
from bot.seats import always_searches
from bot.synthesis import prompts
from bot.synthesis.hosts import HostCalls
from bot.synthesis.material import Material
from bot.synthesis.models import Confirmation, Draft, Synthesis
from bot.synthesis.notices import NotAsked, NoUsableReply
from bot.synthesis.right_of_reply import (
    amended,
    confirmation_from,
    confirmation_prompt,
    must_point,
    statements_to_confirm,
)
from bot.synthesis.rules import amend, move_to_host, store_confirmation
from bot.synthesis.verify import check, repaired
from bot.table import results
from bot.table.job import Job
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import Turn
from bot.table.notices import ReplyWasNoBrief
from bot.table.public_view import PromptView, PublicView
from bot.table.roundtable import Roundtable


async def draw_brief(engine: Engine, table: Roundtable, job: Job) -> None:
    view, calls = await engine.store.view(table), HostCalls(engine, table, job)
    # A brief cites no answer, and is the same request for every Host.
    request = prompts.CitingPrompt(prompts.brief_prompt(view.table), Material(view, parts=[], answers={}))
    if answered := await calls.first_to_answer(view, lambda sources, window: request):
        text, named = answered.answer.text, view.table.named_lists
        result: Notice = prompts.brief_from(text, request.prompt.user, named) or ReplyWasNoBrief()
    else:
        result = calls.problem
    await calls.finish(lambda latest: results.finish_brief(latest, result))


async def synthesize(engine: Engine, table: Roundtable, job: Job) -> None:
    if table.drafts[job.ref].with_replies:
        replies = await engine.surface.replies(table)
        table = await engine.change(
            table.id, lambda latest: results.give_replies_to_host(latest, job.ref, replies)
        )
    calls = HostCalls(engine, table, job, skipped=table.drafts[job.ref].first_host, note_host=move_to_host)
    result = await _write(calls, await engine.store.prompt_view(table), job.ref) or calls.problem
    confirm = engine.config.table.confirm_synthesis
    await calls.finish(lambda latest: results.finish_draft(latest, job.ref, result, confirm=confirm))


async def _write(calls: HostCalls, view: PromptView, draft_id: int) -> Synthesis | None:
    build = partial(prompts.synthesis_prompt, view, with_replies=view.table.drafts[draft_id].with_replies)
    if (answered := await calls.first_to_answer(view, build)) is None:
        return None
    host, model, material = answered.host, answered.model, answered.request.material
    checked = await off_the_loop(view, check, material, host, answered.answer)
    if checked.needs_repair and await calls.is_wanted() and not await calls.is_disabled(host, model):
        second = await calls.ask(model, prompts.repair_prompt(answered.request, checked))
        if isinstance(second, Answer):
            checked = await off_the_loop(view, repaired, material, checked, second)
    return checked.synthesis.model_copy(update=calls.facts)


async def confirm(engine: Engine, table: Roundtable, job: Job) -> None:
    """Give each seat that has something to judge its right of reply, and then amend the synthesis once."""
    view, draft = await engine.store.view(table), table.drafts[job.ref]
    synthesis, shown = view.synthesis(draft), table.as_shown(draft)
    latest = {turn.label: turn for turn in shown.latest_answers}
    asking = (
        _reply_of(Calls(engine, table, job, label), view, draft, latest[label])
        for label in (each.said.label for each in synthesis.verdicts)
        if statements_to_confirm(synthesis, label) or must_point(shown, synthesis, label)
    )
    replies = []
    # Every call runs to its end even if another raises, so that the cost of each is counted.
    for outcome in await asyncio.gather(*asking, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        replies.append(outcome)
    result = amended(synthesis, replies)
    await engine.change_with_retry(table.id, lambda latest: amend(latest, draft.id, result))


async def _reply_of(calls: Calls, view: PublicView, draft: Draft, turn: Turn) -> Confirmation:
    engine, label = calls.engine, turn.label
    if label in draft.confirmations:
        return draft.confirmations[label]
    model = _model_to_ask(engine, calls.table, turn)
    if isinstance(model, NotAsked):
        return Confirmation(label=label, problem=model)
    build = partial(confirmation_prompt, view, draft, label)
    request, result = await calls.ask_fitted(view, model, build)
    if isinstance(result, Answer):
        synthesis = view.synthesis(draft)
        reply = await off_the_loop(view, confirmation_from, request.material, synthesis, label, result.text)
    elif result.cause is Cause.OVER_BUDGET:
        reply = Confirmation(label=label, problem=NotAsked(reason="over budget"))
    else:
        reply = Confirmation(label=label, problem=NoUsableReply(cause=result.cause))
    await calls.finish(lambda latest: store_confirmation(latest, draft.id, reply))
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


HANDLERS: Handlers = {"brief": draw_brief, "synthesis": synthesize, "confirmation": confirm}
