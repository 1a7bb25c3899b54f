"""The job that commits a roundtable to the git archive. It stays owed until it works, and holds nothing up."""

import asyncio
from functools import partial
from pathlib import Path

from redis.exceptions import RedisError

from bot.archive.entry import commit_message, write_entry
from bot.archive.git import GitError, Repository
from bot.core.domain.roundtable import Roundtable
from bot.engine.engine import Engine, Gone
from bot.engine.pending_jobs import Job
from bot.telemetry import log, report

FIRST_PAUSE_S = 5
LONGEST_PAUSE_S = 600


async def archive(engine: Engine, table: Roundtable, job: Job) -> None:
    folder = engine.config.archive.repo
    if folder is None or await engine.cache.get(f"paused:{job.key}"):
        return
    try:
        done = await _commit(engine, folder, table.id)
    except (Gone, RedisError):
        raise
    except Exception as error:
        await _pause(engine, job)
        await _report(engine, table, error)
    else:
        await engine.change_with_retry(table.id, partial(_archived, done=done))


async def _commit(engine: Engine, folder: Path, table_id: str) -> int:
    repository = Repository(folder)
    async with repository.locked():
        # Read under the lock, so that a slow replica never commits an older record over a newer one.
        table = await engine.get(table_id)
        if table.archive_done < table.archive_wanted:
            paths = await asyncio.to_thread(write_entry, folder, await engine.store.view(table))
            await repository.commit(paths, commit_message(table))
    return table.archive_wanted


async def _pause(engine: Engine, job: Job) -> None:
    """The sweep offers an owed job every few seconds. Each failure doubles the time for which it is let pass."""
    last_s = float(await engine.cache.get(f"pause:{job.key}") or 0)
    pause_s = min(last_s * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
    await engine.cache.set(f"pause:{job.key}", str(pause_s), for_s=2 * LONGEST_PAUSE_S)
    await engine.cache.set(f"paused:{job.key}", "yes", for_s=pause_s)


async def _report(engine: Engine, table: Roundtable, error: Exception) -> None:
    if isinstance(error, GitError):
        problem = str(error)
    elif isinstance(error, OSError):
        problem = error.strerror or "the files cannot be written"
    else:
        problem = "Roundtable hit an error of its own; its log says where"
        report("archive", error, roundtable=table.id)
    log.warning("archive failed", roundtable=table.id)  # Git's words can name the file, and so the question.
    if not table.archive_problem:
        await engine.change_with_retry(table.id, partial(_failed, problem=problem))


def _failed(table: Roundtable, problem: str) -> None:
    if not table.archive_problem and table.archive_done < table.archive_wanted:
        table.archive_problem = problem
        again = "Roundtable will keep trying" if table.channel else "Resume this roundtable to try again"
        _aside(table, f"The git archive could not be updated: {problem}. Nothing is lost. {again}.")


def _archived(table: Roundtable, done: int) -> None:
    table.archive_done = max(table.archive_done, done)
    if table.archive_problem:
        table.archive_problem = ""
        _aside(table, "The git archive has caught up.")


def _aside(table: Roundtable, text: str) -> None:
    table.note(text)
    table.record_covers += 1  # News of the archive is no reason to attach the record again.
