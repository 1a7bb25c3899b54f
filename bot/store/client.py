"""Talking to Redis: the clients, and the base of the classes that keep data in it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, ConnectionPool, Redis
from redis.exceptions import RedisError, ResponseError

from bot.store.keys import Keys

ANSWER_S = 4  # The queue's pool has no timeout. With this one, a Redis that hangs is one that is down.
TASK_CONNECTIONS = 8  # For a short task. Further commands wait their turn, where the usual pool would raise.
SENTINEL_SCHEMES = ("redis+sentinel://", "rediss+sentinel://")

# A full Redis refuses a script's first write if it could use memory, and none after that. So a script that has
# to work on a full server, such as one that deletes a roundtable, begins by deleting a key that does not exist.
# Pass `Keys.nothing` as the script's last key.
EVEN_IF_FULL = "redis.call('DEL', KEYS[#KEYS])\n"

Command = tuple[str | int | float, ...]

# ARGV holds the expected version of each hash in KEYS, and then commands, each after its length.
_WRITE_IF = """
for i, key in ipairs(KEYS) do
  if (redis.call('HGET', key, 'version') or '0') ~= ARGV[i] then return 0 end
end
local at = #KEYS + 1
while at <= #ARGV do
  local last = at + tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return 1
"""


def is_full(error: BaseException) -> bool:
    """Whether Redis refused a write at `maxmemory`. Inside a script, older versions give no error code."""
    return isinstance(error, ResponseError) and "used memory >" in str(error)


def is_read_only(error: object) -> bool:
    return isinstance(error, ResponseError) and "read only" in str(error).lower().replace("-", " ")


@asynccontextmanager
async def connected(url: str, **options: Any) -> AsyncIterator[Redis]:
    """A plain client for a short task. With a Sentinel URL, it is connected to the present primary."""
    if not url.startswith(SENTINEL_SCHEMES):
        pool = BlockingConnectionPool.from_url(url, max_connections=TASK_CONNECTIONS, timeout=None, **options)
        async with Redis.from_pool(pool) as redis:
            yield redis
        return
    from docket import Docket  # The job queue defines these URLs, and is slow to import.

    async with Docket(name="roundtable:connect", url=url) as docket, docket.redis() as client:
        yield cast(Redis, client)


class RedisBacked:
    """The base of everything that keeps a part of one workspace's data, on a real server or in memory."""

    def __init__(self, redis: Redis, keys: Keys) -> None:
        self.redis = redis
        self.keys = keys

    async def _run(self, script: str, keys: Sequence[str], args: Sequence[str | float]) -> Any:
        return await self.redis.register_script(script)(keys, args)

    async def _write_if(self, versions: Mapping[str, int], commands: Iterable[Command]) -> bool:
        """Run these commands in one step, if each of these hashes still has its `version`. 0 stands for none."""
        parts = [str(part) for command in commands for part in (len(command), *command)]
        return bool(await self._run(_WRITE_IF, list(versions), [*versions.values(), *parts]))

    async def _members(self, key: str, lowest: float = 0, highest: float = float("inf")) -> list[str]:
        """The members of a sorted set that have these scores, in order."""
        members = cast(list[bytes], await self.redis.zrangebyscore(key, lowest, highest))
        return [member.decode() for member in members]

    async def _hash(self, key: str) -> dict[str, bytes]:
        fields = cast(dict[bytes, bytes], await self.redis.hgetall(key))
        return {name.decode(): value for name, value in fields.items()}


class BatchingRedis(Redis):
    """The commands of one turn of the event loop share a round trip, so a burst needs no burst of connections."""

    def __init__(self, pool: ConnectionPool) -> None:
        super().__init__(connection_pool=pool)
        self._encode = pool.get_encoder().encode  # type: ignore[no-untyped-call]
        self._batch = self.pipeline(transaction=False)
        self._replies: list[asyncio.Future[Any]] = []
        self._sending: set[asyncio.Task[None]] = set()

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        # Encoded here, or one bad argument would fail its whole batch.
        self._batch.execute_command(args[0], *map(self._encode, args[1:]), **options)
        if not self._replies:
            self._sending.add(task := asyncio.create_task(self._send()))
            task.add_done_callback(self._sending.discard)
        self._replies.append(reply := asyncio.get_running_loop().create_future())
        return await reply

    async def _send(self) -> None:
        batch, replies = self._batch, self._replies
        self._batch, self._replies = self.pipeline(transaction=False), []
        try:
            async with asyncio.timeout(ANSWER_S):
                results = await batch.execute(raise_on_error=False)
        except TimeoutError:
            results = [exceptions.TimeoutError(f"Redis did not answer within {ANSWER_S} s.")] * len(replies)
        except Exception as error:
            results = [error] * len(replies)
        if any(map(is_read_only, results)):
            # After a failover, open connections can still lead to the old primary. New ones find the new one.
            with suppress(RedisError, OSError):
                await self.connection_pool.disconnect()
        for reply, result in zip(replies, results, strict=True):
            if reply.cancelled():
                continue
            if isinstance(result, Exception):
                reply.set_exception(result)
            else:
                reply.set_result(result)
