"""Small things that replicas share for a while: memos, sliding windows, token buckets and pauses."""

from dataclasses import dataclass
from typing import cast

from redis.asyncio import Redis

from bot import clock
from bot.store.claims import Queues
from bot.store.keys import EXPIRING, Keys

FORGET_S = 300  # How long an unused bucket is kept.
LONGEST_OWNED_S = 86400  # How long a memo that belongs to a roundtable can be kept.

# KEYS: when the bucket will be full, and a flag that its rate is enforced. It returns nothing for a token.
_TAKE_TOKEN = """
local now, interval, burst, spare = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local full_at = math.max(tonumber(redis.call('GET', KEYS[1]) or '0'), now)
local enforced = redis.call('EXISTS', KEYS[2])
local wait = full_at - now + (1 + spare - burst) * interval
if wait > 0 then return {tostring(wait), enforced} end
redis.call('SET', KEYS[1], tostring(full_at + interval), 'EX', ARGV[5])
return {}
"""

_BEGIN_PAUSE = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1])
return redis.call('ZADD', KEYS[1], ARGV[2], ARGV[3])
"""

_TAKE_FROM_WINDOW = """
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


@dataclass(frozen=True)
class Rate:
    """One kind of limit, which applies to each of its buckets."""

    name: str
    interval_s: float  # How often a bucket gains a token.
    burst: float  # How many tokens a bucket holds.


@dataclass(frozen=True)
class Shortage:
    """There was no token for the caller."""

    wait_s: float
    enforced: bool  # If so, the caller should come back after `wait_s`.


class TokenBuckets:
    """Counts calls against a rate. Callers wait only while that rate is known to be enforced."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._take = redis.register_script(_TAKE_TOKEN)

    async def take(self, rate: Rate, bucket: str, *, spare: int = 0) -> Shortage | None:
        """Take a token, if that leaves `spare` more for the callers that are more urgent."""
        keys = [self._keys.memo(f"bucket:{rate.name}:{bucket}"), self._keys.memo(f"enforced:{rate.name}")]
        match await self._take(keys, [clock.timestamp(), rate.interval_s, rate.burst, spare, FORGET_S]):
            case [wait_s, enforced]:
                return Shortage(float(wait_s), bool(enforced))
        return None

    async def enforce(self, rate: Rate, bucket: str, *, for_s: int) -> None:
        """Note that a call was refused: this bucket is empty, and all buckets of its rate have to be obeyed."""
        full_at = clock.timestamp() + rate.burst * rate.interval_s
        await self._redis.set(self._keys.memo(f"bucket:{rate.name}:{bucket}"), str(full_at), ex=FORGET_S)
        await self._redis.set(self._keys.memo(f"enforced:{rate.name}"), "1", ex=for_s)


class Pauses:
    """Pauses by name, such as those that Slack asks for with `Retry-After`.

    Each check asks Redis, since a process with an old copy would call during a new pause.
    """

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._key = keys.pauses
        self._begin = redis.register_script(_BEGIN_PAUSE)

    async def begin(self, name: str, seconds: float) -> None:
        now = clock.timestamp()
        await self._begin([self._key], [str(now), str(now + seconds), name])

    async def left_s(self, name: str) -> float:
        """How long this pause still lasts, which is 0 if there is none."""
        end = await self._redis.zscore(self._key, name) or 0
        return max(end - clock.timestamp(), 0)


class Cache:
    """Expiring values and rate windows in Redis, which all replicas share."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._take = redis.register_script(_TAKE_FROM_WINDOW)
        self.buckets = TokenBuckets(redis, keys)
        self.pauses = Pauses(redis, keys)
        self.queues = Queues(redis, keys)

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
        names, for_s = self._keys.memo(f"names:{table_id}"), min(for_s, LONGEST_OWNED_S)
        await self._redis.zadd(EXPIRING, {self._keys.memo(name): clock.timestamp() + for_s})
        await self._redis.zadd(names, {name: 0})
        await self._redis.expire(names, LONGEST_OWNED_S)
        await self.set(name, value, for_s=for_s)

    async def forget(self, table_id: str) -> None:
        names = self._keys.memo(f"names:{table_id}")
        found = cast(list[bytes], await self._redis.zrangebyscore(names, 0, 0))
        await self._redis.delete(names, *(self._keys.memo(name.decode()) for name in found))
