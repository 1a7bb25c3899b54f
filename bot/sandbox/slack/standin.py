"""The stand-in as a whole: start it, add people and channels, and wait for things to happen."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from typing import Self, TypeVar

from aiohttp import web

from bot.sandbox.slack.api.gateway import Gateway
from bot.sandbox.slack.link import Link
from bot.sandbox.slack.model import (
    BOT_USER_ID,
    OTHER_TEAM_ID,
    TEAM_ID,
    Channel,
    ChannelKind,
    User,
)
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.workspace import Workspace

T = TypeVar("T")

MAX_REQUEST_BYTES = 100 * 1024 * 1024
# A predicate may also look at things outside Slack, whose changes wake nobody here.
RECHECK_S = 0.2


class SlackStandIn:
    """A Slack workspace on a loopback port. Use it as `async with SlackStandIn() as slack`."""

    team_id = TEAM_ID
    bot_user_id = BOT_USER_ID

    def __init__(self, gateway: Gateway | None = None) -> None:
        gateway = gateway or Gateway(Link(Workspace()))
        self.workspace, self.link = gateway.space, gateway.link
        self.bot_token = self.workspace.bot_token
        self.app_token = self.workspace.app_token
        self.signing_secret = self.workspace.signing_secret
        self.scopes = self.workspace.scopes
        self.calls = self.workspace.calls
        self.rejections = self.workspace.rejections

        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.add_routes(gateway.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.workspace.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.workspace.team_url = f"{self.workspace.origin}/"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.link.close()
        await self._runner.cleanup()

    @property
    def api_url(self) -> str:
        return f"{self.workspace.origin}/api/"

    def add_user(
        self, name: str, admin: bool = False, external: bool = False, guest: bool = False, tz: str = "UTC"
    ) -> Person:
        user = User(
            self.workspace.new_id("U"), name, admin, guest, OTHER_TEAM_ID if external else TEAM_ID, tz
        )
        return Person(self.workspace.enrol(user), self.workspace, self.link)

    def add_channel(
        self,
        name: str,
        private: bool = False,
        members: Iterable[Person] = (),
        bot: bool = False,
        shared: bool = False,
    ) -> Channel:
        kind: ChannelKind = "private_channel" if private else "public_channel"
        return self.workspace.open_channel(name, kind, member_ids(members, bot), shared)

    async def connected(self, n: int = 1, timeout: float = 60) -> None:
        await self.until(lambda: len(self.link.sockets) >= n, timeout)

    async def until(self, predicate: Callable[[], T | None], timeout: float = 60) -> T:
        """Wait for the predicate's first truthy value. An `IndexError` from it means "not yet"."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + timeout
        while True:
            with contextlib.suppress(IndexError):
                if value := predicate():
                    return value
            if clock() >= deadline:
                raise TimeoutError(
                    f"Still waiting after {timeout:g} s. Slack shows:\n{self.workspace.describe()}"
                )
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(min(deadline, clock() + RECHECK_S)):
                    await self.workspace.change.wait()


def member_ids(members: Iterable[Person], bot: bool) -> list[str]:
    return [person.id for person in members] + ([BOT_USER_ID] if bot else [])
