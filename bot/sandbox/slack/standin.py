"""The stand-in as a test sees it: start it, add people and channels, and wait for things to happen."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from typing import Self, TypeVar

from aiohttp import web

from bot.sandbox.slack import wire
from bot.sandbox.slack.api.gateway import Gateway
from bot.sandbox.slack.link import Link
from bot.sandbox.slack.model import (
    BOT_USER_ID,
    OTHER_TEAM_ID,
    TEAM_ID,
    Channel,
    ChannelKind,
    Content,
    File,
    Message,
    User,
)
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

T = TypeVar("T")

MAX_REQUEST_BYTES = 100 * 1024 * 1024
# A predicate may also look at things outside Slack, whose changes wake nobody here.
RECHECK_S = 0.2


class SlackStandIn:
    team_id = TEAM_ID
    bot_user_id = BOT_USER_ID

    def __init__(self, rate_limits: bool = False) -> None:
        self.workspace = Workspace()
        self.link = Link(self.workspace)
        self.bot_token = self.workspace.bot_token
        self.app_token = self.workspace.app_token
        self.signing_secret = self.workspace.signing_secret
        self.scopes = self.workspace.scopes
        self.faults = self.workspace.faults
        self.calls = self.workspace.calls
        self.rejections = self.workspace.rejections

        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.add_routes(Gateway(self.workspace, self.link, rate_limits).routes())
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
        return self.workspace.open_channel(name, kind, _ids(members, bot), shared)

    def add_dm(self, *members: Person, bot: bool = False) -> Channel:
        """A direct message, or with more than two in it, a group one."""
        ids = _ids(members, bot)
        name = "mpdm-" + "--".join(self.workspace.users[id_].handle for id_ in ids)
        return self.workspace.open_channel(name, "im" if len(ids) <= 2 else "mpim", ids)

    def add_user_group(self, handle: str) -> None:
        self.workspace.names[self.workspace.new_id("S")] = f"@{handle}"

    def add_file(
        self, owner: Person, name: str, content: bytes = b"", mode: str = "hosted", **details: object
    ) -> File:
        """A file, canvas or list that is not shared anywhere until someone posts it."""
        file = self.workspace.new_file(owner.user, name, content)
        file.mode, file.details = mode, details
        return file

    def post_as_app(
        self,
        channel: Channel,
        name: str,
        text: str = "",
        thread_ts: str | None = None,
        *,
        blocks: Iterable[Json] = (),
        attachments: Iterable[Json] = (),
    ) -> Message:
        """A message from another app, such as an alert."""
        content = Content(text, expanded=list(blocks))
        return self.workspace.post(
            channel,
            "U0OTHERAPP",
            content,
            thread_ts,
            username=name,
            other_app=True,
            attachments=list(attachments),
        )

    def permalink(self, item: Message | File) -> str:
        return (
            wire.file_link(self.workspace, item) if isinstance(item, File) else self.workspace.permalink(item)
        )

    def deliver_over_http(self, url: str | None) -> None:
        """Send commands, clicks and events to this URL, or with `None`, to the sockets again."""
        self.link.request_url = url

    async def connected(self, n: int = 1, timeout: float = 60) -> None:
        await self.until(lambda: len(self.link.sockets) >= n, timeout)

    def drop_sockets(self) -> None:
        self.link.drop_sockets()

    async def ask_to_reconnect(self, reason: str = "refresh_requested") -> None:
        await self.link.ask_to_reconnect(reason)

    def archive(self, channel: Channel) -> None:
        channel.archived = True
        self.workspace.changed()

    def unarchive(self, channel: Channel) -> None:
        channel.archived = False
        self.workspace.changed()

    def install_org_wide(self) -> None:
        """Put the workspace on Enterprise Grid, with the app installed on the whole organisation."""
        self.workspace.on_grid = self.workspace.org_wide = True

    async def change_channel_id(self, channel: Channel) -> None:
        """Give a channel a new id, as Slack does when someone begins to share an old private channel."""
        space, old_id = self.workspace, channel.id
        channel.id = space.new_id("C")
        space.channels[channel.id] = space.channels.pop(old_id)
        space.names[channel.id] = space.names[old_id]
        if "channel_id_changed" in space.manifest["settings"]["event_subscriptions"]["bot_events"]:
            ids = {"old_channel_id": old_id, "new_channel_id": channel.id}
            await self.link.send_event({"type": "channel_id_changed", "event_ts": space.new_ts(), **ids})

    def skip(self, seconds: float) -> None:
        """Let time pass for triggers, response URLs and rate limits."""
        self.workspace.skipped_s += seconds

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


def _ids(members: Iterable[Person], bot: bool) -> list[str]:
    return [person.id for person in members] + ([BOT_USER_ID] if bot else [])
