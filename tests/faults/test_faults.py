"""The scenarios of `make chaos`, each as a test. Most run the app in this process, where waits can be skipped."""

import random

import pytest

from tests.faults.kills import kill_once
from tests.faults.promise import prepare
from tests.faults.provider_faults import PROVIDERS
from tests.faults.redis_faults import REDIS
from tests.faults.replica_faults import REPLICAS, sigterm
from tests.faults.scenario import check_conduct, play
from tests.faults.slack_faults import SLACK

SCENARIOS = REDIS | SLACK | PROVIDERS | REPLICAS
WITH_PROCESSES = {
    "Killed while posting": lambda team: kill_once(team, "posting", random.Random(1), takeover=False),
    "Killed and taken over": lambda team: kill_once(
        team, "a seat is running", random.Random(2), takeover=True
    ),
    "Stopped in mid-answer": lambda team: sigterm(team, in_time=True),
}


@pytest.mark.parametrize("name", SCENARIOS)
async def test_a_fault_loses_and_repeats_nothing(team, redis_server, name):
    team.redis_server = redis_server
    prepare(team)
    await SCENARIOS[name](team)
    check_conduct(team)


@pytest.mark.parametrize("name", WITH_PROCESSES)
async def test_a_process_that_ends_loses_and_repeats_nothing(warm_start, name):
    if failure := (await play(name, WITH_PROCESSES[name], warm_start)).failure:
        pytest.fail(failure, pytrace=False)
