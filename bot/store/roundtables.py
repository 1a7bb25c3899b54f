"""Reading and writing roundtables. Written once for a real server and for the in-memory back end."""

import asyncio
import base64
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from redis.exceptions import RedisError, ResponseError

from bot import clock
from bot.core.errors import NewerFormat, SetupError
from bot.decisions.related import as_quoted, linked_ids
from bot.settings import Settings
from bot.store import derived, formats, to_format_3
from bot.store.client import EVEN_IF_FULL, Command, RedisBacked, connected, is_full
from bot.store.keys import Keys
from bot.store.server import redis_url_for
from bot.store.spending import Spending
from bot.table.models import Reply
from bot.table.public_view import PromptView, PublicRoundtable, PublicView
from bot.table.roundtable import REPLIES_KEY, Roundtable

RECHECK_S = 4  # How soon the sweep looks at a roundtable that its own process may have dropped.
SWEEP_BATCH = 200
LOADS_AT_ONCE = 50  # A channel can hold thousands, which are too many for one round trip or for a pool.
DELETED_NOTE_S = 90 * 86400  # How long it is remembered that a person deleted a roundtable.

Removal = Literal["deleted", "expired"]

_READ = """
local values = {}
for i, field in ipairs(ARGV) do values[i] = redis.call('HGET', KEYS[1], field) or '' end
return values
"""
_ADD_RECEIPT = "if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[2], ARGV[1], ARGV[2]) end"
_LENGTH = "return #(redis.call('HGET', KEYS[1], ARGV[1]) or '')"  # The in-memory back end has no HSTRLEN.
_CLAIM_DUE = f"""{EVEN_IF_FULL}
local claimed = redis.call('ZRANGEBYSCORE', KEYS[1], 0, ARGV[1], 'LIMIT', 0, ARGV[3])
for _, id in ipairs(claimed) do redis.call('ZADD', KEYS[1], ARGV[2], id) end
return claimed
"""


@dataclass(frozen=True)
class Stored:
    """A roundtable as it was loaded. Saving it succeeds only while the stored version is still this one."""

    version: int
    table: Roundtable


