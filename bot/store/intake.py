"""Requests that Slack was told had arrived, and that no process has finished with yet.

The job queue cannot take its place. A request would wait there behind model calls that last for minutes, could
not be answered at all while Redis is down, and could not be handed over while it is already running.
"""

import asyncio
import json
from typing import Any

from redis.asyncio import Redis

from bot.store.claims import Claims
from bot.store.keys import Keys

FORMAT = 2  # Format 1 held only slash commands, in the same shape.


class Intake:
    """Each request is handled by one process, whose claim lapses unless it is renewed."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self._redis = redis
        self._keys = keys
        self._claims = Claims(redis, keys)

    async def keep(self, name: str, request: dict[str, Any]) -> None:
        """Store a request and claim it, or renew that claim."""
        stored = json.dumps({"format": FORMAT, "command": request})
        claiming = self._claims.take_or_renew(self._keys.request_claim(name))
        await asyncio.gather(claiming, self._redis.hset(self._keys.intake, name, stored))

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
            if each["format"] <= FORMAT and await self._claims.take(self._keys.request_claim(name))
        ]
