"""The interface through which the rest of the bot calls models, and learns what they can take."""

import asyncio
import difflib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.util import find_spec

from bot.config import ModelConfig, Prices
from bot.seats import catalog, litellm_adapter, notices, ollama
from bot.seats.call import Call
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange, Network, tls_context
from bot.seats.litellm_adapter import NO_KEY, OLLAMA, complete, provider_names
from bot.seats.pricing import estimate_usd, prices_of
from bot.seats.request import Request, answer_tokens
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


def _setup_failure(endpoint: Endpoint, search: bool) -> Failure | None:
    model, known = endpoint.model.model, endpoint.known
    if endpoint.provider not in provider_names() or not endpoint.name:
        close = difflib.get_close_matches(endpoint.provider, provider_names(), n=1)
        example = f"{close[0] if close else 'openai'}/{endpoint.name or 'NAME'}"
        return Failure(
            cause=Cause.UNKNOWN_MODEL, detail=notices.UnknownProvider(model=model, example=example)
        )
    if successor := known.retired.get(endpoint.name):
        retired = notices.ModelRetired(model=model, successor=f"{endpoint.provider}/{successor}")
        return Failure(cause=Cause.UNKNOWN_MODEL, detail=retired)
    if endpoint.needs_key and not endpoint.key:
        return Failure(cause=Cause.BAD_KEY, detail=notices.KeyNotSet(variable=endpoint.key_variable))
    if endpoint.key and not (endpoint.key.isascii() and endpoint.key.isprintable()):
        return Failure(cause=Cause.BAD_KEY, detail=notices.KeyMalformed(variable=endpoint.key_variable))
    lacks_address = known.address == "required" and not (endpoint.base or endpoint.base_variable)
    if lacks_address or (endpoint.base and not is_url(endpoint.base, "http", "https")):
        malformed = notices.AddressMalformed(variable=endpoint.base_variable or "api_base")
        return Failure(cause=Cause.UNREACHABLE, detail=malformed)
    if known.signs_in and endpoint.is_elsewhere:
        return Failure(cause=Cause.BAD_REQUEST, detail=notices.WouldSignIn(variable=known.bases[0]))
    if endpoint.provider.startswith("vertex_ai") and not is_installed("google.auth"):
        missing = notices.PackageMissing(model=model, package="litellm[google]")
        return Failure(cause=Cause.BAD_REQUEST, detail=missing)
    if search and search_arguments(endpoint) is None:
        return Failure(cause=Cause.NO_SEARCH, detail=notices.CannotSearch(model=model))
    # To search the whole web, when the seat allows only some sites, would be worse than not to search.
    for option in ignored_search_options(endpoint.model) if search else ():
        if "domain" in option or option == "filters":
            unrestricted = notices.CannotRestrictSearch(model=model, option=option)
            return Failure(cause=Cause.BAD_REQUEST, detail=unrestricted)
    return None


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # Not even its parent package is there.
        return False


class Models:
    """Calls any model through one pool of connections. A call never raises: it returns a `Failure`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._loading = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._network: Network | None = None
        self._region_by_key: dict[str, str] = {}

    def check(self, model: ModelConfig, *, search: bool = False) -> Failure | None:
        """Why a call could not work, as far as can be told without making one."""
        return _setup_failure(Endpoint(model, self._environ), search)

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer | Failure:
        """Call a model. `timeout_s` covers all of its attempts."""
        endpoint = Endpoint(model, self._environ)
        if failure := _setup_failure(endpoint, search):
            return failure
        if always_searches(model) and not search:
            return Failure(cause=Cause.BAD_REQUEST, detail=notices.AlwaysSearches(model=model.model))
        if endpoint.provider == OLLAMA and ollama.overflows(model, str(prompt)):
            return Failure(cause=Cause.TOO_LONG, detail=notices.OllamaWouldCut())
        network = await self._load()  # Before the clock starts: a slow import is not the model's fault.
        if failure := await self._find_region(endpoint, network):
            return failure
        # Preparing a call is all CPU. Hundreds in one turn of the event loop would stall it, so they take turns.
        async with self._starting:
            await asyncio.sleep(0)
        return await Call(Request(endpoint, prompt, search=search), network).run(timeout_s)

    async def warm_up(self, models: Iterable[ModelConfig]) -> None:
        """Load LiteLLM and these models' code before the first question, by calls that never leave the process."""
        await self._load()
        for model in models:
            endpoint = Endpoint(model, self._environ)
            if endpoint.provider not in catalog.providers():
                continue  # LiteLLM may sign in to this provider's cloud before it sends anything.
            # With no key and no address, a call would cost nothing even if it got past the exchange.
            endpoint.base, endpoint.key = NOWHERE, NO_KEY
            reply = json.dumps(_WARMUP_REPLY | {"model": endpoint.name}).encode()
            for search in (False, True) if search_arguments(endpoint) else (False,):
                with suppress(Exception):  # A real call will meet the same fault, and explain it.
                    request = Request(endpoint, Prompt(system="Ready?", user="Ready?"), search=search)
                    request.stream = False
                    await complete(request.arguments(), Exchange(network=None, body=reply))
                await asyncio.sleep(0)

    def queue_of(self, model: ModelConfig) -> str | None:
        """The name of the queue in which calls to this model must take turns, if there is one.

        Ollama queues in silence what does not fit in its memory, and `ask` would count that wait against its time.
        """
        return ollama.server_of(Endpoint(model, self._environ))

    def sees_pictures(self, model: ModelConfig) -> bool:
        """Whether a prompt's images are sent to this model. Its config overrides the model map."""
        return Endpoint(model, self._environ).sees_pictures

    def prices(self, model: ModelConfig) -> Prices | None:
        return prices_of(Endpoint(model, self._environ))

    def estimate_usd(
        self, model: ModelConfig, prompt_bytes: int, *, search: bool = False, is_simple: bool = False
    ) -> float | None:
        """A rough cost of one call with a typical answer, for reserving budget. None if it has no price."""
        return estimate_usd(Endpoint(model, self._environ), prompt_bytes, search=search, is_simple=is_simple)

    def input_tokens(self, model: ModelConfig) -> int | None:
        """How long a prompt may be, with room left for the answer. None if that is not known."""
        if model.max_input_tokens:
            return model.max_input_tokens
        endpoint = Endpoint(model, self._environ)
        window = ollama.window(model) if endpoint.provider == OLLAMA else endpoint.facts.max_input_tokens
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
                await asyncio.to_thread(litellm_adapter.load)
                self._network = Network(self._environ, await asyncio.to_thread(tls_context))
            return self._network

    async def _find_region(self, endpoint: Endpoint, network: Network) -> Failure | None:
        """Set the address of the region in which the key works, before any question is sent to one.

        Each region is asked for its list of models, which is free.
        """
        if endpoint.base or not endpoint.known.regions or not endpoint.key:
            return None
        if endpoint.key in self._region_by_key:
            endpoint.base = self._region_by_key[endpoint.key]
            return None
        cause, headers = Cause.BAD_KEY, {"Authorization": f"Bearer {endpoint.key}"}
        for address in endpoint.known.regions:
            status, _location = await network.probe(f"{address}/models", headers, timeout_s=REGION_TIMEOUT_S)
            if status == 200:
                endpoint.base = self._region_by_key[endpoint.key] = address
                return None
            if status not in (401, 403):
                cause = Cause.UNREACHABLE
        detail = notices.RegionNotFound(
            key_variable=endpoint.key_variable, base_variable=endpoint.known.bases[0]
        )
        return Failure(cause=cause, detail=detail)
