"""What is kept beside a roundtable and derived from it. These commands run in the same atomic write."""

from bot.core.domain.roundtable import WORKING, Roundtable
from bot.store import inbox, index_entries
from bot.store.keys import Keys

Command = tuple[str | int | float, ...]


def on_write(keys: Keys, table: Roundtable) -> list[Command]:
    revisit = table.decision.revisit_at if table.decision else None
    commands: list[Command] = [
        ("ZADD", keys.active, max(table.active_at, revisit or table.active_at).timestamp(), table.id)
    ]
    commands += inbox.index(keys, table)
    commands += index_entries.on_write(keys, table)
    if table.stage not in WORKING and not table.drafts_to_write:
        commands += _release_budget(keys, table)
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[Command]:
    return [
        ("ZREM", keys.active, table.id),
        *inbox.index(keys, table, purged=True),
        *index_entries.on_purge(keys, table),
        *_release_budget(keys, table),
    ]


def _release_budget(keys: Keys, table: Roundtable) -> list[Command]:
    return [("HDEL", keys.reserved, table.id), ("ZREM", keys.reserved_until, table.id)]
