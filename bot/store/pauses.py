"""Pauses that all processes observe, such as those that Slack asks for with `Retry-After`."""

from redis.asyncio import Redis

from bot import clock
from bot.store.keys import Keys

_BEGIN = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1])
return redis.call('ZADD', KEYS[1], ARGV[2], ARGV[3])
"""


class Pauses:
    """Pauses by name. Each check asks Redis, since a process with an old copy would call during a new pause."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._key = keys.pauses
        self._begin = redis.register_script(_BEGIN)

    async def begin(self, name: str, seconds: float) -> None:
        now = clock.timestamp()
        await self._begin([self._key], [str(now), str(now + seconds), name])

    async def left_s(self, name: str) -> float:
        """How long this pause still lasts, which is 0 if there is none."""
        end = await self._redis.zscore(self._key, name) or 0
        return max(end - clock.timestamp(), 0)
