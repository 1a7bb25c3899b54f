"""Serving MCP over HTTP. The guests' mailbox and the clients' tools are two servers behind the one path `/mcp`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.responses import JSONResponse
from starlette.types import ASGIApp

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")


@asynccontextmanager
async def hosting(manager: StreamableHTTPSessionManager) -> AsyncIterator[ASGIApp]:
    """Run an MCP server. The SDK's task group gets a task of its own, or it would wrap our caller's errors."""
    started, finished = asyncio.Event(), asyncio.Event()

    async def serve() -> None:
        async with manager.run():
            started.set()
            await finished.wait()

    serving = asyncio.create_task(serve())
    try:
        await started.wait()
        yield manager.handle_request
    finally:
        finished.set()
        await serving


def host_check(allowed: tuple[str, ...]) -> TransportSecuritySettings:
    """Answer only to these host names and to loopback, which keeps a web page from reaching a local server."""
    hosts = [form for host in (*LOCAL_HOSTS, *allowed) for form in (host, f"{host}:*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def rpc_error(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """An error in JSON-RPC's form, which MCP clients show to their user."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}
    return JSONResponse(body, status, headers)
