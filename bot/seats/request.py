"""The arguments of a LiteLLM call: the prompt and the seat's settings, fitted to the provider."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.config import ModelConfig
from bot.seats import ollama
from bot.seats.catalog import OLLAMA, Endpoint, Json, providers
from bot.seats.reasoning import clean_text
from bot.seats.search import search_arguments
from bot.table.model_call import Prompt
from bot.text import templates

ANSWER_TOKENS = 32_000  # Room for reasoning and a long answer.
MAX_HOSTED_CHOICES = 80  # Azure allows 500 in all lists of a schema, and a form has up to six such lists.
NO_KEY = "no-key"  # Keeps LiteLLM from looking for a key elsewhere, and suits servers that want none.

ABOUT_EFFORT = re.compile("reason|think|effort", re.IGNORECASE)  # Providers have many names for it.

_LIMIT_PARAMS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}
_NO_LIMIT_BY_DEFAULT = ("openai", "azure", "gemini", "xai", OLLAMA)
_ALL_KEYWORDS = {"enum", "pattern", "minItems", "maxItems"}
# Ollama's defaults favour varied wording, so that a model misspells the words and numbers that it should copy.
_OLLAMA_FORM_SAMPLING = {"temperature": 0.1, "repeat_penalty": 1.0}
_CLAUDE_HOSTS = ("anthropic", "bedrock", "vertex_ai", "openrouter")


@dataclass(frozen=True)
class RequestOptions:
    """The parts of a request that may change from one attempt to the next."""

    search: bool
    stream: bool
    max_tokens: int | None  # The length limit that the bot chose. It is None if the seat's params set one.
    response_format: Json | None
    cache_mark: Json | None  # What marks the end of the cached prefix. It is None if the provider needs none.
    pictures: tuple[str, ...]  # Those of the prompt that are sent: all, the first few, or none.
    effort: str | None = None  # The reasoning effort that the bot chose.
    paused_content: tuple[Json, ...] = ()  # Claude's reply so far, sent back to continue a paused search.


def options_for(model: ModelConfig, endpoint: Endpoint, prompt: Prompt, *, search: bool) -> RequestOptions:
    """The options of a call's first attempt."""
    return RequestOptions(
        search=search,
        stream=bool(model.params.get("stream")) and can_stream(endpoint),
        max_tokens=_max_tokens(endpoint) if _LIMIT_PARAMS.isdisjoint(model.params) else None,
        response_format=None if "response_format" in model.params else _response_format(endpoint, prompt),
        cache_mark=_cache_mark(endpoint),
        pictures=prompt.images if sees_pictures(model, endpoint) else (),
        effort=lowest_effort(model, endpoint) if prompt.is_simple else None,
    )


def arguments_for(model: ModelConfig, endpoint: Endpoint, prompt: Prompt, options: RequestOptions) -> Json:
    arguments: Json = copy.deepcopy(model.params) | {
        "model": f"{endpoint.provider}/{endpoint.name}",
        "messages": _messages(endpoint, prompt, options),
        "api_base": endpoint.base,
        "api_key": endpoint.key or (None if _may_find_credentials(endpoint) else NO_KEY),
        "max_retries": 0,
    }
    arguments.pop("web_search_options", None)  # It only tunes a search that was asked for.
    arguments.pop("stream", None)
    if endpoint.base_model and not endpoint.is_own_server:  # LiteLLM would put a price on its calls.
        arguments["base_model"] = endpoint.listed_as or endpoint.base_model
    if options.search:
        _merge(arguments, search_arguments(model, endpoint) or {})
    if options.stream:
        arguments |= {"stream": True, "stream_options": {"include_usage": True}}
    if options.max_tokens:
        arguments["max_tokens"] = options.max_tokens
    if options.effort:
        arguments["reasoning_effort"] = options.effort
    if options.response_format:
        arguments["response_format"] = copy.deepcopy(options.response_format)  # LiteLLM rewrites it in place.
    _merge(arguments, _provider_arguments(model, endpoint, options))
    return arguments


