"""The job that finds the earlier decisions that are related to a question."""

from bot.decisions.related import finish_seeking
from bot.engine.engine import Engine
from bot.engine.pending_jobs import Job
from bot.table.roundtable import Roundtable


async def find_related(engine: Engine, table: Roundtable, job: Job) -> None:
    related = await engine.surface.related(table)
    await engine.change_with_retry(table.id, lambda latest: finish_seeking(latest, related))
