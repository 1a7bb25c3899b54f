"""The routes for a workspace's clients: `/api/v1`, where every response and error is JSON, and their side of `/mcp`."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.api.requests import (
    MAX_REQUEST_BYTES,
    MAX_WAIT_S,
    ApiError,
    GetRequest,
    ReviseRequest,
    SearchRequest,
    StartRequest,
    as_api_errors,
    invalid,
)
from bot.api.result_parts import Shape
from bot.api.service import ClientService, SlackVenue
from bot.api.tools import mcp_server
from bot.core.http import BearerTokens, host_check, hosting, read_tokens, rpc_error
from bot.core.i18n import _
from bot.slack.workspace import Workspace
from bot.sources.allowance import SMALL_BYTES, MemoryPool
from bot.table.models import Person
from bot.telemetry import log

PREFIX = "/api/v1"

Handler = Callable[[ClientService, Request], Awaitable[Response]]


# Of all the large requests at once. Each takes several times its own size in memory.
MAX_HELD_BYTES = 12 * 1024 * 1024


class HttpApi:
    """An ASGI app that runs each request as the client whose token it bears."""

    def __init__(self, clients: BearerTokens[ClientService]) -> None:
        self._clients = clients

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            with as_api_errors():
                if not (service := self._clients.owner(request.headers)):
                    message = _("Send a client's token, as Authorization: Bearer TOKEN.")
                    raise ApiError(401, "unauthorized", message, "Authorization")
                await admit(service, request)
                response = await _handler_for(request)(service, request)
        except ApiError as error:
            response = JSONResponse(error.body, error.status, error_headers(error))
        await response(scope, receive, send)


async def admit(service: ClientService, request: Request) -> None:
    """Refuse a request that is too large or comes too soon, before its body is read."""
    length = request.headers.get("content-length", "")
    if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
        raise _too_large()
    await service.count_request()


def error_headers(error: ApiError) -> dict[str, str]:
    if error.retry_after_s:
        return {"Retry-After": str(error.retry_after_s)}
    return {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}


async def _start(service: ClientService, request: Request) -> Response:
    fields = await _json_body(request)
    if isinstance(fields, dict) and (key := request.headers.get("idempotency-key")):
        if fields.get("idempotency_key") not in (None, key):
            raise invalid(
                "idempotency_key", _("This differs from the Idempotency-Key header. Send only one.")
            )
        fields["idempotency_key"] = key
    result, is_new = await service.start(StartRequest.parse(fields))
    return _respond(result, 201 if is_new else 200, {"Location": f"{PREFIX}/roundtables/{result.id}"})


async def _revise(service: ClientService, request: Request) -> Response:
    fields = await _json_body(request)
    if isinstance(fields, dict):
        fields["id"] = request.path_params["id"]
    return _respond(await service.revise(ReviseRequest.parse(fields)))


async def _get(service: ClientService, request: Request) -> Response:
    fields: dict[str, object] = {**request.query_params, "id": request.path_params["id"]}
    if fields.get("wait") in ("", "true"):
        fields["wait"] = MAX_WAIT_S
    return _respond(await service.get(GetRequest.parse(fields)))


async def _search(service: ClientService, request: Request) -> Response:
    return _respond(await service.search(SearchRequest.parse(request.query_params)))


_ROUTES: list[tuple[str, str, Handler]] = [
    ("POST", "/roundtables", _start),
    ("GET", "/roundtables/(?P<id>[^/]+)", _get),
    ("POST", "/roundtables/(?P<id>[^/]+)/revisions", _revise),
    ("GET", "/decisions", _search),
]


def _handler_for(request: Request) -> Handler:
    """Starlette's own router would answer an unknown path or method in plain text."""
    for method, pattern, handler in _ROUTES:
        if found := re.fullmatch(f"{PREFIX}{pattern}/?", request.scope["path"]):
            if request.method != method:
                raise ApiError(405, "wrong_method", _("This path takes only {method}.").format(method=method))
            request.scope["path_params"] = found.groupdict()
            return handler
    message = _("There is no such path. The API has {prefix}/roundtables and {prefix}/decisions.")
    raise ApiError(404, "not_found", message.format(prefix=PREFIX))


