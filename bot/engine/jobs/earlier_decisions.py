"""The job that finds the earlier decisions that are related to a question."""

from bot.core.domain import earlier_decisions
from bot.core.domain.roundtable import Roundtable
from bot.engine.engine import Engine
from bot.engine.pending_jobs import Job


async def find_related(engine: Engine, table: Roundtable, job: Job) -> None:
    related = await engine.surface.related(table)
    await engine.change_with_retry(table.id, lambda latest: earlier_decisions.finish_seeking(latest, related))
