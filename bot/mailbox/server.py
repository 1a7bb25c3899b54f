"""The mailbox as an ASGI app: its authentication and its background tasks. All its state is in Redis."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from redis.exceptions import RedisError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.bearer import BearerTokens, read_tokens
from bot.engine.engine import REDIS_RETRY_S, Engine
from bot.mailbox.convention import MAX_REPLY_CHARS, MAX_WAIT_S
from bot.mailbox.notifier import Notifier
from bot.mailbox.service import MailboxService
from bot.mailbox.tools import SERVICE_KEY, mcp_server
from bot.mcp_http import host_check, hosting, rpc_error
from bot.telemetry import log, report

MAX_REQUEST_BYTES = 3_000_000  # The longest reply fits even if JSON takes 12 bytes for each character.


class Mailbox:
    """Lets a request through to the MCP server as the seat whose token it bears."""

    def __init__(self, app: ASGIApp, services: list[MailboxService], notifier: Notifier) -> None:
        self._app = app
        self._services = BearerTokens((service.token, service) for service in services)
        self._notifier = notifier

    def end_waits(self) -> None:
        """Answer every long poll now. An HTTP server that is stopping would otherwise wait for them."""
        self._notifier.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        length = headers.get("content-length", "")
        app = self._app
        if not (service := self._services.owner(headers)):
            message = "Send a guest seat's token, as Authorization: Bearer TOKEN."
            app = rpc_error(401, message, {"WWW-Authenticate": "Bearer"})
        elif length.isdecimal() and int(length) > MAX_REQUEST_BYTES:  # The SDK's own error names no limit.
            app = rpc_error(
                413, f"The request is too large. A reply has at most {MAX_REPLY_CHARS:,} characters."
            )
        await app({**scope, SERVICE_KEY: service}, receive, send)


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
        transport_security=host_check(engine.config.server.allowed_hosts),
    )
    async with hosting(server.session_manager) as mcp_app:
        app = Mailbox(mcp_app, services, notifier)
        loops = [
            notifier.listen(),
            *(_fail_turns(service, notifier) for service in services if not service.token),
        ]
        tasks = [asyncio.create_task(loop) for loop in loops]
        try:
            yield app
        finally:
            app.end_waits()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def _services(engine: Engine, environ: Mapping[str, str], notifier: Notifier) -> list[MailboxService]:
    tokens = read_tokens(engine.config.token_variables, environ)
    services: list[MailboxService] = []
    for seat in engine.roster.seats:
        if not seat.token_env:
            continue
        if not (token := tokens[seat.token_env]):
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
