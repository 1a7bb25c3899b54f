"""The stand-in as the app meets it: an HTTP server for the Web API, and the link over Socket Mode."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal, Self

from aiohttp import WSMessage, WSMsgType, web

from bot.sandbox.serving import MAX_REQUEST_BYTES, serving
from bot.sandbox.slack import api
from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import APP_ID, BOT_USER_ID, TEAM_ID, Workspace

ACK_TIMEOUT_S = 3.0

Kind = Literal["slash_commands", "interactive", "events_api"]


@dataclass(frozen=True)
class Ack:
    """The app's acknowledgement, or Slack's code for why there is none."""

    body: Json = field(default_factory=dict)
    error: str | None = None


class Link:
    """Delivers commands, clicks and events to the app, and waits for their acknowledgements."""

    def __init__(self, space: Workspace) -> None:
        self.space = space
        self.path = f"/link/{secrets.token_hex(12)}"
        self.sockets: list[web.WebSocketResponse] = []
        self._awaited: dict[str, asyncio.Future[Json]] = {}

    def new_socket_url(self) -> str:
        return self.space.origin.replace("http", "ws", 1) + self.path

    async def serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        await self._listen(socket)
        return socket

    async def send_event(self, event: Json) -> Ack:
        payload = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": event,
            "event_id": f"Ev{secrets.token_hex(6).upper()}",
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
        }
        return await self.send("events_api", payload)

    async def send(self, kind: Kind, payload: Json) -> Ack:
        try:
            async with asyncio.timeout(ACK_TIMEOUT_S):
                return Ack(await self._transmit({"type": kind, "payload": payload}))
        except TimeoutError:
            return Ack(error="operation_timeout")
        except ConnectionError:
            return Ack(error="dispatch_failed")

    async def _listen(self, socket: web.WebSocketResponse) -> None:
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        self.space.changed()
        try:
            async for frame in socket:
                await self._receive(socket, frame)
        finally:
            self.sockets = [other for other in self.sockets if other is not socket]
            self.space.changed()

    async def _receive(self, socket: web.WebSocketResponse, frame: WSMessage) -> None:
        ack = frame.json() if frame.type is WSMsgType.TEXT else {}
        if (awaited := self._awaited.get(ack.get("envelope_id", ""))) and not awaited.done():
            awaited.set_result(ack.get("payload") or {})

    async def _transmit(self, envelope: Json) -> Json:
        """The app's sockets take turns."""
        if not self.sockets:
            raise ConnectionError("the app is not connected")
        self.sockets.append(socket := self.sockets.pop(0))
        envelope_id = secrets.token_hex(16)
        self._awaited[envelope_id] = asyncio.get_running_loop().create_future()
        try:
            await socket.send_json(envelope | {"envelope_id": envelope_id})
            return await self._awaited[envelope_id]
        finally:
            del self._awaited[envelope_id]


class SlackStandIn:
    """A Slack workspace on a loopback port."""

    def __init__(self, link: Link) -> None:
        self.workspace, self.link = link.space, link
        self.bot_token = f"xoxb-standin-{secrets.token_hex(8)}"
        self.app_token = f"xapp-standin-{secrets.token_hex(8)}"

    @property
    def api_url(self) -> str:
        return f"{self.workspace.origin}/api/"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.add_routes(self._routes())
        async with serving(app) as origin:
            self.workspace.origin, self.workspace.team_url = origin, f"{origin}/"
            yield self

    def _routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api),
            web.get(self.link.path, self.link.serve_socket),
            web.post("/respond/{key}", self._respond),
            web.post("/upload/{file}", self._upload),
            web.get("/files-pri/{team}-{file}/{name:.+}", self._download),
        ]

    async def _api(self, request: web.Request) -> web.Response:
        is_json = request.content_type == "application/json" and request.can_read_body
        args = {**request.query, **await (request.json() if is_json else request.post())}
        return self._answer(lambda: self._call(request.match_info["method"], bearer(request), args))

    def _call(self, name: str, token: str, args: Json) -> Json:
        if token not in (self.bot_token, self.app_token):
            raise SlackError("invalid_auth")
        if name == "apps.connections.open":
            return {"url": self.link.new_socket_url()}
        if name not in api.METHODS:
            raise SlackError("unknown_method")
        return api.METHODS[name](self.workspace, args)

    async def _respond(self, request: web.Request) -> web.Response:
        args = await request.json()
        return self._answer(lambda: api.respond(self.workspace, request.match_info["key"], args), 404)

    async def _upload(self, request: web.Request) -> web.Response:
        content = await request.read()
        return self._answer(
            lambda: api.receive_file(self.workspace, request.match_info["file"], content), 400
        )

    async def _download(self, request: web.Request) -> web.Response:
        file = self.workspace.files.get(request.match_info["file"])
        if bearer(request) != self.bot_token or not file or file.state != "complete":
            raise web.HTTPNotFound
        return web.Response(body=file.content)

    def _answer(self, run: Callable[[], Json], error_status: int = 200) -> web.Response:
        try:
            return web.json_response({"ok": True, **run()})
        except SlackError as error:
            return web.json_response({"ok": False, "error": error.code}, status=error_status)
        finally:
            self.workspace.changed()


def bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")
