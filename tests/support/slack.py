"""The Slack stand-in with the controls that only tests need: faults, other apps, and changes to the workspace."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from typing import TypeVar

from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import BOT_USER_ID, TEAM_ID
from tests.support.slack_gateway import StrictGateway
from tests.support.slack_link import FaultyLink
from tests.support.slack_person import ScriptedPerson as Person
from tests.support.slack_reading import ExpandedContent
from tests.support.slack_things import OTHER_TEAM_ID, Channel, File, Message
from tests.support.slack_workspace import StrictWorkspace

T = TypeVar("T")

# A predicate may also look at things outside Slack, whose changes wake nobody here.
RECHECK_S = 0.2


class ScriptedSlack(StrictGateway):
    """A stand-in that a test can also break and rearrange. Use it as `async with ScriptedSlack() as slack`."""

    team_id = TEAM_ID
    bot_user_id = BOT_USER_ID

    def __init__(self, rate_limits: bool = False) -> None:
        space = StrictWorkspace()
        super().__init__(FaultyLink(space), rate_limits)
        self.signing_secret, self.scopes, self.faults = space.signing_secret, space.scopes, space.faults
        self.calls, self.rejections = space.calls, space.rejections
        self._stack = contextlib.AsyncExitStack()

    async def __aenter__(self):
        return await self._stack.enter_async_context(self.running())

    async def __aexit__(self, *_):
        await self.link.close()
        await self._stack.aclose()

    def add_user(self, name: str, external: bool = False, **traits: object) -> Person:
        team_id = OTHER_TEAM_ID if external else TEAM_ID
        return Person(self.workspace.add_user(name, team_id=team_id, **traits), self.link)

    def add_channel(
        self,
        name: str,
        private: bool = False,
        members: Iterable[Person] = (),
        bot: bool = False,
        shared: bool = False,
    ) -> Channel:
        kind = "private_channel" if private else "public_channel"
        channel = self.workspace.add_channel(name, kind, _member_ids(members, bot))
        channel.shared = shared
        return channel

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

    def add_dm(self, *members: Person, bot: bool = False) -> Channel:
        """A direct message, or with more than two in it, a group one."""
        ids = _member_ids(members, bot)
        name = "mpdm-" + "--".join(self.workspace.users[id_].handle for id_ in ids)
        return self.workspace.add_channel(name, "im" if len(ids) <= 2 else "mpim", ids)

    def add_user_group(self, handle: str) -> None:
        self.workspace.names[self.workspace.new_id("S")] = f"@{handle}"

    def add_file(
        self, owner: Person, name: str, content: bytes = b"", mode: str = "hosted", **details: object
    ) -> File:
        """A file, canvas or list that is not shared anywhere until someone posts it."""
        file = self.workspace.add_file(owner.user, name, content)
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
        content = ExpandedContent(text, expanded=list(blocks))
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
        return item.permalink

    def deliver_over_http(self, url: str | None) -> None:
        """Send commands, clicks and events to this URL, or with `None`, to the sockets again."""
        self.link.request_url = url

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


def _member_ids(members: Iterable[Person], bot: bool) -> list[str]:
    return [person.id for person in members] + ([BOT_USER_ID] if bot else [])
