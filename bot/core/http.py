"""What the HTTP servers share: bearer tokens, and serving MCP.

The guests' mailbox and the clients' tools are two MCP servers behind the one path `/mcp`.
"""

import asyncio
import hashlib
import hmac
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Generic, TypeVar

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp

from bot.core.errors import SetupError

Owner = TypeVar("Owner")

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")


def read_tokens(variables: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """The token in each of these variables, which is empty if it is not set. No two may be the same."""
    tokens: dict[str, str] = {}
    for variable in variables:
        token = environ.get(variable, "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError(f"{variable} holds a character that HTTP cannot carry. Use plain ASCII.")
        if other := next((name for name, each in tokens.items() if token and each == token), None):
            raise SetupError(
                f"{other} and {variable} hold the same token. Give each guest and client one of its own."
            )
        tokens[variable] = token
    return tokens


class BearerTokens(Generic[Owner]):
    """Knows the owner of each token. An empty token belongs to nobody."""

    def __init__(self, owners: Iterable[tuple[str, Owner]]) -> None:
        self._owners = [(_digest(token), owner) for token, owner in owners if token]

    def owner(self, headers: Headers) -> Owner | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offered = _digest(token.strip())
        matches = [owner for digest, owner in self._owners if hmac.compare_digest(digest, offered)]
        return matches[0] if matches and scheme.lower() == "bearer" else None


def _digest(token: str) -> bytes:
    """Digests are all of one length, so a comparison does not even give a token's length away."""
    return hashlib.sha256(token.encode()).digest()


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
