"""The right to deliver one roundtable. One holder at a time keeps the thread in order, across replicas."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot import clock
from bot.store.claims import IF_HELD, IF_TAKEN, REFUSED, RENEW_S, Claims
from bot.store.keys import Keys

LOOK_AGAIN_S = 1  # How soon the sweep tries again for a lease that is held, in case its holder has died.

_ACQUIRE = IF_TAKEN + "return tonumber(redis.call('HGET', KEYS[2], 'version') or '0')"
_WRITE = (
    IF_HELD
    + """
if ARGV[4] == '' then return redis.call('HDEL', KEYS[2], ARGV[3]) end
if redis.call('EXISTS', KEYS[3]) == 0 then return -1 end
return redis.call('HSET', KEYS[2], ARGV[3], ARGV[4])
"""
)
_RELEASE = (
    IF_HELD
    + """
if (redis.call('HGET', KEYS[2], 'version') or '0') ~= ARGV[3] then return 0 end
if ARGV[5] == '' then redis.call('ZREM', KEYS[3], ARGV[4]) else redis.call('ZADD', KEYS[3], ARGV[5], ARGV[4]) end
return redis.call('DEL', KEYS[1])
"""
)
_BRING_FORWARD = """
local due = redis.call('ZSCORE', KEYS[1], ARGV[1])
if due and tonumber(due) > tonumber(ARGV[2]) then redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1]) end
return 1
"""


class LeaseLost(Exception):
    """Another process has taken over, so this one must send nothing more."""


class Lease:
    """One process's claim on one roundtable. Receipts can be written only while the claim is held."""

    def __init__(self, redis: Redis, keys: Keys, table_id: str) -> None:
        self._redis = redis
        self._keys = keys
        self._id = table_id
        self._key = keys.lease(table_id)
        self._claims = Claims(redis, keys)
        self._released = False
        self.version_at_start = 0  # The roundtable's version when the lease was taken.

    async def receipts(self) -> dict[str, bytes]:
        stored = await self._redis.hgetall(self._keys.receipts(self._id))
        return {
            name.decode(): value
            for name, value in stored.items()
            if isinstance(name, bytes) and isinstance(value, bytes)
        }

    async def write_receipt(self, name: str, value: str | None) -> None:
        await self._run(
            _WRITE, [self._keys.receipts(self._id), self._keys.table(self._id)], name, value or ""
        )

    async def release(self, version: int, again_s: float | None) -> bool:
        """Let go if the roundtable is still at `version`, and say when it is due again, if ever."""
        due = "" if again_s is None else str(clock.timestamp() + again_s)
        keys = [self._keys.table(self._id), self._keys.due]
        self._released = bool(await self._run(_RELEASE, keys, str(version), self._id, due))
        return self._released

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[bool]:
        """Hold the lease if it is free. If it is not, its holder will see the change before it lets go."""
        self.version_at_start = await self._claims.run(_ACQUIRE, [self._key, self._keys.table(self._id)])
        if self.version_at_start == REFUSED:
            yield False
            return
        renewal = asyncio.create_task(self._keep_renewing())
        try:
            yield True
        finally:
            renewal.cancel()
            if not self._released:
                with suppress(RedisError):
                    await self._claims.drop(self._key)

    async def look_again_soon(self) -> None:
        """Keep the roundtable due while another process holds its lease. A living holder sets the time anew."""
        await self._redis.register_script(_BRING_FORWARD)(
            [self._keys.due], [self._id, str(clock.timestamp() + LOOK_AGAIN_S)]
        )

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_S)
            with suppress(RedisError):
                await self._claims.renew(self._key)

    async def _run(self, script: str, keys: list[str], *args: str) -> int:
        if (result := await self._claims.run(script, [self._key, *keys], *args)) == REFUSED:
            raise LeaseLost
        return result
