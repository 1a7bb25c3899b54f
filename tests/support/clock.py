"""Moving the app's clock, and telling when the app has nothing to do but wait for it."""

import asyncio
import math
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot import clock

TICK_S = 0.01
SHORT_WAIT_S = 45  # A retry or a renewal comes within this time. A deadline or a reminder does not.

# The job queue and Redis go by the system's clock, so these two scripts tell them how far the app's has come.
_RING_TIMERS = """
for _, timer in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], 1, ARGV[1])) do redis.call('ZADD', KEYS[1], 0, timer) end
"""
_AGE_KEYS = """
for _, key in ipairs(redis.call('KEYS', '*')) do
  local left = redis.call('PTTL', key)
  if left > 0 then redis.call('PEXPIRE', key, string.format('%d', left - ARGV[1])) end
end
"""


class TeamClock:
    """The clock of a team whose app runs in this process. Slack and Redis follow it.

    While a test waits and the app has nothing to do, the clock skips to the next thing that is planned, if that is near.
    So no test sits through a pause before a retry, and none depends on how fast the machine is.
    """

    def __init__(self, team):
        self._team = team
        self._waiting = 0
        self._moving = asyncio.Lock()
        self._idle = asyncio.Event()

    @asynccontextmanager
    async def running(self):
        """All teams in a process share the app's clock, so only one can run it at a time."""
        async with Redis.from_url(self._team.redis_url) as self._redis:
            ticking = asyncio.create_task(self._tick())
            try:
                yield
            finally:
                while not ticking.done():  # The Redis client can swallow a cancellation.
                    ticking.cancel()
                    await asyncio.wait([ticking], timeout=TICK_S)
                clock.ahead_s = 0
                if not ticking.cancelled():
                    ticking.result()

    async def move(self, **span):
        """Let time pass at once, as in `move(days=7)`."""
        await self.move_to(clock.now() + timedelta(**span))

    async def move_to(self, moment):
        assert moment > clock.now(), "the clock only moves forward"
        async with self._moving:
            await self._move_to(moment.timestamp())

    async def move_to_next_timer(self):
        moment = await self._earliest(self._team.engine.docket.queue_key)
        await self.move_to(datetime.fromtimestamp(moment, UTC))

    @contextmanager
    def skipping_waits(self):
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1

    async def idle(self):
        """Wait until no work is running, queued, or planned for the near future."""
        self._idle = idle = asyncio.Event()
        with self.skipping_waits():
            await idle.wait()

    async def _move_to(self, timestamp):
        seconds = max(timestamp - clock.timestamp(), 0)
        await self._redis.eval(_AGE_KEYS, 0, int(seconds * 1000))
        clock.ahead_s += seconds
        self._team.slack.skip(seconds)

    async def _tick(self):
        """Work may be between two hands at one look, so the clock acts only when two looks in a row agree."""
        last_look = None
        while True:
            await asyncio.sleep(TICK_S)
            if not self._team.engines:
                continue
            planned, idle = None, self._idle
            with suppress(RedisError):
                async with self._moving:
                    if clock.ahead_s:
                        await self._ring_timers()
                    planned = await self._next_planned() if self._waiting else None
                    if planned and (planned, idle) == last_look:
                        if planned > clock.timestamp() + SHORT_WAIT_S:
                            idle.set()
                        elif self._waiting:
                            await self._move_to(planned)
            last_look = planned, idle
            if planned:  # A test that waits must see the state that this look saw, before the clock moves on.
                self._team.slack.workspace.changed()

    async def _next_planned(self):
        """When the app or Slack will next act, which may be infinity. None means that there is work to do now."""
        if self._has_tasks():
            return None
        engine = self._team.engine
        jobs, requests, due, timer = await asyncio.gather(
            engine.store.redis.xlen(engine.docket.stream_key),
            engine.store.redis.hgetall(engine.store.keys.intake),
            self._earliest(engine.store.keys.due),
            self._earliest(engine.docket.queue_key),
        )
        planned = min([due, *self._team.slack.workspace.planned])
        # A guest is another program, whose work cannot be seen from here. Its deadline is not skipped to.
        if timer <= clock.timestamp() or all(seat.route != "mailbox" for seat in engine.roster.seats):
            planned = min(planned, timer)
        return None if jobs or requests or self._has_tasks() or planned <= clock.timestamp() else planned

    async def _earliest(self, key):
        found = await self._team.engine.store.redis.zrangebyscore(key, 0, math.inf, withscores=True)
        return found[0][1] if found else math.inf

    async def _ring_timers(self):
        engine = self._team.engine
        await engine.store.redis.register_script(_RING_TIMERS)([engine.docket.queue_key], [clock.timestamp()])

    def _has_tasks(self):
        return any(engine._background for engine in self._team.engines)
