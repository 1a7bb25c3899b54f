"""The one way in which a roundtable changes: a transition, stored atomically, and then the work that follows."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, TypedDict, TypeVar, Unpack
from weakref import WeakValueDictionary

from docket import Docket
from redis.exceptions import RedisError

from bot import clock
from bot.config import Config
from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _
from bot.core.tasks import cancel_and_wait
from bot.decisions.related import as_quoted, forget, renew_links, supersede
from bot.engine.limits import Limiter
from bot.seats import Models, Roster
from bot.sources.models import Evidence, Source
from bot.sources.reader import Reader
from bot.store.cache import Cache
from bot.store.channel_settings import ChannelSettingsStore
from bot.store.claims import Lease, LeaseLost
from bot.store.roundtables import Removal, RoundtableStore, Stored
from bot.table import flow
from bot.table.action import Action, Args
from bot.table.job import Job
from bot.table.jobs import JOB_KINDS, pending_jobs
from bot.table.model_call import Cause, Failure
from bot.table.models import Channel, Person, Reply
from bot.table.roundtable import Roundtable
from bot.telemetry import STARTED, log, report

T = TypeVar("T")
Transition = Callable[[Roundtable], object]

JOB_TASK = "job"
TIMER_TASK = "timer"
REDIS_RETRY_S = 0.5
PENDING_RECHECK_S = 8  # How soon pending jobs are queued again, in case one never reached the queue.


class Terms(TypedDict, total=False):
    """The keywords of `Action.take`."""

    step: int
    overrules_credential_check: bool


class Unanswered(Exception):
    """The surface could not say, and may be asked again later."""


class Surface(Protocol):
    """What the engine needs from the place where people follow a roundtable: a Slack thread, or a terminal.

    The defaults are for a surface without Slack, which needs no post, and has no thread and no channel.
    """

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        """Make what people see match this state. Returns how soon to try again, or None if all is done."""

    async def shows(self, table_id: str) -> bool:
        """Whether people can see the roundtable yet. No model is called until they can.

        A surface that answers False calls `Engine.queue_jobs` as soon as that changes.
        """
        return True

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        """Read a source that is not a web link. Raises `Unreadable`."""

    async def replies(self, table: Roundtable) -> list[Reply]:
        """What teammates have written beside the roundtable."""
        return []

    async def related(self, table: Roundtable) -> list[str]:
        """The ids of earlier roundtables whose decisions are close to the question, and may be shown here."""
        return []

    async def channel_now(self, table: Roundtable) -> Channel | None:
        """The roundtable's channel as it is at this moment, or None if it has none. Raises `Unanswered`."""
        return None

    async def has_outsiders(self, table: Roundtable) -> bool:
        """Whether a guest, or someone from another organisation, may be reading the roundtable."""
        return False

    async def link(self, table: Roundtable) -> str | None:
        """The address at which people can open the roundtable, if it has one."""
        return None

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        """Redis has lost this roundtable while it was at work. Tell the people who are still waiting for it."""


class Gone(Stale):
    """The roundtable is no longer stored."""

    def __init__(self, removal: Removal | None) -> None:
        self.lost = removal is None  # Roundtable did not remove it.
        if removal == "deleted":
            cause = N_("This roundtable no longer exists: it was deleted.")
        elif removal == "expired":
            cause = N_("This roundtable no longer exists: its retention period ended.")
        else:
            cause = N_(
                "This roundtable no longer exists: Roundtable's storage has lost it. Most likely Redis restarted "
                "without its data, or was restored from an older backup. Please tell an admin, and ask again."
            )
        super().__init__(cause)

    def __str__(self) -> str:
        """It is worded late, since a job that has no language may be the one to meet the loss."""
        return _(self.args[0])


