"""What a workspace's model calls have cost, and what is reserved for the calls that are under way.

Costs are counted here for each call, and not from the roundtables, so that a deleted roundtable still counts.
"""

import time
from datetime import UTC, datetime
from typing import Literal

from redis.asyncio import Redis

from bot.store.keys import Keys

MICRODOLLARS = 1_000_000
COUNTED_S = 3600  # How long a call's id is remembered, so that a write that is tried again counts once.

Verdict = Literal["reserved", "spent", "busy"]

_RESERVE = """
local id, estimate, budget = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local spent = tonumber(redis.call('HGET', KEYS[1], ARGV[4]) or '0')
if spent >= budget then return 'spent' end
for _, lapsed in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], 0, ARGV[5])) do
  redis.call('HDEL', KEYS[2], lapsed)
  redis.call('ZREM', KEYS[3], lapsed)
end
local by_others = -math.max(tonumber(redis.call('HGET', KEYS[2], id) or '0'), 0)
for _, left in ipairs(redis.call('HVALS', KEYS[2])) do by_others = by_others + math.max(tonumber(left), 0) end
if by_others > 0 and spent + by_others + estimate > budget then return 'busy' end
redis.call('HSET', KEYS[2], id, ARGV[2])
redis.call('ZADD', KEYS[3], ARGV[6], id)
return 'reserved'
"""
_COUNT = """
if redis.call('GET', KEYS[3]) then return 0 end
redis.call('SET', KEYS[3], '1', 'EX', ARGV[5])
for at = 7, #ARGV do redis.call('HINCRBY', KEYS[4], ARGV[at], ARGV[6]) end
if ARGV[2] == '0' then return 1 end
redis.call('HINCRBY', KEYS[1], ARGV[3], ARGV[2])
redis.call('HINCRBY', KEYS[1], ARGV[4], ARGV[2])
if redis.call('HGET', KEYS[2], ARGV[1]) then redis.call('HINCRBY', KEYS[2], ARGV[1], '-' .. ARGV[2]) end
return 1
"""


class Spending:
    """One workspace's ledger. All replicas share it."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._reserve = redis.register_script(_RESERVE)
        self._count = redis.register_script(_COUNT)

    def of_client(self, client_id: str) -> "Spending":
        """The ledger of one client's roundtables. Their calls count in the workspace's ledger as well."""
        return Spending(self._redis, self._keys.of_client(client_id))

    async def spent_usd(self, period: str) -> float:
        """`period` is a UTC day or month, as in 2027-01-31 or 2027-01."""
        return int(await self._redis.hget(self._keys.spend, period) or 0) / MICRODOLLARS

    async def reserve(
        self, table_id: str, estimate_usd: float, *, budget_usd: float, for_s: float
    ) -> Verdict:
        """Set aside part of today's budget for a roundtable, in place of anything that it had reserved before.

        The verdict is "spent" if the budget is used up, and "busy" if other roundtables have reserved what
        this one would need. A roundtable on its own may use the last of the budget, whatever its estimate.
        """
        keys, now = self._keys, time.time()
        verdict = await self._reserve(
            [keys.spend, keys.reserved, keys.reserved_until],
            [
                table_id,
                _micros(estimate_usd),
                _micros(budget_usd),
                f"{datetime.now(UTC):%Y-%m-%d}",
                now,
                now + for_s,
            ],
        )
        return "spent" if verdict == b"spent" else "busy" if verdict == b"busy" else "reserved"

    async def release(self, table_id: str) -> None:
        await self._redis.hdel(self._keys.reserved, table_id)

    async def count(
        self, call_id: str, table_id: str, cost_usd: float | None, *, channel_id: str, seat: str
    ) -> None:
        """Add one call's cost to the day, month, channel and seat, and take it out of its roundtable's reservation.

        A cost of None is not known, and is counted as one unpriced call.
        """
        keys, now, micros = self._keys, datetime.now(UTC), _micros(cost_usd or 0)
        day, month = f"{now:%Y-%m-%d}", f"{now:%Y-%m}"
        measure, amount = ("unpriced", 1) if cost_usd is None else ("micros", micros)
        items = [f"{measure}:{item}" for item in (f"channel:{channel_id}", f"seat:{seat}", f"day:{day}")]
        if amount:
            await self._count(
                [keys.spend, keys.reserved, keys.memo(f"counted:{call_id}"), keys.spend_items(month)],
                [table_id, micros, day, month, COUNTED_S, amount, *items],
            )


def _micros(usd: float) -> int:
    return round(usd * MICRODOLLARS)
