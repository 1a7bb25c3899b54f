"""The summary index, with which a list loads only the roundtables that it shows."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import chain
from typing import cast

from pydantic import TypeAdapter
from redis.exceptions import RedisError

from bot.core.errors import SetupError
from bot.decisions.related import linked_ids
from bot.settings import Settings
from bot.store.client import RedisBacked, connected
from bot.store.derived import VERSION, IndexEntry, index_on_write
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.store.server import redis_url_for
from bot.table.public_view import PublicRoundtable

CHANNELS_AT_ONCE = 10  # Redis and the event loop get on with other work between batches.
LOADS_AT_ONCE = 50  # A channel can hold thousands, which are too many for one round trip or for a pool.

_ENTRY = TypeAdapter(IndexEntry)


class Index(RedisBacked):
    """Lists the roundtables of some channels, and keeps both this index and the search index up to date."""

    def __init__(self, store: RoundtableStore) -> None:
        super().__init__(store.redis, store.keys)
        self._store = store

    async def channels(self) -> set[str]:
        """Every channel that has had a roundtable."""
        return set(await self._members(self.keys.channels))

    async def entries(self, channels: Sequence[str]) -> list[IndexEntry]:
        """These channels' roundtables, latest first."""
        entries, tag = list[IndexEntry](), f"{VERSION} ".encode()
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            keys = map(self.keys.index, channels[start : start + CHANNELS_AT_ONCE])
            stored = cast(list[list[bytes]], await asyncio.gather(*map(self.redis.hvals, keys)))
            current = (each.removeprefix(tag) for each in chain(*stored) if each.startswith(tag))
            entries += map(_ENTRY.validate_json, current)
        return sorted(entries, key=lambda entry: entry.at, reverse=True)

    async def forget_channel(self, channel_id: str) -> None:
        """Drop the entries of a channel whose roundtables have all moved."""
        await self.redis.delete(self.keys.index(channel_id), self.keys.search(channel_id))
        await self.redis.zrem(self.keys.channels, channel_id)

    async def catch_up(self) -> None:
        """Index whatever another release stored. With nothing to do, this costs two counts."""
        current = await self.redis.zcount(self.keys.indexed, VERSION, VERSION)
        if current >= await self.redis.zcard(self.keys.active):
            return
        indexed = await self._members(self.keys.indexed, VERSION, VERSION)
        for table_id in set(await self._store.ids()).difference(indexed):
            if stored := await self._store.load_if_readable(table_id):
                commands = list(index_on_write(self.keys, stored.table))
                # Its messages may not show what stands, so the sweep has them drawn again.
                if linked_ids(stored.table):
                    commands.append(("ZADD", self.keys.due, 0, table_id))
                # If it has changed meanwhile, that write has brought its own entry.
                await self._write_if({self.keys.table(table_id): stored.version}, commands)


async def load_public(store: RoundtableStore, table_id: str) -> PublicRoundtable | None:
    """What may be seen of a roundtable. None if it is gone or withdrawn, or if only a newer release can read it."""
    stored = await store.load_if_readable(table_id)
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


@asynccontextmanager
async def all_stores(settings: Settings, *, if_lost: str) -> AsyncIterator[list[RoundtableStore]]:
    """For a short command: the store of each workspace, and the terminal's. `if_lost` is said if Redis fails."""
    before, after = Keys("*").active.split("*")
    async with redis_url_for(settings) as url, connected(url) as redis:
        try:
            keys = redis.scan_iter(f"{before}*{after}", count=1000, _type="zset")
            workspaces = {key.decode().removeprefix(before).removesuffix(after) async for key in keys}
            yield [RoundtableStore(redis, Keys(each)) for each in sorted(workspaces)]
        except RedisError:
            raise SetupError(if_lost) from None
