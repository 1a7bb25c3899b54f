"""Every tie to LiteLLM's private parts: the files that it bundles, its switches, and its HTTP transport.

Importing LiteLLM takes seconds, so only `load` does that. Its files are read without it.
"""

import asyncio
import gc
import json
import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import httpx

from bot.core.garbage import garbage_collection_paused
from bot.seats.exchange import Completion, Exchange, Oversized

OLLAMA = "ollama_chat"
NO_KEY = "no-key"  # Keeps LiteLLM from looking for a key elsewhere, and suits servers that want none.

_USAGE_KEYS = ("usage", "usageMetadata", "eval_count")

_current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")


class Facts(NamedTuple):
    """What Roundtable reads of an entry in LiteLLM's model map, under LiteLLM's names."""

    litellm_provider: str = ""
    mode: str = ""  # "responses" for a model that only the Responses API serves.
    max_input_tokens: int | None = None
    max_output_tokens: int | None = None
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None
    search_context_cost_per_query: Mapping[str, float] = {}
    supports_vision: bool = False
    supports_response_schema: bool = False
    supports_native_structured_output: bool = False  # Said of Claude models only.
    supports_prompt_cache_breakpoint: bool = False  # Said reliably only of the models at OpenAI itself.
    supports_reasoning: bool = False
    thinking_always_on: bool = False
    thinking_on_by_default: bool = False
    reasoning_effort_levels: Sequence[str] = ()
    supports_none_reasoning_effort: bool = False
    supports_minimal_reasoning_effort: bool = False
    supports_low_reasoning_effort: bool = False

    @property
    def lowest_effort(self) -> str | None:
        flags = {
            "none": self.supports_none_reasoning_effort,
            "minimal": self.supports_minimal_reasoning_effort,
            "low": self.supports_low_reasoning_effort,
        }
        return next((each for each in flags if flags[each] or each in self.reasoning_effort_levels), None)


@cache
def model_map() -> dict[str, Facts]:
    """The models that can answer a prompt, by name."""
    return {
        name: Facts(**{field: entry[field] for field in Facts._fields if field in entry})
        for name, entry in _bundled("model_prices_and_context_window_backup.json").items()
        if entry.get("mode") in ("chat", "responses")
    }


@cache
def provider_names() -> frozenset[str]:
    """Every provider that LiteLLM speaks. No one of its files lists them all."""
    documented = _bundled("provider_endpoints_support_backup.json")["providers"]
    priced = (facts.litellm_provider for facts in model_map().values())
    coded = (folder.name for folder in (_folder() / "llms").iterdir() if folder.is_dir())
    compatible = _bundled("llms/openai_like/providers.json")
    unlisted = ("custom_openai", "sagemaker_nova", "vertex_ai_beta")
    return frozenset((*documented, *priced, *coded, *compatible, *unlisted)) - {""}


def _bundled(name: str) -> Any:
    return json.loads((_folder() / name).read_bytes())


def _folder() -> Path:
    package = find_spec("litellm")
    assert package and package.origin, "LiteLLM is a dependency"
    return Path(package.origin).parent


@cache
def load() -> Any:
    """Import LiteLLM and set it up. Make the first call off the event loop."""
    # Without the first three, LiteLLM downloads tables and tokenizers, and loads a `.env` of its own choosing.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_OFFLINE_MODE="true",
        LITELLM_MODE="PRODUCTION",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER="true",  # Plain HTTP for OpenAI too, in place of its SDK.
        LITELLM_RUST="0",  # Its Rust routes would bypass our transport.
        USE_LITELLM_PROXY="false",  # It would send every provider's key to the proxy.
    )
    with garbage_collection_paused():
        import litellm
        from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

        # A full garbage collection would walk all that was just imported, and stall the event loop for a third of a second.
        gc.freeze()

    # The `client` argument would be tidier, but LiteLLM drops it on the way to the Responses API.
    AsyncHTTPHandler.create_async_transport = staticmethod(lambda *_, **__: _Transport())  # type: ignore
    litellm.suppress_debug_info = True
    litellm.openai_key = NO_KEY  # Otherwise a provider that has no key of its own is sent OPENAI_API_KEY.
    # LiteLLM takes repeated chunks for a loop, but a long horizontal rule has them too. Our size limit ends a loop.
    litellm.REPEATED_STREAMING_CHUNK_LIMIT = 1_000_000  # type: ignore[attr-defined]
    # LiteLLM's logs and warnings quote prompts and answers.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    logging.getLogger("httpx").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    warnings.filterwarnings("ignore", message="Items? .* on TypedDict")
    # A call that is cancelled while it starts leaves one of LiteLLM's coroutines unused.
    warnings.filterwarnings(
        "ignore", message=r"coroutine '\w*(Handler|Completion|LLM)\.\w+' was never awaited"
    )
    return litellm


class _Transport(httpx.AsyncBaseTransport):
    """Hands each of LiteLLM's requests to the exchange of the task that makes it."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = _current_exchange.get()
        exchange.sent = True
        if exchange.network:
            try:
                await exchange.network.send(request, exchange)
            except (aiohttp.ClientError, OSError, Oversized) as error:
                exchange.error = error
                # Not a ConnectError, on which LiteLLM would send the request again by itself.
                raise httpx.ReadError(type(error).__name__) from None
        # Without its Location no redirect is followed, which would carry the key to another host.
        headers = {"content-type": exchange.headers.get("content-type", "application/json")}
        return httpx.Response(
            exchange.status or 200, headers=headers, content=exchange.body_with_plain_content()
        )


async def complete(arguments: dict[str, Any], exchange: Exchange) -> Completion:
    """Make one call, through the exchange. Raises whatever LiteLLM raises."""
    litellm = load()
    from litellm._internal_context import is_internal_call

    if arguments["model"].startswith(f"{OLLAMA}/"):
        # LiteLLM asks Ollama about any model that is not in its map, with a call that blocks the event loop.
        free = {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
        litellm.model_cost.setdefault(
            arguments["model"], {"litellm_provider": OLLAMA, "mode": "chat", **free}
        )
    exchange_token = _current_exchange.set(exchange)
    internal_token = is_internal_call.set(True)  # LiteLLM then builds no log entry for callbacks.
    try:
        response = await litellm.acompletion(**arguments)
        if arguments.get("stream"):
            response = await _joined(response, arguments)
    finally:
        is_internal_call.reset(internal_token)
        _current_exchange.reset(exchange_token)
    text = "\n\n".join(choice.message.content for choice in response.choices if choice.message.content)
    finish = response.choices[-1].finish_reason if response.choices else None
    # Where the provider counted no tokens, LiteLLM puts in a guess of its own.
    if not any(each.get(key) for each in exchange.objects for key in _USAGE_KEYS):
        return Completion(text, finish)
    usage = response.usage
    cached_tokens = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    cost_usd = response._hidden_params.get("response_cost") or None  # A cost of 0 is one that is not known.
    return Completion(text, finish, cost_usd, usage.prompt_tokens, cached_tokens, usage.completion_tokens)


async def _joined(stream: Any, arguments: dict[str, Any]) -> Any:
    chunks = []
    async for chunk in stream:
        chunks.append(chunk)
        await asyncio.sleep(0)  # The whole stream has arrived, so nothing else would yield to the loop.
    response = load().stream_chunk_builder(chunks, messages=arguments["messages"])
    response._hidden_params["response_cost"] = stream.logging_obj.response_cost_calculator(result=response)
    return response