class RoundtableStore(RedisBacked):
    """The roundtables of one workspace. Every write is atomic, and checks the version that it replaces."""

    @property
    def spending(self) -> Spending:
        return Spending(self.redis, self.keys)

    @property
    def index(self) -> derived.Index:
        return derived.Index(self.redis, self.keys)

    async def load(self, table_id: str) -> Stored | None:
        stored_format, version, state = await self._fields(table_id, ["format", "version", "state"])
        if not state:
            return None
        table = formats.STATE.decode(state, int(stored_format))
        if int(stored_format) < 3:
            texts = await self._texts(table_id, [turn.text_key for turn in table.answered])
            to_format_3.verdicts(table, {key: formats.ANSWER.decode(raw) for key, raw in texts.items()})
        return Stored(int(version), table)

    async def load_if_readable(self, table_id: str) -> Stored | None:
        """None also for a roundtable that a newer release has stored, and that only such a release can read."""
        with suppress(NewerFormat):
            return await self.load(table_id)
        return None

    async def load_public(self, table_id: str) -> PublicRoundtable | None:
        """What may be seen of a roundtable. None if it is gone or withdrawn, or if it cannot be read."""
        stored = await self.load_if_readable(table_id)
        if stored is None or stored.table.deleted or stored.table.is_withdrawn:
            return None
        return PublicRoundtable.of(stored.table)

    async def load_all_public(self, ids: Sequence[str]) -> list[PublicRoundtable]:
        """Those of these roundtables that can be read, in the same order."""
        tables: list[PublicRoundtable | None] = []
        for start in range(0, len(ids), LOADS_AT_ONCE):
            tables += await asyncio.gather(*map(self.load_public, ids[start : start + LOADS_AT_ONCE]))
        return [table for table in tables if table]

    async def load_if_idle(self, table_id: str, since: float) -> Stored | None:
        """The roundtable, if nobody has touched it since this time.

        Its age is read after its version, so a purge of that version cannot remove a roundtable that was renewed.
        """
        stored = await self.load(table_id)
        active_at = await self.redis.zscore(self.keys.active, table_id)
        return stored if active_at is not None and active_at <= since else None

    async def version(self, table_id: str) -> int:
        """A cheap way to see whether a roundtable has changed. It is 0 for one that is not stored."""
        return int((await self._fields(table_id, ["version"]))[0] or 0)

    async def view(self, table: Roundtable) -> PublicView:
        """What may be seen of this roundtable, with its answers, syntheses and the team's replies."""
        public = PublicRoundtable.of(table)
        texts = await self._texts(table.id, [REPLIES_KEY, *formats.long_texts(public)])
        return PublicView(**_view_fields(public, texts))

    async def prompt_view(self, table: Roundtable) -> PromptView:
        """The public view, with the text of every source that has passed the gates."""
        public, sources = PublicRoundtable.of(table), table.admitted_sources
        replies_key = table.rounds[-1].replies_key if table.rounds else ""
        keys = [REPLIES_KEY, replies_key, *formats.long_texts(public), *(each.text_key for each in sources)]
        texts = await self._texts(table.id, keys)
        return PromptView(
            **_view_fields(public, texts),
            source_texts={each.id: raw.decode() for each in sources if (raw := texts.get(each.text_key))},
            round_replies=_replies(texts, replies_key),
        )

    async def pictures(self, table: Roundtable, keys: list[str]) -> tuple[str, ...]:
        """Pictures as data URLs. They are large, so no view holds them, and only a seat's turn loads them."""
        return tuple(raw.decode() for raw in (await self._texts(table.id, keys)).values()) if keys else ()

    async def text_bytes(self, table: Roundtable, key: str) -> int:
        """The size of a stored text, which is not loaded for it."""
        return int(await self._run(_LENGTH, [self.keys.table(table.id)], [f"text:{key}"]))

    async def inline_file(self, table: Roundtable, key: str) -> bytes | None:
        """A file from a client's request, unless it has been erased."""
        stored = (await self._texts(table.id, [key])).get(key)
        return None if stored is None else base64.b64decode(stored.partition(b",")[2])

    async def save(self, table: Roundtable, version: int, linked: Sequence[Stored] = ()) -> bool:
        """Write over `version`, or with 0, create. False means that someone else wrote first.

        The `linked` roundtables are saved in the same step, so either all are written or none is.
        """
        # A deletion must be possible on a full server: see `EVEN_IF_FULL`.
        commands: list[Command] = [("DEL", self.keys.nothing)] if table.deleted else []
        stored = Stored(version, table)
        return await self._write_with_linked(stored, [*commands, *self._writes(stored)], linked)

    async def purge(self, stored: Stored, linked: Sequence[Stored] = ()) -> bool:
        """Remove a roundtable and save the `linked` ones, unless any has changed since it was read.

        Only its id is kept, for `why_removed`.
        """
        table = stored.table
        commands: list[Command] = [
            ("DEL", self.keys.table(table.id), self.keys.receipts(table.id)),
            ("ZREM", self.keys.due, table.id),
            *derived.on_purge(self.keys, table),
            ("SET", self.keys.memo(f"deleted:{table.id}"), "", "EX", DELETED_NOTE_S)
            if table.deleted
            else ("ZADD", self.keys.expired, clock.timestamp(), table.id),
        ]
        return await self._write_with_linked(stored, commands, linked)

    async def why_removed(self, table_id: str) -> Removal | None:
        """Why a roundtable is not stored. None means that Roundtable did not remove it, so Redis has lost it."""
        if await self.redis.exists(self.keys.memo(f"deleted:{table_id}")):
            return "deleted"
        return None if await self.redis.zscore(self.keys.expired, table_id) is None else "expired"

    async def ping(self) -> Literal["ok", "full"]:
        """Try a write, since a full server and a replica both answer reads. Raises if Redis cannot be used."""
        try:
            await self.redis.set(self.keys.memo("ping"), "", px=1000)
        except ResponseError as error:
            if is_full(error):
                return "full"
            raise
        return "ok"

    async def receipt(self, table_id: str, name: str) -> bytes | str | None:
        return await self.redis.hget(self.keys.receipts(table_id), name)

    async def add_receipt(self, table_id: str, name: str, value: str) -> None:
        """Write a receipt under a new name, which needs no lease. It is not kept if the roundtable is gone."""
        keys = [self.keys.table(table_id), self.keys.receipts(table_id)]
        await self._run(_ADD_RECEIPT, keys, [name, value])

    async def claim_due(self) -> list[str]:
        """The roundtables whose time has come. Each is put off, so that one replica's sweep gets it."""
        now, keys = clock.timestamp(), [self.keys.due, self.keys.nothing]
        return [
            each.decode() for each in await self._run(_CLAIM_DUE, keys, [now, now + RECHECK_S, SWEEP_BATCH])
        ]

    async def ids(self, *, idle_since: float = float("inf")) -> list[str]:
        """Every roundtable, or those that nobody has touched since this time. The least recent come first."""
        return await self._members(self.keys.active, 0, idle_since)

    async def update_index(self) -> None:
        """Index whatever another release stored, for lists and for search. With nothing to do, this costs two counts."""
        keys, version = self.keys, derived.VERSION
        if await self.redis.zcount(keys.indexed, version, version) >= await self.redis.zcard(keys.active):
            return
        indexed = await self._members(keys.indexed, version, version)
        for table_id in set(await self.ids()).difference(indexed):
            if stored := await self.load_if_readable(table_id):
                commands = list(derived.index_on_write(keys, stored.table))
                # Its messages may not show what stands, so the sweep has them drawn again.
                if linked_ids(stored.table):
                    commands.append(("ZADD", keys.due, 0, table_id))
                # If it has changed meanwhile, that write has brought its own entry.
                await self._write_if({keys.table(table_id): stored.version}, commands)

    async def quoting(self, table: Roundtable, update: Callable[[list[Roundtable]], None]) -> list[Stored]:
        """The roundtables to save together with this one, once its decision has changed or is to be removed.

        `update` changes those that quote it. Where that changes one of their own decisions, those that quote
        that decision come too.
        """
        ids = linked_ids(table) | await self._quoted_in(table.id)
        direct = await self._load_to_change(ids)
        before = {each.table.id: as_quoted(each.table) for each in direct}
        update([each.table for each in direct])
        indirect: set[str] = set()
        for each in direct:
            if as_quoted(each.table) != before[each.table.id]:
                indirect |= await self._quoted_in(each.table.id)
        return direct + await self._load_to_change(indirect - ids - {table.id})

    async def _quoted_in(self, table_id: str) -> set[str]:
        return set(await self._members(self.keys.quoted_in(table_id)))

    async def _load_to_change(self, table_ids: set[str]) -> list[Stored]:
        """Those that are gone are left out."""
        loaded = []
        for table_id in table_ids:
            if (stored := await self.load_if_readable(table_id)) and not stored.table.deleted:
                stored.table.now = clock.now()
                loaded.append(stored)
        return loaded

    async def _texts(self, table_id: str, keys: list[str]) -> dict[str, bytes]:
        values = await self._fields(table_id, [f"text:{key}" for key in keys])
        return {key: value for key, value in zip(keys, values, strict=True) if value}

    async def _fields(self, table_id: str, fields: list[str]) -> list[bytes]:
        values: list[bytes] = await self._run(_READ, [self.keys.table(table_id)], fields)
        return values

    async def _write_with_linked(
        self, stored: Stored, commands: list[Command], linked: Sequence[Stored]
    ) -> bool:
        versions = {self.keys.table(each.table.id): each.version for each in (stored, *linked)}
        return await self._write_if(versions, chain(commands, *map(self._writes, linked)))

    def _writes(self, stored: Stored) -> Iterator[Command]:
        table, key, version = stored.table, self.keys.table(stored.table.id), stored.version + 1
        yield "HSET", key, "format", formats.FORMAT, "version", version, "state", table.model_dump_json()
        yield "ZADD", self.keys.due, clock.timestamp() + RECHECK_S, table.id
        yield from derived.on_write(self.keys, table)
        for name, value in table.unsaved_texts.items():
            if value is None:
                yield "HDEL", key, f"text:{name}"
            else:
                yield "HSET", key, f"text:{name}", formats.encode(value)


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


def _view_fields(public: PublicRoundtable, texts: dict[str, bytes]) -> dict[str, Any]:
    types = formats.long_texts(public)
    decoded = {key: kind.decode(texts[key]) for key, kind in types.items() if key in texts}
    return {"table": public, "texts": decoded, "replies": _replies(texts, REPLIES_KEY)}


def _replies(texts: dict[str, bytes], key: str) -> list[Reply]:
    return formats.REPLIES.decode(texts[key]).replies if key in texts else []
