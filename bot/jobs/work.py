"""Doing one job: only if it is still owed, and so that even a bug ends it rather than repeats it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from redis.exceptions import RedisError

from bot.core import results
from bot.core.outcome import Cause, Failure
from bot.core.results import Evidence
from bot.core.table import Roundtable
from bot.jobs.archiving import archive
from bot.jobs.calls import take_turn
from bot.jobs.engine import Engine, Gone
from bot.jobs.hosting import draw_brief, synthesize
from bot.jobs.owed import Job, JobKind
from bot.jobs.reading import read_sources
from bot.telemetry import JOBS_RUNNING, report

_DOERS: dict[JobKind, Callable[[Engine, Roundtable, Job], Awaitable[None]]] = {
    "read": read_sources,
    "brief": draw_brief,
    "turn": take_turn,
    "synthesis": synthesize,
    "archive": archive,
}
_BUG = "Roundtable hit an error of its own; its log says where"


async def do(engine: Engine, job: Job) -> None:
    # Without Redis nothing was spent yet, and the job stays owed.
    with suppress(Gone, RedisError), JOBS_RUNNING.track_inprogress():
        table = await engine.get(job.table_id)
        if job not in engine.owed(table):
            return
        try:
            await _DOERS[job.kind](engine, table, job)
        except (Gone, RedisError):
            raise
        except Exception as error:
            report(job.kind, error, roundtable=job.table_id)
            await engine.settle(job.table_id, lambda latest: _give_up(latest, job))


def _give_up(table: Roundtable, job: Job) -> None:
    match job.kind:
        case "turn":
            results.finish_turn(
                table, job.ref, job.attempt, Failure(cause=Cause.UNREACHABLE, detail=f"{_BUG}.")
            )
        case "synthesis":
            results.finish_draft(table, job.ref, _BUG, [])
        case "brief":
            results.finish_brief(table, "", _BUG, [])
        case "read":
            results.finish_reading(table, {source.id: Evidence(note=_BUG) for source in table.sources}, 0)
