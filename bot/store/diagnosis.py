"""Finding out whether a Redis server can run Roundtable, and would keep what is stored."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from bot.store.client import is_full, is_read_only
from bot.store.keys import Keys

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


class Problem(NamedTuple):
    fatal: bool  # Roundtable cannot run on this server. Otherwise it runs, but may lose what it stores.
    text: str  # The cause, and how to mend it.


async def diagnose(redis: Redis, keys: Keys) -> list[Problem]:
    """It needs no CONFIG command, which managed servers forbid."""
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
    if is_read_only(error):
        return "It is a read-only replica. Point REDIS_URL at the primary."
    return f"Its user may not {what}. {_ACCESS_RULES}"


async def _subscribe(redis: Redis, pattern: str) -> None:
    """Access rules match a pattern literally, so a user who may publish can still be refused here."""
    async with redis.pubsub() as subscriber:
        await subscriber.psubscribe(pattern)
        with suppress(TimeoutError):
            await subscriber.get_message(timeout=SUBSCRIBE_WAIT_S)
