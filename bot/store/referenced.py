"""Loading roundtables that an index or another roundtable refers to, and that may be gone by now."""

import asyncio
from collections.abc import Sequence

from bot.core.domain.public_view import PublicRoundtable
from bot.core.errors import NewerFormat
from bot.store.roundtables import RoundtableStore

LOADS_AT_ONCE = (
    50  # A channel can hold thousands, which neither one round trip nor a pool of connections can take.
)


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
