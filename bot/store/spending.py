"""What a workspace's model calls have cost, and what is reserved for the calls to come.

Costs are counted for each call, and not from the roundtables, so that a deleted roundtable still counts.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from bot import clock
from bot.store.client import RedisBacked
from bot.table.model_call import Charge, Cost

MICRODOLLARS = 1_000_000
COUNTED_S = 3600  # How long a call's id is remembered, so that a write that is tried again counts once.
DAYS = 14  # How many a report lists.

# Returns whether the estimate fitted beside what is spent and what others have reserved, and what is spent.
_RESERVE = """
local id, table_id, estimate, budget = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
for _, lapsed in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], 0, ARGV[6])) do
  redis.call('HDEL', KEYS[2], lapsed)
  redis.call('ZREM', KEYS[3], lapsed)
end
local function reserved(by) return math.max(tonumber(redis.call('HGET', KEYS[2], by) or '0'), 0) end
local spent, by_others = tonumber(redis.call('HGET', KEYS[1], ARGV[5]) or '0'), -reserved(table_id)
if id ~= table_id and reserved(id) > 0 then return {1, spent} end
for _, amount in ipairs(redis.call('HVALS', KEYS[2])) do by_others = by_others + math.max(tonumber(amount), 0) end
if spent >= budget or (estimate > 0 and spent + by_others + estimate > budget) then return {0, spent} end
if estimate > 0 and reserved(table_id) > 0 then redis.call('HINCRBY', KEYS[2], table_id, '-' .. ARGV[3]) end
redis.call('HSET', KEYS[2], id, ARGV[3])
redis.call('ZADD', KEYS[3], ARGV[7], id)
return {1, spent}
"""
# After its first five, the arguments are pairs of a counter's name and what to add to it.
_COUNT = """
redis.call('HDEL', KEYS[2], ARGV[1])
redis.call('ZREM', KEYS[3], ARGV[1])
if redis.call('GET', KEYS[4]) then return 0 end
redis.call('SET', KEYS[4], '1', 'EX', ARGV[5])
redis.call('HINCRBY', KEYS[1], ARGV[3], ARGV[2])
redis.call('HINCRBY', KEYS[1], ARGV[4], ARGV[2])
for at = 6, #ARGV, 2 do redis.call('HINCRBY', KEYS[5], ARGV[at], ARGV[at + 1]) end
return 1
"""


@dataclass(frozen=True)
class SpendingReport:
    """The current UTC month by channel and by seat, and the last `DAYS` days, even those of the month before."""

    month: Cost
    today: Cost
    by_channel: dict[str, Cost]  # By id.
    by_seat: dict[str, Cost]  # By label, with the Host's calls under "Host".
    by_day: dict[date, Cost]  # The latest first, and only the days that had a call.
    not_itemized: Cost  # What an earlier release counted this month, without a channel or a seat.


class Spending(RedisBacked):
    """One workspace's ledger. All replicas share it."""

    def of_client(self, client_id: str) -> "Spending":
        """The ledger of one client's roundtables. Their calls count in the workspace's ledger as well."""
        return Spending(self.redis, self.keys.of_client(client_id))

    async def reserve(
        self, holder_id: str, table_id: str, estimate_usd: float, *, budget_usd: float, for_s: float
    ) -> tuple[bool, float]:
        """Set aside part of today's budget. Returns whether there was room, and what has been spent today.

        The holder is a roundtable, whose earlier reservation this replaces, or one of its calls, whose
        reservation comes out of the roundtable's.
        """
        keys, now, day = self.keys, clock.timestamp(), f"{clock.now():%Y-%m-%d}"
        fits, spent = await self._run(
            _RESERVE,
            [keys.spend, keys.reserved, keys.reserved_until],
            [holder_id, table_id, _micros(estimate_usd), _micros(budget_usd), day, now, now + for_s],
        )
        return bool(fits), spent / MICRODOLLARS

    async def release(self, holder_id: str) -> None:
        await self.redis.hdel(self.keys.reserved, holder_id)

    async def count(self, charge: Charge, *, channel_id: str, seat: str) -> None:
        """Add one call's cost to the day, month, channel and seat, in place of what the call had reserved."""
        keys, now, micros = self.keys, clock.now(), _micros(charge.usd or 0)
        day, month = f"{now:%Y-%m-%d}", f"{now:%Y-%m}"
        measures = {
            "micros": micros,
            "unpriced": int(charge.usd is None),
            "estimated": int(charge.is_estimate),
        }
        counters: list[str | int] = []
        for group in (f"channel:{channel_id}", f"seat:{seat}", f"day:{day}"):
            for measure, amount in measures.items():
                if amount:
                    counters += [f"{measure}:{group}", amount]
        counted = keys.memo(f"counted:{charge.id}")
        await self._run(
            _COUNT,
            [keys.spend, keys.reserved, keys.reserved_until, counted, keys.spend_items(month)],
            [charge.id, micros, day, month, COUNTED_S, *counters],
        )

    async def report(self, today: date) -> SpendingReport:
        days = [today - timedelta(days=back) for back in range(DAYS)]
        month, first_month = f"{today:%Y-%m}", f"{days[-1]:%Y-%m}"
        # The totals are read first, so that a call which ends meanwhile does not seem to lack its items.
        totals = await self._counters(self.keys.spend)
        items, earlier_items = await asyncio.gather(
            self._counters(self.keys.spend_items(month)), self._counters(self.keys.spend_items(first_month))
        )
        itemized_days, by_seat = _grouped(earlier_items | items, "day"), _grouped(items, "seat")
        by_day = {day: _with_total(itemized_days.get(str(day), Cost()), totals[str(day)]) for day in days}
        itemized = sum(by_seat.values(), Cost())
        return SpendingReport(
            month=_with_total(itemized, totals[month]),
            today=by_day[today],
            by_channel=_grouped(items, "channel"),
            by_seat=by_seat,
            by_day={day: cost for day, cost in by_day.items() if cost},
            not_itemized=_with_total(Cost(), max(totals[month] - _micros(itemized.usd), 0)),
        )

    async def _counters(self, key: str) -> Counter[str]:
        return Counter({name: int(value) for name, value in (await self._hash(key)).items()})


def _micros(usd: float) -> int:
    return round(usd * MICRODOLLARS)


def _with_total(cost: Cost, micros: int) -> Cost:
    return cost.model_copy(update={"usd": micros / MICRODOLLARS})


def _grouped(items: Counter[str], group: str) -> dict[str, Cost]:
    names = (field.partition(f":{group}:")[2] for field in items if field.split(":")[1] == group)
    return {
        name: Cost(
            usd=items[f"micros:{group}:{name}"] / MICRODOLLARS,
            unpriced_calls=items[f"unpriced:{group}:{name}"],
            is_estimate=items[f"estimated:{group}:{name}"] > 0,
        )
        for name in names
    }
