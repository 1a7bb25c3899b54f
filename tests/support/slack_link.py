"""How Slack reaches the app, with its limits and retries, over Socket Mode or by signed HTTP requests."""

import asyncio
import contextlib
import hmac
import json
import secrets
import time
from dataclasses import dataclass
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from bot.sandbox.slack import standin
from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import Ack, Kind, Link
from tests.support.slack_errors import Rejection

TEAM_DOMAIN = "standin"
EVENT_RETRY_DELAYS_S = (0.0, 60.0, 300.0)
MAX_SOCKETS = 10
MAX_FRAME_BYTES = 20_480


@dataclass(frozen=True)
class TimedAck(Ack):
    """`sent_at` is `time.monotonic()`, and `latency` is in seconds."""

    sent_at: float = 0
    latency: float = 0

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def errors(self) -> dict[str, str]:
        """The app's objections to a submitted form, by block id."""
        return dict(self.body.get("errors", {}))


class FaultyLink(Link):
    """It can also deliver twice, and drop its sockets."""

    def __init__(self, space):
        super().__init__(space)
        self.event_retry_delays = EVENT_RETRY_DELAYS_S
        self.request_url = None
        self._http = None
        self._requests = {}  # By their sockets.
        self._retries = set()
        self._tickets = set()

    async def close(self):
        for retry in self._retries:
            retry.cancel()
        self.drop_sockets()
        if self._http:
            await self._http.close()

    def new_socket_url(self):
        self._tickets.add(ticket := secrets.token_hex(12))
        return f"{super().new_socket_url()}?ticket={ticket}"

    async def serve_socket(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        if len(self.sockets) >= MAX_SOCKETS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
        else:
            self._requests[socket] = request
            await self._listen(socket)
        return socket

    async def _receive(self, socket, frame):
        if frame.type is aiohttp.WSMsgType.TEXT and len(frame.data.encode()) > MAX_FRAME_BYTES:
            self.space.log("socket", {}, Rejection("frame_too_large"))
            await socket.close()
        else:
            await super()._receive(socket, frame)

    def drop_sockets(self):
        while self.sockets:
            if transport := self._requests[self.sockets.pop()].transport:
                transport.abort()

    async def ask_to_reconnect(self, reason: str) -> None:
        while self.sockets:
            await self.sockets.pop().send_json({"type": "disconnect", "reason": reason})

    async def send(self, kind, payload):
        """Returns after the first attempt. An event that was not acknowledged comes again later."""
        if kind == "slash_commands":
            payload = payload | {"team_domain": TEAM_DOMAIN, "is_enterprise_install": "false"}
        elif kind == "events_api":
            event = payload["event"]
            channel = event["type"] == "app_mention" and self.space.channels.get(event.get("channel"))
            payload = payload | {"is_ext_shared_channel": bool(channel and channel.shared)}
        if self.space.faults.repeats:
            self.space.faults.repeats -= 1
            ack, _ = await asyncio.gather(self._attempt(kind, payload, 0), self._attempt(kind, payload, 1))
        else:
            ack = await self._attempt(kind, payload, 0)
        if kind == "events_api" and not ack.ok:
            retry = asyncio.create_task(self._retry(payload))
            self._retries.add(retry)
            retry.add_done_callback(self._retries.discard)
        return ack

    async def _retry(self, payload):
        for attempt, delay in enumerate(self.event_retry_delays, start=1):
            await asyncio.sleep(delay)
            if (await self._attempt("events_api", payload, attempt)).ok:
                return

    async def _attempt(self, kind, payload, attempt):
        sent_at, deliver = time.monotonic(), self._over_http if self.request_url else self._over_socket
        try:
            async with asyncio.timeout(standin.ACK_TIMEOUT_S):
                body = await deliver(kind, payload, attempt if kind == "events_api" else 0)
            return TimedAck(body, None, sent_at, time.monotonic() - sent_at)
        except TimeoutError:
            error = Rejection("operation_timeout", f"no acknowledgement in {standin.ACK_TIMEOUT_S:g} s")
        except (aiohttp.ClientError, ConnectionError) as cause:
            error = SlackError("dispatch_failed", str(cause))
        self.space.log("ack", payload, error)
        return TimedAck({}, error.code, sent_at, time.monotonic() - sent_at)

    async def _over_socket(self, kind: Kind, payload: Json, attempt: int) -> Json:
        envelope = {"type": kind, "accepts_response_payload": kind != "events_api", "payload": payload}
        if kind == "events_api":
            envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        return await self._transmit(envelope)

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
