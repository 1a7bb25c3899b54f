"""Pauses that all processes observe, such as those that Slack asks for with `Retry-After`."""

import time

from redis.asyncio import Redis

from bot import clock
from bot.store.keys import Keys

REFRESH_S = 0.5  # A process learns of another's pause within this time. Its own pauses hold at once.

_BEGIN = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1])
return redis.call('ZADD', KEYS[1], ARGV[2], ARGV[3])
"""
_CURRENT = "return redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'WITHSCORES')"


class Pauses:
    """Pauses by name. They are checked before every call, so each process keeps a recent copy of them."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._key = keys.pauses
        self._begin = redis.register_script(_BEGIN)
        self._current = redis.register_script(_CURRENT)
        self._ends: dict[str, float] = {}
        self._refresh_at = 0.0

    async def begin(self, name: str, seconds: float) -> None:
        now = clock.timestamp()
        self._ends[name] = now + seconds
        await self._begin([self._key], [str(now), str(now + seconds), name])

    async def left_s(self, name: str) -> float:
        """How long this pause still lasts, which is 0 if there is none."""
        if time.monotonic() >= self._refresh_at:
            await self.refresh()
        return max(self._ends.get(name, 0) - clock.timestamp(), 0)

    async def refresh(self) -> None:
        """The sweep calls this on its own trips to Redis, so that a check seldom has to."""
        now = clock.timestamp()
        stored = await self._current([self._key], [str(now)])
        ends = {name: end for name, end in self._ends.items() if end > now}
        for name, end in zip(stored[::2], stored[1::2], strict=True):
            ends[name.decode()] = max(float(end), ends.get(name.decode(), 0))
        self._ends, self._refresh_at = ends, time.monotonic() + REFRESH_S
