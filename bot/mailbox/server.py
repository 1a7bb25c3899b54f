"""The mailbox as an ASGI app: its authentication and its background tasks. All its state is in Redis."""

import asyncio
import hashlib
import hmac
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from redis.exceptions import RedisError
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.core.errors import SetupError
from bot.engine.engine import REDIS_RETRY_S, Engine
from bot.mailbox.convention import MAX_REPLY_CHARS, MAX_WAIT_S
from bot.mailbox.notifier import Notifier
from bot.mailbox.service import MailboxService
from bot.mailbox.tools import SERVICE_KEY, mcp_server
from bot.telemetry import log, report

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
MAX_REQUEST_BYTES = 3_000_000  # The longest reply fits even if JSON takes 12 bytes for each character.


class Mailbox:
    """Lets a request through to the MCP server as the seat whose token it bears."""

    def __init__(self, app: ASGIApp, services: list[MailboxService], notifier: Notifier) -> None:
        self._app = app
        self._services = [(_digest(service.token), service) for service in services if service.token]
        self._notifier = notifier

    def end_waits(self) -> None:
        """Answer every long poll now. An HTTP server that is stopping would otherwise wait for them."""
        self._notifier.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        length = headers.get("content-length", "")
        app = self._app
        if not (service := self._authenticate(headers.get("authorization", ""))):
            message = "Send a guest seat's token, as Authorization: Bearer TOKEN."
            app = _error(401, message, {"WWW-Authenticate": "Bearer"})
        elif length.isdecimal() and int(length) > MAX_REQUEST_BYTES:  # The SDK's own error names no limit.
            app = _error(
                413, f"The request is too large. A reply has at most {MAX_REPLY_CHARS:,} characters."
            )
        await app({**scope, SERVICE_KEY: service}, receive, send)

    def _authenticate(self, authorization: str) -> MailboxService | None:
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip())
        matches = [service for digest, service in self._services if hmac.compare_digest(digest, offered)]
        return matches[0] if matches and scheme.lower() == "bearer" else None


@asynccontextmanager
async def mailbox(engine: Engine, environ: Mapping[str, str]) -> AsyncIterator[Mailbox]:
    """The app to mount at `/mcp`. Call its `end_waits` before stopping the HTTP server."""
    notifier = Notifier(engine.store.redis, engine.store.keys.inbox_channel)
    services = _services(engine, environ, notifier)
    server = mcp_server()
    server.streamable_http_app(  # Only for its session manager: the caller does the routing.
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=_host_check(engine.config.server.allowed_hosts),
    )
    app = Mailbox(server.session_manager.handle_request, services, notifier)
    # The SDK's task group gets a task of its own, or it would wrap our caller's errors in a group.
    started, finished = asyncio.Event(), asyncio.Event()

    async def serve() -> None:
        async with server.session_manager.run():
            started.set()
            await finished.wait()

    serving = asyncio.create_task(serve())
    loops = [
        notifier.listen(),
        *(_fail_turns(service, notifier) for service in services if not service.token),
    ]
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        await started.wait()
        yield app
    finally:
        app.end_waits()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        finished.set()
        await serving


def _services(engine: Engine, environ: Mapping[str, str], notifier: Notifier) -> list[MailboxService]:
    services: list[MailboxService] = []
    for seat in engine.roster.seats:
        if not seat.token_env:
            continue
        token = environ.get(seat.token_env, "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError(f"{seat.token_env} holds a character that HTTP cannot carry. Use plain ASCII.")
        if other := next((service.seat for service in services if token and service.token == token), None):
            raise SetupError(
                f"{other.token_env} and {seat.token_env} hold the same token. Give each guest one of its own."
            )
        if not token:
            log.warning("guest seat has no token", seat=seat.label, variable=seat.token_env)
        services.append(MailboxService(engine, notifier, seat, token))
    return services


async def _fail_turns(service: MailboxService, notifier: Notifier) -> None:
    """No guest can sign in to a seat that has no token. Claiming its turns here fails each with that cause."""
    while not notifier.closed:
        try:
            await service.next_turn(MAX_WAIT_S)
        except Exception as error:
            if not isinstance(error, RedisError):
                report("mailbox", error)
            await asyncio.sleep(REDIS_RETRY_S)


def _host_check(allowed: tuple[str, ...]) -> TransportSecuritySettings:
    hosts = [form for host in (*LOCAL_HOSTS, *allowed) for form in (host, f"{host}:*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _digest(token: str) -> bytes:
    """Digests are all of one length, so a comparison does not even give a token's length away."""
    return hashlib.sha256(token.encode()).digest()


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """An error in JSON-RPC's form, which MCP clients show to their user."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}
    return JSONResponse(body, status, headers)
