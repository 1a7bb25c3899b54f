"""The summary index, with which a list loads only the roundtables that it shows."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from pydantic import TypeAdapter
from redis.asyncio import Redis

from bot.core.errors import NewerFormat
from bot.decisions.related import linked_ids
from bot.store.derived import VERSION, IndexEntry, index_on_write
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore, Stored
from bot.table.public_view import PublicRoundtable

CHANNELS_AT_ONCE = 10  # Redis and the event loop get on with other work between batches.
LOADS_AT_ONCE = 50  # A channel can hold thousands, which are too many for one round trip or for a pool.

_ENTRIES = TypeAdapter(list[IndexEntry])

# The entries of this version. One JSON array comes back, since the client parses each reply in Python.
_CURRENT = """
local entries = {}
for _, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('HVALS', key)) do
    if string.sub(entry, 1, #ARGV[1]) == ARGV[1] then entries[#entries + 1] = string.sub(entry, #ARGV[1] + 1) end
  end
end
return '[' .. table.concat(entries, ',') .. ']'
"""
# Writes an entry again, unless the roundtable has changed meanwhile, and so has written its own.
_REWRITE = """
if redis.call('HGET', KEYS[1], 'version') ~= ARGV[1] then return 0 end
for i = 2, #ARGV, 4 do redis.call(unpack(ARGV, i, i + 3)) end
return 1
"""


class Index:
    """Lists the roundtables of some channels, and keeps both this index and the search index up to date."""

    def __init__(self, store: RoundtableStore) -> None:
        self._store = store
        self._redis = store.redis
        self._keys = store.keys
        self._current = store.redis.register_script(_CURRENT)
        self._rewrite = store.redis.register_script(_REWRITE)

    async def channels(self) -> set[str]:
        """Every channel that has had a roundtable."""
        return await self._members(self._keys.channels, 0)

    async def entries(self, channels: Sequence[str]) -> list[IndexEntry]:
        """These channels' roundtables, latest first."""
        entries = list[IndexEntry]()
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            keys = [self._keys.index(channel) for channel in channels[start : start + CHANNELS_AT_ONCE]]
            entries += _ENTRIES.validate_json(await self._current(keys, [f"{VERSION} "]))
        return sorted(entries, key=lambda entry: entry.at, reverse=True)

    async def forget_channel(self, channel_id: str) -> None:
        """Drop the entries of a channel whose roundtables have all moved."""
        await self._redis.delete(self._keys.index(channel_id), self._keys.search(channel_id))
        await self._redis.zrem(self._keys.channels, channel_id)

    async def catch_up(self) -> None:
        """Index whatever another release stored. With nothing to do, this costs two counts."""
        current = await self._redis.zcount(self._keys.indexed, VERSION, VERSION)
        if current >= await self._redis.zcard(self._keys.active):
            return
        for table_id in set(await self._store.ids()) - await self._members(self._keys.indexed, VERSION):
            with suppress(NewerFormat):  # A newer release stored it, and only that can read it.
                if stored := await self._store.load(table_id):
                    await self._index_again(stored)

    async def _index_again(self, stored: Stored) -> None:
        table = stored.table
        commands = index_on_write(self._keys, table)
        if linked_ids(table):  # Its messages may not show what stands, so the sweep has them drawn again.
            commands.append(("ZADD", self._keys.due, 0, table.id))
        parts = [str(part) for command in commands for part in command]
        await self._rewrite([self._keys.table(table.id)], [str(stored.version), *parts])

    async def _members(self, key: str, score: int) -> set[str]:
        members = await self._redis.zrangebyscore(key, score, score)
        return {member.decode() for member in members if isinstance(member, bytes)}


async def load_public(store: RoundtableStore, table_id: str) -> PublicRoundtable | None:
    """What may be seen of a roundtable. None if it is gone or withdrawn, or if only a newer release can read it."""
    try:
        stored = await store.load(table_id)
    except NewerFormat:
        return None
    if stored is None or stored.table.deleted or stored.table.is_withdrawn:
        return None
    return PublicRoundtable.of(stored.table)


async def load_all_public(store: RoundtableStore, ids: Sequence[str]) -> list[PublicRoundtable]:
    """Those of these roundtables that can be read, in the same order."""
    tables: list[PublicRoundtable | None] = []
    for start in range(0, len(ids), LOADS_AT_ONCE):
        tables += await asyncio.gather(
            *(load_public(store, id_) for id_ in ids[start : start + LOADS_AT_ONCE])
        )
    return [table for table in tables if table]


async def stored_workspaces(redis: Redis) -> list[str]:
    """The workspaces that a Redis holds. The terminal counts as one."""
    before, after = Keys("*").active.split("*")
    keys = {key.decode() async for key in redis.scan_iter(f"{before}*{after}", count=1000, _type="zset")}
    return sorted(key.removeprefix(before).removesuffix(after) for key in keys)
