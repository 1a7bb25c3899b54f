"""The stand-in's HTTP server: it checks the key, finds the reply, and delivers it well or badly."""

import asyncio
import inspect
import itertools
import json
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Protocol, Self

from aiohttp import web

from bot.sandbox.providers import anthropic, chat, gemini, ollama, responses
from bot.sandbox.providers.script import Json, Reply, Request

PIECE_CHARS = 40
DRIP_SECONDS = 0.05
MAX_REQUEST_BYTES = 32_000_000
BACKLOG = 2048  # Hundreds of seats connect at the same moment.

_BASE_PATHS = {
    "openai": "/v1",
    "anthropic": "",
    "gemini": "/v1beta",
    "ollama": "",
    "openrouter": "/openrouter/v1",
    "perplexity": "/perplexity",
    "xai": "/xai/v1",
}


class Wire(Protocol):
    """One wire format. In `error`, 402 stands for an empty account and 413 for a context overflow."""

    NAME: str

    def read(self, body: Json) -> tuple[str, str]: ...
    def searches(self, provider: str, model: str, body: Json) -> bool: ...
    def error(self, request: Request, status: int, message: str) -> tuple[int, Json]: ...
    def whole(self, request: Request, reply: Reply) -> Json: ...
    def stream(self, request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]: ...


_ROUTES: list[tuple[str, str, Wire]] = [
    ("openai", "/chat/completions", chat),
    ("openai", "/responses", responses),
    ("anthropic", "/v1/messages", anthropic),
    ("gemini", "/models/{model}:{action:generateContent|streamGenerateContent}", gemini),
    ("ollama", "/api/chat", ollama),
    ("openrouter", "/chat/completions", chat),
    ("perplexity", "/chat/completions", chat),
    ("xai", "/chat/completions", chat),
    ("xai", "/responses", responses),
]


class ProviderStandIn:
    """Use as `async with ProviderStandIn() as providers`, and point seats at `providers.base(kind)`."""

    def __init__(self, *, port: int = 0, key: str = "stand-in-provider-key") -> None:
        self.key = key
        self.requests: list[Request] = []
        self.respond: Callable[[Request], Reply | str | Awaitable[Reply | str]] = _name_the_model
        self.ollama_models: list[str] = []
        self._port = port
        self._scripts: defaultdict[str, deque[Reply | str]] = defaultdict(deque)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for provider, path, wire in _ROUTES:
            app.router.add_post(_BASE_PATHS[provider] + path, partial(self._handle, provider, wire))
        app.router.add_get("/api/tags", self._list_ollama_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=BACKLOG).start()
        self._port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    def base(self, kind: str) -> str:
        """The `api_base` for openai, anthropic, gemini, ollama, openrouter, perplexity or xai."""
        return f"http://127.0.0.1:{self._port}{_BASE_PATHS[kind]}"

    def environ(self, *kinds: str) -> dict[str, str]:
        """The variables that send these providers' calls here, with the right key."""
        bases = {f"{kind.upper()}_API_BASE": self.base(kind) for kind in kinds}
        return bases | {f"{kind.upper()}_API_KEY": self.key for kind in kinds if kind != "ollama"}

    def script(self, model: str, *replies: Reply | str) -> None:
        """Queue replies for a model, named with or without its provider. `respond` gives the rest."""
        self._scripts[_last_name(model)].extend(replies)

    async def _list_ollama_models(self, _: web.Request) -> web.Response:
        return web.json_response({"models": [{"name": name, "model": name} for name in self.ollama_models]})

    async def _handle(self, provider: str, wire: Wire, http: web.Request) -> web.StreamResponse:
        try:
            request = _parse(provider, wire, http, await http.json())
        except (KeyError, TypeError, ValueError) as error:
            return web.json_response({"error": {"message": f"Malformed request: {error!r}"}}, status=400)
        self.requests.append(request)
        try:
            admitted = provider == "ollama" or _key_of(provider, http) == self.key
            reply = await self._reply_to(request) if admitted else Reply(status=401)
            if reply.delay:
                await asyncio.sleep(reply.delay)
            return await _deliver(wire, http, request, reply)
        finally:
            request.ended = time.monotonic()

    async def _reply_to(self, request: Request) -> Reply:
        queued = self._scripts[_last_name(request.model)]
        given = queued.popleft() if queued else self.respond(request)
        reply = await given if inspect.isawaitable(given) else given
        return Reply(reply) if isinstance(reply, str) else reply


def _name_the_model(request: Request) -> str:
    return f"This is the answer of {request.model}."


def _last_name(model: str) -> str:
    return model.rpartition("/")[2]


def _key_of(provider: str, http: web.Request) -> str | None:
    if provider == "anthropic":
        return http.headers.get("x-api-key")
    if provider == "gemini":
        return http.headers.get("x-goog-api-key") or http.query.get("key")
    return http.headers.get("Authorization", "").removeprefix("Bearer ")


def _parse(provider: str, wire: Wire, http: web.Request, body: Json) -> Request:
    model = http.match_info.get("model") or body["model"]
    system, user = wire.read(body)
    streamed = body.get("stream", provider == "ollama") or http.path.endswith(":streamGenerateContent")
    searches = wire.searches(provider, model, body)
    return Request(wire.NAME, provider, model, system, user, body, streamed, searches, time.monotonic())


async def _deliver(wire: Wire, http: web.Request, request: Request, reply: Reply) -> web.StreamResponse:
    if reply.status != 200 or reply.fault == "too_long":
        status, body = wire.error(request, 413 if reply.fault == "too_long" else reply.status, reply.message)
        headers = {} if reply.retry_after is None else {"Retry-After": f"{reply.retry_after:g}"}
        return web.json_response(body, status=status, headers=headers)
    if reply.fault == "web_page":
        return web.Response(text="<!doctype html><title>Sign in</title>", content_type="text/html")
    if not request.streamed and reply.fault not in ("cut", "drip", "endless"):
        return web.json_response(wire.whole(request, reply))

    stream_type = "application/x-ndjson" if wire.NAME == "ollama" else "text/event-stream"
    response = web.StreamResponse()
    response.content_type = stream_type if request.streamed else "application/json"
    with suppress(ConnectionError):  # The caller may give up at any moment.
        await response.prepare(http)
        for chunk in _chunks(wire, request, reply):
            await response.write(chunk.encode())
            await asyncio.sleep(DRIP_SECONDS if reply.fault == "drip" else 0)
        if reply.fault == "cut" and http.transport:
            http.transport.close()
    return response


def _chunks(wire: Wire, request: Request, reply: Reply) -> Iterable[str]:
    if reply.fault in ("drip", "endless"):
        words = "and on " * (1 if reply.fault == "drip" else 5000)
        for_ever = (f"{number} {words}" for number in itertools.count())
        if request.streamed:
            return wire.stream(request, reply, for_ever)
        return itertools.chain(['{"text": "'], for_ever)
    if not request.streamed:
        body = json.dumps(wire.whole(request, reply))
        return [body[: len(body) // 2]]
    text = "" if reply.fault in ("refusal", "no_choices") else reply.text or ""
    pieces = (text[start : start + PIECE_CHARS] for start in range(0, len(text), PIECE_CHARS))
    chunks = list(wire.stream(request, reply, pieces))
    return chunks[: len(chunks) // 2] if reply.fault in ("cut", "unfinished") else chunks
