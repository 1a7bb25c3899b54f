"""The arguments of a LiteLLM call: the prompt and the seat's settings, fitted to the provider."""

import copy
from typing import Any

from bot.config import ModelConfig
from bot.core.domain.model_call import Prompt
from bot.core.text.reasoning import clean_text
from bot.seats.catalog import OLLAMA, Endpoint
from bot.seats.families import family_of
from bot.seats.search import search_arguments

Arguments = dict[str, Any]

ANSWER_TOKENS = 32_000  # Room for reasoning and a long answer.
OLLAMA_WINDOW_TOKENS = 16_384
NO_KEY = "no-key"  # Keeps LiteLLM from looking for a key elsewhere, and suits servers that want none.


def arguments_for(model: ModelConfig, route: Endpoint, prompt: Prompt, *, search: bool) -> Arguments:
    arguments: Arguments = copy.deepcopy(model.params) | {
        "model": f"{route.provider}/{route.name}",
        "messages": _messages(model, route, prompt),
        "api_base": route.base,
        "api_key": route.key or (NO_KEY if route.key_variable else None),
        "max_retries": 0,
    }
    arguments.pop("web_search_options", None)  # It only tunes a search that was asked for.
    if route.provider == "anthropic" and "max_completion_tokens" not in arguments:
        arguments.setdefault("max_tokens", min(route.facts.output_tokens or ANSWER_TOKENS, ANSWER_TOKENS))
    if route.provider == OLLAMA:
        arguments["num_ctx"] = ollama_window(model)
        arguments.pop("stream", None)  # From its streams, LiteLLM drops <think> tags but not their contents.
    if search:
        arguments |= search_arguments(model, route) or {}
    if response_format := _response_format(route, prompt):
        arguments.setdefault("response_format", response_format)
        if route.provider == "openrouter":  # Otherwise it may pick a host that ignores the schema.
            routing = arguments.setdefault("extra_body", {}).setdefault("provider", {})
            routing.setdefault("require_parameters", True)
    return streamed(arguments) if arguments.get("stream") else arguments


def streamed(arguments: Arguments) -> Arguments:
    return arguments | {"stream": True, "stream_options": {"include_usage": True}}


def sees_pictures(model: ModelConfig, route: Endpoint) -> bool:
    return route.facts.sees_pictures if model.sees_pictures is None else model.sees_pictures


def ollama_window(model: ModelConfig) -> int:
    """The context window to ask Ollama for. Its own default is too small for a packet with sources."""
    fitted = model.max_input_tokens * 4 // 3 if model.max_input_tokens else OLLAMA_WINDOW_TOKENS
    asked = model.params.get("num_ctx")
    return asked if isinstance(asked, int) else fitted


def _messages(model: ModelConfig, route: Endpoint, prompt: Prompt) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": clean_text(prompt.system)}] if prompt.system else []
    return [*system, {"role": "user", "content": _user_content(model, route, prompt)}]


def _user_content(model: ModelConfig, route: Endpoint, prompt: Prompt) -> str | list[dict[str, Any]]:
    """One string where that is enough, because some servers take nothing else."""
    images = prompt.images if sees_pictures(model, route) else ()
    if not images:
        return clean_text(prompt.user)
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return [*pictures, {"type": "text", "text": clean_text(prompt.user)}]


def _response_format(route: Endpoint, prompt: Prompt) -> dict[str, Any] | None:
    """How to ask this provider for the prompt's schema, or None if it has no way."""
    if prompt.schema is None:
        return None
    if route.provider == "deepseek":  # It rejects a schema, and takes JSON mode only if the prompt says JSON.
        return {"type": "json_object"} if "json" in str(prompt).lower() else None
    if family_of(route.name) == "Claude" and route.provider != "openrouter":
        # Without native support LiteLLM would force a tool call, which newer Claude models refuse.
        supported = route.facts.takes_native_schema
    else:  # A model that the map does not know is tried: vLLM and llama.cpp take a schema.
        supported = route.facts.takes_schema or route.provider == OLLAMA or not route.facts.provider
    schema = copy.deepcopy(dict(prompt.schema))  # LiteLLM rewrites it in place.
    named = {"name": "reply", "strict": True, "schema": schema}
    return {"type": "json_schema", "json_schema": named} if supported else None
