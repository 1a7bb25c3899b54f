"""How Slack reaches the app, over Socket Mode."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

import aiohttp
from aiohttp import web

from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import APP_ID, BOT_USER_ID, TEAM_ID
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

ACK_TIMEOUT_S = 3.0
EVENT_RETRY_DELAYS_S = (0.0, 60.0, 300.0)
MAX_SOCKETS = 10
MAX_FRAME_BYTES = 20_480

Kind = Literal["slash_commands", "interactive", "events_api"]


@dataclass(frozen=True)
class Ack:
    """The app's acknowledgement. `sent_at` is `time.monotonic()`, and `latency` is in seconds."""

    sent_at: float
    latency: float
    body: Json = field(default_factory=dict)
    error: str | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def text(self) -> str:
        return str(self.body.get("text", ""))

    @property
    def errors(self) -> dict[str, str]:
        """The app's objections to a submitted form, by block id."""
        return dict(self.body.get("errors", {}))


class Link:
    """Delivers commands, clicks and events to the app, and waits for their acknowledgements."""

    def __init__(self, space: Workspace) -> None:
        self.sockets: dict[web.WebSocketResponse, web.Request] = {}
        self.event_retry_delays: tuple[float, ...] = EVENT_RETRY_DELAYS_S
        self.space = space
        self._tickets: set[str] = set()
        self._turns = itertools.count()
        self._awaited: dict[str, asyncio.Future[Json]] = {}
        self._retries: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for retry in self._retries:
            retry.cancel()
        self.drop_sockets()

    def new_socket_url(self) -> str:
        ticket = secrets.token_hex(12)
        self._tickets.add(ticket)
        return f"{self.space.origin.replace('http', 'ws', 1)}/link?ticket={ticket}"

    async def serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        if len(self.sockets) >= MAX_SOCKETS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets[socket] = request
        self.space.changed()
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT and len(frame.data.encode()) > MAX_FRAME_BYTES:
                    self.space.log("socket", {}, Rejection("frame_too_large"))
                    break
                ack = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                if (awaited := self._awaited.get(ack.get("envelope_id", ""))) and not awaited.done():
                    awaited.set_result(ack.get("payload") or {})
        finally:
            self.sockets.pop(socket, None)
            self.space.changed()
        return socket

    def drop_sockets(self) -> None:
        while self.sockets:
            if transport := self.sockets.popitem()[1].transport:
                transport.abort()

    async def send_event(self, event: Json, *, shared: bool = False) -> Ack:
        """Returns after the first attempt. An event that was not acknowledged comes again later."""
        payload = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": event,
            "event_id": f"Ev{secrets.token_hex(6).upper()}",
            "event_time": int(time.time()),
            "is_ext_shared_channel": shared,
            "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
        }
        ack = await self.send("events_api", payload)
        if not ack.ok:
            retry = asyncio.create_task(self._retry(payload))
            self._retries.add(retry)
            retry.add_done_callback(self._retries.discard)
        return ack

    async def _retry(self, payload: Json) -> None:
        for attempt, delay in enumerate(self.event_retry_delays, start=1):
            await asyncio.sleep(delay)
            if (await self._attempt("events_api", payload, attempt)).ok:
                return

    async def send(self, kind: Kind, payload: Json) -> Ack:
        return await self._attempt(kind, payload, 0)

    async def _attempt(self, kind: Kind, payload: Json, attempt: int) -> Ack:
        sent_at = time.monotonic()
        try:
            async with asyncio.timeout(ACK_TIMEOUT_S):
                body = await self._transmit(kind, payload, attempt if kind == "events_api" else 0)
            return Ack(sent_at, time.monotonic() - sent_at, body)
        except TimeoutError:
            error: SlackError = Rejection("operation_timeout", f"no acknowledgement in {ACK_TIMEOUT_S:g} s")
        except (aiohttp.ClientError, ConnectionError) as cause:
            error = SlackError("dispatch_failed", str(cause))
        self.space.log("ack", payload, error)
        return Ack(sent_at, time.monotonic() - sent_at, error=error.code)

    async def _transmit(self, kind: Kind, payload: Json, attempt: int) -> Json:
        if not self.sockets:
            raise ConnectionError("the app is not connected")
        socket = list(self.sockets)[next(self._turns) % len(self.sockets)]
        envelope_id = secrets.token_hex(16)
        envelope = {
            "envelope_id": envelope_id,
            "type": kind,
            "accepts_response_payload": kind != "events_api",
        }
        if kind == "events_api":
            envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        self._awaited[envelope_id] = asyncio.get_running_loop().create_future()
        try:
            await socket.send_json(envelope | {"payload": payload})
            return await self._awaited[envelope_id]
        finally:
            del self._awaited[envelope_id]
