"""The state of the workspace, and the changes to it that both the app and people can make."""

import asyncio
import hashlib
import itertools
import json
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from bot import clock
from bot.manifest import OPTIONAL_SCOPES, bot_scopes, manifest
from bot.sandbox.slack import reading
from bot.sandbox.slack.errors import Rejection, SlackError, structure, whole_number
from bot.sandbox.slack.model import (
    BOT_USER_ID,
    TEAM_ID,
    Call,
    Channel,
    ChannelKind,
    Content,
    File,
    Message,
    ResponseUrl,
    Trigger,
    User,
    View,
)
from bot.sandbox.slack.reading import Json, Markdown

T = TypeVar("T")

MAX_MODALS = 3
DEFAULT_PAGE = 100
MAX_PAGE = 200  # Slack may send fewer items than were asked for, so an app has to follow the cursor.
SHARE_DELAY_S = 0.02


class Workspace:
    """The stand-in's users, channels, messages and files, all in memory."""

    message_type = Message
    view_type = View

    def __init__(self) -> None:
        self.manifest = manifest()
        self.scopes = set(bot_scopes())
        self.bot_token = f"xoxb-standin-{secrets.token_hex(8)}"
        self.app_token = f"xapp-standin-{secrets.token_hex(8)}"
        self.signing_secret = secrets.token_hex(16)
        self.origin = ""
        self.team_url = ""
        self.on_grid = False  # The workspace belongs to an Enterprise Grid organisation.
        self.org_wide = False  # The app is installed on that whole organisation.
        self.granted_teams = [TEAM_ID]  # The workspaces that an org-wide app has been added to.
        self.token_life_s: int | None = None  # Set for an app that rotates its tokens.

        self.users: dict[str, User] = {}
        self.channels: dict[str, Channel] = {}
        self.files: dict[str, File] = {}
        self.triggers: dict[str, Trigger] = {}
        self.response_urls: dict[str, ResponseUrl] = {}
        # How each id reads in a mention: `@name` or `#name`.
        self.names: dict[str, str] = {}

        self.calls: list[Call] = []
        self.rejections: list[Call] = []
        self.skipped_s = 0.0
        # Set and replaced at every change, so each waiter wakes once.
        self.change = asyncio.Event()
        self._serial = itertools.count(1)
        self._last_microsecond = 0
        self.enrol(User(BOT_USER_ID, self.manifest["features"]["bot_user"]["display_name"]))

    def now(self) -> float:
        return time.monotonic() + self.skipped_s

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, int(clock.timestamp() * 10**6))
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 10**6))

    def changed(self) -> None:
        self.change.set()
        self.change = asyncio.Event()

    def log(self, method: str, args: Json, error: SlackError | None) -> None:
        call = Call(method, args, error.code if error else None, error.detail if error else "", self.now())
        self.calls.append(call)
        if isinstance(error, Rejection):
            self.rejections.append(call)
        self.changed()

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            # An app learns that it lacks an optional scope by trying, so that is no fault of its own.
            raise (SlackError if scope in OPTIONAL_SCOPES else Rejection)("missing_scope", scope)

    def enrol(self, user: User) -> User:
        self.users[user.id] = user
        self.names[user.id] = f"@{user.name}"
        return user

    def dm_with(self, user: User) -> Channel:
        """The conversation between this person and the app."""
        members = [user.id, BOT_USER_ID]
        found = (
            channel for channel in self.channels.values() if channel.is_dm and channel.members == members
        )
        return next(found, None) or self.open_channel(user.handle, "im", members)

    def open_channel(self, name: str, kind: ChannelKind, members: list[str], shared: bool = False) -> Channel:
        channel = Channel(self.new_id("D" if kind == "im" else "C"), name, kind, members, shared)
        self.channels[channel.id] = channel
        if not channel.is_dm:
            self.names[channel.id] = f"#{name}"
        self.changed()
        return channel

    def visible_channel(self, channel_id: object) -> Channel:
        channel = self.channels.get(str(channel_id))
        if not channel or not (channel.has_bot or channel.kind == "public_channel"):
            raise SlackError("channel_not_found")
        return channel

    def joined_channel(self, channel_id: object) -> Channel:
        channel = self.visible_channel(channel_id)
        if not channel.has_bot:
            raise SlackError("not_in_channel")
        return channel

    def writable_channel(self, channel_id: object) -> Channel:
        if self.visible_channel(channel_id).archived:
            raise SlackError("is_archived")
        return self.joined_channel(channel_id)

    def content(self, args: Json) -> Content:
        return content_of(
            str(args.get("text") or ""), structure(args.get("blocks") or [], "invalid_blocks_format")
        )

    def metadata(self, value: object) -> Any:
        return structure(value, "invalid_metadata_format")

    def page(self, items: Sequence[T], args: Json, most: int = MAX_PAGE) -> tuple[Sequence[T], Json]:
        """The items at the cursor, and the fields that lead to the next ones."""
        kind, _, position = str(args.get("cursor") or "at:0").partition(":")
        if kind != "at" or not position.isdecimal():
            raise Rejection("invalid_cursor")
        end = int(position) + min(whole_number(args, "limit") or DEFAULT_PAGE, most)
        cursor = f"at:{end}" if end < len(items) else ""
        paging = {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}
        return items[int(position) : end], paging

    def share_later(self, share: Callable[[], None]) -> None:
        asyncio.get_running_loop().call_later(SHARE_DELAY_S, share)

    def answer(self, user: User, channel: Channel, args: Json) -> None:
        """Answer a person where they acted, which works even where the bot is not a member."""
        if args.get("response_type") == "in_channel":
            self.post(channel, BOT_USER_ID, self.content(args), args.get("thread_ts"))
        else:
            self.post_ephemeral(channel, user, self.content(args), args.get("thread_ts"))

    def post(
        self, channel: Channel, user: str, content: Content, thread_ts: str | None, **more: Any
    ) -> Message:
        parent = channel.by_ts.get(thread_ts or "")
        # A reply to a message that is gone lands in the channel, with no error.
        thread_ts = (parent.thread_ts or parent.ts) if parent and not parent.deleted else None
        message = self.message_type(channel, self.new_ts(), user, content, self.names, thread_ts, **more)
        channel.by_ts[message.ts] = message
        if thread_ts:
            channel.replies.setdefault(thread_ts, []).append(message)
        for file in message.attached:
            file.shares.append(message)
        self._notify(message)
        self.changed()
        return message

    def _notify(self, message: Message) -> None:
        """Only a new message notifies, and only members: an edit or an ephemeral never does."""
        notified = reading.notified(message.text, message.blocks)
        everyone = not notified.isdisjoint(reading.BROADCASTS)
        if everyone:
            message.channel.pings.append(message)
        for member in message.channel.members:
            if member != message.user and (everyone or member in notified):
                self.users[member].pings.append(message)

    def post_ephemeral(
        self, channel: Channel, user: User, content: Content, thread_ts: str | None = None
    ) -> Message:
        message = self.message_type(
            channel, self.new_ts(), BOT_USER_ID, content, self.names, thread_ts, only_for=user.id
        )
        # In a thread that has no replies yet, Slack accepts an ephemeral and shows it to nobody.
        if not thread_ts or channel.thread(thread_ts):
            user.ephemerals.append(message)
        self.changed()
        return message

    def edit(self, message: Message, content: Content) -> None:
        message.content = content
        message.username = message.icon_emoji = None
        message.edited_at = [*message.edited_at, time.monotonic()]
        self.changed()

    def delete(self, message: Message) -> None:
        message.deleted = True
        if message.only_for:
            user = self.users[message.only_for]
            user.ephemerals = [other for other in user.ephemerals if not other.deleted]
        self.changed()

    def permalink(self, message: Message) -> str:
        link = f"{self.team_url}archives/{message.channel.id}/p{message.ts.replace('.', '')}"
        return f"{link}?thread_ts={message.thread_ts}&cid={message.channel.id}" if message.thread_ts else link

    def view(self, value: object, kind: str) -> Json:
        body: Json = structure(value, "invalid_arguments")
        name_parts(body["blocks"])
        return body

    def push_modal(self, user: User, body: Json) -> View:
        if len(user.modals) >= MAX_MODALS:
            raise Rejection("push_limit_reached")
        user.modals.append(self.view_type(self.new_id("V"), user.id, body, self.names))
        return user.modals[-1]

    def new_trigger(self, user: User) -> str:
        trigger_id = f"{self.new_ts()}.{secrets.token_hex(8)}"
        self.triggers[trigger_id] = Trigger(user, self.now())
        return trigger_id

    def new_response_url(self, user: User, channel: Channel, source: Message | None = None) -> str:
        key = secrets.token_hex(12)
        self.response_urls[key] = ResponseUrl(user, channel, source, self.now())
        return f"{self.origin}/respond/{key}"

    def new_file(self, user: User, name: str, content: bytes) -> File:
        file = File(self.new_id("F"), name, user.id, len(content), name, content, "complete")
        self.files[file.id] = file
        return file


def content_of(text: str, blocks: list[Json]) -> Content:
    name_parts(blocks)
    expanded = []
    for block in blocks:
        expanded += Markdown(block["text"]).expand() if block["type"] == "markdown" else [block]
    return Content(text, blocks, expanded)


def name_parts(blocks: list[Json]) -> None:
    """Give an id to each block and element that has none, as Slack does."""
    for index, block in enumerate(blocks):
        # An id follows the content, so a view that is published again keeps what a person chose in it.
        block.setdefault("block_id", hashlib.sha256(json.dumps([index, block]).encode()).hexdigest()[:8])
        for _, element in reading.controls([block]):
            element.setdefault("action_id", secrets.token_hex(4))
