"""A pause that Slack asks of one process holds for all of them."""

import pytest
from redis.asyncio import Redis

from bot.store.cache import Pauses
from bot.store.keys import Keys


@pytest.fixture
async def processes(redis_server):
    async with Redis.from_url(redis_server.url) as redis:
        yield Pauses(redis, Keys("T1")), Pauses(redis, Keys("T1"))


async def test_a_pause_holds_at_once_in_every_process(processes):
    first, second = processes
    assert await first.left_s("chat.update") == 0
    assert await second.left_s("chat.update") == 0

    await first.begin("chat.update", 600)

    for process in processes:
        assert 0 < await process.left_s("chat.update") <= 600
        assert await process.left_s("chat.delete") == 0


async def test_a_pause_that_has_ended_holds_nothing_up(processes):
    await processes[0].begin("chat.update", 0)
    assert [await process.left_s("chat.update") for process in processes] == [0, 0]
