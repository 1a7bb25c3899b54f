"""Reading and writing roundtables. Written once for a real server and for the in-memory back end."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from redis.asyncio import Redis

from bot.core.domain.public_view import View, visible, visible_keys
from bot.core.domain.roundtable import Roundtable
from bot.store import derived, formats
from bot.store.derived import Command
from bot.store.keys import Keys

RECHECK_S = 4  # How soon the sweep looks at a roundtable that its own process may have dropped.
SWEEP_BATCH = 200

# Runs a list of commands, each after its length, if the table's version is as expected ('' for none).
_WRITE_IF = """
if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
local at = 2
while at <= #ARGV do
  local last = at + tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return 1
"""
_READ = """
local values = {}
for i, field in ipairs(ARGV) do values[i] = redis.call('HGET', KEYS[1], field) or '' end
return values
"""
_CLAIM_DUE = """
local claimed = {}
for i, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], 0, ARGV[1])) do
  if i > tonumber(ARGV[3]) then break end
  redis.call('ZADD', KEYS[1], ARGV[2], id)
  claimed[i] = id
end
return claimed
"""


@dataclass(frozen=True)
class Stored:
    version: int
    table: Roundtable


class RoundtableStore:
    def __init__(self, redis: Redis, keys: Keys) -> None:
        self.redis = redis
        self.keys = keys
        self._write_if = redis.register_script(_WRITE_IF)
        self._read = redis.register_script(_READ)
        self._claim_due = redis.register_script(_CLAIM_DUE)

    async def load(self, table_id: str) -> Stored | None:
        stored_format, version, state = await self._fields(table_id, ["format", "version", "state"])
        return Stored(int(version), formats.decode(int(stored_format), state)) if state else None

    async def view(self, table: Roundtable, *, with_sources: bool = False) -> View:
        """What may be seen of this roundtable, with its long texts."""
        names = visible_keys(table, with_sources=with_sources)
        values = await self._fields(table.id, [f"text:{name}" for name in names])
        return View(
            visible(table), {name: value.decode() for name, value in zip(names, values, strict=True) if value}
        )

    async def save(self, table: Roundtable, version: int, *, spent_usd: float = 0) -> bool:
        """Write over `version`, or with 0, create. False means that someone else wrote first."""
        key = self.keys.table(table.id)
        commands: list[Command] = [
            ("HSET", key, "format", formats.FORMAT, "version", version + 1, "state", formats.encode(table)),
            ("ZADD", self.keys.due, time.time() + RECHECK_S, table.id),
            *derived.on_write(self.keys, table, spent_usd),
        ]
        for name, text in table.unsaved_texts.items():
            commands.append(
                ("HDEL", key, f"text:{name}") if text is None else ("HSET", key, f"text:{name}", text)
            )
        return await self._run_if(table.id, version, commands)

    async def purge(self, stored: Stored) -> bool:
        """Remove every trace of a roundtable, unless it has changed since it was read."""
        table = stored.table
        commands: list[Command] = [
            ("DEL", self.keys.table(table.id), self.keys.receipts(table.id)),
            ("ZREM", self.keys.due, table.id),
            *derived.on_purge(self.keys, table),
        ]
        return await self._run_if(table.id, stored.version, commands)

    async def ping(self) -> bool:
        """Whether Redis is there. It raises if not."""
        return await self.redis.zcard(self.keys.due) >= 0

    async def receipt(self, table_id: str, name: str) -> bytes | str | None:
        return await self.redis.hget(self.keys.receipts(table_id), name)

    async def claim_due(self) -> list[str]:
        """The roundtables whose time has come. Each is put off, so that one replica's sweep gets it."""
        now = time.time()
        return _names(await self._claim_due([self.keys.due], [now, now + RECHECK_S, SWEEP_BATCH]))

    async def ids(self, *, idle_since: float = float("inf")) -> list[str]:
        """Every roundtable, or those that nobody has touched since this time. The least recent come first."""
        return _names(await self.redis.zrangebyscore(self.keys.active, 0, idle_since))

    async def spent_usd(self, period: str) -> float:
        """`period` is a UTC day or month, as in 2027-01-31 or 2027-01."""
        return int(await self.redis.hget(self.keys.spend, period) or 0) / derived.MICRODOLLARS

    async def _fields(self, table_id: str, fields: list[str]) -> list[bytes]:
        values: list[bytes] = await self._read([self.keys.table(table_id)], fields)
        return values

    async def _run_if(self, table_id: str, version: int, commands: list[Command]) -> bool:
        flat = [str(part) for command in commands for part in (len(command), *command)]
        return bool(await self._write_if([self.keys.table(table_id)], [str(version or ""), *flat]))


def _names(members: Iterable[object]) -> list[str]:
    return [member.decode() for member in members if isinstance(member, bytes)]
