"""The one HTTP port: `/healthz`, `/metrics`, and where they apply, `/slack/events`, `/api/v1` and `/mcp`."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from uvicorn.protocols.http.h11_impl import H11Protocol

from bot.core.errors import SetupError
from bot.core.http import BearerTokens

CHECK_TIMEOUT_S = 2
SHUTDOWN_S = 2
PATIENCE_S = 15.0  # How long a client may be silent before its request is whole.
MIN_BYTES_PER_S = 1000  # A client that sends more slowly uses its patience up too.
TICK_S = 1.0
METRICS_TOKEN = "ROUNDTABLE_METRICS_TOKEN"

# It returns whether a part works, or a word for its state. Any state but "down" keeps the process in service.
Check = Callable[[], Awaitable[bool | str]]


def health_route(checks: Mapping[str, Check]) -> Route:
    async def health(request: Request) -> Response:
        found = {name: await _state(check) for name, check in checks.items()}
        return JSONResponse(found, 503 if "down" in found.values() else 200)

    return Route("/healthz", health)


def metrics_route(token: str, *, is_public: bool) -> Route:
    """The metrics show the spending, so only a port that nobody else can reach serves them without a token."""
    tokens = BearerTokens([(token, "scraper")])

    async def metrics(request: Request) -> Response:
        if (token or is_public) and not tokens.owner(request.headers):
            advice = f"Set {METRICS_TOKEN} on the server, and send it as a bearer token.\n"
            return Response(advice, 401, {"WWW-Authenticate": "Bearer"}, media_type="text/plain")
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Route("/metrics", metrics)


def claim_port(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise SetupError(f"Cannot listen on {host}:{port}: {cause}. Set PORT to a free port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Without this, small replies wait 40 ms.
    return listener


@asynccontextmanager
async def serving(port: socket.socket, routes: list[Route]) -> AsyncIterator[None]:
    config = uvicorn.Config(
        Starlette(routes=routes, exception_handlers={ClientDisconnect: _client_left}),
        http=_ImpatientProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        lifespan="off",
        timeout_graceful_shutdown=SHUTDOWN_S,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([port]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


async def _client_left(request: Request, error: Exception) -> Response:
    return Response(status_code=400)


class _ImpatientProtocol(H11Protocol):
    """Drops a client that stalls in mid-request. Uvicorn itself times only the pause between two requests."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._patience_s = PATIENCE_S
        self._timer = self.loop.call_later(TICK_S, self._tick)

    def data_received(self, data: bytes) -> None:
        self._patience_s = min(PATIENCE_S, self._patience_s + len(data) / MIN_BYTES_PER_S)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._patience_s = PATIENCE_S
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _tick(self) -> None:
        """Time counts only while we wait for the client, so neither a long poll nor our own delay ends it."""
        is_clients_turn = self.cycle is None or self.cycle.response_complete or self.cycle.more_body
        if is_clients_turn and not self.flow.read_paused:
            self._patience_s -= TICK_S
        if self._patience_s > 0:
            self._timer = self.loop.call_later(TICK_S, self._tick)
        else:
            self.transport.abort()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the service's to handle: it has more to wind down than this port."""
        yield


async def _state(check: Check) -> str:
    try:
        async with asyncio.timeout(CHECK_TIMEOUT_S):
            found = await check()
    except Exception:
        return "down"
    return found if isinstance(found, str) else "ok" if found else "down"
