"""Work that has one owner at a time: a place in a queue, a delivery, an acknowledged request, or a guest's turn.

A claim is one owner's exclusive right to a piece of work. It lapses unless it is renewed, since its owner may die.
"""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, Self

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot import clock
from bot.core.tasks import in_background
from bot.store.client import EVEN_IF_FULL, RedisBacked
from bot.store.keys import ERASED, Keys

CLAIM_S = 8
RENEW_S = 2
LOOK_AGAIN_S = 1  # How soon the sweep tries again for a lease that is held, in case its holder has died.
QUEUE_POLL_S = 0.2  # How often the head of a queue tries for a place that another process holds.
ACKNOWLEDGED_S = 7 * 86400  # Longer than any turn waits. Its end removes the lease.
REFUSED = -1
FORMAT = 2  # Of a stored request. Format 1 held only slash commands, in the same shape.

# Scripts that begin with one of these go on only if they took the claim, or hold it. KEYS[1] is the claim.
# They work when Redis is full: claims are small, and deleting a roundtable depends on one.
_IF_TAKEN = (
    f"{EVEN_IF_FULL}if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return -1 end\n"
)
_IF_HELD = f"{EVEN_IF_FULL}if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end\n"

_TAKE = _IF_TAKEN + "return 1"
_RENEW = _IF_HELD + "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return 1"
_DROP = _IF_HELD + "return redis.call('DEL', KEYS[1])"
_DROP_REQUEST = """
if redis.call('HDEL', KEYS[1], ARGV[1]) == 1 and ARGV[2] == '1' then redis.call('SET', KEYS[2], ARGV[1]) end
"""

_ACQUIRE = _IF_TAKEN + "return tonumber(redis.call('HGET', KEYS[2], 'version') or '0')"
_WRITE = f"""{_IF_HELD}
if ARGV[4] == '' then return redis.call('HDEL', KEYS[2], ARGV[3]) end
if redis.call('EXISTS', KEYS[3]) == 0 then return -1 end
return redis.call('HSET', KEYS[2], ARGV[3], ARGV[4])
"""
_RELEASE = f"""{_IF_HELD}
if (redis.call('HGET', KEYS[2], 'version') or '0') ~= ARGV[3] then return 0 end
if ARGV[5] == '' then redis.call('ZREM', KEYS[3], ARGV[4]) else redis.call('ZADD', KEYS[3], ARGV[5], ARGV[4]) end
return redis.call('DEL', KEYS[1])
"""
# Counts one more message as read, but only for a turn that is still in the inbox.
_COUNT_AS_READ = """
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return -1 end
return redis.call('HINCRBY', KEYS[2], ARGV[1], 1) - 1
"""


class Claims(RedisBacked):
    """The claims of one owner. Each is a key of its own. Objects that share an `owner` share their claims."""

    def __init__(self, redis: Redis, keys: Keys, *, for_s: float = CLAIM_S, owner: str | None = None) -> None:
        super().__init__(redis, keys)
        self._for_ms = max(int(for_s * 1000), 1)
        self._owner = owner or secrets.token_hex(8)

    async def take(self, key: str) -> bool:
        """It fails if anyone holds the claim, even this owner."""
        return await self.run(_TAKE, [key]) != REFUSED

    async def renew(self, key: str) -> bool:
        """It fails if the claim has lapsed."""
        return await self.run(_RENEW, [key]) != REFUSED

    async def take_or_renew(self, key: str) -> bool:
        return await self.take(key) or await self.renew(key)

    async def drop(self, key: str) -> None:
        await self.run(_DROP, [key])

    @asynccontextmanager
    async def holding(self, key: str, is_released: Callable[[], bool] = lambda: False) -> AsyncIterator[None]:
        """Keep a claim that was just taken for as long as the block lasts. Then drop it, unless the block did."""
        try:
            async with in_background(self._keep_renewing(key)):
                yield
        finally:
            if not is_released():
                with suppress(RedisError):
                    await self.drop(key)

    async def _keep_renewing(self, key: str) -> None:
        while True:
            await asyncio.sleep(RENEW_S)
            with suppress(RedisError):
                await self.renew(key)

    async def run(self, script: str, keys: list[str], *args: str) -> int:
        """Run a script that begins with `_IF_TAKEN` or `_IF_HELD`. Its own arguments start at ARGV[3]."""
        return int(await self._run(script, [*keys, self.keys.nothing], [self._owner, self._for_ms, *args]))


class Queues(RedisBacked):
    """Named queues for servers that serve only a few callers at a time, whichever process those are in."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        super().__init__(redis, keys)
        self._lines: dict[str, asyncio.Semaphore] = {}

    @asynccontextmanager
    async def turn(self, name: str, *, places: int) -> AsyncIterator[None]:
        """Wait behind this process's earlier callers, and then for a place that no other process holds."""
        claims = Claims(self.redis, self.keys)
        async with self._lines.setdefault(name, asyncio.Semaphore(places)):
            key = await _first_free(claims, [self.keys.memo(f"place:{name}:{n}") for n in range(places)])
            async with claims.holding(key):
                yield


async def _first_free(claims: Claims, keys: list[str]) -> str:
    while True:
        for key in keys:
            with suppress(RedisError):
                if await claims.take(key):
                    return key
        await asyncio.sleep(QUEUE_POLL_S)


class LeaseLost(Exception):
    """Another process has taken over, so this one must send nothing more."""


