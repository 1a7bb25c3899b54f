"""What is kept beside a roundtable and derived from it. These commands run in the same atomic write."""

import secrets
from datetime import datetime

from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import WORKING
from bot.store import inbox, index_entries
from bot.store.keys import Keys
from bot.store.server import ERASED

Command = tuple[str | int | float, ...]


def on_write(keys: Keys, table: Roundtable) -> list[Command]:
    dates: list[datetime | None] = [table.active_at]
    if decision := table.decision:  # Nothing expires before its last reminder.
        dates += [decision.revisit_at, *(each.due_at for each in decision.open_tests.values())]
    commands: list[Command] = [("ZADD", keys.active, max(filter(None, dates)).timestamp(), table.id)]
    commands += [("ZADD", keys.suggested_in(other_id), 0, table.id) for other_id in table.related]
    commands += inbox.index(keys, table)
    commands += index_entries.on_write(keys, table)
    if None in table.unsaved_texts.values():
        commands.append(_mark_erasure())
    has_calls_to_make = table.drafts_to_write or table.drafts_to_confirm or table.inquiries_to_answer
    if table.stage not in WORKING and not has_calls_to_make:
        commands += _release_budget(keys, table)
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[Command]:
    return [
        ("ZREM", keys.active, table.id),
        ("DEL", keys.suggested_in(table.id)),
        *(("ZREM", keys.suggested_in(other_id), table.id) for other_id in table.related),
        *inbox.index(keys, table, purged=True),
        *index_entries.on_purge(keys, table),
        *_release_budget(keys, table),
        _mark_erasure(),
    ]


def _mark_erasure() -> Command:
    return "SET", ERASED, secrets.token_hex(8)


def _release_budget(keys: Keys, table: Roundtable) -> list[Command]:
    commands: list[Command] = []
    for ledger in (keys, keys.of_client(table.asker.id)) if table.client else (keys,):
        commands += [("HDEL", ledger.reserved, table.id), ("ZREM", ledger.reserved_until, table.id)]
    return commands
