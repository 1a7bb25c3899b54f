"""The Slack stand-in with the controls that only tests need: faults, other apps, and changes to the workspace."""

from collections.abc import Iterable

from bot.sandbox.slack import Channel, File, Message, Person, SlackStandIn, wire
from bot.sandbox.slack.errors import RateLimited, SlackError
from bot.sandbox.slack.faults import SHARE_DELAY_S, Fault, Faults, ServerError, When
from bot.sandbox.slack.model import Content
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import member_ids


class ScriptedFaults(Faults):
    """Faults with a method to schedule each kind."""

    def rate_limit(self, method: str, times: int = 1, *, retry_after: int = 1, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, RateLimited(retry_after)))

    def server_error(self, method: str, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, ServerError()))

    def error(self, method: str, code: str, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, SlackError(code)))

    def delay(self, method: str, seconds: float, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, delay=seconds))

    def lose_response(
        self, method: str, times: int = 1, *, lands_after: float = 0, when: When = None
    ) -> None:
        """The connection breaks, yet the call takes effect: at once, or `lands_after` seconds later."""
        self.pending.append(Fault(method, times, when, delay=lands_after, lose_response=True))

    def deliver_twice(self, times: int = 1) -> None:
        """The next event, command, click or submission reaches the app twice."""
        self.repeats += times

    def clear(self) -> None:
        self.uploads_off = self.reject_markdown = self.file_stubs_in_forms = False
        self.keep_custom_names = self.ignore_response_thread = self.short_pages = False
        self.share_delay_s = SHARE_DELAY_S
        self.repeats = self.lost_shares = 0
        self.pending.clear()


class ScriptedSlack(SlackStandIn):
    """A stand-in that a test can also break and rearrange."""

    def __init__(self, rate_limits: bool = False) -> None:
        super().__init__(rate_limits)
        self.faults = self.workspace.faults = ScriptedFaults()

    def add_dm(self, *members: Person, bot: bool = False) -> Channel:
        """A direct message, or with more than two in it, a group one."""
        ids = member_ids(members, bot)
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