class Lease(RedisBacked):
    """The claim on delivering one roundtable. One holder at a time keeps the thread in order, across replicas.

    The thread's receipts can be written only while it is held.
    """

    def __init__(self, redis: Redis, keys: Keys, table_id: str) -> None:
        super().__init__(redis, keys)
        self._id = table_id
        self._key = keys.lease(table_id)
        self._claims = Claims(redis, keys)
        self._is_released = False
        self.version_at_start = 0  # The roundtable's version when the lease was taken.

    async def receipts(self) -> dict[str, bytes]:
        return await self._hash(self.keys.receipts(self._id))

    async def write_receipt(self, name: str, value: str | None) -> None:
        await self._if_held(
            _WRITE, [self.keys.receipts(self._id), self.keys.table(self._id)], name, value or ""
        )

    async def release(self, version: int, again_s: float | None) -> bool:
        """Let go if the roundtable is still at `version`, and say when it is due again, if ever."""
        due = "" if again_s is None else str(clock.timestamp() + again_s)
        keys = [self.keys.table(self._id), self.keys.due]
        self._is_released = bool(await self._if_held(_RELEASE, keys, str(version), self._id, due))
        return self._is_released

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[bool]:
        """Hold the lease if it is free. If it is not, its holder will see the change before it lets go."""
        self.version_at_start = await self._claims.run(_ACQUIRE, [self._key, self.keys.table(self._id)])
        if self.version_at_start == REFUSED:
            yield False
        else:
            async with self._claims.holding(self._key, lambda: self._is_released):
                yield True

    async def look_again_soon(self) -> None:
        """Keep the roundtable due while another process holds its lease. A living holder sets the time anew."""
        await self.redis.zadd(self.keys.due, {self._id: clock.timestamp() + LOOK_AGAIN_S}, xx=True, lt=True)

    async def _if_held(self, script: str, keys: list[str], *args: str) -> int:
        if (result := await self._claims.run(script, [self._key, *keys], *args)) == REFUSED:
            raise LeaseLost
        return result


class Intake(RedisBacked):
    """The requests that Slack was told had arrived, and that no process has finished with yet.

    The job queue cannot take its place. A request would wait there behind model calls that last for minutes, could
    not be answered at all while Redis is down, and could not be handed over while it is already running.
    """

    def __init__(self, redis: Redis, keys: Keys) -> None:
        super().__init__(redis, keys)
        self._claims = Claims(redis, keys)

    async def keep(self, name: str, request: dict[str, Any]) -> None:
        """Claim a request or renew that claim, and only then store it, since a sweep takes up any without a claim."""
        await self._claims.take_or_renew(self.keys.request_claim(name))
        await self.redis.hset(self.keys.intake, name, json.dumps({"format": FORMAT, "command": request}))

    async def drop(self, name: str, *, erase: bool) -> None:
        """The claim stays until it lapses, so a process that has just read the request cannot take it.

        `erase` is for words that no roundtable has taken over, and that no Delete would ever reach.
        """
        await self._run(_DROP_REQUEST, [self.keys.intake, ERASED], [name, int(erase)])

    async def claim_abandoned(self) -> list[dict[str, Any]]:
        """One in a newer format is left for the release that wrote it."""
        stored = {name: json.loads(raw) for name, raw in (await self._hash(self.keys.intake)).items()}
        return [
            each["command"]
            for name, each in stored.items()
            if each["format"] <= FORMAT and await self._claims.take(self.keys.request_claim(name))
        ]


class Ticket(NamedTuple):
    """One attempt at one turn. As text, it is a guest's `delivery_id`."""

    table_id: str
    turn_id: int
    attempt: int

    def __str__(self) -> str:
        return f"{self.table_id}:{self.turn_id}:{self.attempt}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `ValueError`."""
        table_id, turn_id, attempt = text.rsplit(":", 2)
        return cls(table_id, int(turn_id), int(attempt))


class Inbox(RedisBacked):
    """One guest seat's waiting turns, which `derived` lists, with their leases and reading positions."""

    def __init__(self, redis: Redis, keys: Keys, seat: str, lease_s: float) -> None:
        super().__init__(redis, keys)
        self.lease_s = lease_s
        self._seat = seat.lower()
        self._inbox, self._cursors = keys.inbox(seat), keys.cursors(seat)
        self._claims = Claims(redis, keys, for_s=lease_s, owner="guest")  # A guest may call any replica.

    async def waiting(self) -> list[Ticket]:
        """The oldest first, and leased or not."""
        return [Ticket.parse(each) for each in await self._members(self._inbox)]

    async def claim(self, ticket: Ticket) -> bool:
        """Lease a turn if it is free, to be read from its start."""
        if is_taken := await self._claims.take(self._lease(ticket)):
            await self.redis.hdel(self._cursors, str(ticket))
        return is_taken

    async def read(self, ticket: Ticket) -> int | None:
        """Count one more message as read, and renew a running lease. Returns its index, if the turn still waits."""
        await self._claims.renew(self._lease(ticket))
        position = int(await self._run(_COUNT_AS_READ, [self._inbox, self._cursors], [str(ticket)]))
        return None if position < 0 else position

    async def acknowledge(self, ticket: Ticket) -> bool:
        """Hand a turn out no more. True means that it still waits for a reply."""
        if waits := ticket in await self.waiting():
            await self.redis.set(self._lease(ticket), "acknowledged", ex=ACKNOWLEDGED_S)
        return waits

    async def put_back(self, ticket: Ticket) -> None:
        await self.redis.delete(self._lease(ticket))
        await self.redis.publish(self.keys.inbox_channel, self._seat)

    async def discard(self, ticket: Ticket) -> None:
        """For an entry whose roundtable was removed behind the store's back, as by eviction."""
        await self.redis.zrem(self._inbox, str(ticket))
        await self.redis.hdel(self._cursors, str(ticket))

    def _lease(self, ticket: Ticket) -> str:
        return self.keys.guest_lease(str(ticket))
