import secrets
from functools import partial

import pytest

from tests.mailbox.harness import TOKENS, replica
from tests.support.providers import ProviderStandIn
from tests.support.redis_server import RedisServer


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
async def providers():
    async with ProviderStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def start(redis, providers):
    """Starts a replica. Those of one test share a workspace."""
    return partial(replica, redis.url, secrets.token_hex(4), environ=TOKENS | providers.environ("openai"))


@pytest.fixture
async def server(start):
    async with start() as running:
        yield running