@dataclass
class Engine:
    """Changes roundtables, queues their pending jobs, and has the surface show each change."""

    config: Config
    roster: Roster
    models: Models
    reader: Reader
    store: RoundtableStore
    cache: Cache
    docket: Docket
    surface: Surface = field(init=False)  # The surface needs the engine too, so it is set after both exist.
    check_question: Callable[[str], None] | None = None  # Refuses what these seats cannot answer.
    _writing: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _background: set[asyncio.Task[Any]] = field(default_factory=set)

    @cached_property
    def channel_settings(self) -> ChannelSettingsStore:
        return ChannelSettingsStore(self.store.redis, self.store.keys)

    @property
    def limiter(self) -> Limiter:
        return Limiter(self.config.limits, self.roster, self.models, self.store.spending, self.cache)

    async def open(self, table: Roundtable, *, payer: Person | None = None) -> bool:
        """Store a new roundtable and set it going. False means that it was there already."""
        if self.check_question:
            self.check_question(table.question)
        if payer:
            await self.limiter.admit(payer, table)
        table.seeks_related = table.channel is not None
        flow.advance(table)
        if not await self.store.save(table, 0):
            return False
        STARTED.inc()
        log.info("opened", roundtable=table.id, seats=len(table.participants), sources=len(table.sources))
        self._follow_up(Stored(1, table), self.pending_jobs(table))
        return True

    async def get(self, table_id: str) -> Roundtable:
        return (await self._load(table_id)).table

    async def perform(
        self, table_id: str, action: Action[*Args], by: Person, *arguments: *Args, **terms: Unpack[Terms]
    ) -> Roundtable:
        """Take an action in a person's name, within their spending limits."""
        payer = by if action.limited else None
        return await self.change(
            table_id, lambda table: action.take(table, by, *arguments, **terms), payer=payer
        )

    async def change(
        self,
        table_id: str,
        transition: Transition,
        *,
        payer: Person | None = None,
        at: datetime | None = None,
    ) -> Roundtable:
        """Apply a transition. If it would call a model, `payer` must be within the limits."""
        # The lock only spares this process's own writers a retry. The version check is what makes it safe.
        async with self._writing.setdefault(table_id, asyncio.Lock()):
            while True:
                stored = await self._load(table_id)
                table = stored.table
                had, stage = self.pending_jobs(table), table.stage
                decisions, quoted = len(table.decisions), as_quoted(table)
                table.now = max(filter(None, (clock.now(), at)))
                transition(table)
                is_new_version = len(table.decisions) > decisions
                has_news = is_new_version or as_quoted(table) != quoted
                linked = await self._quoting(table, is_new_version=is_new_version) if has_news else []
                flow.advance(table)
                new = [job for job in self.pending_jobs(table) if job not in had]
                if payer and any(JOB_KINDS[job.kind].spends(table, job) for job in new):
                    await self.limiter.admit(payer, table, new)
                elif any(job.kind == "turn" for job in new):
                    await self._reserve_or_fail_turns(table)
                    new = [job for job in self.pending_jobs(table) if job not in had]
                if await self.store.save(table, stored.version, linked):
                    break
        if table.stage is not stage:
            log.info("stage", roundtable=table_id, stage=table.stage.value)
        self._follow_up(Stored(stored.version + 1, table), new)
        self._follow_up_linked(linked)
        return table

    async def change_with_retry(
        self, table_id: str, transition: Transition, *, at: datetime | None = None
    ) -> None:
        """Apply a transition, and keep trying while Redis is down. Use it for results that cost money."""
        await despite_outage(lambda: self.change(table_id, transition, at=at))

    async def wake(self, table_id: str) -> None:
        """Pick a roundtable up from wherever it stands."""
        await self.queue_jobs(table_id)
        await self._deliver(table_id, is_overdue=True)

    async def queue_jobs(self, table_id: str, *, is_shown: bool = False) -> None:
        """Queue whatever jobs the roundtable needs now. `is_shown` spares asking the surface whether it is."""
        if stored := await self.store.load(table_id):
            await self._enqueue(stored.table, self.pending_jobs(stored.table), is_shown=is_shown)

    async def purge(self, stored: Stored) -> None:
        """Remove a roundtable, and its words from the decisions that quote it, unless it changed since it was read."""
        table = stored.table

        def erase(others: list[Roundtable]) -> None:
            for other in others:
                forget(other, table.id, deleted=table.deleted)

        while True:
            linked = await self.store.quoting(table, erase)
            if await self.store.purge(stored, linked):
                break
            if await self.store.version(table.id) != stored.version:
                return
        self._follow_up_linked(linked)
        await self.docket.cancel(_timer_key(table.id))
        log.info("purged", roundtable=table.id)

    def pending_jobs(self, table: Roundtable) -> list[Job]:
        return pending_jobs(table, archives=self.config.archive.repo is not None)

    def spawn(self, work: Coroutine[Any, Any, T], table_id: str = "") -> asyncio.Task[T]:
        """Run a background task. If the process dies first, the roundtable is still due and the sweep resumes it."""

        def finished(task: asyncio.Task[T]) -> None:
            self._background.discard(task)
            error = None if task.cancelled() else task.exception()
            if error and not isinstance(error, RedisError | LeaseLost | Refusal):
                report("background", error, roundtable=table_id)

        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(finished)
        return task

    async def drain(self, grace_s: float) -> None:
        """Wait for the background tasks, and cancel those that outlast the grace period."""
        deadline = asyncio.get_running_loop().time() + grace_s
        while self._background and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait(self._background, timeout=left)
        await cancel_and_wait(*self._background)

    async def _reserve_or_fail_turns(self, table: Roundtable) -> None:
        """A round begins by itself once its sources are read. Only then is its cost known, and nobody is there to refuse."""
        if over_budget := await self.limiter.reserve(table, for_client=table.runs_for_client):
            for turn in table.turns_to_call:
                turn.fail(Failure(cause=Cause.OVER_BUDGET, detail=over_budget))
            flow.advance(table)

    async def _load(self, table_id: str) -> Stored:
        stored = await self.store.load(table_id)
        if stored is None:
            raise Gone(await self.store.why_removed(table_id))
        if stored.table.deleted:
            raise Gone("deleted")
        return stored

    async def _quoting(self, table: Roundtable, *, is_new_version: bool) -> list[Stored]:
        """The roundtables that quote this one's decision, brought in line with it. All are saved in one step."""
        url = await self.surface.link(table)

        def update(others: list[Roundtable]) -> None:
            if is_new_version:
                supersede(table, others, url)
            renew_links(table, others)

        return await self.store.quoting(table, update)

    def _follow_up_linked(self, linked: list[Stored]) -> None:
        for each in linked:
            self._follow_up(Stored(each.version + 1, each.table), self.pending_jobs(each.table))

    def _follow_up(self, saved: Stored, jobs: list[Job]) -> None:
        table = saved.table
        if jobs:
            self.spawn(self._enqueue(table, jobs), table.id)
        self.spawn(self._deliver(table.id, saved=saved), table.id)

    async def _enqueue(self, table: Roundtable, jobs: list[Job], *, is_shown: bool = False) -> None:
        # No seat is asked before the roundtable is shown, so an answer proves that it is.
        early = [job for job in jobs if not JOB_KINDS[job.kind].waits_until_shown]
        if not (is_shown or table.answered or early == jobs or await self.surface.shows(table.id)):
            jobs = early
        # The queue drops a key that is already waiting or running. Its `add_many` would cost a further trip.
        await asyncio.gather(*(self.docket.add(JOB_TASK, key=job.key)(*job) for job in jobs))

    async def _deliver(self, table_id: str, *, saved: Stored | None = None, is_overdue: bool = False) -> None:
        """`saved` is what this process has just written, which need not be loaded again if it is still current."""
        lease = Lease(self.store.redis, self.store.keys, table_id)
        async with lease.attempt() as held:
            if is_overdue and not held:
                await lease.look_again_soon()
            current = saved if saved and saved.version == lease.version_at_start else None
            while held:
                stored, current = current or await self.store.load(table_id), None
                again_s = await self._deliver_once(stored, lease) if stored else None
                held = not await lease.release(stored.version if stored else 0, again_s)

    async def _deliver_once(self, stored: Stored, lease: Lease) -> float | None:
        table = stored.table
        again_s = await self.surface.deliver(table, lease)
        if table.deleted and again_s is None:
            await self.purge(stored)
        elif deadline := flow.next_deadline(table):
            await self.docket.replace(TIMER_TASK, deadline, _timer_key(table.id))(table.id, deadline)
        return min(again_s or PENDING_RECHECK_S, PENDING_RECHECK_S) if self.pending_jobs(table) else again_s


# The function that does each kind of job, by the name of its `JobKind`.
Handlers = dict[str, Callable[[Engine, Roundtable, Job], Awaitable[None]]]


async def despite_outage(write: Callable[[], Awaitable[T]]) -> T:
    """Try a write again for as long as Redis is down."""
    while True:
        try:
            return await write()
        except RedisError:
            await asyncio.sleep(REDIS_RETRY_S)


def _timer_key(table_id: str) -> str:
    return f"{table_id}:timer"
