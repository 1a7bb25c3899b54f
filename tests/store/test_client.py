"""Commands that travel together still succeed, fail and are cancelled one by one."""

import asyncio

import pytest
from redis import exceptions
from redis.asyncio import Redis

from bot.store.client import TASK_CONNECTIONS, BatchingRedis, connected


@pytest.fixture
async def redis(redis_server):
    async with Redis.from_url(redis_server.url) as plain:
        yield BatchingRedis(plain.connection_pool)


async def test_a_burst_keeps_its_order_on_one_connection(redis):
    assert await asyncio.gather(*(redis.incr("count") for _ in range(200))) == [*range(1, 201)]
    assert len(await redis.client_list()) == 1


async def test_a_commands_client_takes_any_burst_on_a_few_connections(redis_server):
    async with connected(redis_server.url) as redis:
        assert sorted(await asyncio.gather(*(redis.incr("count") for _ in range(500)))) == [*range(1, 501)]
        assert len(await redis.client_list()) <= TASK_CONNECTIONS


async def test_one_command_that_fails_or_is_cancelled_spares_the_others(redis):
    await redis.set("word", "text")
    tasks = [asyncio.create_task(redis.incr(key)) for key in ("word", "dropped", "count")]
    await asyncio.sleep(0)
    tasks[1].cancel()
    failed, cancelled, counted = await asyncio.gather(*tasks, return_exceptions=True)
    assert isinstance(failed, exceptions.ResponseError) and isinstance(cancelled, asyncio.CancelledError)
    assert counted == 1


async def test_an_argument_that_cannot_be_sent_spares_the_others(redis):
    bad, good = await asyncio.gather(redis.set("a", "\ud83d"), redis.incr("count"), return_exceptions=True)
    assert isinstance(bad, UnicodeEncodeError) and good == 1


async def test_every_command_hears_that_the_server_is_gone(redis, redis_server):
    redis_server.kill()
    results = await asyncio.gather(redis.get("a"), redis.get("b"), return_exceptions=True)
    assert [type(result) for result in results] == [exceptions.ConnectionError] * 2
