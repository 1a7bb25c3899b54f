"""Taking jobs and timers off the queue, running them, and sweeping up whatever a dead process left."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

from docket import Worker
from redis.exceptions import RedisError

from bot import clock
from bot.core.errors import NewerFormat
from bot.core.features import feature_entries
from bot.core.i18n import in_language, untranslated
from bot.core.tasks import in_background
from bot.engine.calls import charges_of_this_run
from bot.engine.engine import JOB_TASK, TIMER_TASK, Engine, Gone, Handlers
from bot.engine.runtime import watch_storage
from bot.engine.turn_job import take_turn
from bot.table.job import Job
from bot.table.jobs import JOB_KINDS
from bot.table.notices import InternalError
from bot.table.roundtable import Roundtable
from bot.telemetry import JOBS_RUNNING, log, report

HANDLERS: Handlers = {"turn": take_turn, **feature_entries("jobs", "HANDLERS")}

JOBS_AT_ONCE = 500
REDELIVERY = timedelta(seconds=8)
RENEWAL_S = 3  # The queue renews its claim on a running job four times in each REDELIVERY, so within this.
SWEEP_S = 0.25
WATCH_S = 2
RETENTION_CHECK_S = 3600
DELIVERY_GRACE_S = 3


async def run_job(engine: Engine, job: Job) -> None:
    """Run a job if it is still pending. One that hits a bug is ended as a failure, and is not repeated."""
    # The job stays pending if Redis is down, or if only a newer release can read its roundtable.
    with suppress(Gone, NewerFormat, RedisError), JOBS_RUNNING.track_inprogress(), untranslated():
        table = await engine.get(job.table_id)
        if job not in engine.pending_jobs(table):
            return
        try:
            await _handle(engine, table, job)
        except Gone as gone:
            if gone.lost:
                with in_language(table.locale):
                    await engine.surface.report_lost(table, str(gone))
        except (NewerFormat, RedisError):
            raise
        except Exception as error:
            report(job.kind, error, roundtable=job.table_id)
            give_up = JOB_KINDS[job.kind].give_up
            await engine.change_with_retry(job.table_id, lambda latest: give_up(latest, job, InternalError()))


async def _handle(engine: Engine, table: Roundtable, job: Job) -> None:
    """The calls that a job has paid for are part of the roundtable's cost, even if the job then fails."""
    charges_of_this_run.set([])
    try:
        await HANDLERS[job.kind](engine, table, job)
    except Exception:
        if charges := charges_of_this_run.get():
            await engine.change_with_retry(table.id, lambda latest: latest.charge(charges))
        raise


@asynccontextmanager
async def working(engine: Engine, *, grace_s: float, sweeps: bool = True) -> AsyncIterator[None]:
    """Work in the background. On the way out, running jobs get `grace_s`; the rest go to the next process."""
    supervisor = WorkerSupervisor(engine)
    loops = [_sweep(engine), _enforce_retention(engine), watch_storage(engine.store)] if sweeps else []
    try:
        async with in_background(*loops, supervisor.keep_a_worker()):
            yield
    finally:
        await supervisor.shut_down(grace_s)
        await engine.drain(DELIVERY_GRACE_S)


class WorkerSupervisor:
    """Keeps one pydocket worker running, and tracks its jobs so that a shutdown can wait for them."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._workers: list[asyncio.Task[None]] = []
        self._running: dict[Job, asyncio.Task[None]] = {}
        engine.docket.register(self._job, names=[JOB_TASK])
        engine.docket.register(self._timer, names=[TIMER_TASK])

    async def keep_a_worker(self) -> None:
        """Replace the worker whenever it stops listening.

        One that loses Redis takes no new job until all of its running ones end, which for a slow seat
        is minutes. Its heartbeat stops at once, so a fresh worker starts while it finishes.
        """
        while True:
            name = secrets.token_hex(6)
            worker = asyncio.create_task(self._work(name))
            self._workers = [*(each for each in self._workers if not each.done()), worker]
            heard_at = time.monotonic()
            while await self._still_listens(name):
                heard_at = time.monotonic()
            log.warning("replacing the worker")
            worker.cancel()
            await self._wait_out_redis(heard_at)

    async def shut_down(self, grace_s: float) -> None:
        for worker in self._workers:
            if not worker.cancelling():  # A second cancel would hand back jobs that still run here.
                worker.cancel()
        if self._running:
            await asyncio.wait(self._running.values(), timeout=grace_s)
        for task in self._running.values():
            task.cancel()
        if self._workers:
            await asyncio.wait(self._workers, timeout=DELIVERY_GRACE_S)

    async def _still_listens(self, name: str) -> bool:
        await asyncio.sleep(WATCH_S)
        try:
            async with asyncio.timeout(WATCH_S):
                return any(worker.name == name for worker in await self._engine.docket.workers())
        except (RedisError, TimeoutError):
            return False

    async def _wait_out_redis(self, heard_at: float) -> None:
        """After a long outage every running job looks abandoned, until its replica has renewed its claim."""
        while True:
            with suppress(RedisError):
                await self._engine.store.ping()
                break
            await asyncio.sleep(SWEEP_S)
        if time.monotonic() - heard_at > REDELIVERY.total_seconds() - RENEWAL_S:
            await asyncio.sleep(RENEWAL_S)

    async def _work(self, name: str) -> None:
        async with Worker(
            self._engine.docket,
            name=name,
            concurrency=JOBS_AT_ONCE,
            redelivery_timeout=REDELIVERY,
            reconnection_delay=timedelta(seconds=0.5),
            schedule_automatic_tasks=False,
        ) as worker:
            await worker.run_forever()

    async def _job(self, kind: str, table_id: str, ref: int, attempt: int) -> None:
        job = Job(kind, table_id, ref, attempt)
        if job not in self._running:  # It may be handed out again while it waits for Redis to return.
            self._running[job] = asyncio.create_task(run_job(self._engine, job))
            self._running[job].add_done_callback(lambda _: self._running.pop(job))
        await asyncio.wait([self._running[job]])

    async def _timer(self, table_id: str, deadline: datetime) -> None:
        with suppress(Gone):  # Time passing is a transition that changes nothing but `now`.
            await self._engine.change_with_retry(table_id, lambda table: None, at=deadline)


async def _sweep(engine: Engine) -> None:
    while True:
        with suppress(RedisError):
            for table_id in await engine.store.claim_due():
                engine.spawn(engine.wake(table_id), table_id)
        await asyncio.sleep(SWEEP_S)


async def _enforce_retention(engine: Engine) -> None:
    while days := engine.config.storage.retention_days:
        with suppress(RedisError):
            idle_since = clock.timestamp() - timedelta(days).total_seconds()
            for table_id in await engine.store.ids(idle_since=idle_since):
                await _purge_expired(engine, table_id, idle_since)
        await asyncio.sleep(RETENTION_CHECK_S)


async def _purge_expired(engine: Engine, table_id: str, idle_since: float) -> None:
    """One roundtable that cannot be read must not keep the others from being purged."""
    try:
        if stored := await engine.store.load_if_idle(table_id, idle_since):
            await engine.purge(stored)
    except NewerFormat:
        return  # The release that wrote it will purge it.
    except ValueError as error:
        report("retention", error, roundtable=table_id)