async def _json_body(request: Request) -> object:
    body = bytearray()
    try:
        async for chunk in request.stream():  # A chunked request declares no length.
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise _too_large()
        return json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        cause = str(error) if isinstance(error, json.JSONDecodeError) else type(error).__name__
        raise ApiError(
            400, "bad_json", _("The body is not valid JSON: {cause}.").format(cause=cause)
        ) from None


def _too_large() -> ApiError:
    message = _("A request has at most {megabytes} MB, with its files. Give a larger file as a link.")
    return ApiError(413, "too_large", message.format(megabytes=MAX_REQUEST_BYTES >> 20), "files")


def _respond(body: Shape, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(
        body.model_dump_json(), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json"
    )


@dataclass(frozen=True)
class ClientRoutes:
    """The routes to serve. Call `end_waits` before stopping the HTTP server, which would wait for held requests."""

    routes: list[Route]
    stopping: asyncio.Event

    def end_waits(self) -> None:
        self.stopping.set()


@dataclass(frozen=True)
class McpSwitch:
    """Sends a client's request to that client's own MCP server, and every other request to the guests' mailbox.

    The mailbox checks its own tokens, so neither kind of token ever reaches the other kind's tools.
    """

    clients: BearerTokens[tuple[ClientService, ASGIApp]]
    guests: ASGIApp | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._app_for(Request(scope)))(scope, receive, send)

    async def _app_for(self, request: Request) -> ASGIApp:
        if not (client := self.clients.owner(request.headers)):
            message = "Send a client's token, as Authorization: Bearer TOKEN."
            return self.guests or rpc_error(401, message, {"WWW-Authenticate": "Bearer"})
        service, app = client
        try:
            with as_api_errors():
                await admit(service, request)
        except ApiError as error:
            return rpc_error(error.status, str(error), error_headers(error))
        return app


@dataclass(frozen=True)
class BoundedBodies:
    """Lets an app read on in a large body only once there is room for it. Until then, the client's upload waits."""

    app: ASGIApp
    memory: MemoryPool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = Request(scope).headers.get("content-length")  # A chunked request declares none.
        size = min(int(declared or MAX_REQUEST_BYTES), MAX_REQUEST_BYTES)
        received, has_room = 0, False

        async def receive_with_room() -> Message:
            nonlocal received, has_room
            if not has_room and (declared or received > SMALL_BYTES):
                has_room = True
                await held.enter_async_context(self.memory.holding(size))
            message = await receive()
            received += len(message.get("body", b""))
            return message

        async with AsyncExitStack() as held:
            await self.app(scope, receive_with_room, send)


@asynccontextmanager
async def client_routes(
    space: Workspace, environ: Mapping[str, str], guests: ASGIApp | None
) -> AsyncIterator[ClientRoutes]:
    engine, stopping = space.engine, asyncio.Event()
    config = engine.config
    tokens = read_tokens(config.token_variables, environ)
    served: list[tuple[str, ClientService, ASGIApp]] = []
    async with AsyncExitStack() as stack:
        for client in config.clients:
            if not (token := tokens[client.token_env]):
                log.warning("client has no token", client=client.name, variable=client.token_env)
                continue
            asker = Person.for_client(client.name)
            service = ClientService(
                engine, SlackVenue(space), asker, client.channels, client.daily_usd, stopping
            )
            manager = StreamableHTTPSessionManager(
                mcp_server(service),
                stateless=True,
                json_response=True,
                max_request_body_size=MAX_REQUEST_BYTES,
                security_settings=host_check(config.server.allowed_hosts),
            )
            served.append((token, service, await stack.enter_async_context(hosting(manager))))
        api = HttpApi(BearerTokens((token, service) for token, service, _app in served))
        switch = McpSwitch(BearerTokens((token, (service, app)) for token, service, app in served), guests)
        memory = MemoryPool(MAX_HELD_BYTES)
        apps: dict[str, ASGIApp] = {"/api/{path:path}": api, "/mcp": switch}
        yield ClientRoutes([Route(path, BoundedBodies(app, memory)) for path, app in apps.items()], stopping)
