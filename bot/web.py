"""The one HTTP port: `/healthz`, `/metrics`, and where they apply, `/slack/events`, `/api/v1` and `/mcp`."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.core.errors import SetupError

CHECK_TIMEOUT_S = 2
SHUTDOWN_S = 2

# It returns whether a part works, or a word for its state. Any state but "down" keeps the process in service.
Check = Callable[[], Awaitable[bool | str]]


def status_routes(checks: Mapping[str, Check]) -> list[Route]:
    async def health(request: Request) -> Response:
        found = {name: await _state(check) for name, check in checks.items()}
        return JSONResponse(found, 503 if "down" in found.values() else 200)

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", health), Route("/metrics", metrics)]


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
        Starlette(routes=routes),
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
