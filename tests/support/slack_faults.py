"""The sandbox's Slack made strict, with what can go wrong with it on demand.

It refuses whatever Slack is documented or reported to refuse, so a test meets a limit before a user does.
"""

import asyncio
import contextlib
import hmac
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from bot import clock
from bot.sandbox.slack import CannotDo, Channel, Message, Person, View, forms, reading, wire
from bot.sandbox.slack.errors import SlackError
from bot.sandbox.slack.link import Kind, Link
from bot.sandbox.slack.model import Content
from bot.sandbox.slack.person import Name
from bot.sandbox.slack.reading import Json, controls
from bot.sandbox.slack.standin import METHODS, Gateway, Method
from bot.sandbox.slack.workspace import SHARE_DELAY_S, Workspace
from tests.support import slack_limits as limits
from tests.support.slack_methods import FURTHER_METHODS
from tests.support.slack_rates import RateLimited, Rates
from tests.support.slack_screen import SeenMessage, SeenView, menu_entries

SHORT_PAGE = 2
MORE = "More"

When = Callable[[Json], object] | None


class ServerError(SlackError):
    def __init__(self) -> None:
        super().__init__("http_500")


@dataclass
class Fault:
    method: str
    times: int = 1
    when: When = None
    error: SlackError | None = None
    delay: float = 0
    lose_response: bool = False


@dataclass
class Faults:
    """The faults that the stand-in is to show. There are none unless a test sets them.

    Each fault hits the next `times` calls of a method, or only those whose arguments satisfy `when`.

    `response_url` and `upload` (the raw POST of a file) count as methods.
    """

    uploads_off: bool = False
    reject_markdown: bool = False
    doubles_over: int | None = None  # A post whose `text` has more characters than this appears twice.
    keep_custom_names: bool = False  # A message under a custom name cannot be deleted.
    ignore_response_thread: bool = False  # A private answer through a `response_url` shows in the channel.
    file_stubs_in_forms: bool = False  # A form gives only a file's id, as a Slack Connect message does.
    short_pages: bool = False  # Lists come in pages of two, with an empty page after each.
    share_delay_s: float = SHARE_DELAY_S
    lost_shares: int = 0  # This many uploads succeed and are never shared.
    repeats: int = 0
    pending: list[Fault] = field(default_factory=list)

    def take(self, method: str, args: Json) -> Fault | None:
        for fault in self.pending:
            if fault.times > 0 and fault.method == method and (not fault.when or fault.when(args)):
                fault.times -= 1
                return fault
        return None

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


class StrictWorkspace(Workspace):
    message_type = SeenMessage
    view_type = SeenView

    def __init__(self):
        super().__init__()
        self.faults = Faults()
        self.planned = []  # When each delayed call or share will take effect, by the app's clock.
        self._sharing = set()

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

    def content(self, args):
        return limits.checked_content(args, markdown_allowed=not self.faults.reject_markdown)

    def post(self, channel, user, content, *more, **named):
        if self.faults.doubles_over and len(content.text) > self.faults.doubles_over:
            super().post(channel, user, content, *more, **named)
        return super().post(channel, user, content, *more, **named)

    def metadata(self, value):
        return limits.checked_metadata(value)

    def view(self, value, kind):
        body = limits.checked_view(value, kind)
        if any(element["type"] == "file_input" for _, element in controls(body["blocks"])):
            self.require_scope("files:read")
        return body

    def page(self, items, args):
        cursor = str(args.get("cursor") or "")
        if cursor.startswith("gap:"):
            return super().page(items, args | {"cursor": cursor.replace("gap:", "at:")}, most=0)
        if not self.faults.short_pages:
            return super().page(items, args)
        found, paging = super().page(items, args, most=SHORT_PAGE)
        gap = paging["response_metadata"]["next_cursor"].replace("at:", "gap:")
        return found, paging | {"response_metadata": {"next_cursor": gap}}

    def share_later(self, share):
        if self.faults.lost_shares:
            self.faults.lost_shares -= 1
        else:
            self._sharing.add(asyncio.create_task(self._share_after(self.faults.share_delay_s, share)))

    async def _share_after(self, seconds, share):
        await self.pause(seconds)
        share()

    def answer(self, user, channel, args):
        # Slack documents `thread_ts` only for an answer that everyone sees.
        if self.faults.ignore_response_thread and args.get("response_type") != "in_channel":
            args = args | {"thread_ts": None}
        super().answer(user, channel, args)