def limit_tokens(endpoint: Endpoint, arguments: Json) -> int | None:
    """The most tokens that an answer to this request can have, if that is known."""
    sent = (value for name, value in arguments.items() if name in _LIMIT_PARAMS)
    return next(sent, None) or endpoint.facts.output_tokens or None


def lowest_effort(model: ModelConfig, endpoint: Endpoint) -> str | None:
    """The effort for a simple prompt. None leaves it to the seat's own params, or to a model that takes none.

    Some models reason only if they are sent an effort, so that even the lowest would cost more.
    """
    facts = endpoint.facts
    if ABOUT_EFFORT.search(str(model.params)) or endpoint.is_own_server or not facts.reasons:
        return None
    if endpoint.family == "Claude":
        return "low" if facts.thinks_unasked else None
    if endpoint.family == "Mistral":
        return None
    return facts.lowest_effort or ("low" if endpoint.family in ("GPT", "Gemini", "Grok") else None)


def can_stream(endpoint: Endpoint) -> bool:
    """From Ollama's streams, LiteLLM drops <think> tags but not the reasoning between them."""
    return endpoint.provider != OLLAMA


def sees_pictures(model: ModelConfig, endpoint: Endpoint) -> bool:
    return endpoint.facts.sees_pictures if model.sees_pictures is None else model.sees_pictures


