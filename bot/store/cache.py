"""Small things that replicas share for a while: memos, sliding windows, token buckets and pauses."""

from dataclasses import dataclass

from redis.asyncio import Redis

from bot import clock
from bot.store.claims import Queues
from bot.store.client import RedisBacked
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

# The removal stands first, so that it works when Redis is full: see `EVEN_IF_FULL`.
_BEGIN_PAUSE = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1])
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[3])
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


class TokenBuckets(RedisBacked):
    """Counts calls against a rate. Callers wait only while that rate is known to be enforced."""

    async def take(self, rate: Rate, bucket: str, *, spare: int = 0) -> Shortage | None:
        """Take a token, if that leaves `spare` more for the callers that are more urgent."""
        keys = [self.keys.memo(f"bucket:{rate.name}:{bucket}"), self.keys.memo(f"enforced:{rate.name}")]
        terms = [clock.timestamp(), rate.interval_s, rate.burst, spare, FORGET_S]
        match await self._run(_TAKE_TOKEN, keys, terms):
            case [wait_s, enforced]:
                return Shortage(float(wait_s), bool(enforced))
        return None

    async def enforce(self, rate: Rate, bucket: str, *, for_s: int) -> None:
        """Note that a call was refused: this bucket is empty, and all buckets of its rate have to be obeyed."""
        full_at = clock.timestamp() + rate.burst * rate.interval_s
        await self.redis.set(self.keys.memo(f"bucket:{rate.name}:{bucket}"), str(full_at), ex=FORGET_S)
        await self.redis.set(self.keys.memo(f"enforced:{rate.name}"), "1", ex=for_s)


class Pauses(RedisBacked):
    """Pauses by name, such as those that Slack asks for with `Retry-After`.

    Each check asks Redis, since a process with an old copy would call during a new pause.
    """

    async def begin(self, name: str, seconds: float) -> None:
        now = clock.timestamp()
        await self._run(_BEGIN_PAUSE, [self.keys.pauses], [now, now + seconds, name])

    async def left_s(self, name: str) -> float:
        """How long this pause still lasts, which is 0 if there is none."""
        end = await self.redis.zscore(self.keys.pauses, name) or 0
        return max(end - clock.timestamp(), 0)


class Cache(RedisBacked):
    """Expiring values and rate windows in Redis, which all replicas share."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        super().__init__(redis, keys)
        self.buckets = TokenBuckets(redis, keys)
        self.pauses = Pauses(redis, keys)
        self.queues = Queues(redis, keys)

    async def take(self, window: str, ticket: str, *, limit: int, span_s: int) -> float | None:
        """Count one event, once per ticket. If the window is full, return the time at which it has room."""
        now = clock.timestamp()
        oldest = await self._run(_TAKE_FROM_WINDOW, [self.keys.window(window)], [now, span_s, limit, ticket])
        return float(oldest) + span_s if oldest else None

    async def set(self, name: str, value: str, *, for_s: float) -> None:
        await self.redis.set(self.keys.memo(name), value, px=max(int(for_s * 1000), 1))

    async def get(self, name: str) -> str | None:
        value = await self.redis.get(self.keys.memo(name))
        return value.decode() if isinstance(value, bytes) else None

    async def set_for(self, table_id: str, name: str, value: str, *, for_s: int) -> None:
        """Keep words that belong to a roundtable, and that `forget` erases with it."""
        names, for_s = self.keys.memo(f"names:{table_id}"), min(for_s, LONGEST_OWNED_S)
        await self.redis.zadd(EXPIRING, {self.keys.memo(name): clock.timestamp() + for_s})
        await self.redis.zadd(names, {name: 0})
        await self.redis.expire(names, LONGEST_OWNED_S)
        await self.set(name, value, for_s=for_s)

    async def forget(self, table_id: str) -> None:
        names = self.keys.memo(f"names:{table_id}")
        await self.redis.delete(names, *map(self.keys.memo, await self._members(names)))
