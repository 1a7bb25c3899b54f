"""Every test runs in an environment that holds no key or endpoint of the machine's."""

import os

import pytest
from hypothesis import settings

from bot.telemetry import ERRORS
from tests.support.redis_server import RedisServer

_KEPT = {"PATH", "HOME", "LANG", "TMPDIR", "TERM", "CI"}
for _name in list(os.environ):
    if _name not in _KEPT and not _name.startswith("PYTEST_"):
        del os.environ[_name]
os.environ["XDG_CONFIG_HOME"] = os.devnull  # The developer's own config folder may hold keys.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
async def team(redis_server, tmp_path):
    """Whatever a test does, the bot must break none of Slack's limits and hit no error of its own."""
    from tests.support.providers import ProviderStandIn
    from tests.support.slack import ScriptedSlack
    from tests.support.team import Team

    errors = _errors()
    async with ScriptedSlack() as slack, ProviderStandIn() as providers:
        team = Team(slack, providers, redis_server.url, tmp_path / "data")
        yield team
        await team.stop()
        assert not slack.rejections
        assert _errors() == errors


def _errors():
    return sum(sample.value for sample in ERRORS.collect()[0].samples if sample.name.endswith("_total"))
