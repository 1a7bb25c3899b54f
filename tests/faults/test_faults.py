"""The short run of `make chaos`. Its stories spend their time waiting, so they run side by side."""

import asyncio
import gc
import random

import pytest

from tests.faults.kills import kill_once
from tests.faults.provider_faults import PROVIDERS
from tests.faults.redis_faults import REDIS
from tests.faults.replica_faults import REPLICAS, sigterm
from tests.faults.scenario import Scenarios, play
from tests.faults.slack_faults import SLACK

pytestmark = pytest.mark.timeout(900)


def assert_all_passed(outcomes):
    if failures := [f"{each.name}\n{each.failure}" for each in outcomes if each.failure]:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.fixture
async def warm(team):
    """Loading LiteLLM and walking its objects stall every story at once. `team` also fails on any logged bug."""
    await team.start()
    await team.stop()
    gc.freeze()
    yield
    gc.unfreeze()


async def test_no_fault_loses_or_repeats_anything(warm):
    scenarios = Scenarios(REDIS | SLACK | PROVIDERS | REPLICAS)
    assert_all_passed(await scenarios.run(processes=False, at_once=6))


async def test_real_processes_are_killed_and_stopped():
    async def killed(team):
        await kill_once(team, "posting", random.Random(1), takeover=False)

    async def taken_over(team):
        await kill_once(team, "a seat is running", random.Random(2), takeover=True)

    async def stopped(team):
        await sigterm(team, in_time=True)

    stories = (killed, taken_over, stopped)
    assert_all_passed(await asyncio.gather(*(play(each.__name__, each, processes=True) for each in stories)))
