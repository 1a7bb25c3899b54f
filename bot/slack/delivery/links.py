"""Links to other roundtables' threads, read from their receipts."""

import asyncio

from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.state import RoundtableState
from bot.slack.client.api import Installation
from bot.slack.delivery.receipts import ROOT, Receipt
from bot.store.referenced import load_all_public
from bot.store.roundtables import RoundtableStore


async def root_link(store: RoundtableStore, installation: Installation, table: RoundtableState) -> str | None:
    """The permalink of a roundtable's channel message, if it has one."""
    stored = await store.receipt(table.id, ROOT)
    ts = next(iter(Receipt.decode(stored).ts), None) if stored else None
    return installation.permalink(table.channel.id, ts, ts) if ts and table.channel else None


async def decisions_with_links(
    store: RoundtableStore, installation: Installation, ids: list[str]
) -> list[tuple[PublicRoundtable, str | None]]:
    """Those of these roundtables that are still stored, each with its permalink."""
    tables = await load_all_public(store, ids)
    links = await asyncio.gather(*(root_link(store, installation, table) for table in tables))
    return list(zip(tables, links, strict=True))
