"""Reading back what a workspace has spent, by channel, seat and day. `Spending.count` writes these figures."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, timedelta

from redis.asyncio import Redis

from bot.store.keys import Keys
from bot.store.spending import MICRODOLLARS

DAYS = 14


@dataclass(frozen=True)
class Spend:
    """The known cost of some model calls, and how many more had no known price."""

    micros: int = 0
    unpriced_calls: int = 0
    is_estimate: bool = False

    @property
    def usd(self) -> float:
        return self.micros / MICRODOLLARS

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.micros + other.micros,
            self.unpriced_calls + other.unpriced_calls,
            self.is_estimate or other.is_estimate,
        )

    def __bool__(self) -> bool:
        return bool(self.micros or self.unpriced_calls)


@dataclass(frozen=True)
class SpendingReport:
    """The current UTC month by channel and by seat, and the last `DAYS` days, even those of the month before."""

    month: Spend
    today: Spend
    by_channel: dict[str, Spend]  # By id.
    by_seat: dict[str, Spend]  # By label, with the Host's calls under "Host".
    by_day: dict[date, Spend]  # The latest first, and only the days that had a call.

    @property
    def not_itemized(self) -> Spend:
        """What an earlier release counted this month, without a channel or a seat."""
        return Spend(max(self.month.micros - sum(each.micros for each in self.by_seat.values()), 0))


async def spending_report(redis: Redis, keys: Keys, today: date) -> SpendingReport:
    days = [today - timedelta(days=back) for back in range(DAYS)]
    month, first_month = f"{today:%Y-%m}", f"{days[-1]:%Y-%m}"
    # The totals are read first, so that a call which ends meanwhile does not seem to lack its items.
    totals = await _counters(redis, keys.spend)
    items, earlier_items = await asyncio.gather(
        _counters(redis, keys.spend_items(month)), _counters(redis, keys.spend_items(first_month))
    )
    itemized_days = _grouped(earlier_items | items, "day")
    by_day = {day: replace(itemized_days.get(str(day), Spend()), micros=totals[str(day)]) for day in days}
    by_seat = _grouped(items, "seat")
    return SpendingReport(
        month=replace(sum(by_seat.values(), Spend()), micros=totals[month]),
        today=by_day[today],
        by_channel=_grouped(items, "channel"),
        by_seat=by_seat,
        by_day={day: spend for day, spend in by_day.items() if spend},
    )


async def _counters(redis: Redis, key: str) -> Counter[str]:
    stored = await redis.hgetall(key)
    return Counter({name.decode(): int(value) for name, value in stored.items() if isinstance(name, bytes)})


def _grouped(items: Counter[str], group: str) -> dict[str, Spend]:
    names = (field.partition(f":{group}:")[2] for field in items if field.split(":")[1] == group)
    return {
        name: Spend(
            micros=items[f"micros:{group}:{name}"],
            unpriced_calls=items[f"unpriced:{group}:{name}"],
            is_estimate=items[f"estimated:{group}:{name}"] > 0,
        )
        for name in names
    }
