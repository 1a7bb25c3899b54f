"""The job that commits a roundtable to the git archive."""

from bot.core.table import Roundtable
from bot.jobs.engine import Engine
from bot.jobs.owed import Job


async def archive(engine: Engine, table: Roundtable, job: Job) -> None:
    raise NotImplementedError
