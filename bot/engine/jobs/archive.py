"""The job that commits a roundtable to the git archive. It stays pending until it works, and holds nothing up."""

import asyncio
from functools import partial
from pathlib import Path

from redis.exceptions import RedisError

from bot.archive.entry import commit_message, write_entry
from bot.archive.git import GitError, Repository
from bot.core.domain.events import Note
from bot.core.domain.roundtable import Roundtable
from bot.core.notices import Notice
from bot.core.notices.archive import NOT_WRITABLE, ArchiveCaughtUp, ArchiveFailed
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
        if table.needs_archive_commit:
            paths = await asyncio.to_thread(write_entry, folder, await engine.store.view(table))
            await repository.commit(paths, commit_message(table))
    return table.archive_wanted


async def _pause(engine: Engine, job: Job) -> None:
    """Wait twice as long after each failed commit. The sweep would otherwise retry every few seconds."""
    last_s = float(await engine.cache.get(f"pause:{job.key}") or 0)
    pause_s = min(last_s * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
    await engine.cache.set(f"pause:{job.key}", str(pause_s), for_s=2 * LONGEST_PAUSE_S)
    await engine.cache.set(f"paused:{job.key}", "yes", for_s=pause_s)


async def _report(engine: Engine, table: Roundtable, error: Exception) -> None:
    if isinstance(error, GitError):
        problem = str(error)
    elif isinstance(error, OSError):
        problem = error.strerror or NOT_WRITABLE
    else:
        problem = ""
        report("archive", error, roundtable=table.id)
    log.warning("archive failed", roundtable=table.id)  # Git's words can name the file, and so the question.
    if not table.archive_failing:
        await engine.change_with_retry(table.id, partial(_failed, problem=problem))


def _failed(table: Roundtable, problem: str) -> None:
    if not table.archive_failing and table.needs_archive_commit:
        table.archive_failing = True
        _tell(table, ArchiveFailed(cause=problem, retries=table.channel is not None))


def _archived(table: Roundtable, done: int) -> None:
    table.archive_done = max(table.archive_done, done)
    if table.archive_failing:
        table.archive_failing = False
        _tell(table, ArchiveCaughtUp())


def _tell(table: Roundtable, notice: Notice) -> None:
    table.add_event(Note(at=table.now, notice=notice), outdates_record=False)
