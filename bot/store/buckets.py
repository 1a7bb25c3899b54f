"""Token buckets that all replicas share."""

from dataclasses import dataclass

from redis.asyncio import Redis

from bot import clock
from bot.store.keys import Keys

FORGET_S = 300

# KEYS: when the bucket will be full, and a flag that its rate is enforced. It returns nothing for a token.
_TAKE = """
local now, interval, burst, spare = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local full_at = math.max(tonumber(redis.call('GET', KEYS[1]) or '0'), now)
local enforced = redis.call('EXISTS', KEYS[2])
local wait = full_at - now + (1 + spare - burst) * interval
if wait > 0 then return {tostring(wait), enforced} end
redis.call('SET', KEYS[1], tostring(full_at + interval), 'EX', ARGV[5])
return {}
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
        self._take = redis.register_script(_TAKE)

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
