"""The routes for a workspace's clients: `/api/v1`, and their side of `/mcp`."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.api.errors import ApiError, as_api_errors
from bot.api.http import HttpApi, admit, error_headers
from bot.api.requests import MAX_REQUEST_BYTES
from bot.api.service import ClientService
from bot.api.tools import mcp_server
from bot.api.venue import SlackVenue
from bot.bearer import BearerTokens, read_tokens
from bot.core.domain.models import Person
from bot.mcp_http import host_check, hosting, rpc_error
from bot.slack.workspace import Workspace
from bot.sources.allowance import SMALL_BYTES, MemoryPool
from bot.telemetry import log

# Of all the large requests at once. Each takes several times its own size in memory.
MAX_HELD_BYTES = 12 * 1024 * 1024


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
