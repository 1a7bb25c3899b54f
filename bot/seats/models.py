"""The interface through which the rest of the bot calls models, and learns what they can take."""

import asyncio
import difflib
import importlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import aiohttp
import httpx

from bot.config import ModelConfig, Prices
from bot.seats import catalog, notices, ollama
from bot.seats.call import Call
from bot.seats.exchange import Exchange, Network, Oversized
from bot.seats.pricing import estimate_usd, prices_of
from bot.seats.request import NO_KEY, answer_tokens, arguments_for, options_for, sees_pictures
from bot.seats.search import always_searches, ignored_search_options, search_arguments
from bot.settings import is_url
from bot.table.model_call import Answer, Cause, Failure, Prompt

REGION_TIMEOUT_S = 5  # For each region.

NOWHERE = "http://127.0.0.1:0"  # No server can listen on port 0.

_MESSAGE = {"role": "assistant", "content": "Ready."}
_PARTS = [{"type": "output_text", "text": "Ready.", "annotations": []}]
# One reply that reads as valid in every wire format.
_WARMUP_REPLY = {
    "id": "warmup",
    "model": "warmup",
    "created_at": 1,
    "status": "completed",
    "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
    "output": [{"type": "message", "id": "1", "role": "assistant", "status": "completed", "content": _PARTS}],
    "content": [{"type": "text", "text": "Ready."}],
    "stop_reason": "end_turn",
    "candidates": [{"content": {"role": "model", "parts": [{"text": "Ready."}]}, "finishReason": "STOP"}],
    "message": _MESSAGE,
    "prompt_eval_count": 1,
    "eval_count": 1,
    "usage": {
        "prompt_tokens": 1,
        "completion_tokens": 1,
        "input_tokens": 1,
        "output_tokens": 1,
        "total_tokens": 2,
    },
    "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
}

SAFE_BYTES_PER_TOKEN = 2.5  # English has about 4; code, tables and other alphabets have fewer.


def check_setup(model: ModelConfig, environ: Mapping[str, str], *, search: bool) -> Failure | None:
    """What is sure to make a call fail, found before any request is sent or paid for."""
    endpoint = catalog.endpoint_of(model, environ)
    if endpoint.provider not in catalog.provider_names() or not endpoint.name:
        close = difflib.get_close_matches(endpoint.provider, catalog.provider_names(), n=1)
        example = f"{close[0] if close else 'openai'}/{endpoint.name or 'NAME'}"
        detail = notices.UnknownProvider(model=model.model, example=example)
        return Failure(cause=Cause.UNKNOWN_MODEL, detail=detail)
    if successor := catalog.provider_named(endpoint.provider).retired.get(endpoint.name):
        retired = notices.ModelRetired(model=model.model, successor=f"{endpoint.provider}/{successor}")
        return Failure(cause=Cause.UNKNOWN_MODEL, detail=retired)
    key_variable = endpoint.key_variable or ""
    if endpoint.needs_key and not endpoint.key:
        return Failure(cause=Cause.BAD_KEY, detail=notices.KeyNotSet(variable=key_variable))
    if endpoint.key and not (endpoint.key.isascii() and endpoint.key.isprintable()):
        return Failure(cause=Cause.BAD_KEY, detail=notices.KeyMalformed(variable=key_variable))
    if failure := _check_address(endpoint, environ):
        return failure
    if endpoint.provider.startswith("vertex_ai") and not is_installed("google.auth"):
        missing = notices.PackageMissing(model=model.model, package="litellm[google]")
        return Failure(cause=Cause.BAD_REQUEST, detail=missing)
    return _check_search(model, endpoint) if search else None


def check_prompt(
    model: ModelConfig, endpoint: catalog.Endpoint, prompt: Prompt, *, search: bool
) -> Failure | None:
    if always_searches(model) and not search:
        return Failure(cause=Cause.BAD_REQUEST, detail=notices.AlwaysSearches(model=model.model))
    if endpoint.provider == catalog.OLLAMA and ollama.overflows(model, str(prompt)):
        return Failure(cause=Cause.TOO_LONG, detail=notices.OllamaWouldCut())
    return None


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # Not even its parent package is there.
        return False


def _check_address(endpoint: catalog.Endpoint, environ: Mapping[str, str]) -> Failure | None:
    known = catalog.provider_named(endpoint.provider)
    variable = catalog.first_set(known.bases, environ)
    is_missing = known.address == "required" and not (endpoint.base or variable)
    if is_missing or (endpoint.base and not is_url(endpoint.base, "http", "https")):
        malformed = notices.AddressMalformed(variable=variable or "api_base")
        return Failure(cause=Cause.UNREACHABLE, detail=malformed)
    if known.signs_in and endpoint.is_elsewhere:
        return Failure(cause=Cause.BAD_REQUEST, detail=notices.WouldSignIn(variable=known.bases[0]))
    return None


def _check_search(model: ModelConfig, endpoint: catalog.Endpoint) -> Failure | None:
    if search_arguments(model, endpoint) is None:
        return Failure(cause=Cause.NO_SEARCH, detail=notices.CannotSearch(model=model.model))
    # To search the whole web, when the seat allows only some sites, would be worse than not to search.
    for option in ignored_search_options(model):
        if "domain" in option or option == "filters":
            detail = notices.CannotRestrictSearch(model=model.model, option=option)
            return Failure(cause=Cause.BAD_REQUEST, detail=detail)
    return None


