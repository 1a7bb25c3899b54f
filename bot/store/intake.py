"""Requests that Slack was told had arrived, and that no process has finished with yet.

The job queue cannot take its place. A request would wait there behind model calls that last for minutes, could
not be answered at all while Redis is down, and could not be handed over while it is already running.
"""

import asyncio
import json
from typing import Any

from redis.asyncio import Redis

from bot.store.cache import Cache
from bot.store.keys import Keys
from bot.store.lease import LEASE_MS

FORMAT = 2  # Format 1 held only slash commands, in the same shape.


class Intake:
    """Each request is handled by one process, whose claim lapses unless it is renewed."""

    def __init__(self, redis: Redis, keys: Keys, cache: Cache) -> None:
        self._redis = redis
        self._keys = keys
        self._cache = cache

    async def keep(self, name: str, request: dict[str, Any]) -> None:
        """Store a request and claim it, or renew that claim."""
        stored = json.dumps({"format": FORMAT, "command": request})
        await asyncio.gather(self._claim(name), self._redis.hset(self._keys.intake, name, stored))

    async def drop(self, name: str) -> None:
        """The claim stays until it lapses, so a process that has just read the request cannot take it."""
        await self._redis.hdel(self._keys.intake, name)

    async def claim_abandoned(self) -> list[dict[str, Any]]:
        """One in a newer format is left for the release that wrote it."""
        waiting = await self._redis.hgetall(self._keys.intake)
        stored = {name.decode(): json.loads(raw) for name, raw in waiting.items() if isinstance(name, bytes)}
        return [
            each["command"]
            for name, each in stored.items()
            if each["format"] <= FORMAT and await self._claim(name, only_if_lapsed=True)
        ]

    async def _claim(self, name: str, *, only_if_lapsed: bool = False) -> bool:
        return await self._cache.set(
            f"attended:{name}", "1", for_s=LEASE_MS / 1000, only_if_new=only_if_lapsed
        )
