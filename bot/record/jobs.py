"""The job that commits a roundtable to the git archive. It stays pending until it works, and holds nothing up."""

import asyncio
from functools import partial
from pathlib import Path

from redis.exceptions import RedisError

from bot.core.notice import Notice, TextOrNotice
from bot.engine.engine import Engine, Gone, Handlers, Unanswered
from bot.record.archive import GitError, Repository, commit_message, entry_files, why_not_archived
from bot.record.notices import ArchiveCaughtUp, Archived, ArchiveFailed, CannotArchive, NotArchived
from bot.table.events import Note
from bot.table.job import Job
from bot.table.roundtable import Roundtable
from bot.telemetry import log, report

FIRST_PAUSE_S = 5
LONGEST_PAUSE_S = 600


async def archive(engine: Engine, table: Roundtable, job: Job) -> None:
    folder = engine.config.archive.repo
    if folder is None or await engine.cache.get(f"paused:{job.key}"):
        return
    try:
        done, skipped = await _commit(engine, folder, table)
    except (Gone, RedisError):
        raise
    except Exception as error:
        await _pause(engine, job)
        await _report(engine, table, error)
    else:
        await engine.change_with_retry(table.id, partial(_finish, done=done, skipped=skipped))


async def _commit(engine: Engine, folder: Path, table: Roundtable) -> tuple[int, NotArchived | None]:
    """Returns how many requests are dealt with, and why nothing was committed if that is so."""
    config, repository = engine.config.archive, Repository(folder)
    if skipped := why_not_archived(config, table):
        return table.archive_wanted, skipped
    channel_now = await engine.surface.channel_now(table)
    async with repository.locked():
        # Read under the lock, so that a slow replica never commits an older record over a newer one.
        table = await engine.get(table.id)
        skipped = why_not_archived(config, table, channel_now)
        if table.needs_archive_commit and not skipped:
            files = await asyncio.to_thread(entry_files, folder, await engine.store.view(table))
            await repository.write(files, commit_message(table))
    return table.archive_wanted, skipped


async def _pause(engine: Engine, job: Job) -> None:
    """Wait twice as long after each failed commit. The sweep would otherwise retry every few seconds."""
    last_s = float(await engine.cache.get(f"pause:{job.key}") or 0)
    pause_s = min(last_s * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
    await engine.cache.set(f"pause:{job.key}", str(pause_s), for_s=2 * LONGEST_PAUSE_S)
    await engine.cache.set(f"paused:{job.key}", "yes", for_s=pause_s)


async def _report(engine: Engine, table: Roundtable, error: Exception) -> None:
    if isinstance(error, GitError):
        problem = error.cause
    elif isinstance(error, Unanswered):
        problem = CannotArchive(obstacle="no_answer")
    elif isinstance(error, OSError):
        problem = error.strerror or CannotArchive(obstacle="not_writable")
    else:
        problem = ""
        report("archive", error, roundtable=table.id)
    log.warning("archive failed", roundtable=table.id)  # Git's words can name the file, and so the question.
    if not table.archive_failing:
        await engine.change_with_retry(table.id, partial(_failed, problem=problem))


def _failed(table: Roundtable, problem: TextOrNotice) -> None:
    if not table.archive_failing and table.needs_archive_commit:
        table.archive_failing = True
        _tell(table, ArchiveFailed(cause=problem, retries=table.channel is not None))


def _finish(table: Roundtable, done: int, skipped: NotArchived | None) -> None:
    if done <= table.archive_done:
        return  # Another replica has dealt with these requests.
    if skipped:
        table.archive_skipped += done - table.archive_done
    elif table.archive_failing:
        _tell(table, ArchiveCaughtUp())
    table.archive_done, table.archive_failing = done, False
    notices = [event.notice for event in table.events if isinstance(event, Note)]
    told = [notice for notice in notices if isinstance(notice, Archived | NotArchived)]
    outcome = skipped or Archived()
    # Nobody expects a private conversation to be archived, unless it once was.
    is_expected = skipped and table.channel and table.channel.private and not table.is_in_archive
    if told[-1:] != [outcome] and not is_expected:
        _tell(table, outcome)


def _tell(table: Roundtable, notice: Notice) -> None:
    table.add_event(Note(at=table.now, notice=notice), outdates_record=False)


HANDLERS: Handlers = {"archive": archive}
