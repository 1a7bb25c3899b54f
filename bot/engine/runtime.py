"""Putting an engine together from its settings, watching its Redis, and taking it apart again."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from typing import cast

from docket import Docket
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot.config import Config
from bot.engine.engine import Engine
from bot.seats import Models, build_roster
from bot.sources.reader import Reader
from bot.store.cache import Cache
from bot.store.client import BatchingRedis
from bot.store.diagnosis import diagnose
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.telemetry import REDIS_FULL, log
from bot.text.cache import clear_text_cache

PROBE_S = 2
MAX_CONNECTIONS = 2000  # The client's own pool stops at 100, and then raises.
TEXTS_CACHED_S = 120


async def watch_storage(store: RoundtableStore) -> None:
    """Warn of Redis's settings at the start, and try a write every few seconds after that.

    The write shows that Redis is full, and after a failover, makes the client drop its old connections.
    """
    if not isinstance(store.redis, BatchingRedis):
        return  # The in-memory back end has no settings, and cannot fill up or fail over.
    with suppress(RedisError):
        for problem in await diagnose(store.redis, store.keys):
            log.warning("redis", problem=problem.text)
    was_full = False
    while True:
        with suppress(RedisError):
            full = await store.ping() == "full"
            REDIS_FULL.set(full)
            if full and not was_full:
                log.warning(
                    "redis", problem="It has reached maxmemory. Raise that limit, or delete roundtables."
                )
            was_full = full
        await asyncio.sleep(PROBE_S)


@asynccontextmanager
async def open_engine(
    config: Config,
    environ: Mapping[str, str],
    url: str,
    workspace: str,
    *,
    queue: str = "jobs",
    in_terminal: bool = False,
) -> AsyncIterator[Engine]:
    """Processes that share a workspace and a queue share their work. The caller sets `engine.surface`."""
    keys = Keys(workspace)
    if not url.startswith("memory://") and "max_connections=" not in url:
        url += f"{'&' if '?' in url else '?'}max_connections={MAX_CONNECTIONS}"
    docket = Docket(
        name=f"{keys.prefix}:{queue}",
        url=url,
        heartbeat_interval=timedelta(seconds=1),
        missed_heartbeats=3,
        execution_ttl=timedelta(0),
    )
    async with AsyncExitStack() as stack:
        roster = await build_roster(config, environ)
        models = Models(environ)
        reader = Reader(
            config.sources.allow_hosts,
            connectors=config.sources.connectors,
            environ=environ,
            in_terminal=in_terminal,
        )
        stack.push_async_callback(models.aclose)
        stack.push_async_callback(reader.aclose)
        await stack.enter_async_context(docket)
        redis = cast(Redis, await stack.enter_async_context(docket.redis()))
        if not url.startswith("memory://"):
            redis = BatchingRedis(redis.connection_pool)
        stack.callback(asyncio.create_task(_keep_clearing_caches()).cancel)
        yield Engine(config, roster, models, reader, RoundtableStore(redis, keys), Cache(redis, keys), docket)


async def _keep_clearing_caches() -> None:
    """Any process may have deleted a roundtable whose words this one has cached."""
    while True:
        await asyncio.sleep(TEXTS_CACHED_S)
        clear_text_cache()
