"""What is kept beside a roundtable and derived from it. These commands run in the same atomic write."""

import secrets
from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_json

from bot.decisions import tally
from bot.decisions.related import linked_ids
from bot.positions.rules import ADD_POSITION, awaited_people
from bot.store import inbox, search_entries
from bot.store.keys import ERASED, Keys
from bot.table.action import ENDED
from bot.table.jobs import side_calls
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import WORKING, Roundtable, Stage

# The summary index holds `VERSION` and an `IndexEntry` as JSON. To change that, or an entry of the search index, raise
# `VERSION`. Entries of any other version are ignored, and `Index.catch_up` writes them again.
VERSION = 8

ADMINS = "admins"  # Stands for a user id, where no person answers for the program that asked.

Command = tuple[str | int | float, ...]


class IndexEntry(NamedTuple):
    """Enough to sort a roundtable and to put it in a section of a list. It holds nothing that anyone said."""

    id: str
    status: str  # held, open, undecided, decided, reopened or ended.
    at: int  # The microsecond of its decision, or else of its last activity.
    revisit_at: int  # In seconds, or 0 if no outcome or test result is expected.
    waits_for: tuple[str, ...]  # User ids.
    positions_by: tuple[str, ...] | None = None  # Who has stated one. None unless a seal invites positions.
    scorecard: tally.Scorecard | None = None


def index_on_write(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    """Every command has four parts, because the script in `Index.catch_up` reads them in fours."""
    public = PublicRoundtable.of(table)
    commands: list[tuple[str | int, ...]] = [
        ("ZADD", keys.indexed, VERSION, table.id),
        (
            "HSET",
            _search_key(keys, table),
            table.id,
            "" if table.is_withdrawn else search_entries.entry(public),
        ),
    ]
    commands += [("ZADD", keys.quoted_in(other_id), 0, table.id) for other_id in _quoted_ids(table)]
    if table.channel:
        commands += [
            ("ZADD", keys.channels, 0, table.channel.id),
            ("HSET", keys.index(table.channel.id), table.id, _entry(public)),
        ]
    return commands


def index_on_purge(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    entry = [("HDEL", keys.index(table.channel.id), table.id)] if table.channel else []
    return [("ZREM", keys.indexed, table.id), ("HDEL", _search_key(keys, table), table.id), *entry]


def _quoted_ids(table: Roundtable) -> set[str]:
    return linked_ids(table).union(table.related)


def _search_key(keys: Keys, table: Roundtable) -> str:
    return keys.search(table.channel.id if table.channel else search_entries.TERMINAL)


def _entry(table: PublicRoundtable) -> str:
    if table.deleted:
        return ""  # It has no version, so it is never read. The purge removes it.
    return f"{VERSION} {to_json(index_entry(table)).decode()}"


def index_entry(table: PublicRoundtable) -> IndexEntry:
    if table.is_withdrawn:  # Only its asker sees it, as a question to answer.
        who = ADMINS if table.responsible.is_client else table.responsible.id
        return IndexEntry(table.id, "held", int(table.active_at.timestamp() * 1e6), 0, (who,))
    decision, status = table.decision, _status(table)
    at = decision.at if decision and status == "decided" else table.active_at
    due_at = decision.next_due_at if decision else None
    invites_positions = table.sealed and ADD_POSITION.is_offered(table) and table.stage not in ENDED
    return IndexEntry(
        id=table.id,
        status=status,
        at=int(at.timestamp() * 1e6),
        revisit_at=int(due_at.timestamp()) if due_at else 0,
        waits_for=_waits_for(table),
        positions_by=tuple(each.by.id for each in table.latest_positions) if invites_positions else None,
        scorecard=tally.scorecard(table),
    )


def _status(table: PublicRoundtable) -> str:
    if table.awaits_credential_check:
        return "held"
    if table.stage not in ENDED:
        return "reopened" if table.decision else "open"
    if table.decision:
        return "decided"
    return "undecided" if table.stage is Stage.CONCLUDED else "ended"


def _waits_for(table: PublicRoundtable) -> tuple[str, ...]:
    people = [] if table.stage in WORKING or table.stage in ENDED else [table.responsible]
    people += awaited_people(table)
    if decision := table.decision:
        if decision.is_outcome_due:
            people.append(decision.owner)
        if any(each.reminded for each in decision.awaited_tests.values()):
            people.append(decision.test_runner)
    return tuple(person.id for person in people)


def on_write(keys: Keys, table: Roundtable) -> list[Command]:
    dates: list[datetime | None] = [table.active_at]
    if decision := table.decision:  # Nothing expires before its last reminder.
        dates += [decision.revisit_at, *(each.due_at for each in decision.open_tests.values())]
    commands: list[Command] = [("ZADD", keys.active, max(filter(None, dates)).timestamp(), table.id)]
    commands += inbox.index(keys, table)
    commands += index_on_write(keys, table)
    if None in table.unsaved_texts.values():
        commands.append(_mark_erasure())
    if table.stage not in WORKING and not (table.drafts_to_write or side_calls(table)):
        commands += _release_budget(keys, table)
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[Command]:
    return [
        ("ZREM", keys.active, table.id),
        ("DEL", keys.quoted_in(table.id)),
        *(("ZREM", keys.quoted_in(other_id), table.id) for other_id in _quoted_ids(table)),
        *inbox.index(keys, table, purged=True),
        *index_on_purge(keys, table),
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
