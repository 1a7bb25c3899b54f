"""Small things that replicas share for a while: sliding windows, and memos that expire."""

from typing import cast

from redis.asyncio import Redis

from bot import clock
from bot.store.buckets import TokenBuckets
from bot.store.keys import Keys
from bot.store.pauses import Pauses

LONGEST_OWNED_S = 86400

_TAKE = """
local now, span = tonumber(ARGV[1]), tonumber(ARGV[2])
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - span)
if redis.call('ZSCORE', KEYS[1], ARGV[4]) then return '' end
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[3]) then
  return redis.call('ZRANGEBYSCORE', KEYS[1], 0, '+inf', 'WITHSCORES')[2]
end
redis.call('ZADD', KEYS[1], ARGV[1], ARGV[4])
redis.call('EXPIRE', KEYS[1], span)
return ''
"""


class Cache:
    """Expiring values and rate windows in Redis, which all replicas share."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._take = redis.register_script(_TAKE)
        self.buckets = TokenBuckets(redis, keys)
        self.pauses = Pauses(redis, keys)

    async def take(self, window: str, ticket: str, *, limit: int, span_s: int) -> float | None:
        """Count one event, once per ticket. If the window is full, return the time at which it has room."""
        oldest = await self._take([self._keys.window(window)], [clock.timestamp(), span_s, limit, ticket])
        return float(oldest) + span_s if oldest else None

    async def set(self, name: str, value: str, *, for_s: float, only_if_new: bool = False) -> bool:
        key = self._keys.memo(name)
        return bool(await self._redis.set(key, value, px=max(int(for_s * 1000), 1), nx=only_if_new))

    async def get(self, name: str) -> str | None:
        value = await self._redis.get(self._keys.memo(name))
        return value.decode() if isinstance(value, bytes) else None

    async def set_for(self, table_id: str, name: str, value: str, *, for_s: int) -> None:
        """Keep words that belong to a roundtable, and that `forget` erases with it."""
        names = self._keys.memo(f"names:{table_id}")
        await self._redis.zadd(names, {name: 0})
        await self._redis.expire(names, LONGEST_OWNED_S)
        await self.set(name, value, for_s=min(for_s, LONGEST_OWNED_S))

    async def forget(self, table_id: str) -> None:
        names = self._keys.memo(f"names:{table_id}")
        found = cast(list[bytes], await self._redis.zrangebyscore(names, 0, 0))
        await self._redis.delete(names, *(self._keys.memo(name.decode()) for name in found))
