"""A claim has one owner at a time, on a real Redis and on the in-memory one."""

import asyncio
from unittest.mock import patch

import pytest
from docket import Docket

from bot.store.claims import Claims, Intake, Lease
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


async def test_a_request_never_looks_abandoned_while_it_is_being_stored(redis, tmp_path, monkeypatch):
    keys, claim, found = Keys(tmp_path.name), Claims.take_or_renew, []
    ours, theirs = Intake(redis, keys), Intake(redis, keys)

    async def claim_after_a_sweep(self, key):
        await asyncio.sleep(0)  # Whatever runs beside the claim goes first.
        await redis.exists(key)
        found.extend(await theirs.claim_abandoned())
        return await claim(self, key)

    monkeypatch.setattr(Claims, "take_or_renew", claim_after_a_sweep)
    await ours.keep("request", {"text": "help"})

    assert not found and not await theirs.claim_abandoned()


async def test_a_lease_is_taken_and_released_in_two_round_trips(redis, tmp_path):
    lease = Lease(redis, Keys(tmp_path.name), "t")

    with patch.object(Claims, "run", autospec=True, side_effect=Claims.run) as scripts:
        async with lease.attempt() as held:
            assert held and await lease.release(0, None)

    assert scripts.call_count == 2


async def test_a_lease_that_was_not_released_is_free_at_once(redis, tmp_path):
    keys = Keys(tmp_path.name)
    lease = Lease(redis, keys, "t")

    async with lease.attempt() as held:
        assert held and not await lease.release(1, None)

    assert not await redis.exists(keys.lease("t"))
