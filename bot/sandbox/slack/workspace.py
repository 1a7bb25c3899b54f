"""The workspace and the things in it, all in memory. Each thing's `as_json` is what Slack sends of it."""

import asyncio
import hashlib
import itertools
import json
import secrets
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import quote

from bot import clock
from bot.manifest import manifest
from bot.sandbox.slack import forms, reading
from bot.sandbox.slack.reading import Json

TEAM_ID = "T0STANDIN"
APP_ID = "A0STANDIN"
BOT_ID = "B0STANDIN"
BOT_USER_ID = "U0BOT0000"

ChannelKind = Literal["public_channel", "private_channel", "im"]


@dataclass(frozen=True)
class Content:
    text: str
    blocks: list[Json] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class File:
    """An upload. The app first announces one, then sends its bytes, and then completes it."""

    space: "Workspace"
    id: str
    name: str
    user: str
    content: bytes = b""
    state: Literal["awaited", "uploaded", "complete", "deleted"] = "complete"
    shares: list["Message"] = field(default_factory=list)

    @property
    def permalink(self) -> str:
        return f"{self.space.team_url}files/{self.user}/{self.id}/{quote(self.name, safe='')}"

    def as_json(self) -> Json:
        if self.state == "deleted":
            return {"id": self.id, "mode": "tombstone"}
        return {
            "id": self.id,
            "name": self.name,
            "title": self.name,
            "user": self.user,
            "size": len(self.content),
            "mode": "hosted",
            "filetype": PurePosixPath(self.name).suffix[1:].lower(),
            "url_private": f"{self.space.origin}/files-pri/{TEAM_ID}-{self.id}/{quote(self.name, safe='')}",
            "permalink": self.permalink,
        }


