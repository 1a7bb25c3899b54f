"""The stand-in's HTTP server: it checks the key, finds the reply, and delivers it well or badly."""

import asyncio
import inspect
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Self

from aiohttp import web

from bot.text.markdown import Citation
from tests.support.providers import anthropic, bedrock, chat, gemini, ollama, perplexity, responses
from tests.support.providers.caching import PromptCache
from tests.support.providers.delivery import Wire, deliver
from tests.support.providers.limits import Limits
from tests.support.providers.script import Json, Reply, Request

MAX_REQUEST_BYTES = 32_000_000
BACKLOG = 2048  # Hundreds of seats connect at the same moment.

_BASE_PATHS = {
    "openai": "/v1",
    "anthropic": "",
    "azure": "/azure",
    "bedrock": "/bedrock",
    "gemini": "/v1beta",
    "groq": "/groq/v1",
    "ollama": "",
    "openrouter": "/openrouter/v1",
    "perplexity": "/perplexity",
    "xai": "/xai/v1",
}


_ROUTES: list[tuple[str, str, Wire]] = [
    ("openai", "/chat/completions", chat),
    ("openai", "/responses", responses),
    ("anthropic", "/v1/messages", anthropic),
    ("gemini", "/models/{model}:{action:generateContent|streamGenerateContent}", gemini),
    ("azure", "/openai/deployments/{model}/chat/completions", chat),
    ("bedrock", "/model/{model}/converse", bedrock),
    ("ollama", "/api/chat", ollama),
    ("openrouter", "/chat/completions", chat),
    ("perplexity", "/chat/completions", chat),
    ("perplexity", "/v1/responses", perplexity),
    ("groq", "/chat/completions", chat),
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
        self.ollama_details: dict[str, Json] = {}  # What else Ollama says of a model, such as "remote_host".
        self.limits = Limits()
        self.redirects: dict[str, str] = {}  # Where each of Gemini's links leads, until it expires.
        self.links_expire_at_once = False
        self._cache = PromptCache()
        self._ollama_memory = asyncio.Lock()  # It holds one model, and other requests wait in silence.
        self._port = port
        self._scripts: defaultdict[str, deque[Reply | str]] = defaultdict(deque)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for provider, path, wire in _ROUTES:
            app.router.add_post(_BASE_PATHS[provider] + path, partial(self._handle, provider, wire))
        app.router.add_get("/api/tags", self._list_ollama_models)
        app.router.add_post("/api/show", self._show_ollama_model)
        app.router.add_get("/grounding-api-redirect/{token}", self._redirect)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=BACKLOG).start()
        self._port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    def base(self, kind: str) -> str:
        """The `api_base` for one of the providers in `_BASE_PATHS`."""
        return f"http://127.0.0.1:{self._port}{_BASE_PATHS[kind]}"

    def environ(self, *kinds: str) -> dict[str, str]:
        """The variables that send these providers' calls here, with the right key."""
        bases = {f"{kind.upper()}_API_BASE": self.base(kind) for kind in kinds}
        return bases | {f"{kind.upper()}_API_KEY": self.key for kind in kinds if kind != "ollama"}

    def script(self, model: str, *replies: Reply | str) -> None:
        """Queue replies for a model, named with or without its provider. `respond` gives the rest."""
        self._scripts[_last_name(model)].extend(replies)

    async def _list_ollama_models(self, _: web.Request) -> web.Response:
        models = [{"name": name, **self.ollama_details.get(name, {})} for name in self.ollama_models]
        return web.json_response({"models": models})

    async def _show_ollama_model(self, http: web.Request) -> web.Response:
        name = (await http.json())["model"]
        window = self.limits.ollama_windows.get(name)
        about = {"model_info": {"llama.context_length": window} if window else {}}
        return web.json_response(about | self.ollama_details.get(name, {}))

    async def _redirect(self, http: web.Request) -> web.Response:
        if self.links_expire_at_once or http.match_info["token"] not in self.redirects:
            raise web.HTTPNotFound
        raise web.HTTPFound(self.redirects[http.match_info["token"]])

    def _behind_redirect(self, link: Json) -> Citation:
        """Gemini cites an address of Google's that leads to the page for a while."""
        token = str(len(self.redirects))
        self.redirects[token] = link["url"]
        url = f"http://127.0.0.1:{self._port}/grounding-api-redirect/{token}"
        return Citation(url=url, title=link["title"])

    async def _handle(self, provider: str, wire: Wire, http: web.Request) -> web.StreamResponse:
        try:
            request = _parse(provider, wire, http, await http.json())
        except (KeyError, TypeError, ValueError) as error:
            return web.json_response({"error": {"message": f"Malformed request: {error!r}"}}, status=400)
        request.waited = provider == "ollama" and self._ollama_memory.locked()
        self.requests.append(request)
        try:
            admitted = provider == "ollama" or _key_of(provider, http) == self.key
            reply = await self._reply_to(request) if admitted else Reply(status=401)
            if reply.delay:
                await asyncio.sleep(reply.delay)
            return await deliver(wire, http, request, reply)
        finally:
            request.ended = time.monotonic()

    async def _reply_to(self, request: Request) -> Reply:
        if rejection := self.limits.rejection(request):
            return rejection
        async with self._ollama_memory if request.provider == "ollama" else nullcontext():
            queued = self._scripts[_last_name(request.model)]
            given = queued.popleft() if queued else self.respond(request)
            reply = await given if inspect.isawaitable(given) else given
        reply = Reply(reply) if isinstance(reply, str) else reply
        if request.provider == "gemini":
            reply = replace(reply, citations=[self._behind_redirect(each) for each in reply.found(request)])
        if reply.status == 200:
            self._cache.look_up(request)
        return self.limits.shortened(request, reply)


def _name_the_model(request: Request) -> str:
    return f"This is the answer of {request.model}."


def _last_name(model: str) -> str:
    return model.rpartition("/")[2]


def _key_of(provider: str, http: web.Request) -> str | None:
    if provider == "anthropic":
        return http.headers.get("x-api-key")
    if provider == "azure":
        return http.headers.get("api-key")
    if provider == "gemini":
        return http.headers.get("x-goog-api-key") or http.query.get("key")
    return http.headers.get("Authorization", "").removeprefix("Bearer ")


def _parse(provider: str, wire: Wire, http: web.Request, body: Json) -> Request:
    model = http.match_info.get("model") or body.get("preset") or body["model"]
    system, user = wire.read(body)
    streamed = body.get("stream", provider == "ollama") or http.path.endswith(":streamGenerateContent")
    searches = wire.searches(provider, model, body)
    return Request(wire.NAME, provider, model, system, user, body, streamed, searches, time.monotonic())
