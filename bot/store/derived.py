"""What is kept beside a roundtable and derived from it, such as its entry in the summary index.

The commands that keep it up to date run in the same atomic write as the roundtable.
"""

import asyncio
import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple, cast

from pydantic import TypeAdapter
from pydantic_core import to_json

from bot.decisions import tally
from bot.decisions.related import linked_ids
from bot.positions.rules import ADD_POSITION, awaited_people
from bot.store import search_entries
from bot.store.claims import Ticket
from bot.store.client import Command, RedisBacked
from bot.store.keys import ERASED, Keys
from bot.table.action import ENDED
from bot.table.flow import guest_deadlines
from bot.table.jobs import side_calls
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import WORKING, Roundtable, Stage

# The summary index holds `VERSION` and an `IndexEntry` as JSON. To change that, or an entry of the search index, raise
# `VERSION`. Entries of any other version are ignored, and `update_index` writes them again.
VERSION = 8

ADMINS = "admins"  # Stands for a user id, where no person answers for the program that asked.
CHANNELS_AT_ONCE = 10  # Redis and the event loop get on with other work between batches.


class IndexEntry(NamedTuple):
    """Enough to sort a roundtable and to put it in a section of a list. It holds nothing that anyone said."""

    id: str
    status: str  # held, open, undecided, decided, reopened or ended.
    at: int  # The microsecond of its decision, or else of its last activity.
    revisit_at: int  # In seconds, or 0 if no outcome or test result is expected.
    waits_for: tuple[str, ...]  # User ids.
    positions_by: tuple[str, ...] | None = None  # Who has stated one. None unless a seal invites positions.
    scorecard: tally.Scorecard | None = None


_ENTRY = TypeAdapter(IndexEntry)


class Index(RedisBacked):
    """The summary index, with which a list loads only the roundtables that it shows."""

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


def on_write(keys: Keys, table: Roundtable) -> Iterator[Command]:
    dates: list[datetime | None] = [table.active_at]
    if decision := table.decision:  # Nothing expires before its last reminder.
        dates += [decision.revisit_at, *(each.due_at for each in decision.open_tests.values())]
    yield "ZADD", keys.active, max(filter(None, dates)).timestamp(), table.id
    yield from _inboxes(keys, table, is_gone=bool(table.deleted))
    yield from index_on_write(keys, table)
    if None in table.unsaved_texts.values():
        yield "SET", ERASED, secrets.token_hex(8)
    if table.stage not in WORKING and not (table.drafts_to_write or side_calls(table)):
        yield from _release_budget(keys, table)


def on_purge(keys: Keys, table: Roundtable) -> Iterator[Command]:
    for key in (keys.active, keys.indexed, *map(keys.quoted_in, _quoted_ids(table))):
        yield "ZREM", key, table.id
    yield "DEL", keys.quoted_in(table.id)
    yield "HDEL", _search_key(keys, table), table.id
    if table.channel:
        yield "HDEL", keys.index(table.channel.id), table.id
    yield from _inboxes(keys, table, is_gone=True)
    yield from _release_budget(keys, table)
    yield "SET", ERASED, secrets.token_hex(8)


def index_on_write(keys: Keys, table: Roundtable) -> Iterator[Command]:
    public = PublicRoundtable.of(table)
    yield "ZADD", keys.indexed, VERSION, table.id
    words = "" if table.is_withdrawn else search_entries.entry(public)
    yield "HSET", _search_key(keys, table), table.id, words
    for other_id in _quoted_ids(table):
        yield "ZADD", keys.quoted_in(other_id), 0, table.id
    if table.channel:
        # An entry with no version is never read. The purge removes it.
        entry = "" if table.deleted else f"{VERSION} {to_json(_index_entry(public)).decode()}"
        yield "ZADD", keys.channels, 0, table.channel.id
        yield "HSET", keys.index(table.channel.id), table.id, entry


def _inboxes(keys: Keys, table: Roundtable, *, is_gone: bool) -> Iterator[Command]:
    """Make the guests' inboxes match this roundtable, and wake whoever waits at them."""
    waiting = set() if is_gone else {turn.id for turn, _ in guest_deadlines(table)}
    seats = {each.label: each.seat.lower() for each in table.participants if each.route == "mailbox"}
    for turn in table.turns:
        if not (seat := seats.get(turn.label)):
            continue
        ticket = str(Ticket(table.id, turn.id, turn.attempt))
        if turn.id in waiting:
            yield "ZADD", keys.inbox(seat), turn.started_at.timestamp(), ticket
            yield "PUBLISH", keys.inbox_channel, seat
        else:
            yield "ZREM", keys.inbox(seat), ticket
            yield "DEL", keys.guest_lease(ticket)
            yield "HDEL", keys.cursors(seat), ticket


def _release_budget(keys: Keys, table: Roundtable) -> Iterator[Command]:
    for ledger in (keys, keys.of_client(table.asker.id)) if table.client else (keys,):
        yield "HDEL", ledger.reserved, table.id
        yield "ZREM", ledger.reserved_until, table.id


def _quoted_ids(table: Roundtable) -> set[str]:
    return linked_ids(table).union(table.related)


def _search_key(keys: Keys, table: Roundtable) -> str:
    return keys.search(table.channel.id if table.channel else search_entries.TERMINAL)


def _index_entry(table: PublicRoundtable) -> IndexEntry:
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
