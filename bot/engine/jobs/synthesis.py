"""The Host's jobs: the topic brief, and the checked synthesis."""

from dataclasses import dataclass
from functools import partial

from redis.exceptions import RedisError

from bot.core.domain import hosting, results
from bot.core.domain.model_call import Answer, Prompt
from bot.core.domain.models import Status
from bot.core.domain.public_view import PromptView
from bot.core.domain.roundtable import Roundtable
from bot.core.notices.absences import ReplyWasNoBrief
from bot.core.prompts.host import brief_from, brief_prompt, repair_prompt, synthesis_prompt
from bot.core.synthesis.addresses import without_new_addresses
from bot.core.synthesis.repair import repaired
from bot.core.synthesis.schema import Synthesis
from bot.core.synthesis.verify import check
from bot.engine.engine import Engine
from bot.engine.jobs.hosts import HostCalls
from bot.engine.long_texts import off_the_loop
from bot.engine.pending_jobs import Job


@dataclass(frozen=True)
class _BriefRequest:
    prompt: Prompt


async def draw_brief(engine: Engine, table: Roundtable, job: Job) -> None:
    calls, request = HostCalls(engine, table, "brief"), _BriefRequest(brief_prompt(table))
    answered = await calls.first_to_answer(await engine.store.view(table), lambda sources, window: request)
    brief, _ = without_new_addresses(
        brief_from(answered.answer.text) if answered else "", request.prompt.user
    )
    result = (brief or ReplyWasNoBrief()) if answered else calls.problem
    await calls.finish(lambda latest: results.finish_brief(latest, result))


async def synthesize(engine: Engine, table: Roundtable, job: Job) -> None:
    with_replies = table.drafts[job.ref].with_replies
    if with_replies:
        replies = await engine.surface.replies(table)
        table = await engine.change(
            table.id, lambda latest: results.give_replies_to_host(latest, job.ref, replies)
        )
    calls = HostCalls(
        engine,
        table,
        "synthesis",
        skipped=table.drafts[job.ref].first_host,
        before_takeover=partial(_note_takeover, engine, job),
    )
    result = await _write(calls, await engine.store.prompt_view(table), job.ref) or calls.problem
    confirm = engine.config.table.confirm_synthesis
    await calls.finish(lambda latest: results.finish_draft(latest, job.ref, result, confirm=confirm))


async def _note_takeover(engine: Engine, job: Job, position: int) -> bool:
    """Returns False if the Host that just failed had been skipped, since the next is then at work already."""
    try:
        table = await engine.change(
            job.table_id, lambda latest: hosting.move_to_host(latest, job.ref, position)
        )
    except RedisError:
        return True
    return table.drafts[job.ref].status is Status.PENDING


async def _write(calls: HostCalls, view: PromptView, draft_id: int) -> Synthesis | None:
    with_replies = view.table.drafts[draft_id].with_replies
    answered = await calls.first_to_answer(view, partial(synthesis_prompt, view, with_replies=with_replies))
    if answered is None:
        return None
    material = answered.request.material
    checked = await off_the_loop(view, check, material, answered.host, answered.answer)
    if (
        checked.needs_repair
        and not await _overtaken(calls, draft_id)
        and not await calls.is_disabled(answered.host, answered.model)
    ):
        second = await calls.ask(answered.model, repair_prompt(answered.request, checked))
        if isinstance(second, Answer):
            checked = await off_the_loop(view, repaired, material, checked, second)
    return checked.synthesis.model_copy(update=calls.facts)


async def _overtaken(calls: HostCalls, draft_id: int) -> bool:
    """Nobody will read a synthesis that a new round or Host has overtaken, so it is not worth a second call."""
    try:
        latest = await calls.engine.get(calls.table.id)
    except RedisError:
        return False
    return (
        len(latest.rounds) > len(calls.table.rounds) or latest.drafts[draft_id].status is not Status.PENDING
    )