def answer_tokens(window_tokens: int) -> int:
    """How much of a context window is kept free for the answer."""
    return min(window_tokens // 4, ANSWER_TOKENS)


def _may_find_credentials(endpoint: Endpoint) -> bool:
    """Whether LiteLLM may look for a cloud role, or for a key under a name that only it knows."""
    return endpoint.provider not in providers() and not endpoint.is_elsewhere


def _merge(arguments: Json, added: Json) -> None:
    """Add arguments, and keep the other keys of a table such as the seat's own `extra_body`."""
    for name, value in added.items():
        if isinstance(value, dict) and isinstance(arguments.get(name), dict):
            _merge(arguments[name], value)
        else:
            arguments[name] = copy.deepcopy(value)


def _provider_arguments(model: ModelConfig, endpoint: Endpoint, options: RequestOptions) -> Json:
    if endpoint.provider == OLLAMA:
        # With these two, Ollama rejects a prompt that does not fit. By default it drops the start of it.
        whole_prompt = {"num_ctx": ollama.window(model), "extra_body": {"truncate": False, "shift": False}}
        sampling = _OLLAMA_FORM_SAMPLING if options.response_format else {}
        return whole_prompt | {name: model.params.get(name, value) for name, value in sampling.items()}
    added: Json = {}
    if endpoint.provider == "openrouter" and options.response_format:
        # Otherwise OpenRouter may pick a host that ignores the schema.
        added["extra_body"] = {"provider": {"require_parameters": True}}
    if endpoint.provider in ("openai", "azure") and (options.search or endpoint.uses_responses_api):
        added["store"] = False  # Unlike a chat completion, a response is kept by OpenAI by default.
    if endpoint.takes_cache_breakpoints and options.cache_mark:
        # By default these models cache every prompt whole, at a surcharge, although none comes twice.
        added["prompt_cache_options"] = model.params.get("prompt_cache_options", {"mode": "explicit"})
    return added


def _messages(endpoint: Endpoint, prompt: Prompt, options: RequestOptions) -> list[Json]:
    messages: list[Json] = []
    if prompt.system:
        # LiteLLM sends a plain string as `instructions`, which would replace a preset's own search prompt.
        system = [_text_part(prompt.system)] if endpoint.is_perplexity_preset else clean_text(prompt.system)
        messages.append({"role": "system", "content": system})
    messages.append({"role": "user", "content": _user_content(prompt, options.pictures, options.cache_mark)})
    if options.paused_content:
        messages.append({"role": "assistant", "content": copy.deepcopy(list(options.paused_content))})
    return messages


def _user_content(prompt: Prompt, images: tuple[str, ...], cache_mark: Json | None) -> str | list[Json]:
    """One string where that is enough, because some servers take nothing else."""
    # The pictures stand first, so that they are cached with the packet that they belong to.
    parts: list[Json] = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    rest = prompt.user
    if cache_mark and prompt.cached_prefix:
        parts.append(_text_part(prompt.cached_prefix) | copy.deepcopy(cache_mark))
        rest = rest.removeprefix(prompt.cached_prefix)
    if 0 < len(images) < len(prompt.images):
        rest += "\n\n" + templates.prompt(
            "table/some-pictures", sent=str(len(images)), all=str(len(prompt.images))
        )
    if not parts:
        return clean_text(rest)
    return [*parts, _text_part(rest)] if rest.strip() else parts


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": clean_text(text)}


def _max_tokens(endpoint: Endpoint) -> int | None:
    """Without a limit, Groq and Bedrock stop after a few thousand tokens, and OpenRouter reserves dollars."""
    facts, family = endpoint.facts, endpoint.family
    if endpoint.provider in _NO_LIMIT_BY_DEFAULT or (endpoint.provider, family) == ("vertex_ai", "Gemini"):
        return None
    if not (facts.output_tokens or endpoint.provider in providers() or family == "Claude"):
        return None  # Nothing is known of this model. A server such as vLLM allows all that fits.
    reserved_tokens = answer_tokens(facts.input_tokens) if facts.input_tokens else ANSWER_TOKENS
    return min(facts.output_tokens or reserved_tokens, reserved_tokens)


def _cache_mark(endpoint: Endpoint) -> Json | None:
    """Other providers cache a repeated prefix by themselves. For Gemini, a mark would cause extra calls."""
    if endpoint.provider in _CLAUDE_HOSTS and endpoint.family == "Claude":
        return {"cache_control": {"type": "ephemeral"}}
    if endpoint.takes_cache_breakpoints:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def _response_format(endpoint: Endpoint, prompt: Prompt) -> Json | None:
    """How to ask this provider for the prompt's schema, or None if it has no way."""
    facts = endpoint.facts
    if prompt.schema is None:
        return None
    if endpoint.provider == "deepseek":  # It rejects a schema, and takes JSON mode if the prompt says JSON.
        return {"type": "json_object"} if "json" in str(prompt).lower() else None
    if endpoint.family == "Claude" and endpoint.provider != "openrouter":
        # Without native support LiteLLM would force a tool call, which newer Claude models refuse.
        supported = facts.takes_native_schema
    else:  # A model that the map does not know is tried: vLLM and llama.cpp take a schema.
        supported = facts.takes_schema or endpoint.is_own_server or not facts.provider
    named = {"name": "reply", "strict": True, "schema": _fitted(prompt.schema, _keywords_for(endpoint))}
    return {"type": "json_schema", "json_schema": named} if supported else None


def _keywords_for(endpoint: Endpoint) -> set[str]:
    """The limits in a schema that this provider's strict mode takes. It would refuse a schema with others.

    OpenAI and Anthropic get a pattern in place of a list of choices, because they compile each new schema
    before they answer, and the choices differ in every roundtable.
    """
    if endpoint.is_own_server:
        return _ALL_KEYWORDS
    if endpoint.provider in ("openai", "anthropic"):
        return {"pattern", "minItems"}
    return {"enum", "minItems"} if endpoint.provider in ("gemini", "vertex_ai") else {"enum"}


def _fitted(schema: Mapping[str, Any], keywords: set[str]) -> Json:
    """The schema with only these limits."""
    fitted = {
        name: value
        for name, value in schema.items()
        if name in keywords or name in ("type", "required", "additionalProperties")
    }
    if keywords == _ALL_KEYWORDS:
        if "pattern" in fitted:  # llama.cpp matches the raw JSON, where "." would run past the closing quote.
            fitted["pattern"] = fitted["pattern"].replace(".", r'[^"\\\n]')
    else:
        if "minItems" in fitted:
            fitted["minItems"] = 1
        if len(fitted.get("enum", ())) > MAX_HOSTED_CHOICES:
            del fitted["enum"]
    if "items" in schema:
        fitted["items"] = _fitted(schema["items"], keywords)
    if "properties" in schema:
        fitted["properties"] = {name: _fitted(each, keywords) for name, each in schema["properties"].items()}
    return fitted
