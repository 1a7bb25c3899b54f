"""Serving a Slack workspace's clients: at `/api/v1`, where every response and error is JSON, and at `/mcp`."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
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
    blaming,
    invalid,
)
from bot.api.result import Links
from bot.api.result_parts import Shape
from bot.api.service import ClientService
from bot.api.tools import mcp_server
from bot.core.http import BearerTokens, host_check, hosting, read_tokens, rpc_error
from bot.core.i18n import _
from bot.slack.client.api import Rejected
from bot.slack.views.thread import RECORD
from bot.slack.workspace import Workspace
from bot.sources.allowance import SMALL_BYTES, MemoryPool
from bot.sources.models import Source
from bot.table.models import Channel, Person
from bot.table.roundtable import Roundtable
from bot.telemetry import log

PREFIX = "/api/v1"

# Of all the large requests at once. Each takes several times its own size in memory.
MAX_HELD_BYTES = 12 * 1024 * 1024


@dataclass(frozen=True)
class ClientRoutes:
    """Runs each request as the client whose token it bears."""

    clients: BearerTokens[tuple[ClientService, ASGIApp]]  # Each with its own MCP server.
    guests: ASGIApp | None
    stopping: asyncio.Event

    @property
    def routes(self) -> list[Route]:
        memory = MemoryPool(MAX_HELD_BYTES)
        apps = {"/api/{path:path}": self._api, "/mcp": self._mcp}
        return [Route(path, BoundedBodies(app, memory)) for path, app in apps.items()]

    def end_waits(self) -> None:
        """Call this before stopping the HTTP server, which would wait for held requests."""
        self.stopping.set()

    async def _api(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            with as_api_errors():
                service, _mcp_app = await self._admit(request)
                response = await _route(service, request)
        except ApiError as error:
            response = JSONResponse(error.body, error.status, error.headers)
        await response(scope, receive, send)

    async def _mcp(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The guests' mailbox checks its own tokens, so neither kind of token ever reaches the other kind's tools."""
        try:
            with as_api_errors():
                _service, app = await self._admit(Request(scope))
        except ApiError as error:
            refusal = rpc_error(error.status, error.message, error.headers)
            app = self.guests if self.guests and error.code == "unauthorized" else refusal
        await app(scope, receive, send)

    async def _admit(self, request: Request) -> tuple[ClientService, ASGIApp]:
        """Refuse a request that is no client's, is too large or comes too soon, before its body is read."""
        if not (client := self.clients.owner(request.headers)):
            message = _("Send a client's token, as Authorization: Bearer TOKEN.")
            raise ApiError(401, "unauthorized", message, "Authorization")
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            raise _too_large()
        service, _mcp_app = client
        await service.count_request()
        return client


async def _route(service: ClientService, request: Request) -> Response:
    """Starlette's own router would answer an unknown path or method in plain text."""
    match request.scope["path"].removeprefix(f"{PREFIX}/").removesuffix("/").split("/"):
        case ["roundtables"]:
            _check_method(request, "POST")
            return await _start(service, request)
        case ["roundtables", table_id] if table_id:
            _check_method(request, "GET")
            fields: dict[str, object] = {**request.query_params, "id": table_id}
            if fields.get("wait") in ("", "true"):
                fields["wait"] = MAX_WAIT_S
            return _respond(await service.get(GetRequest.parse(fields)))
        case ["roundtables", table_id, "revisions"] if table_id:
            _check_method(request, "POST")
            fields = await _json_object(request) | {"id": table_id}
            return _respond(await service.revise(ReviseRequest.parse(fields)))
        case ["decisions"]:
            _check_method(request, "GET")
            return _respond(await service.search(SearchRequest.parse(request.query_params)))
    message = _("There is no such path. The API has {prefix}/roundtables and {prefix}/decisions.")
    raise ApiError(404, "not_found", message.format(prefix=PREFIX))


