"""All that a workspace can hold beyond the sandbox's: guests, outsiders, Enterprise Grid, canvases and other apps.

The things are live: an edit shows in the object that a test already holds.
"""

import asyncio
import mimetypes
import secrets
import time
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

from bot import clock
from bot.manifest import OPTIONAL_SCOPES, bot_scopes
from bot.sandbox.slack import reading
from bot.sandbox.slack import workspace as sandbox
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import APP_ID, BOT_ID, BOT_USER_ID, TEAM_ID
from tests.support import slack_limits as limits
from tests.support.slack_errors import Rejection, SlackError, whole_number
from tests.support.slack_faults import SHARE_DELAY_S, Faults
from tests.support.slack_reading import expanded_blocks, notified
from tests.support.slack_screen import SeenMessage, SeenView

OTHER_TEAM_ID = "T0PARTNER"
ENTERPRISE_ID = "E0STANDIN"

MAX_MODALS = 3
DEFAULT_PAGE = 100
MAX_PAGE = 200  # Slack may send fewer items than were asked for, so an app has to follow the cursor.
SHORT_PAGE = 2

# What Slack fills in when it gives a view back, by the type of object.
_DEFAULTS = {
    "modal": {"clear_on_close": False, "notify_on_close": False, "submit": None, "external_id": ""},
    "plain_text": {"emoji": True},
    "mrkdwn": {"verbatim": False},
    "input": {"optional": False, "dispatch_action": False},
    "plain_text_input": {"dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]}},
    "file_input": {"max_files": 10, "max_file_size_bytes": 10_000_000},
}


@dataclass(frozen=True)
class Call:
    """One request from the app, or one acknowledgement that went wrong. `time` is `time.monotonic()`."""

    method: str
    args: Json = field(repr=False)
    error: str | None
    detail: str
    time: float


@dataclass(eq=False, repr=False)
class File(sandbox.File):
    title: str = ""
    announced_size: int = 0
    # "hosted" has bytes, "quip" is a canvas, and a "list" has items. "external" and "hidden_by_limit" have none.
    mode: str = "hosted"
    details: Json = field(default_factory=dict)  # Further fields, as Slack sends them.
    items: list[Json] = field(default_factory=list)

    def __repr__(self):
        return f"<File {self.name}, {self.state}>"

    @property
    def text(self) -> str:
        return self.content.decode()

    @property
    def mimetype(self) -> str:
        if self.mode == "quip":
            return "application/vnd.slack-docs"
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    @property
    def permalink(self) -> str:
        if folder := {"quip": "docs", "list": "lists"}.get(self.mode):
            return f"{self.space.team_url}{folder}/{TEAM_ID}/{self.id}"
        return super().permalink

    def as_json(self):
        if self.state == "deleted":
            return super().as_json()
        if self.mode == "hidden_by_limit":
            return {"id": self.id, "mode": self.mode}
        download = f"{self.space.origin}/files-pri/{TEAM_ID}-{self.id}/download/{quote(self.name, safe='')}"
        more = {"title": self.title or self.name, "mode": self.mode, "mimetype": self.mimetype}
        return super().as_json() | more | {"url_private_download": download} | self.details

    def as_stub(self):
        return {"id": self.id, "mode": "file_access", "file_access": "check_file_info"}


@dataclass(eq=False, repr=False)
class Message(SeenMessage):
    attachments: list[Json] = field(default_factory=list)
    other_app: bool = False
    may_unfurl: bool = False
    arrived_at: float = field(default_factory=time.monotonic)
    edited_at: list[float] = field(default_factory=list)

    @property
    def permalink(self) -> str:
        link = f"{self.space.team_url}archives/{self.channel.id}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread_ts}&cid={self.channel.id}" if self.thread_ts else link

    def as_json(self, with_metadata=True):
        found = super().as_json()
        if found.get("subtype") == "tombstone":
            return found
        optional = {
            "bot_id": "B0OTHERAPP" if self.other_app else found.get("bot_id"),
            "team": not self.username and self.space.users[self.user].team_id,
            "blocks": expanded_blocks(self.content),
            "attachments": self.attachments,
            "metadata": with_metadata and self.metadata,
            # In a Slack Connect channel, a message says only that a file is there. `files.info` gives the rest.
            "files": [
                file.as_stub() if self.channel.shared and file.state != "deleted" else file.as_json()
                for file in self.attached
            ],
            "icons": self.icon_emoji and {"emoji": self.icon_emoji},
        }
        return {key: value for key, value in (found | optional).items() if value or key not in optional}


@dataclass(eq=False)
class Channel(sandbox.Channel):
    """Its kind may also be "mpim", a direct message among several people."""

    shared: bool = False
    archived: bool = False
    team_id: str = TEAM_ID
    restriction: Literal["read_only", "thread_only", "non_threadable", "frozen"] | None = None
    hides_restriction: bool = False  # `conversations.info` does not always foretell a refusal.
    bars_file_links: bool = False  # An admin's setting for Slack Connect channels.
    org_shared: bool = False  # With other workspaces of an Enterprise Grid.
    pings: list[Message] = field(default_factory=list, repr=False)  # Those that notified the whole channel.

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

    def as_json(self):
        found = super().as_json() | {"is_archived": self.archived, "is_im": self.kind == "im"}
        if self.kind == "im":
            return found
        if self.restriction and not self.hides_restriction:
            found[f"is_{self.restriction}"] = True
        return found | {
            "is_channel": True,
            "is_mpim": self.kind == "mpim",
            "context_team_id": self.team_id,
            "shared_team_ids": [self.team_id],
            "is_shared": self.shared or self.org_shared,
            "is_org_shared": self.org_shared,
            "is_ext_shared": self.shared,
        }


@dataclass(eq=False, repr=False)
class View(SeenView):
    version: int = 0

    @property
    def hash(self) -> str:
        return f"{self.id}.{self.version}"

    def replace(self, body):
        super().replace(body)
        self.version += 1

    def as_json(self):
        stack = next((user.modals for user in self.space.users.values() if self in user.modals), [self])
        below = stack[: stack.index(self)]
        return {
            **super().as_json(),
            **_with_defaults(self.body),
            "hash": self.hash,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "root_view_id": stack[0].id,
            "previous_view_id": below[-1].id if below else None,
        }


def _with_defaults(node):
    if isinstance(node, list):
        return [_with_defaults(item) for item in node]
    if not isinstance(node, dict):
        return node
    return _DEFAULTS.get(node.get("type", ""), {}) | {
        name: _with_defaults(each) for name, each in node.items()
    }


@dataclass(eq=False)
class User(sandbox.User):
    guest: bool = False
    team_id: str = TEAM_ID
    org_admin: bool = False
    locale: str = "en-US"
    covered: list[View] = field(default_factory=list, repr=False)  # The modals below the one on show.
    pings: list[Message] = field(default_factory=list, repr=False)

    @property
    def modals(self) -> tuple[View, ...]:
        return (*self.covered, self.modal) if self.modal else ()

    def keep_modals(self, modals) -> None:
        *self.covered, self.modal = modals or [None]

    def as_json(self, on_grid=False):
        found = super().as_json() | {"team_id": self.team_id}
        found["profile"]["team"] = self.team_id
        if self.team_id == OTHER_TEAM_ID:  # Slack says little about people from other organisations.
            return {key: found[key] for key in ("id", "team_id", "name", "profile")}
        if on_grid:
            found["enterprise_user"] = {
                "id": self.id,
                "enterprise_id": ENTERPRISE_ID,
                "is_admin": self.org_admin,
                "is_owner": False,
                "teams": [self.team_id],
            }
        return found | {
            "real_name": self.name,
            "tz_offset": int(clock.now().astimezone(ZoneInfo(self.tz)).utcoffset().total_seconds()),
            "deleted": False,
            "is_owner": False,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
        }


class StrictWorkspace(sandbox.Workspace):
    """It checks what the app sends, logs every call, and knows whom a message notifies."""

    user_type, channel_type, message_type, file_type, view_type = User, Channel, Message, File, View

    def __init__(self):
        super().__init__()
        self.scopes = set(bot_scopes())
        self.signing_secret = secrets.token_hex(16)
        self.on_grid = False  # The workspace belongs to an Enterprise Grid organisation.
        self.org_wide = False  # The app is installed on that whole organisation.
        self.granted_teams = [TEAM_ID]  # The workspaces that an org-wide app has been added to.
        self.token_life_s = None  # Set for an app that rotates its tokens.
        self.calls = []
        self.rejections = []
        self.issued_at = {}  # For each trigger id, and each key of a response URL.
        self.uses = {}  # For the same.
        self.skipped_s = 0.0
        self.faults = Faults()
        self.planned = []  # When each delayed call or share will take effect, by the app's clock.
        self._sharing = set()

    def now(self) -> float:
        return time.monotonic() + self.skipped_s

    def log(self, method, args, error) -> None:
        code = error.args[0] if error else None
        call = Call(method, args, code, getattr(error, "detail", ""), self.now())
        self.calls.append(call)
        if isinstance(error, Rejection):
            self.rejections.append(call)
        self.changed()

    async def pause(self, seconds):
        """Wait by the app's clock, so that what Slack does late keeps its place when a test moves that."""
        self.planned.append(end := clock.timestamp() + seconds)
        try:
            while (left_s := end - clock.timestamp()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(min(left_s, SHARE_DELAY_S))
        finally:
            self.planned.remove(end)

    def describe(self) -> str:
        """Everything on show, for a failed test to print."""
        lines = []
        for channel in self.channels.values():
            lines.append(f"#{channel.name}")
            for root in channel.roots():
                lines += [f"  {root}", *(f"      {reply}" for reply in channel.thread(root.ts))]
        for user in self.users.values():
            lines += [
                f"Only for {user.name}: {seen}"
                for seen in (*user.ephemerals, *user.modals, user.home)
                if seen
            ]
        lines += [f"Failed: {call.method} {call.error} {call.detail}" for call in self.calls if call.error]
        return "\n".join(lines)

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            # An app learns that it lacks an optional scope by trying, so that is no fault of its own.
            raise (SlackError if scope in OPTIONAL_SCOPES else Rejection)("missing_scope", scope)

    def visible_channel(self, channel_id) -> Channel:
        channel = self.channels.get(str(channel_id))
        if not channel or not (channel.has_bot or channel.kind == "public_channel"):
            raise SlackError("channel_not_found")
        return channel

    def joined_channel(self, channel_id) -> Channel:
        channel = self.visible_channel(channel_id)
        if not channel.has_bot:
            raise SlackError("not_in_channel")
        return channel

    def writable_channel(self, channel_id) -> Channel:
        if self.visible_channel(channel_id).archived:
            raise SlackError("is_archived")
        return self.joined_channel(channel_id)

    def content(self, args):
        return limits.checked_content(args, markdown_allowed=not self.faults.reject_markdown)

    def checked_view(self, value, kind):
        body = limits.checked_view(value, kind)
        if any(element["type"] == "file_input" for _, element in reading.controls(body["blocks"])):
            self.require_scope("files:read")
        return body

    def post(self, channel, user, content, *more, **named):
        if self.faults.doubles_over and len(content.text) > self.faults.doubles_over:
            self._notify(super().post(channel, user, content, *more, **named))
        return self._notify(super().post(channel, user, content, *more, **named))

    def _notify(self, message):
        """Only a new message notifies, and only members: an edit or an ephemeral never does."""
        named = notified(message.text, message.blocks)
        everyone = not named.isdisjoint(reading.BROADCASTS)
        if everyone:
            message.channel.pings.append(message)
        for member in message.channel.members:
            if member != message.user and (everyone or member in named):
                self.users[member].pings.append(message)
        return message

    def edit(self, message, content):
        message.edited_at = [*message.edited_at, time.monotonic()]
        super().edit(message, content)

    def answer(self, user, channel, args):
        """Answer a person where they acted, which works even where the bot is not a member."""
        if args.get("response_type") == "in_channel":
            self.post(channel, BOT_USER_ID, self.content(args), args.get("thread_ts"))
        else:
            # Slack documents `thread_ts` only for an answer that everyone sees.
            thread_ts = None if self.faults.ignore_response_thread else args.get("thread_ts")
            self.post_ephemeral(channel, user, self.content(args), thread_ts)

    def push_modal(self, user, body):
        if len(user.modals) >= MAX_MODALS:
            raise Rejection("push_limit_reached")
        user.keep_modals([*user.modals, self.new_view(body)])
        return user.modal

    def new_trigger(self, user):
        trigger_id = super().new_trigger(user)
        self.issued_at[trigger_id], self.uses[trigger_id] = self.now(), 0
        return trigger_id

    def new_response_url(self, *place):
        url = super().new_response_url(*place)
        key = url.rpartition("/")[2]
        self.issued_at[key], self.uses[key] = self.now(), 0
        return url

    def page(self, items, args):
        """The items at the cursor, and the fields that lead to the next ones."""
        kind, _, position = str(args.get("cursor") or "at:0").partition(":")
        if kind not in ("at", "gap") or not position.isdecimal():
            raise Rejection("invalid_cursor")
        most = 0 if kind == "gap" else SHORT_PAGE if self.faults.short_pages else MAX_PAGE
        end = int(position) + min(whole_number(args, "limit") or DEFAULT_PAGE, most)
        cursor = f"{'gap' if most == SHORT_PAGE else 'at'}:{end}" if end < len(items) else ""
        paging = {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}
        return items[int(position) : end], paging

    def share_later(self, share):
        if self.faults.lost_shares:
            self.faults.lost_shares -= 1
        else:
            self._sharing.add(asyncio.create_task(self._share_after(self.faults.share_delay_s, share)))

    async def _share_after(self, seconds, share):
        await self.pause(seconds)
        share()
