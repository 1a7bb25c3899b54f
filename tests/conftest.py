"""Every test runs in an environment that holds no key or endpoint of the machine's."""

import os

import pytest
from hypothesis import settings

from bot.telemetry import ERRORS
from tests.support.redis_server import RedisServer
from tests.support.warm_starts import warm_starts

_KEPT = {"PATH", "HOME", "LANG", "TMPDIR", "TERM", "CI"}
for _name in list(os.environ):
    if _name not in _KEPT and not _name.startswith("PYTEST_"):
        del os.environ[_name]
os.environ["XDG_CONFIG_HOME"] = os.devnull  # The developer's own config folder may hold keys.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path / "redis")
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
async def warm_start():
    async with warm_starts() as start_process:
        yield start_process


@pytest.fixture
async def team(redis_server, tmp_path, monkeypatch):
    """Whatever a test does, the bot must break none of Slack's limits and hit no error of its own."""
    from tests.support.providers import ProviderStandIn
    from tests.support.slack import ScriptedSlack
    from tests.support.team import Team

    monkeypatch.setattr(
        "bot.engine.worker.SWEEP_S", 0.03
    )  # So that the app soon sees that the clock has moved.
    errors = _errors()
    async with ScriptedSlack() as slack, ProviderStandIn() as providers:
        team = Team(slack, providers, redis_server.url, tmp_path / "data")
        async with team.clock.running():
            yield team
            await team.stop()
        assert not slack.rejections
        assert _errors() == errors


def _errors():
    return sum(sample.value for sample in ERRORS.collect()[0].samples if sample.name.endswith("_total"))
