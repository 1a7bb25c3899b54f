"""The job that has the Host answer a person's question about the roundtable, in one call."""

import asyncio
from functools import partial

from bot.core.notice import Notice
from bot.engine.engine import Engine, Handlers
from bot.engine.long_texts import off_the_loop
from bot.inquiry.models import InquiryAnswer
from bot.inquiry.prompts import check_inquiry, inquiry_prompt
from bot.inquiry.rules import finish, move_to_host
from bot.synthesis.hosts import HostCalls
from bot.synthesis.material import Material
from bot.table import results
from bot.table.job import Job
from bot.table.roundtable import Roundtable
from bot.text.quotes import repeats


async def answer_inquiry(engine: Engine, table: Roundtable, job: Job) -> None:
    replies = await engine.surface.replies(table)
    table = await engine.change(table.id, lambda latest: results.store_replies(latest, replies))
    calls = HostCalls(engine, table, job, skipped=job.attempt, note_host=move_to_host)
    view = await engine.store.prompt_view(table)
    answered = await calls.first_to_answer(view, partial(inquiry_prompt, view, view.table.inquiries[job.ref]))
    result: InquiryAnswer | Notice = calls.problem
    if answered:
        material = answered.request.material
        checked = await off_the_loop(view, check_inquiry, material, answered.host, answered.answer)
        repeats_evidence = await asyncio.to_thread(_repeats_evidence, material, checked)
        result = checked.model_copy(update={**calls.facts, "repeats_evidence": repeats_evidence})
    await calls.finish(lambda latest: finish(latest, job.ref, job.attempt, result))


def _repeats_evidence(material: Material, answer: InquiryAnswer) -> bool:
    """A program is given the question and the answers, but no source's text and none of the team's replies."""
    view = material.view
    written = [*(finding.text for finding in answer.findings), answer.not_addressed, answer.prose]
    return repeats(
        "\n".join(each.text for each in written if each),
        [
            *(text for _source, text in material.sources),
            *(reply.text for reply in view.replies if not reply.to_bot),
        ],
        known=[view.table.question, view.table.context, *(said.text for _turn, said in view.answers)],
    )


HANDLERS: Handlers = {"inquiry": answer_inquiry}
