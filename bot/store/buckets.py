"""Token buckets that all replicas share, each with a queue that decides who gets the next token."""

from dataclasses import dataclass

from redis.asyncio import Redis

from bot import clock
from bot.store.keys import Keys

GRACE_S = 3  # A waiter that is this late for its turn has died or lost interest, and loses its place.
FORGET_S = 300

# KEYS: when the bucket will be full, the waiters by their place, the waiters by when they lapse, and a flag.
# It returns '' for a token, and otherwise the seconds to wait, as a negative number if the flag is not set.
_TAKE = """
local now, interval, burst = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local ticket, place, grace, forget = ARGV[4], ARGV[5], tonumber(ARGV[6]), ARGV[7]
local full_at = math.max(tonumber(redis.call('GET', KEYS[1]) or '0'), now)
local enforced = redis.call('EXISTS', KEYS[4]) == 1
local ahead = 0
if enforced then
  for _, late in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], 0, ARGV[1])) do
    redis.call('ZREM', KEYS[2], late)
    redis.call('ZREM', KEYS[3], late)
  end
  if not redis.call('ZSCORE', KEYS[2], ticket) then redis.call('ZADD', KEYS[2], place, ticket) end
  for rank, waiter in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, '+inf')) do
    if waiter == ticket then ahead = rank - 1 end
  end
end
local wait = full_at - now + (ahead + 1 - burst) * interval
if wait <= 0 then
  redis.call('SET', KEYS[1], tostring(full_at + interval), 'EX', forget)
  redis.call('ZREM', KEYS[2], ticket)
  redis.call('ZREM', KEYS[3], ticket)
  return ''
end
if not enforced then return tostring(-wait) end
redis.call('ZADD', KEYS[3], tostring(now + wait + grace), ticket)
redis.call('EXPIRE', KEYS[2], forget)
redis.call('EXPIRE', KEYS[3], forget)
return tostring(wait)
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
    enforced: bool  # If so, the caller holds a place in the queue, and should come back after `wait_s`.


class TokenBuckets:
    """Counts calls against a rate. Callers queue only while that rate is known to be enforced."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._take = redis.register_script(_TAKE)

    async def take(self, rate: Rate, bucket: str, ticket: str, *, head_start_s: float = 0) -> Shortage | None:
        """Take a token. Waiters are served in order of arrival, and one with a head start counts as earlier."""
        now, name = clock.timestamp(), f"{rate.name}:{bucket}"
        keys = [
            self._keys.memo(f"bucket:{name}"),
            self._keys.window(f"waiting:{name}"),
            self._keys.window(f"lapsing:{name}"),
            self._keys.memo(f"enforced:{rate.name}"),
        ]
        args = [now, rate.interval_s, rate.burst, ticket, now - head_start_s, GRACE_S, FORGET_S]
        wait = await self._take(keys, list(map(str, args)))
        return Shortage(abs(float(wait)), enforced=float(wait) > 0) if wait else None

    async def enforce(self, rate: Rate, bucket: str, *, for_s: int) -> None:
        """Note that a call was refused: this bucket is empty, and all buckets of its rate have to be obeyed."""
        full_at = clock.timestamp() + rate.burst * rate.interval_s
        await self._redis.set(self._keys.memo(f"bucket:{rate.name}:{bucket}"), str(full_at), ex=FORGET_S)
        await self._redis.set(self._keys.memo(f"enforced:{rate.name}"), "1", ex=for_s)
