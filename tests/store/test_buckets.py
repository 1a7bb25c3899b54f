"""The shared token buckets that pace a channel's posts, on a real Redis and on the in-memory one."""

from types import SimpleNamespace

import pytest
from docket import Docket

from bot.store.cache import Rate, Shortage, TokenBuckets
from bot.store.keys import Keys

RATE = Rate("posts", interval_s=1, burst=2)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1_800_000_000.0)
    monkeypatch.setattr("bot.clock.timestamp", lambda: clock.now)
    return clock


@pytest.fixture(params=["redis", "memory"])
async def buckets(request, tmp_path):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else "memory://"
    async with Docket(name="buckets", url=url) as docket, docket.redis() as redis:
        yield TokenBuckets(redis, Keys(tmp_path.name))


async def test_a_burst_passes_and_then_the_rate_holds(buckets, clock):
    taken = [await buckets.take(RATE, "eng") for _post in range(3)]
    assert taken == [None, None, Shortage(1, enforced=False)]
    assert await buckets.take(RATE, "sales") is None
    clock.now += 1
    assert await buckets.take(RATE, "eng") is None


async def test_a_caller_that_leaves_a_spare_token_goes_after_those_that_do_not(buckets, clock):
    await buckets.enforce(RATE, "eng", for_s=60)
    clock.now += 1
    assert await buckets.take(RATE, "eng", spare=1) == Shortage(1, enforced=True)
    assert await buckets.take(RATE, "eng") is None
    clock.now += 2
    assert await buckets.take(RATE, "eng", spare=1) is None
