import secrets
from functools import partial

import pytest

from bot.guests.service import MailboxService
from tests.guests.harness import TOKENS, eventually, replica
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


@pytest.fixture
def guests_wait(monkeypatch):
    """`await guests_wait(2)` returns once exactly two long polls are under way at the servers."""
    polls, next_turn = [], MailboxService.next_turn

    async def watched(service, *arguments):
        polls.append(service)
        try:
            return await next_turn(service, *arguments)
        finally:
            polls.remove(service)

    async def are_waiting(count):
        return len(polls) == count

    monkeypatch.setattr(MailboxService, "next_turn", watched)
    return lambda count: eventually(partial(are_waiting, count))
