"""The service over HTTP, under `/api/v1`. Every response is JSON, and so is every error."""

import json
import re
from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from bot.api.errors import ApiError, as_api_errors, invalid
from bot.api.requests import MAX_REQUEST_BYTES, MAX_WAIT_S, GetRequest, SearchRequest, StartRequest
from bot.api.result.base import Shape
from bot.api.service import ClientService
from bot.bearer import BearerTokens
from bot.core.i18n import _

PREFIX = "/api/v1"

Handler = Callable[[ClientService, Request], Awaitable[Response]]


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
