"""What is kept beside a roundtable and derived from it. These commands run in the same atomic write."""

from bot.core.domain.roundtable import Roundtable
from bot.store import inbox, index_entries
from bot.store.keys import Keys

Command = tuple[str | int | float, ...]

MICRODOLLARS = 1_000_000


def on_write(keys: Keys, table: Roundtable, spent_usd: float) -> list[Command]:
    """`spent_usd` is what this one transition added to the roundtable's cost."""
    revisit = table.decision.revisit_at if table.decision else None
    commands: list[Command] = [
        ("ZADD", keys.active, max(table.active_at, revisit or table.active_at).timestamp(), table.id)
    ]
    commands += inbox.index(keys, table)
    commands += index_entries.on_write(keys, table)
    if micros := round(spent_usd * MICRODOLLARS):
        commands += [
            ("HINCRBY", keys.spend, f"{table.now:{period}}", micros) for period in ("%Y-%m-%d", "%Y-%m")
        ]
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[Command]:
    return [
        ("ZREM", keys.active, table.id),
        *inbox.index(keys, table, purged=True),
        *index_entries.on_purge(keys, table),
    ]
