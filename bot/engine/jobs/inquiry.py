"""The job that has the Host answer a person's question about the roundtable, in one call."""

from functools import partial

from bot.core.domain import inquiring, results
from bot.core.domain.inquiry import InquiryAnswer
from bot.core.domain.roundtable import Roundtable
from bot.core.notices import Notice
from bot.core.prompts.inquiry import inquiry_prompt
from bot.core.synthesis.inquiry import check_inquiry
from bot.engine.engine import Engine
from bot.engine.jobs.hosts import HostCalls
from bot.engine.long_texts import off_the_loop
from bot.engine.pending_jobs import Job


async def answer_inquiry(engine: Engine, table: Roundtable, job: Job) -> None:
    replies = await engine.surface.replies(table)
    table = await engine.change(table.id, lambda latest: results.store_replies(latest, replies))
    calls = HostCalls(engine, table, "inquiry")
    result = await _answer(calls, job.ref)
    await calls.finish(lambda latest: inquiring.finish(latest, job.ref, result))


async def _answer(calls: HostCalls, inquiry_id: int) -> InquiryAnswer | Notice:
    view = await calls.engine.store.prompt_view(calls.table)
    inquiry = view.table.inquiries[inquiry_id]
    answered = await calls.first_to_answer(view, partial(inquiry_prompt, view, inquiry))
    if answered is None:
        return calls.problem
    checked = await off_the_loop(
        view, check_inquiry, answered.request.material, answered.host, answered.answer
    )
    return checked.model_copy(update=calls.facts)
