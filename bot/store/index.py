"""The summary index: a line for each roundtable, by channel, so that a list or a search loads only what it shows.

An entry is a `Card` on one line, and on the next, the folded words that a search looks through.
To change either, raise `VERSION`: entries of any other version are ignored, and written again from the state.
"""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from bot.core.domain.roundtable import WORKING, Roundtable, Stage
from bot.core.errors import Refusal
from bot.store.keys import Keys

if TYPE_CHECKING:
    from bot.store.roundtables import RoundtableStore

VERSION = 1
CHANNELS_AT_ONCE = 10  # Redis and the event loop get on with other work between batches.

_ACCENTS = re.compile("[\u0300-\u036f]")

# The cards whose words hold every term. One string comes back, since the client parses each reply in Python.
_MATCHING = """
local cards = {}
for _, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('HVALS', key)) do
    local cut = string.find(entry, '\\n', 1, true)
    local wanted = string.sub(entry, 1, #ARGV[1]) == ARGV[1]
    for i = 2, #ARGV do wanted = wanted and string.find(entry, ARGV[i], cut, true) end
    if wanted then cards[#cards + 1] = string.sub(entry, #ARGV[1] + 1, cut) end
  end
end
return table.concat(cards)
"""
# Writes an entry again, unless the roundtable has changed meanwhile, and so has written its own.
_REWRITE = """
if redis.call('HGET', KEYS[1], 'version') ~= ARGV[1] then return 0 end
for i = 2, #ARGV, 4 do redis.call(unpack(ARGV, i, i + 3)) end
return 1
"""


class IndexEntry(NamedTuple):
    """Enough to sort, count and shelve a roundtable. It holds nothing that anyone said."""

    id: str
    status: str  # held, open, decided or ended.
    at: int  # The microsecond of its decision, or else of its last activity.
    revisit_at: int  # In seconds, or 0 if no outcome is expected.
    waits_for: str  # User ids, between commas.


def on_write(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    """Every command has four parts, which `_REWRITE` counts on."""
    commands: list[tuple[str | int, ...]] = [("ZADD", keys.indexed, VERSION, table.id)]
    if table.channel:
        commands += [
            ("ZADD", keys.channels, 0, table.channel.id),
            ("HSET", keys.index(table.channel.id), table.id, _entry(table)),
        ]
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    entry = [("HDEL", keys.index(table.channel.id), table.id)] if table.channel else []
    return [("ZREM", keys.indexed, table.id), *entry]


def fold(text: str) -> str:
    """Text as a search compares it: on one line, whatever its case, accents or width."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")
    return " ".join(unicodedata.normalize("NFC", bare).split())


class Index:
    def __init__(self, store: "RoundtableStore") -> None:
        self._store = store
        self._redis = store.redis
        self._keys = store.keys
        self._matching = store.redis.register_script(_MATCHING)
        self._rewrite = store.redis.register_script(_REWRITE)

    async def channels(self) -> set[str]:
        """Every channel that has had a roundtable."""
        return await self._members(self._keys.channels, 0)

    async def cards(self, channels: Sequence[str], query: str = "") -> list[IndexEntry]:
        """These channels' roundtables whose question or decision holds every word of the query, latest first."""
        terms, cards = fold(query).split(), list[IndexEntry]()
        if query and not terms:
            return []
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            keys = [self._keys.index(channel) for channel in channels[start : start + CHANNELS_AT_ONCE]]
            lines = await self._matching(keys, [f"{VERSION} ", *terms])
            cards += map(_card, lines.decode().splitlines())
        return sorted(cards, key=lambda card: card.at, reverse=True)

    async def catch_up(self) -> None:
        """Index whatever another release stored. With nothing to do, this costs two counts."""
        current = await self._redis.zcount(self._keys.indexed, VERSION, VERSION)
        if current >= await self._redis.zcard(self._keys.active):
            return
        for table_id in set(await self._store.ids()) - await self._members(self._keys.indexed, VERSION):
            with suppress(Refusal):  # A newer release stored it, and only that can read it.
                if stored := await self._store.load(table_id):
                    parts = [str(part) for command in on_write(self._keys, stored.table) for part in command]
                    await self._rewrite([self._keys.table(table_id)], [str(stored.version), *parts])

    async def _members(self, key: str, score: int) -> set[str]:
        members = await self._redis.zrangebyscore(key, score, score)
        return {member.decode() for member in members if isinstance(member, bytes)}


def _entry(table: Roundtable) -> str:
    if table.deleted:
        return "\n"  # It has no version, so it is never read. The purge removes it.
    decision, stage = table.decision, table.stage
    status, at, waits_for = "decided" if decision else "ended", table.active_at, []
    if stage not in (Stage.CONCLUDED, Stage.STOPPED):
        status = "held" if table.awaits_credential_check else "open"
        waits_for += [] if stage in WORKING else [table.asker.id]
    elif decision:
        at = decision.at
    revisit_at = 0
    if decision and decision.revisit_at and not decision.outcome:
        revisit_at = int(decision.revisit_at.timestamp())
        waits_for += [decision.owner.id] if decision.reminded else []
    card = IndexEntry(table.id, status, int(at.timestamp() * 1e6), revisit_at, ",".join(waits_for))
    return f"{VERSION} {' '.join(map(str, card))}\n{fold(_words(table))}"


def _words(table: Roundtable) -> str:
    """Only what the whole channel may read, sealed or not."""
    if table.awaits_credential_check:
        return ""
    if not (decision := table.decision):
        return table.question
    outcome = decision.outcome.text if decision.outcome else ""
    return " ".join([table.question, decision.what, decision.why, decision.dissent, outcome])


def _card(line: str) -> IndexEntry:
    table_id, status, at, revisit_at, waits_for = line.split(" ")
    return IndexEntry(table_id, status, int(at), int(revisit_at), waits_for)
