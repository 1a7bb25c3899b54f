"""A claim has one owner at a time, on a real Redis and on the in-memory one."""

import pytest
from docket import Docket

from bot.store.claims import Claims
from bot.store.keys import Keys


@pytest.fixture(params=["redis", "memory"])
async def redis(request):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else "memory://"
    async with Docket(name="claims", url=url) as docket, docket.redis() as client:
        yield client


async def test_only_its_owner_renews_or_drops_a_claim(redis, tmp_path):
    keys = Keys(tmp_path.name)
    ours, theirs, key = Claims(redis, keys, for_s=600), Claims(redis, keys, for_s=600), keys.lease("t")

    assert await ours.take(key) and not await ours.take(key)
    await theirs.drop(key)
    assert await ours.take_or_renew(key) and not await theirs.take_or_renew(key)

    await ours.drop(key)
    assert not await ours.renew(key) and await theirs.take(key)
