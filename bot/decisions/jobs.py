"""The jobs that find the earlier decisions that are related to a question, and mark those that are superseded."""

from functools import partial

from bot.decisions.related import finish_seeking, finish_superseding, forget, mark_late
from bot.engine.engine import Engine, Gone, Handlers
from bot.table.job import Job
from bot.table.roundtable import Roundtable


async def find_related(engine: Engine, table: Roundtable, job: Job) -> None:
    related = await engine.surface.related(table)
    await engine.change_with_retry(table.id, lambda latest: finish_seeking(latest, related))


async def supersede_late(engine: Engine, table: Roundtable, job: Job) -> None:
    """Finish what a release before format 3 left to this job. A new decision is saved together with its marks."""
    url = await engine.surface.link(table)
    for other_id in {each.supersedes.id for each in table.decisions if each.supersedes}:
        try:
            await engine.change(other_id, partial(mark_late, later=table, url=url))
        except Gone:  # It went before it was marked, and so did not know that it is quoted here.
            await engine.change(table.id, partial(forget, gone_id=other_id, deleted=True))
    await engine.change_with_retry(table.id, finish_superseding)


HANDLERS: Handlers = {"related": find_related, "supersede": supersede_late}
