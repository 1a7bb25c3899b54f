"""The sandbox's workspace made strict, with a log of the calls and the faults that a test sets."""

import asyncio
import secrets
import time
from dataclasses import dataclass, field

from bot import clock
from bot.manifest import OPTIONAL_SCOPES, bot_scopes
from bot.sandbox.slack import reading
from bot.sandbox.slack import workspace as sandbox
from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import BOT_USER_ID, TEAM_ID
from tests.support import slack_limits as limits
from tests.support.slack_errors import Rejection, whole_number
from tests.support.slack_faults import SHARE_DELAY_S, Faults
from tests.support.slack_reading import notified
from tests.support.slack_things import Channel, File, Message, User, View

MAX_MODALS = 3
DEFAULT_PAGE = 100
MAX_PAGE = 200  # Slack may send fewer items than were asked for, so an app has to follow the cursor.
SHORT_PAGE = 2


@dataclass(frozen=True)
class Call:
    """One request from the app, or one acknowledgement that went wrong. `time` is `time.monotonic()`."""

    method: str
    args: Json = field(repr=False)
    error: str | None
    detail: str
    time: float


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
        code, detail = (error.code, error.detail) if error else (None, "")
        call = Call(method, args, code, detail, self.now())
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
