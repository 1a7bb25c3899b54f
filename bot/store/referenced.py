"""Loading roundtables that an index or another roundtable refers to, and that may be gone by now."""

import asyncio
from collections.abc import Iterable

from bot.core.domain.public_view import PublicRoundtable
from bot.core.errors import NewerFormat
from bot.store.roundtables import RoundtableStore


async def load_public(store: RoundtableStore, table_id: str) -> PublicRoundtable | None:
    """What may be seen of a roundtable. None if it is gone or withdrawn, or if only a newer release can read it."""
    try:
        stored = await store.load(table_id)
    except NewerFormat:
        return None
    if stored is None or stored.table.deleted or stored.table.is_withdrawn:
        return None
    return PublicRoundtable.of(stored.table)


async def load_all_public(store: RoundtableStore, ids: Iterable[str]) -> list[PublicRoundtable]:
    """Those of these roundtables that can be read, in the same order."""
    return [table for table in await asyncio.gather(*(load_public(store, id_) for id_ in ids)) if table]
