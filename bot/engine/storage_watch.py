"""Watching Redis from a running process: warnings at the start, and a write every few seconds after that."""

import asyncio
from contextlib import suppress

from redis.exceptions import RedisError

from bot.store.client import BatchingRedis
from bot.store.diagnosis import diagnose
from bot.store.roundtables import RoundtableStore
from bot.telemetry import REDIS_FULL, log

PROBE_S = 2


async def watch_storage(store: RoundtableStore) -> None:
    """The write shows that Redis is full, and after a failover, makes the client drop its old connections."""
    if not isinstance(store.redis, BatchingRedis):
        return  # The in-memory back end has no settings, and cannot fill up or fail over.
    with suppress(RedisError):
        for problem in await diagnose(store.redis, store.keys):
            log.warning("redis", problem=problem.text)
    was_full = False
    while True:
        with suppress(RedisError):
            full = await store.ping() == "full"
            REDIS_FULL.set(full)
            if full and not was_full:
                log.warning(
                    "redis", problem="It has reached maxmemory. Raise that limit, or delete roundtables."
                )
            was_full = full
        await asyncio.sleep(PROBE_S)
