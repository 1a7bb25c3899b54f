"""The mailbox as an ASGI app: its four MCP tools, its authentication and its background tasks.

Each tool acts as the seat whose token came with the request, whatever its arguments claim. All state is in Redis.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, closing, contextmanager
from importlib.resources import files
from typing import Annotated

from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import INTERNAL_ERROR, CallToolResult, ContentBlock, ImageContent, TextContent
from redis.exceptions import RedisError
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.core.errors import Refusal
from bot.core.http import BearerTokens, host_check, hosting, read_tokens, rpc_error
from bot.core.tasks import in_background
from bot.engine.engine import REDIS_RETRY_S, Engine
from bot.guests.convention import (
    GROUP_PREFIX,
    MAX_REPLY_CHARS,
    MAX_WAIT_S,
    Mail,
    ToolResult,
    address_of,
    parse_subject,
)
from bot.guests.service import MailboxService, Notifier
from bot.telemetry import log, report

SERVICE_KEY = "roundtable.service"  # The key in the ASGI scope for the service of the authenticated seat.
MAX_ADDRESSES = 20
MAX_REQUEST_BYTES = 3_000_000  # The longest reply fits even if JSON takes 12 bytes for each character.


def mcp_server() -> MCPServer:
    skill = files("bot.guests").joinpath("skill/SKILL.md").read_text(encoding="utf-8")
    instructions = skill.split("---\n", 2)[-1].strip()
    server = MCPServer("roundtable", instructions=instructions, log_level=None, subscriptions=False)
    for tool in (mailbox_recv, mailbox_send, mailbox_ack, mailbox_release):
        server.add_tool(tool)
    return server


async def mailbox_recv(
    context: Context, addresses: list[str] | str = "", as_person: str = "", wait_s: float = 0
) -> Annotated[CallToolResult, Mail]:
    """Receive one unread message, or the status no_message.

    Your own address, participant/<your label in lower case>, is the default. It gives a turn, leased under a
    delivery_id, and wait_s (at most 25) waits for one. A turn's group address gives its material, in order.
    A message with the subject "picture" also has image content.
    """
    mail = await _receive(context, addresses, as_person, wait_s)
    content: list[ContentBlock] = [TextContent(type="text", text=mail.model_dump_json(indent=2))]
    if mail.picture:
        media_type, _, data = mail.picture.removeprefix("data:").partition(";base64,")
        content.append(ImageContent(type="image", data=data, mime_type=media_type))
    return CallToolResult(content=content, structured_content=mail.model_dump(mode="json"))


async def _receive(context: Context, addresses: list[str] | str, as_person: str, wait_s: float) -> Mail:
    with _service_for(context, as_person) as service:
        wanted = list(filter(None, [addresses] if isinstance(addresses, str) else addresses))
        if len(wanted) > MAX_ADDRESSES:
            raise Refusal(f"Name at most {MAX_ADDRESSES} addresses.")
        groups = [each.removeprefix(GROUP_PREFIX) for each in wanted if each.startswith(GROUP_PREFIX)]
        personal = [each for each in wanted if not each.startswith(GROUP_PREFIX)]
        _require_own_address(service, *personal)
        mail = Mail(status="no_message")
        for table_id in groups:
            if (mail := await service.read_group(table_id)).status == "received":
                return mail
        if groups and not personal:
            return mail
        bounded_wait_s = min(wait_s, MAX_WAIT_S) if wait_s > 0 else 0
        return await service.next_turn(bounded_wait_s, _request(context).is_disconnected)


async def mailbox_send(
    context: Context,
    to_address: str,
    subject: str,
    body: str,
    from_address: str = "",
    as_person: str = "",
    group: bool | str = True,
) -> ToolResult:
    """Post your reply to a turn's group address. Sending the same turn twice posts once.

    The subject is "roundtable: <Task> r<Round> <Person>", from the turn's headers. The body is markdown.
    """
    with _service_for(context, from_address, as_person) as service:
        if not (named := parse_subject(subject)):
            raise Refusal(f'The subject must be "roundtable: <Task> r<Round> {service.address}".')
        table_id, round_number, person = named
        _require_own_address(service, person)
        if to_address != GROUP_PREFIX + table_id or group not in (True, False, "", "true", to_address):
            raise Refusal(f"A reply goes to the group that its subject names: {GROUP_PREFIX}<Task>.")
        return await service.reply(table_id, round_number, body)


async def mailbox_ack(context: Context, delivery_id: str) -> ToolResult:
    """End a personal delivery, once your reply is sent. Until then, an unacknowledged one comes again."""
    with _service_for(context) as service:
        return await service.acknowledge(delivery_id)


async def mailbox_release(context: Context, delivery_id: str, reason: str = "") -> ToolResult:
    """Hand a turn back. The team sees the reason, a question or a cause. With none, the turn comes again."""
    with _service_for(context) as service:
        return await service.release(delivery_id, reason)


@contextmanager
def _service_for(context: Context, *claimed: str) -> Iterator[MailboxService]:
    """The calling seat's service. `claimed` are the addresses that the call says it comes from.

    A `Refusal` becomes a tool error. A Redis outage becomes a protocol error, which tells the caller to try again.
    """
    service: MailboxService = _request(context).scope[SERVICE_KEY]
    try:
        _require_own_address(service, *claimed)
        yield service
    except Refusal as refusal:
        raise ToolError(str(refusal)) from None
    except RedisError:
        raise MCPError(INTERNAL_ERROR, "The mailbox cannot reach its store. Try again shortly.") from None


def _require_own_address(service: MailboxService, *names: str) -> None:
    if any(name and service.address not in (name.lower(), address_of(name)) for name in names):
        raise Refusal(f"This token reads and speaks only as {service.address}.")


def _request(context: Context) -> Request:
    request = context.request_context.request
    assert isinstance(request, Request)
    return request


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
    services = list(_services(engine, environ, notifier))
    server = mcp_server()
    server.streamable_http_app(  # Only for its session manager: the caller does the routing.
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=host_check(engine.config.server.allowed_hosts),
    )
    loops = [_fail_turns(service, notifier) for service in services if not service.token]
    async with in_background(notifier.listen(), *loops), hosting(server.session_manager) as mcp_app:
        with closing(notifier):
            yield Mailbox(mcp_app, services, notifier)


def _services(engine: Engine, environ: Mapping[str, str], notifier: Notifier) -> Iterator[MailboxService]:
    tokens = read_tokens(engine.config.token_variables, environ)
    for seat in engine.roster.seats:
        if seat.token_env:
            if not tokens[seat.token_env]:
                log.warning("guest seat has no token", seat=seat.label, variable=seat.token_env)
            yield MailboxService(engine, notifier, seat, tokens[seat.token_env])


async def _fail_turns(service: MailboxService, notifier: Notifier) -> None:
    """No guest can sign in to a seat that has no token. Claiming its turns here fails each with that cause."""
    while not notifier.closed:
        try:
            await service.next_turn(MAX_WAIT_S)
        except Exception as error:
            if not isinstance(error, RedisError):
                report("mailbox", error)
            await asyncio.sleep(REDIS_RETRY_S)
