"""The Redis client for a real server, and finding out whether that server can run Roundtable."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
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
    return isinstance(error, exceptions.ResponseError) and "used memory >" in str(error)


def is_read_only(error: BaseException) -> bool:
    return isinstance(error, exceptions.ResponseError) and "read only" in str(error).lower().replace("-", " ")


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


class _Asked(NamedTuple):
    args: tuple[Any, ...]
    options: dict[str, Any]
    reply: asyncio.Future[Any]


class BatchingRedis(Redis):
    """The commands of one turn of the event loop share a round trip, so a burst needs no burst of connections."""

    def __init__(self, pool: ConnectionPool) -> None:
        super().__init__(connection_pool=pool)
        self._encode = pool.get_encoder().encode  # type: ignore[no-untyped-call]
        self._asked: list[_Asked] = []
        self._sending: set[asyncio.Task[None]] = set()

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        args = args[0], *map(self._encode, args[1:])  # Here, or one bad argument would fail its whole batch.
        if not self._asked:
            self._sending.add(task := asyncio.create_task(self._send()))
            task.add_done_callback(self._sending.discard)
        self._asked.append(asked := _Asked(args, options, asyncio.get_running_loop().create_future()))
        return await asked.reply

    async def _send(self) -> None:
        batch, self._asked = self._asked, []
        results = await self._results(batch)
        if any(isinstance(result, Exception) and is_read_only(result) for result in results):
            # After a failover, open connections can still lead to the old primary. New ones find the new one.
            with suppress(exceptions.RedisError, OSError):
                await self.connection_pool.disconnect()
        for asked, result in zip(batch, results, strict=True):
            if asked.reply.cancelled():
                continue
            if isinstance(result, Exception):
                asked.reply.set_exception(result)
            else:
                asked.reply.set_result(result)

    async def _results(self, batch: list[_Asked]) -> list[Any]:
        pipeline = self.pipeline(transaction=False)
        for asked in batch:
            pipeline.execute_command(*asked.args, **asked.options)
        try:
            async with asyncio.timeout(ANSWER_S):
                return await pipeline.execute(raise_on_error=False)
        except TimeoutError:
            return [exceptions.TimeoutError(f"Redis did not answer within {ANSWER_S} s.")] * len(batch)
        except Exception as error:
            return [error] * len(batch)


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
    problems = _setting_problems(info)
    return (
        problems
        if any(each.fatal for each in problems)
        else [*await _access_problems(redis, keys), *problems]
    )


def _setting_problems(info: dict[str, Any]) -> list[Problem]:
    version = str(info.get("redis_version", ""))
    policy = info.get("maxmemory_policy", "noeviction")
    checks = [
        (
            bool(version) and tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION,
            Problem(True, f"It is version {version}. Upgrade to Redis 6.2 or later, or to Valkey 8."),
        ),
        (
            bool(info.get("cluster_enabled")),
            Problem(True, "It runs in cluster mode. Point REDIS_URL at a server with `cluster-enabled no`."),
        ),
        (
            policy != "noeviction",
            Problem(
                False,
                f"When it is full, its policy {policy} deletes data. Set `maxmemory-policy noeviction`.",
            ),
        ),
        (
            not info.get("aof_enabled", True),
            Problem(
                False,
                "It keeps no append-only file, so a restart can lose roundtables. Set `appendonly yes`.",
            ),
        ),
    ]
    return [problem for found, problem in checks if found]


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
    if is_read_only(error):
        return "It is a read-only replica. Point REDIS_URL at the primary."
    return f"Its user may not {what}. {_ACCESS_RULES}"


async def _subscribe(redis: Redis, pattern: str) -> None:
    """Access rules match a pattern literally, so a user who may publish can still be refused here."""
    async with redis.pubsub() as subscriber:
        await subscriber.psubscribe(pattern)
        with suppress(TimeoutError):
            await subscriber.get_message(timeout=SUBSCRIBE_WAIT_S)