@dataclass(eq=False, repr=False)
class Message:
    """A message in a channel or a thread, or with `only_for`, an ephemeral one."""

    space: "Workspace"
    channel: "Channel"
    ts: str
    user: str
    content: Content
    thread_ts: str | None = None
    username: str | None = None
    icon_emoji: str | None = None
    metadata: Json | None = None
    attached: list[File] = field(default_factory=list)
    only_for: str | None = None
    deleted: bool = False

    @property
    def blocks(self) -> list[Json]:
        return self.content.blocks

    @property
    def sender(self) -> str:
        return self.username or self.space.users[self.user].name

    def as_json(self) -> Json:
        found: Json = {"type": "message", "ts": self.ts}
        if replies := self.channel.thread(self.ts):
            found |= {"thread_ts": self.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
        if self.deleted and replies:
            return found | {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
        if self.user == BOT_USER_ID:
            found |= {"bot_id": BOT_ID, "app_id": APP_ID}
        # Under a custom name, a message has no `user`.
        found |= (
            {"subtype": "bot_message", "username": self.username} if self.username else {"user": self.user}
        )
        optional = {
            "thread_ts": self.thread_ts,
            "blocks": self.blocks,
            "metadata": self.metadata,
            "files": [file.as_json() for file in self.attached],
        }
        return found | {"text": self.content.text} | {key: value for key, value in optional.items() if value}


@dataclass(eq=False)
class Channel:
    """A channel or a direct message."""

    id: str
    name: str
    kind: ChannelKind
    members: list[str] = field(repr=False)
    # Both hold deleted messages too, oldest first.
    by_ts: dict[str, Message] = field(default_factory=dict, repr=False)
    replies: dict[str, list[Message]] = field(default_factory=dict, repr=False)

    @property
    def is_dm(self) -> bool:
        return self.kind == "im"

    def thread(self, ts: str) -> list[Message]:
        """The replies to a message, without that message."""
        return [message for message in self.replies.get(ts, ()) if not message.deleted]

    def roots(self) -> list[Message]:
        """The top of the channel, where a deleted message stays as a stub while it has replies."""
        top = (message for message in self.by_ts.values() if not message.thread_ts)
        return [message for message in top if not message.deleted or self.thread(message.ts)]

    def as_json(self) -> Json:
        if self.kind == "im":  # It has no name, and no `is_private` or `is_member` either.
            return {"id": self.id, "is_im": True, "user": self.members[0]}
        return {
            "id": self.id,
            "name": self.name,
            "is_private": self.kind != "public_channel",
            "is_member": BOT_USER_ID in self.members,
            "context_team_id": TEAM_ID,
        }


@dataclass(eq=False, repr=False)
class View:
    """A modal or an App Home tab."""

    space: "Workspace"
    id: str
    body: Json
    # What the person has filled in, by block id and action id. It outlasts an update that keeps those ids.
    entered: dict[forms.Key, object] = field(default_factory=dict)
    # The objections to the last submission, by block id.
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Json]:
        return list(self.body["blocks"])

    def replace(self, body: Json) -> None:
        self.body, self.errors = body, {}
        kept = {forms.key(*field) for field in forms.fields(self.blocks)}
        self.entered = {key: value for key, value in self.entered.items() if key in kept}

    def as_json(self) -> Json:
        state = {"values": forms.state(self.blocks, self.entered)}
        return {"private_metadata": "", "callback_id": "", **self.body, "id": self.id, "state": state}


@dataclass(eq=False)
class User:
    """A member of the workspace, and what only they can see."""

    id: str
    name: str
    admin: bool = False
    tz: str = "UTC"
    modal: View | None = field(default=None, repr=False)
    home: View | None = field(default=None, repr=False)
    ephemerals: list[Message] = field(default_factory=list, repr=False)

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")

    def as_json(self) -> Json:
        return {
            "id": self.id,
            "team_id": TEAM_ID,
            "name": self.handle,
            "profile": {"real_name": self.name, "display_name": self.name},
            "tz": self.tz,
            "is_bot": self.id == BOT_USER_ID,
            "is_admin": self.admin,
        }


@dataclass
class ResponseUrl:
    user: User
    channel: Channel
    source: Message | None  # The message whose button was pressed, if any.


class Workspace:
    """The changes that both the app and people can make."""

    user_type, channel_type, message_type, file_type, view_type = User, Channel, Message, File, View

    def __init__(self) -> None:
        self.manifest = manifest()
        self.origin = ""  # The stand-in's own address.
        self.team_url = ""  # Where permalinks lead.
        self.users: dict[str, User] = {}
        self.channels: dict[str, Channel] = {}
        self.files: dict[str, File] = {}
        self.triggers: dict[str, User] = {}
        self.response_urls: dict[str, ResponseUrl] = {}
        # How each id reads in a mention: `@name` or `#name`.
        self.names: dict[str, str] = {}
        # Set and replaced at every change, so each waiter wakes once.
        self.change = asyncio.Event()
        self._serial = itertools.count(1)
        self._last_microsecond = 0
        self.bot = self.add_user(self.manifest["features"]["bot_user"]["display_name"], BOT_USER_ID)

    @property
    def command(self) -> str:
        return str(self.manifest["features"]["slash_commands"][0]["command"])

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, int(clock.timestamp() * 10**6))
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 10**6))

    def changed(self) -> None:
        self.change.set()
        self.change = asyncio.Event()

    def add_user(self, name: str, user_id: str = "", **traits: Any) -> User:
        user = self.user_type(user_id or self.new_id("U"), name, **traits)
        self.users[user.id], self.names[user.id] = user, f"@{name}"
        return user

    def add_channel(self, name: str, kind: ChannelKind, members: list[str]) -> Channel:
        channel = self.channel_type(self.new_id("D" if kind == "im" else "C"), name, kind, members)
        self.channels[channel.id] = channel
        if not channel.is_dm:
            self.names[channel.id] = f"#{name}"
        self.changed()
        return channel

    def add_file(self, user: User, name: str, content: bytes) -> File:
        file = self.file_type(self, self.new_id("F"), name, user.id, content)
        self.files[file.id] = file
        return file

    def dm_with(self, user: User) -> Channel:
        """The conversation between this person and the app."""
        members = [user.id, BOT_USER_ID]
        found = (each for each in self.channels.values() if each.is_dm and each.members == members)
        return next(found, None) or self.add_channel(user.handle, "im", members)

    def content(self, args: Json) -> Content:
        """The content of a message that the app sends."""
        return Content(str(args.get("text") or ""), with_ids(structure(args.get("blocks") or [])))

    def view_body(self, given: object) -> Json:
        """The body of a view that the app sends."""
        body: Json = structure(given)
        with_ids(body["blocks"])
        return body

    def post(
        self, channel: Channel, user: str, content: Content, thread_ts: str | None, **more: Any
    ) -> Message:
        parent = channel.by_ts.get(thread_ts or "")
        # A reply to a message that is gone lands in the channel, with no error.
        thread_ts = (parent.thread_ts or parent.ts) if parent and not parent.deleted else None
        message = self.message_type(self, channel, self.new_ts(), user, content, thread_ts, **more)
        channel.by_ts[message.ts] = message
        if thread_ts:
            channel.replies.setdefault(thread_ts, []).append(message)
        for file in message.attached:
            file.shares.append(message)
        self.changed()
        return message

    def post_ephemeral(
        self, channel: Channel, user: User, content: Content, thread_ts: str | None = None
    ) -> Message:
        message = self.message_type(
            self, channel, self.new_ts(), BOT_USER_ID, content, thread_ts, only_for=user.id
        )
        # In a thread that has no replies yet, Slack accepts an ephemeral and shows it to nobody.
        if not thread_ts or channel.thread(thread_ts):
            user.ephemerals.append(message)
        self.changed()
        return message

    def edit(self, message: Message, content: Content) -> None:
        message.content = content
        message.username = message.icon_emoji = None
        self.changed()

    def delete(self, message: Message) -> None:
        message.deleted = True
        if message.only_for:
            user = self.users[message.only_for]
            user.ephemerals = [other for other in user.ephemerals if not other.deleted]
        self.changed()

    def new_view(self, body: Json) -> View:
        return self.view_type(self, self.new_id("V"), body)

    def new_trigger(self, user: User) -> str:
        trigger_id = f"{self.new_ts()}.{secrets.token_hex(8)}"
        self.triggers[trigger_id] = user
        return trigger_id

    def new_response_url(self, user: User, channel: Channel, source: Message | None = None) -> str:
        key = secrets.token_hex(12)
        self.response_urls[key] = ResponseUrl(user, channel, source)
        return f"{self.origin}/respond/{key}"


def structure(argument: object) -> Any:
    """An argument that comes as JSON text in a form, and as itself in a JSON body."""
    return json.loads(argument) if isinstance(argument, str) else argument


def with_ids(blocks: list[Json]) -> list[Json]:
    """Give an id to each block and element that has none, as Slack does."""
    for index, block in enumerate(blocks):
        # An id follows the content, so a view that is published again keeps what a person chose in it.
        block.setdefault("block_id", hashlib.sha256(json.dumps([index, block]).encode()).hexdigest()[:8])
        for _, element in reading.controls([block]):
            element.setdefault("action_id", secrets.token_hex(4))
    return blocks
