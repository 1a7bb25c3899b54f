"""Talking to Redis, and finding out whether a server can run Roundtable."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, cast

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

OLDEST_VERSION = (6, 2)  # The job queue needs it. Valkey reports itself as Redis 7.2.
SUBSCRIBE_WAIT_S = 2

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

_ACCESS_RULES = "Give its user the rules `~roundtable:* &* +@all -@admin +bgrewriteaof`."
# One command of each type of data that Roundtable and its job queue store.
_WRITE_EACH_TYPE = """
for _, command in ipairs({{'SET', ''}, {'HSET', 'a', ''}, {'ZADD', 0, 'a'}, {'SADD', 'a'}, {'XADD', '*', 'a', ''}}) do
  redis.call(command[1], KEYS[1], unpack(command, 2))
  redis.call('DEL', KEYS[1])
end
"""


def is_full(error: BaseException) -> bool:
    """Whether Redis refused a write at `maxmemory`. Inside a script, older versions give no error code."""
    return isinstance(error, ResponseError) and "used memory >" in str(error)


def _is_read_only(error: object) -> bool:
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
        if any(map(_is_read_only, results)):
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


class Problem(NamedTuple):
    fatal: bool  # Roundtable cannot run on this server. Otherwise it runs, but may lose what it stores.
    text: str  # The cause, and how to mend it.


async def diagnose(redis: Redis, keys: Keys) -> list[Problem]:
    """Whether this server can run Roundtable, and would keep what is stored.

    It needs no CONFIG command, which managed servers forbid.
    """
    try:
        info = await redis.info()
    except ResponseError:
        unknown = (
            "Its user may not run INFO, so its version, eviction policy and persistence were not checked."
        )
        return [Problem(False, unknown), *await _access_problems(redis, keys)]
    problems = list(_setting_problems(info))
    if any(each.fatal for each in problems):
        return problems
    return [*await _access_problems(redis, keys), *problems]


def _setting_problems(info: dict[str, Any]) -> Iterator[Problem]:
    version = str(info.get("redis_version", ""))
    if version and tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        yield Problem(True, f"It is version {version}. Upgrade to Redis 6.2 or later, or to Valkey 8.")
    if info.get("cluster_enabled"):
        yield Problem(True, "It runs in cluster mode. Point REDIS_URL at a server with `cluster-enabled no`.")
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        yield Problem(
            False, f"When it is full, its policy {policy} deletes data. Set `maxmemory-policy noeviction`."
        )
    if not info.get("aof_enabled", True):
        yield Problem(
            False, "It keeps no append-only file, so a restart can lose roundtables. Set `appendonly yes`."
        )


async def _access_problems(redis: Redis, keys: Keys) -> list[Problem]:
    tries: dict[str, Callable[[], Awaitable[object]]] = {
        "run scripts that write": lambda: redis.register_script(_WRITE_EACH_TYPE)([keys.memo("probe")]),
        "publish, so no guest would get a turn": lambda: redis.publish(keys.inbox_channel, ""),
        "subscribe to a pattern, so no job would run": lambda: _subscribe(
            redis, f"{keys.prefix}:jobs:cancel:*"
        ),
    }
    problems = []
    for what, attempt in tries.items():
        try:
            await attempt()
        except ResponseError as error:
            problems.append(Problem(True, _explain(error, what)))
    return problems


def _explain(error: RedisError, what: str) -> str:
    if is_full(error):
        return "It has reached `maxmemory`, and takes no writes. Raise that limit, or delete roundtables."
    if _is_read_only(error):
        return "It is a read-only replica. Point REDIS_URL at the primary."
    return f"Its user may not {what}. {_ACCESS_RULES}"


async def _subscribe(redis: Redis, pattern: str) -> None:
    """Access rules match a pattern literally, so a user who may publish can still be refused here."""
    async with redis.pubsub() as subscriber:
        await subscriber.psubscribe(pattern)
        with suppress(TimeoutError):
            await subscriber.get_message(timeout=SUBSCRIBE_WAIT_S)