def _check_method(request: Request, method: str) -> None:
    if request.method != method:
        raise ApiError(405, "wrong_method", _("This path takes only {method}.").format(method=method))


async def _start(service: ClientService, request: Request) -> Response:
    fields = await _json_object(request)
    if key := request.headers.get("idempotency-key"):
        if fields.get("idempotency_key") not in (None, key):
            raise invalid(
                "idempotency_key", _("This differs from the Idempotency-Key header. Send only one.")
            )
        fields["idempotency_key"] = key
    result, is_new = await service.start(StartRequest.parse(fields))
    return _respond(result, 201 if is_new else 200, {"Location": f"{PREFIX}/roundtables/{result.id}"})


async def _json_object(request: Request) -> dict[str, object]:
    body = bytearray()
    try:
        async for chunk in request.stream():  # A chunked request declares no length.
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise _too_large()
        fields = json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        cause = str(error) if isinstance(error, json.JSONDecodeError) else type(error).__name__
        message = _("The body is not valid JSON: {cause}.").format(cause=cause)
        raise ApiError(400, "bad_json", message) from None
    if not isinstance(fields, dict):
        raise invalid(None, _("The request must be a JSON object."))
    return fields


def _too_large() -> ApiError:
    message = _("A request has at most {megabytes} MB, with its files. Give a larger file as a link.")
    return ApiError(413, "too_large", message.format(megabytes=MAX_REQUEST_BYTES >> 20), "files")


def _respond(body: Shape, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(
        body.model_dump_json(), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json"
    )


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


@dataclass(frozen=True)
class SlackVenue:
    """Holds a client's roundtable in a channel, where the team steers it like any other."""

    space: Workspace

    async def enter(self, channel_id: str) -> Channel:
        with blaming("channel"):
            try:
                return await self.space.directory.enter(channel_id)
            except Rejected as rejected:
                message = _("Slack does not let Roundtable into that channel: {code}.")
                raise invalid("channel", message.format(code=rejected.code)) from None

    async def responsible(self, user_id: str, channel: Channel | None) -> Person:
        assert channel
        directory = self.space.directory
        try:
            user = (await self.space.api.call_with_retry("users.info", user=user_id))["user"]
        except Rejected:
            raise invalid("responsible", _("Slack knows no person with that id.")) from None
        person = await directory.person(user_id, name=user.get("name", ""), team_id=user.get("team_id", ""))
        is_outsider = person.external and not self.space.engine.config.limits.allow_external_users
        is_active_person = not (user.get("is_bot") or user.get("deleted"))
        if is_outsider or not is_active_person or not await directory.can_see(user_id, channel):
            message = _("The responsible person must be a member of the team who can see the channel.")
            raise invalid("responsible", message)
        return person

    def sources_in(self, text: str, by: Person) -> list[Source]:
        return self.space.sources_in(text, [], by)

    async def attend(self, table: Roundtable) -> None:
        """The server's own sweep resumes any roundtable that was dropped, so there is nothing to do."""

    async def result_links(self, table: Roundtable) -> Links:
        if not (table.channel and (root_ts := await self.space.root_ts(table.id))):
            return Links()
        permalink = self.space.api.installation.permalink
        record_ts = (await self.space.receipt(table.id, f"{RECORD}:{table.record_edition}")).first_ts
        return Links(
            thread=permalink(table.channel.id, root_ts),
            record=permalink(table.channel.id, record_ts, root_ts) if record_ts else None,
        )


@asynccontextmanager
async def client_routes(
    space: Workspace, environ: Mapping[str, str], guests: ASGIApp | None
) -> AsyncIterator[ClientRoutes]:
    engine, config, stopping = space.engine, space.engine.config, asyncio.Event()
    tokens = read_tokens(config.token_variables, environ)
    served = {}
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
            served[token] = service, await stack.enter_async_context(hosting(manager))
        yield ClientRoutes(BearerTokens(served.items()), guests, stopping)