class Regions:
    """Asks each region for its list of models, which is free, and remembers the one that accepts a key.

    This finds the region in which a key works before any question is sent to one.
    """

    def __init__(self) -> None:
        self._address_by_key: dict[str, str] = {}

    async def locate(self, endpoint: catalog.Endpoint, network: Network) -> catalog.Endpoint | Failure:
        """The endpoint with its region's address. One that needs no search is returned as it is."""
        known, key = catalog.provider_named(endpoint.provider), endpoint.key
        if endpoint.base or not known.regions or not key:
            return endpoint
        if key in self._address_by_key:
            return replace(endpoint, base=self._address_by_key[key])
        cause = Cause.BAD_KEY
        for address in known.regions:
            status = await _status_of_model_list(address, key, network)
            if status == 200:
                self._address_by_key[key] = address
                return replace(endpoint, base=address)
            if status not in (401, 403):
                cause = Cause.UNREACHABLE
        detail = notices.RegionNotFound(
            key_variable=endpoint.key_variable or "", base_variable=known.bases[0]
        )
        return Failure(cause=cause, detail=detail)


async def _status_of_model_list(address: str, key: str, network: Network) -> int | None:
    request = httpx.Request("GET", f"{address}/models", headers={"Authorization": f"Bearer {key}"})
    exchange = Exchange(network)
    with suppress(aiohttp.ClientError, OSError, Oversized):  # A TimeoutError is an OSError.
        async with asyncio.timeout(REGION_TIMEOUT_S):
            await network.send(request, exchange)
    return exchange.status


def warmup_call(
    model: ModelConfig, endpoint: catalog.Endpoint, *, search: bool
) -> tuple[dict[str, Any], Exchange]:
    # With no key and no address, the call would cost nothing even if it got past the exchange.
    """A call that never leaves the process, to make LiteLLM load a provider's code before the first question."""
    endpoint = replace(endpoint, base=NOWHERE, key=NO_KEY)
    prompt = Prompt(system="Ready?", user="Ready?")
    options = replace(options_for(model, endpoint, prompt, search=search), stream=False)
    reply = json.dumps(_WARMUP_REPLY | {"model": endpoint.name}).encode()
    return arguments_for(model, endpoint, prompt, options), Exchange(network=None, body=reply)


class Models:
    """Calls any model through one pool of connections. A call never raises: it returns a `Failure`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._loading = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._network: Network | None = None
        self._regions = Regions()

    def check(self, model: ModelConfig, *, search: bool = False) -> Failure | None:
        """Why a call could not work, as far as can be told without making one."""
        return check_setup(model, self._environ, search=search)

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer | Failure:
        """Call a model. `timeout_s` covers all of its attempts."""
        endpoint = catalog.endpoint_of(model, self._environ)
        if failure := self.check(model, search=search) or check_prompt(
            model, endpoint, prompt, search=search
        ):
            return failure
        network = await self._load()  # Before the clock starts: a slow import is not the model's fault.
        located = await self._regions.locate(endpoint, network)
        if isinstance(located, Failure):
            return located
        # Preparing a call is all CPU. Hundreds in one turn of the event loop would stall it, so they take turns.
        async with self._starting:
            await asyncio.sleep(0)
        return await Call(model, located, prompt, network, search=search).run(timeout_s)

    async def warm_up(self, models: Iterable[ModelConfig]) -> None:
        """Load LiteLLM and these models' code paths, with no traffic and no cost."""
        await self._load()
        from bot.seats.litellm_adapter import complete  # LiteLLM is too slow to import at the start.

        for model in models:
            endpoint = catalog.endpoint_of(model, self._environ)
            if endpoint.provider not in catalog.providers():
                continue  # LiteLLM may sign in to this provider's cloud before it sends anything.
            for search in (False, True) if search_arguments(model, endpoint) else (False,):
                with suppress(Exception):  # A real call will meet the same fault, and explain it.
                    await complete(*warmup_call(model, endpoint, search=search))
                await asyncio.sleep(0)

    def queue_of(self, model: ModelConfig) -> str | None:
        """The name of the queue in which calls to this model must take turns, if there is one.

        Ollama queues in silence what does not fit in its memory, and `ask` would count that wait against its time.
        """
        return ollama.server_of(catalog.endpoint_of(model, self._environ))

    def sees_pictures(self, model: ModelConfig) -> bool:
        """Whether a prompt's images are sent to this model. Its config overrides the model map."""
        return sees_pictures(model, catalog.endpoint_of(model, self._environ))

    def prices(self, model: ModelConfig) -> Prices | None:
        return prices_of(model, catalog.endpoint_of(model, self._environ))

    def estimate_usd(
        self, model: ModelConfig, prompt_bytes: int, *, search: bool = False, is_simple: bool = False
    ) -> float | None:
        """A rough cost of one call with a typical answer, for reserving budget. None if it has no price."""
        endpoint = catalog.endpoint_of(model, self._environ)
        return estimate_usd(model, endpoint, prompt_bytes, search=search, is_simple=is_simple)

    def input_tokens(self, model: ModelConfig) -> int | None:
        """How long a prompt may be, with room left for the answer. None if that is not known."""
        if model.max_input_tokens:
            return model.max_input_tokens
        endpoint = catalog.endpoint_of(model, self._environ)
        window = ollama.window(model) if endpoint.provider == catalog.OLLAMA else endpoint.facts.input_tokens
        return window - answer_tokens(window) if window else None

    def input_bytes(self, model: ModelConfig) -> int | None:
        tokens = self.input_tokens(model)
        return tokens and int(tokens * SAFE_BYTES_PER_TOKEN)

    async def aclose(self) -> None:
        if network := self._network:
            self._network = None
            await network.aclose()

    async def _load(self) -> Network:
        async with self._loading:
            if self._network is None:
                adapter = await asyncio.to_thread(importlib.import_module, "bot.seats.litellm_adapter")
                self._network = Network(self._environ, adapter.TLS)
            return self._network
