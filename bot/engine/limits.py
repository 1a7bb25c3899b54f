"""`[limits]`: who may spend the team's money, and how much. Counted in Redis, so the same on every replica."""

import math
import time
from datetime import UTC, datetime, timedelta

from bot.config import Limits
from bot.core.domain.actions.permissions import OUTSIDER
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.errors import Refusal
from bot.core.formatting import count, money
from bot.core.i18n import _
from bot.store.cache import Cache
from bot.store.roundtables import RoundtableStore
from bot.telemetry import REFUSED

HOUR_S = 3600


async def admit(
    limits: Limits, store: RoundtableStore, cache: Cache, payer: Person, table: Roundtable
) -> None:
    """Refuse a request that would call a model. A roundtable or a round counts once, however often it is sent."""
    if not payer.may_spend:
        REFUSED.labels("external").inc()
        raise Refusal(_(OUTSIDER))
    now = datetime.now(UTC)
    if limits.daily_usd and await store.spent_usd(f"{now:%Y-%m-%d}") >= limits.daily_usd:
        REFUSED.labels("daily_usd").inc()
        midnight = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
        raise Refusal(
            f"The team has spent today's budget of {money(limits.daily_usd)}. "
            f"Try again {_when(midnight.timestamp())}, at midnight UTC."
        )
    if not limits.per_user_per_hour:
        return
    ticket = f"{table.id}:{len(table.rounds) or 1}"
    if free_at := await cache.take(f"user:{payer.id}", ticket, limit=limits.per_user_per_hour, span_s=HOUR_S):
        REFUSED.labels("per_user_per_hour").inc()
        raise Refusal(
            f"You have reached the limit of {limits.per_user_per_hour} roundtables and rounds an hour. "
            f"Try again {_when(free_at)}."
        )


def _when(moment: float) -> str:
    hours, minutes = divmod(max(math.ceil((moment - time.time()) / 60), 1), 60)
    parts = [count(number, unit) for number, unit in ((hours, "hour"), (minutes, "minute")) if number]
    return f"in {' '.join(parts)}"
