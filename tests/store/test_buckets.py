"""The shared token buckets that pace a channel's posts, on a real Redis and on the in-memory one."""

from types import SimpleNamespace

import pytest
from docket import Docket

from bot.store.buckets import GRACE_S, Rate, Shortage, TokenBuckets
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
    taken = [await buckets.take(RATE, "eng", ticket) for ticket in "abc"]
    assert taken == [None, None, Shortage(1, enforced=False)]
    assert await buckets.take(RATE, "sales", "d") is None
    clock.now += 1
    assert await buckets.take(RATE, "eng", "c") is None


async def test_waiters_are_served_by_head_start_and_then_by_arrival(buckets, clock):
    await buckets.enforce(RATE, "eng", for_s=60)
    assert await buckets.take(RATE, "eng", "z") == Shortage(1, enforced=True)
    clock.now += 0.5
    assert await buckets.take(RATE, "eng", "a") == Shortage(1.5, enforced=True)
    assert await buckets.take(RATE, "eng", "urgent", head_start_s=30) == Shortage(0.5, enforced=True)
    served = []
    for _ in range(3):
        clock.now += 1
        served += [
            each
            for each in ("a", "z", "urgent")
            if each not in served
            if not await buckets.take(RATE, "eng", each)
        ]
    assert served == ["urgent", "z", "a"]


async def test_a_waiter_that_never_comes_back_loses_its_place(buckets, clock):
    await buckets.enforce(RATE, "eng", for_s=60)
    for dead in "ab":
        await buckets.take(RATE, "eng", dead)
    clock.now += 2
    assert await buckets.take(RATE, "eng", "c")
    clock.now += GRACE_S + 1
    assert await buckets.take(RATE, "eng", "c") is None
