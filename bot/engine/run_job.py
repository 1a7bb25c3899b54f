"""Running one job, if it is still pending. A job that hits a bug is ended as a failure, and is not repeated."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from redis.exceptions import RedisError

from bot.core.domain import confirming, earlier_decisions, inquiring, results
from bot.core.domain.model_call import Cause, Failure
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Evidence
from bot.core.errors import NewerFormat
from bot.core.i18n import in_language, untranslated
from bot.core.notices.absences import InternalError
from bot.engine.engine import Engine, Gone
from bot.engine.jobs.archive import archive
from bot.engine.jobs.confirmation import confirm
from bot.engine.jobs.earlier_decisions import find_related
from bot.engine.jobs.inquiry import answer_inquiry
from bot.engine.jobs.sources import read_sources
from bot.engine.jobs.synthesis import draw_brief, synthesize
from bot.engine.jobs.turn import take_turn
from bot.engine.pending_jobs import Job, JobKind
from bot.telemetry import JOBS_RUNNING, report

HANDLERS: dict[JobKind, Callable[[Engine, Roundtable, Job], Awaitable[None]]] = {
    "read": read_sources,
    "brief": draw_brief,
    "turn": take_turn,
    "synthesis": synthesize,
    "confirmation": confirm,
    "inquiry": answer_inquiry,
    "archive": archive,
    "related": find_related,
}


async def run_job(engine: Engine, job: Job) -> None:
    # The job stays pending if Redis is down, or if only a newer release can read its roundtable.
    with suppress(Gone, NewerFormat, RedisError), JOBS_RUNNING.track_inprogress(), untranslated():
        table = await engine.get(job.table_id)
        if job not in engine.pending_jobs(table):
            return
        try:
            await HANDLERS[job.kind](engine, table, job)
        except Gone as gone:
            if gone.lost:
                with in_language(table.locale):
                    await engine.surface.report_lost(table, str(gone))
        except (NewerFormat, RedisError):
            raise
        except Exception as error:
            report(job.kind, error, roundtable=job.table_id)
            await engine.change_with_retry(job.table_id, lambda latest: _give_up(latest, job))


def _give_up(table: Roundtable, job: Job) -> None:
    match job.kind:
        case "turn":
            results.finish_turn(
                table, job.ref, job.attempt, Failure(cause=Cause.UNREACHABLE, detail=InternalError())
            )
        case "synthesis":
            results.finish_draft(table, job.ref, InternalError())
        case "confirmation":
            confirming.give_up_confirming(table, job.ref)
        case "related":
            earlier_decisions.finish_seeking(table, [])
        case "inquiry":
            inquiring.finish(table, job.ref, InternalError())
        case "brief":
            results.finish_brief(table, InternalError())
        case "read":
            results.finish_reading(
                table, {source.id: Evidence(notes=(InternalError(),)) for source in table.sources}, 0
            )
