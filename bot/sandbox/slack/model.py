"""The things in a workspace. They are live: an edit shows in the object that a test already holds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.sandbox.slack import reading
from bot.sandbox.slack.reading import Json

TEAM_ID = "T0STANDIN"
OTHER_TEAM_ID = "T0PARTNER"
ENTERPRISE_ID = "E0STANDIN"
APP_ID = "A0STANDIN"
BOT_ID = "B0STANDIN"
BOT_USER_ID = "U0BOT0000"

ChannelKind = Literal["public_channel", "private_channel", "im", "mpim"]
Restriction = Literal["read_only", "thread_only", "non_threadable", "frozen"]


@dataclass(frozen=True)
class Call:
    """One request from the app, or one acknowledgement that went wrong. `time` is `time.monotonic()`."""

    method: str
    args: Json = field(repr=False)
    error: str | None
    detail: str
    time: float


@dataclass(frozen=True)
class Content:
    text: str
    blocks: list[Json] = field(default_factory=list)
    # What the API gives back: Slack keeps a markdown block only as the blocks that it became.
    expanded: list[Json] = field(default_factory=list)


@dataclass(eq=False)
class File:
    id: str
    name: str
    user: str
    size: int
    title: str = ""
    content: bytes = field(default=b"", repr=False)
    state: Literal["awaited", "uploaded", "complete", "deleted"] = "awaited"
    shares: list["Message"] = field(default_factory=list, repr=False)
    # "hosted" has bytes, "quip" is a canvas, and a "list" has items. "external" and "hidden_by_limit" have none.
    mode: str = "hosted"
    details: Json = field(default_factory=dict, repr=False)  # Further fields, as Slack sends them.
    items: list[Json] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        return self.content.decode()


@dataclass(eq=False, repr=False)
class Message:
    """A message in the stand-in."""

    channel: "Channel"
    ts: str
    user: str
    content: Content
    names: Mapping[str, str]
    thread_ts: str | None = None
    username: str | None = None
    icon_emoji: str | None = None
    metadata: Json | None = None
    attached: list[File] = field(default_factory=list)
    attachments: list[Json] = field(default_factory=list)
    other_app: bool = False
    only_for: str | None = None
    may_unfurl: bool = False
    deleted: bool = False
    arrived_at: float = field(default_factory=time.monotonic)
    edited_at: list[float] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def blocks(self) -> list[Json]:
        return self.content.blocks

    @property
    def files(self) -> list[File]:
        return [file for file in self.attached if file.state != "deleted"]

    @property
    def sender(self) -> str:
        return self.username or self.names[self.user][1:]


@dataclass(eq=False)
class Channel:
    """A channel or a direct message in the stand-in, with its members and messages."""

    id: str
    name: str
    kind: ChannelKind
    members: list[str] = field(repr=False)
    shared: bool = False
    archived: bool = False
    team_id: str = TEAM_ID
    restriction: Restriction | None = None
    hides_restriction: bool = False  # `conversations.info` does not always foretell a refusal.
    bars_file_links: bool = False  # An admin's setting for Slack Connect channels.
    org_shared: bool = False  # With other workspaces of an Enterprise Grid.
    # Both hold deleted messages too, oldest first.
    by_ts: dict[str, Message] = field(default_factory=dict, repr=False)
    replies: dict[str, list[Message]] = field(default_factory=dict, repr=False)
    # The messages that notified the whole channel.
    pings: list[Message] = field(default_factory=list, repr=False)

    @property
    def has_bot(self) -> bool:
        return BOT_USER_ID in self.members

    @property
    def is_dm(self) -> bool:
        return self.kind in ("im", "mpim")

    @property
    def messages(self) -> list[Message]:
        """The messages outside threads."""
        return [message for message in self.by_ts.values() if not message.thread_ts and not message.deleted]

    def thread(self, ts: str) -> list[Message]:
        """The replies to a message, without that message."""
        return [message for message in self.replies.get(ts, ()) if not message.deleted]

    def roots(self) -> list[Message]:
        """The top of the channel, where a deleted message stays as a stub while it has replies."""
        top = (message for message in self.by_ts.values() if not message.thread_ts)
        return [message for message in top if not message.deleted or self.thread(message.ts)]


@dataclass(eq=False, repr=False)
class View:
    """A modal or an App Home tab."""

    id: str
    user: str
    body: Json
    names: Mapping[str, str]
    version: int = 0
    # What the person has filled in, by block id and action id. It outlasts an update that keeps those ids.
    entered: dict[tuple[str, str], object] = field(default_factory=dict)
    # The app's objections to the last submission, by block id.
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Json]:
        return list(self.body["blocks"])

    @property
    def title(self) -> str:
        return reading.unescape(self.body["title"]["text"]) if "title" in self.body else "Home"

    @property
    def hash(self) -> str:
        return f"{self.id}.{self.version}"

    def replace(self, body: Json) -> None:
        self.body = body
        self.version += 1
        self.errors = {}
        kept = {(block["block_id"], element["action_id"]) for block, element in reading.controls(self.blocks)}
        self.entered = {key: value for key, value in self.entered.items() if key in kept}


@dataclass(eq=False)
class User:
    id: str
    name: str
    admin: bool = False
    guest: bool = False
    team_id: str = TEAM_ID
    tz: str = "UTC"
    org_admin: bool = False
    locale: str = "en-US"
    modals: list[View] = field(default_factory=list, repr=False)
    home: View | None = field(default=None, repr=False)
    ephemerals: list[Message] = field(default_factory=list, repr=False)
    pings: list[Message] = field(default_factory=list, repr=False)

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")


@dataclass
class Trigger:
    user: User
    issued_at: float
    used: bool = False


@dataclass
class ResponseUrl:
    user: User
    channel: Channel
    # The message whose button was pressed, if any.
    source: Message | None
    issued_at: float
    uses: int = 0