class StrictGateway(Gateway):
    methods = METHODS | FURTHER_METHODS | {"blocks.validate": Method(limits.validate_blocks)}

    def __init__(self, link, rate_limits):
        super().__init__(link)
        self._rates = Rates() if rate_limits else None

    def _call(self, name, token, args):
        needs_no_token = name == "blocks.validate"
        return self._run(name, args) if needs_no_token else super()._call(name, token, args)

    def _run(self, name, args):
        space = self.space
        if self._rates:
            self._rates.admit(name, args, space.now())
        if name == "files.getUploadURLExternal" and space.faults.uploads_off:
            raise SlackError("file_uploads_disabled")
        channel = space.channels.get(str(args.get("channel")))
        if channel and channel.has_bot and not channel.archived:
            self._check_channel_rules(name, channel, args)
        return super()._run(name, args)

    def _check_channel_rules(self, name, channel, args):
        message = channel.by_ts.get(args.get("ts"))
        if name == "chat.postMessage":
            limits.check_restriction(channel, is_reply=bool(args.get("thread_ts")))
            limits.check_file_links(self.space, channel, args)
        elif not message or message.deleted:
            return
        elif name == "chat.update":
            limits.check_file_links(self.space, channel, args)
        elif name == "chat.delete" and message.username and self.space.faults.keep_custom_names:
            raise SlackError("cant_delete_message")

    async def _answer(self, request, name, args, run, error_status=200):
        fault = self.space.faults.take(name, args) or Fault(name)
        if fault.lose_response and request.transport:
            request.transport.abort()
        if fault.delay:
            await self.space.pause(fault.delay)

        def run_or_fail():
            if fault.error:
                raise fault.error
            return run()

        return await super()._answer(request, name, args, run_or_fail, error_status)

    def _refusal(self, error, status):
        if isinstance(error, ServerError):
            return web.Response(
                status=500, text="<html><h1>Server Error</h1></html>", content_type="text/html"
            )
        if isinstance(error, RateLimited):
            body, headers = {"ok": False, "error": error.code}, {"Retry-After": str(error.retry_after)}
            return web.json_response(body, status=429, headers=headers)
        return super()._refusal(error, status)


class FaultyPerson(Person):
    """A person who also finds controls by their labels, wherever they are."""

    @property
    def dm(self) -> Channel:
        """This person's conversation with the app."""
        return self._space.dm_with(self.user)

    @property
    def pings(self) -> list[Message]:
        """The messages that notified this person, by name or with the whole channel."""
        return list(self.user.pings)

    async def edit(self, message: Message, text: str) -> None:
        """Change one's own message. If it mentions the app, the app hears of it again."""
        before, edited = wire.message(self._space, message), {"user": self.id, "ts": self._space.new_ts()}
        self._space.edit(message, Content(reading.encode(text, self._space.names)))
        await self._report_mention(message, edited=edited)
        changed = {
            "subtype": "message_changed",
            "ts": self._space.new_ts(),
            "message": wire.message(self._space, message) | {"edited": edited},
            "previous_message": before,
        }
        await self._report_direct(message.channel, changed)

    async def _find_fields(self, view: View, names: Iterable[Name]) -> None:
        """If a field is not in sight, press the form's More button, and wait for the rest."""
        try:
            for name in names:
                forms.find(forms.fields(view.blocks), name)
        except CannotDo:
            if MORE in view.buttons:
                await self.click(view, MORE)
            while MORE in view.buttons:
                await self._space.change.wait()

    async def click(self, surface, label):
        """If only a menu has that label, choose it there."""
        if label not in surface.buttons:
            for block, element in forms.fields(surface.blocks):
                if label in menu_entries([block]):
                    return await self.enter(surface, forms.key(block, element), label)
        return await super().click(surface, label)

    async def submit(self, values=None):
        """Fill in the open form first."""
        if values and (view := self.modal) and "submit" in view.body:
            await self._find_fields(view, values)
            self.fill(view, values)
        return await super().submit()

    def _file_in_form(self, file):
        return wire.file_stub(file) if self._space.faults.file_stubs_in_forms else super()._file_in_form(file)


class FaultyLink(Link):
    """It can deliver twice, and by signed HTTP requests in place of Socket Mode."""

    def __init__(self, space):
        super().__init__(space)
        self.request_url = None
        self._http = None

    async def close(self):
        await super().close()
        if self._http:
            await self._http.close()

    async def ask_to_reconnect(self, reason: str) -> None:
        while self.sockets:
            await self.sockets.popitem()[0].send_json({"type": "disconnect", "reason": reason})

    async def send(self, kind, payload):
        if not self.space.faults.repeats:
            return await super().send(kind, payload)
        self.space.faults.repeats -= 1
        first, _ = await asyncio.gather(self._attempt(kind, payload, 0), self._attempt(kind, payload, 1))
        return first

    async def _transmit(self, kind, payload, attempt):
        send = self._over_http if self.request_url else super()._transmit
        return await send(kind, payload, attempt)

    async def _over_http(self, kind: Kind, payload: Json, attempt: int) -> Json:
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        signature = hmac.new(self.space.signing_secret.encode(), f"v0:{now}:{body}".encode(), "sha256")
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={signature.hexdigest()}",
        }
        if attempt:
            headers |= {"X-Slack-Retry-Num": str(attempt), "X-Slack-Retry-Reason": "http_timeout"}
        self._http = self._http or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, force_close=True), raise_for_status=True
        )
        async with self._http.post(str(self.request_url), data=body, headers=headers) as response:
            text = await response.text()
        with contextlib.suppress(ValueError):
            if isinstance(parsed := json.loads(text), dict):
                return parsed
        return {"text": text} if text else {}
