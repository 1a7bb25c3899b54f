"""The turns that wait for guests: an index derived from each roundtable, with leases and reading positions."""

from typing import NamedTuple, Self

from redis.asyncio import Redis

from bot import clock
from bot.core.domain.flow import guest_deadlines
from bot.core.domain.roundtable import Roundtable
from bot.store.keys import Keys

NEVER = 10**11  # When an acknowledged turn is handed out again.

# Each script takes a seat's inbox, leases and cursors, and touches only turns that are still in the inbox.
_CLAIM = """
local soonest = ARGV[3]
for _, ticket in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], 0, '+inf')) do
  local ends = redis.call('HGET', KEYS[2], ticket) or '0'
  if tonumber(ends) <= tonumber(ARGV[1]) then
    redis.call('HSET', KEYS[2], ticket, ARGV[2])
    redis.call('HDEL', KEYS[3], ticket)
    return {ticket, ''}
  end
  if tonumber(ends) < tonumber(soonest) then soonest = ends end
end
return {'', soonest}
"""
_WAITS = "if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return -1 end\n"
_READ = (
    _WAITS
    + """
local ends = tonumber(redis.call('HGET', KEYS[2], ARGV[1]) or '0')
if ends > tonumber(ARGV[2]) and ends < tonumber(ARGV[3]) then redis.call('HSET', KEYS[2], ARGV[1], ARGV[3]) end
return redis.call('HINCRBY', KEYS[3], ARGV[1], 1) - 1
"""
)
_SET_LEASE = _WAITS + "redis.call('HSET', KEYS[2], ARGV[1], ARGV[2]) return 1"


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
            commands.append(("ZADD", keys.inbox(seat), turn.started_at.timestamp(), ticket))
            commands.append(("PUBLISH", keys.inbox_channel, seat))
        else:
            commands.append(("ZREM", keys.inbox(seat), ticket))
            commands += [("HDEL", key, ticket) for key in (keys.guest_leases(seat), keys.cursors(seat))]
    return commands


class Inbox:
    """One guest seat's waiting turns."""

    def __init__(self, redis: Redis, keys: Keys, seat: str, lease_s: float) -> None:
        self.lease_s = lease_s
        self._redis = redis
        self._seat = seat.lower()
        self._inbox_channel = keys.inbox_channel
        self._keys = [keys.inbox(seat), keys.guest_leases(seat), keys.cursors(seat)]
        self._claim = redis.register_script(_CLAIM)
        self._read = redis.register_script(_READ)
        self._set_lease = redis.register_script(_SET_LEASE)

    async def claim(self) -> Ticket | float:
        """Lease the oldest free turn, to be read from its start. With none, the seconds until a lease ends."""
        now = clock.timestamp()
        ticket, soonest = await self._claim(self._keys, [now, now + self.lease_s, NEVER])
        return Ticket.parse(ticket.decode()) if ticket else float(soonest) - now

    async def read(self, ticket: Ticket) -> int | None:
        """Count one more message as read, and renew a running lease. Returns its index, if the turn still waits."""
        now = clock.timestamp()
        position = int(await self._read(self._keys, [str(ticket), now, now + self.lease_s]))
        return None if position < 0 else position

    async def acknowledge(self, ticket: Ticket) -> bool:
        """Hand a turn out no more. True means that it still waits for a reply."""
        return int(await self._set_lease(self._keys, [str(ticket), NEVER])) > 0

    async def put_back(self, ticket: Ticket) -> None:
        if await self._set_lease(self._keys, [str(ticket), 0]) > 0:
            await self._redis.publish(self._inbox_channel, self._seat)

    async def discard(self, ticket: Ticket) -> None:
        """For an entry whose roundtable was removed behind the store's back, as by eviction."""
        inbox, *hashes = self._keys
        await self._redis.zrem(inbox, str(ticket))
        for key in hashes:
            await self._redis.hdel(key, str(ticket))
