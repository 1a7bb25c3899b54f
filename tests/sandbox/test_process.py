"""The sandbox on a machine that is set up for the real thing."""

import signal

import aiohttp
from playwright.async_api import expect
from redis.asyncio import Redis

from tests.sandbox.driver import Visitor, started
from tests.support.browser import open_page
from tests.support.models import behave
from tests.support.providers import ProviderStandIn
from tests.support.slack import ScriptedSlack

CONFIG = """
[[seats]]
label = "Claude"
model = "anthropic/claude-seat"
[[seats]]
label = "GPT"
model = "openai/gpt-seat"
[[seats]]
label = "Repo"
route = "mailbox"
token_env = "REPO_SEAT_TOKEN"
[archive]
repo = "archive"
[server]
bind = "127.0.0.2"
"""


async def test_it_uses_the_real_seats_and_nothing_else_that_is_real(browser, redis_server, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "roundtable.toml").write_text(CONFIG)
    async with ScriptedSlack() as real_slack, ProviderStandIn() as providers:
        providers.respond = behave
        variables = providers.environ("anthropic", "openai") | {
            "SLACK_BOT_TOKEN": real_slack.bot_token,
            "SLACK_APP_TOKEN": real_slack.app_token,
            "SLACK_API_URL": real_slack.api_url,
            "HTTPS_PROXY": real_slack.api_url,  # It is no proxy, so a call that goes through it fails.
            "REDIS_URL": redis_server.url,
            "ROUNDTABLE_BIND": "127.0.0.3",
            "REPO_SEAT_TOKEN": "the-token-of-the-repo-seat-0123456789",
        }
        async with started(home, **variables) as sandbox, open_page(browser, sandbox.url) as page:
            visitor = Visitor(page)
            await expect(page.locator("#notice")).to_contain_text("Real seats: @Claude, @GPT and @Repo")
            await visitor.send("/roundtable --auto Should we move billing to Postgres?")
            await visitor.open_thread(visitor.channel.locator("article", has_text="move billing"))
            record = await visitor.record()

            mailbox = sandbox.printed.partition("Guests connect to ")[2].split()[0]
            assert mailbox.startswith("http://127.0.0.1:")
            async with aiohttp.request("POST", mailbox) as response:
                assert response.status == 401

            sandbox.process.send_signal(signal.SIGINT)
            assert await sandbox.process.stdout.read() == b""
            assert await sandbox.process.wait() == 0

    assert "The ledger needs real transactions" in record
    assert "scripted" not in record
    assert real_slack.calls == []
    assert [path.name for path in home.iterdir()] == ["roundtable.toml"]
    async with Redis.from_url(redis_server.url) as redis:
        assert await redis.dbsize() == 0
