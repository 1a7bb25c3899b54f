"""The turns that wait for guests: an index that `derived` keeps, with leases and reading positions."""

from typing import NamedTuple, Self

from redis.asyncio import Redis

from bot.store.claims import Claims
from bot.store.client import RedisBacked
from bot.store.keys import Keys

ACKNOWLEDGED_S = 7 * 86400  # Longer than any turn waits. Its end removes the lease.

# Counts one more message as read, but only for a turn that is still in the inbox.
_READ = """
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return -1 end
return redis.call('HINCRBY', KEYS[2], ARGV[1], 1) - 1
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


class Inbox(RedisBacked):
    """One guest seat's waiting turns."""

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
        position = int(await self._run(_READ, [self._inbox, self._cursors], [str(ticket)]))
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
