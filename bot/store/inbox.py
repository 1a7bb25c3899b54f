"""The turns that wait for guests: an index derived from each roundtable, with leases and reading positions."""

import time
from typing import NamedTuple, Self

from redis.asyncio import Redis

from bot.core.flow import guest_deadlines
from bot.core.table import Roundtable
from bot.store.keys import Keys

NEVER = 10**11  # When an acknowledged turn is handed out again.
CLOCK_SKEW_S = 3600  # A new turn is due in the past, so that no replica's clock can make it wait.

# Each script takes the inbox and the cursors, and touches only turns that are still in the inbox.
_CLAIM = """
local first = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '+inf', 'WITHSCORES')
if #first == 0 then return {'', ''} end
if tonumber(first[2]) > tonumber(ARGV[1]) then return {'', tostring(first[2])} end
redis.call('ZADD', KEYS[1], ARGV[2], first[1])
redis.call('HDEL', KEYS[2], first[1])
return {first[1], ''}
"""
_READ = """
local due = redis.call('ZSCORE', KEYS[1], ARGV[1])
if not due then return -1 end
if tonumber(due) > tonumber(ARGV[2]) and tonumber(due) < tonumber(ARGV[3]) then
  redis.call('ZADD', KEYS[1], ARGV[3], ARGV[1])
end
return redis.call('HINCRBY', KEYS[2], ARGV[1], 1) - 1
"""
_RESCHEDULE = """
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
return 1
"""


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


def index(keys: Keys, table: Roundtable, *, purged: bool = False) -> list[tuple[str | int | float, ...]]:
    """The commands that make the inboxes match this roundtable, and wake whoever waits at them."""
    waiting = set() if purged or table.deleted else {turn.id for turn, _ in guest_deadlines(table)}
    seats = {each.label: each.seat.lower() for each in table.participants if each.route == "mailbox"}
    commands: list[tuple[str | int | float, ...]] = []
    for turn in table.turns:
        if not (seat := seats.get(turn.label)):
            continue
        ticket = str(Ticket(table.id, turn.id, turn.attempt))
        if turn.id in waiting:
            due = turn.started_at.timestamp() - CLOCK_SKEW_S
            commands.append(("ZADD", keys.inbox(seat), "NX", due, ticket))  # NX keeps a lease.
            commands.append(("PUBLISH", keys.bell, seat))
        else:
            commands += [("ZREM", keys.inbox(seat), ticket), ("HDEL", keys.cursors(seat), ticket)]
    return commands


class Inbox:
    """One guest seat's waiting turns."""

    def __init__(self, redis: Redis, keys: Keys, seat: str, lease_s: float) -> None:
        self.lease_s = lease_s
        self._redis = redis
        self._seat = seat.lower()
        self._bell = keys.bell
        self._keys = [keys.inbox(seat), keys.cursors(seat)]
        self._claim = redis.register_script(_CLAIM)
        self._read = redis.register_script(_READ)
        self._reschedule = redis.register_script(_RESCHEDULE)

    async def claim(self) -> Ticket | float:
        """Lease the oldest free turn, to be read from its start. With none, the seconds until a lease ends."""
        now = time.time()
        ticket, due = await self._claim(self._keys, [now, now + self.lease_s])
        return Ticket.parse(ticket.decode()) if ticket else float(due or NEVER) - now

    async def read(self, ticket: Ticket) -> int | None:
        """Count one more message as read, and renew a running lease. Returns its index, if the turn still waits."""
        now = time.time()
        position = int(await self._read(self._keys, [str(ticket), now, now + self.lease_s]))
        return None if position < 0 else position

    async def acknowledge(self, ticket: Ticket) -> bool:
        """Hand a turn out no more. True means that it still waits for a reply."""
        return bool(await self._reschedule(self._keys, [str(ticket), NEVER]))

    async def put_back(self, ticket: Ticket) -> None:
        if await self._reschedule(self._keys, [str(ticket), 0]):
            await self._redis.publish(self._bell, self._seat)

    async def discard(self, ticket: Ticket) -> None:
        """For an entry whose roundtable was removed behind the store's back, as by eviction."""
        await self._redis.zrem(self._keys[0], str(ticket))
        await self._redis.hdel(self._keys[1], str(ticket))
