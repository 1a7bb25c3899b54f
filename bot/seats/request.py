"""The arguments of a LiteLLM call: the prompt and the seat's settings, fitted to the provider and to its errors."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from bot.seats import notices, ollama
from bot.seats.catalog import Endpoint, Json, providers
from bot.seats.failures import AttemptError
from bot.seats.litellm_adapter import OLLAMA
from bot.seats.reasoning import clean_text
from bot.seats.search import search_arguments
from bot.table.model_call import Cause, Prompt
from bot.text import templates

ANSWER_TOKENS = 32_000  # Room for reasoning and a long answer.
MAX_HOSTED_CHOICES = 80  # Azure allows 500 in all lists of a schema, and a form has up to six such lists.
MIN_ANSWER_TOKENS = 1024
FREE_TIER_ANSWER_TOKENS = 4096  # Half of Groq's free 8,000 tokens a minute, so that another call fits too.
BALANCE_SHARE = 0.9  # Other seats spend from the same balance meanwhile.

_NEEDS_STREAM = re.compile(r"only supports? stream|stream(ing)? is required|for non-streaming", re.I)
_ABOUT_LIMIT = re.compile(r"max.?(completion.|output.|new.)?tokens", re.I)
_ABOUT_EFFORT = re.compile("reason|think|effort", re.I)  # Providers have many names for it.
_ABOUT_SCHEMA = re.compile(r"schema|response.format|grammar|requested parameters", re.I)
_NO_MORE_PICTURES = re.compile(r"too many images|support image", re.I)
_PICTURE_LIMIT = re.compile(r"(?:up to|at most|max(?:imum)?)\D{1,20}(\d+)", re.I)
_AFFORDABLE = re.compile(r"can only afford (\d+)")  # OpenRouter.
_OVER_A_MINUTE = re.compile(r"Limit (\d+), Requested (\d+)")  # Groq counts the length limit as requested.

_LIMIT_PARAMS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}
_NO_LIMIT_BY_DEFAULT = ("openai", "azure", "gemini", "xai", OLLAMA)
_ALL_KEYWORDS = {"enum", "pattern", "minItems", "maxItems"}
# Ollama's defaults favour varied wording, so that a model misspells the words and numbers that it should copy.
_OLLAMA_FORM_SAMPLING = {"temperature": 0.1, "repeat_penalty": 1.0}
_CLAUDE_HOSTS = ("anthropic", "bedrock", "vertex_ai", "openrouter")


class Request:
    """What one call sends. The choices that the bot made may change from one attempt to the next."""

    def __init__(self, endpoint: Endpoint, prompt: Prompt, *, search: bool) -> None:
        params = endpoint.model.params
        self.endpoint = endpoint
        self.prompt = prompt
        self.search = search
        # From Ollama's streams, LiteLLM drops <think> tags but not the reasoning between them.
        self.can_stream = endpoint.provider != OLLAMA
        self.stream = bool(params.get("stream")) and self.can_stream
        self.max_tokens = _max_tokens(endpoint) if _LIMIT_PARAMS.isdisjoint(params) else None
        self.effort = lowest_effort(endpoint) if prompt.is_simple else None
        self.response_format = None if "response_format" in params else _response_format(endpoint, prompt)
        self.cache_mark = _cache_mark(endpoint)  # What marks the end of the cached prefix.
        self.pictures = prompt.images if endpoint.sees_pictures else ()
        self.paused_content: list[Json] = []  # Claude's reply so far, sent back to continue a paused search.

    def fall_back(self, error: AttemptError) -> list[str]:
        """Make the change that the error points to, if there is one. Returns the names of what changed.

        A fallback undoes only what the bot itself added to the request, or leaves out pictures, which the answer says.
        """
        before, words = dict(vars(self)), error.words
        is_rejected, is_too_long = error.cause is Cause.BAD_REQUEST, error.cause is Cause.TOO_LONG
        # Given a schema, LM Studio files a reasoning model's whole reply as reasoning.
        is_empty = isinstance(error.detail, notices.NoAnswer)
        if not self.stream and _NEEDS_STREAM.search(words):
            self.stream = True
        elif self.max_tokens and (allowed := _allowed_tokens(self.max_tokens, words)) is not None:
            if MIN_ANSWER_TOKENS <= allowed < self.max_tokens:
                self.max_tokens = allowed
        elif self.max_tokens and (is_rejected or is_too_long) and _ABOUT_LIMIT.search(words):
            self.max_tokens = None
        elif self.effort and is_rejected and (_ABOUT_EFFORT.search(words) or not self.response_format):
            self.effort = None
        elif self.cache_mark and is_rejected and "cach" in words.lower():
            self.cache_mark = None
        elif self.pictures and (
            (is_rejected and "image" in words.lower()) or _NO_MORE_PICTURES.search(words)
        ):
            taken = int(limit[1]) if (limit := _PICTURE_LIMIT.search(words)) else 0
            self.pictures = self.pictures[:taken] if taken < len(self.pictures) else ()
        elif self.response_format and (is_rejected or is_empty or _ABOUT_SCHEMA.search(words)):
            self.response_format = None
        return [name for name, value in vars(self).items() if value != before[name]]

    @property
    def limit_tokens(self) -> int | None:
        """The most tokens that an answer can have, if that is known."""
        configured = (value for name, value in self.endpoint.model.params.items() if name in _LIMIT_PARAMS)
        return next(configured, self.max_tokens) or self.endpoint.facts.max_output_tokens or None

    def arguments(self) -> Json:
        endpoint, model = self.endpoint, self.endpoint.model
        arguments: Json = model.params | {
            "model": f"{endpoint.provider}/{endpoint.name}",
            "messages": self._messages(),
            "api_base": endpoint.base,
            "api_key": endpoint.api_key,
            "max_retries": 0,
        }
        arguments.pop("web_search_options", None)  # It only tunes a search that was asked for.
        arguments.pop("stream", None)
        if model.base_model and not endpoint.is_own_server:  # LiteLLM would put a price on its calls.
            arguments["base_model"] = endpoint.listed_as or model.base_model
        if self.search:
            arguments = _merged(arguments, search_arguments(endpoint) or {})
        if self.stream:
            arguments |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.max_tokens:
            arguments["max_tokens"] = self.max_tokens
        if self.effort:
            arguments["reasoning_effort"] = self.effort
        if self.response_format:
            arguments["response_format"] = self.response_format
        # LiteLLM rewrites its arguments in place.
        return copy.deepcopy(_merged(arguments, self._provider_arguments()))

    def _provider_arguments(self) -> Json:
        endpoint, model = self.endpoint, self.endpoint.model
        if endpoint.provider == OLLAMA:
            # With these two, Ollama rejects a prompt that does not fit. By default it drops the start of it.
            whole_prompt = {
                "num_ctx": ollama.window(model),
                "extra_body": {"truncate": False, "shift": False},
            }
            sampling = _OLLAMA_FORM_SAMPLING if self.response_format else {}
            return whole_prompt | {name: model.params.get(name, value) for name, value in sampling.items()}
        added: Json = {}
        if endpoint.provider == "openrouter" and self.response_format:
            # Otherwise OpenRouter may pick a host that ignores the schema.
            added["extra_body"] = {"provider": {"require_parameters": True}}
        by_responses = endpoint.name.startswith("responses/") or endpoint.facts.mode == "responses"
        if endpoint.provider in ("openai", "azure") and (self.search or by_responses):
            added["store"] = False  # Unlike a chat completion, a response is kept by OpenAI by default.
        if endpoint.takes_cache_breakpoints and self.cache_mark:
            # By default these models cache every prompt whole, at a surcharge, although none comes twice.
            added["prompt_cache_options"] = model.params.get("prompt_cache_options", {"mode": "explicit"})
        return added

    def _messages(self) -> list[Json]:
        messages: list[Json] = []
        if system := self.prompt.system:
            # LiteLLM sends a plain string as `instructions`, which would replace a preset's own search prompt.
            content = [_text_part(system)] if self.endpoint.is_perplexity_preset else clean_text(system)
            messages.append({"role": "system", "content": content})
        messages.append({"role": "user", "content": self._user_content()})
        if self.paused_content:
            messages.append({"role": "assistant", "content": self.paused_content})
        return messages

    def _user_content(self) -> str | list[Json]:
        """One string where that is enough, because some servers take nothing else."""
        # The pictures stand first, so that they are cached with the packet that they belong to.
        parts: list[Json] = [{"type": "image_url", "image_url": {"url": url}} for url in self.pictures]
        rest, sent, given = self.prompt.user, len(self.pictures), len(self.prompt.images)
        if self.cache_mark and self.prompt.cached_prefix:
            parts.append(_text_part(self.prompt.cached_prefix) | self.cache_mark)
            rest = rest.removeprefix(self.prompt.cached_prefix)
        if 0 < sent < given:
            rest += "\n\n" + templates.prompt("table/some-pictures", sent=str(sent), all=str(given))
        if not parts:
            return clean_text(rest)
        return [*parts, _text_part(rest)] if rest.strip() else parts


def lowest_effort(endpoint: Endpoint) -> str | None:
    """The effort for a simple prompt. None leaves it to the seat's own params, or to a model that takes none.

    Some models reason only if they are sent an effort, so that even the lowest would cost more.
    """
    facts = endpoint.facts
    if _ABOUT_EFFORT.search(str(endpoint.model.params)) or endpoint.is_own_server:
        return None
    if not facts.supports_reasoning or endpoint.family == "Mistral":
        return None
    if endpoint.family == "Claude":
        return "low" if facts.thinking_always_on or facts.thinking_on_by_default else None
    return facts.lowest_effort or ("low" if endpoint.family in ("GPT", "Gemini", "Grok") else None)


def answer_tokens(window_tokens: int) -> int:
    """How much of a context window is kept free for the answer."""
    return min(window_tokens // 4, ANSWER_TOKENS)


def _allowed_tokens(max_tokens: int, words: str) -> int | None:
    """The length limit that the account's balance or rate limit would allow, if the error says."""
    if affordable := _AFFORDABLE.search(words):
        return int(int(affordable[1]) * BALANCE_SHARE)
    if over := _OVER_A_MINUTE.search(words):
        return min(max_tokens - (int(over[2]) - int(over[1])), FREE_TIER_ANSWER_TOKENS)
    return None


def _merged(given: Json, added: Json) -> Json:
    """Add arguments, and keep the other keys of a table such as the seat's own `extra_body`."""
    tables = [name for name in added if isinstance(added[name], dict) and isinstance(given.get(name), dict)]
    return given | added | {name: _merged(given[name], added[name]) for name in tables}


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": clean_text(text)}


def _max_tokens(endpoint: Endpoint) -> int | None:
    """Without a limit, Groq and Bedrock stop after a few thousand tokens, and OpenRouter reserves dollars."""
    window, longest = endpoint.facts.max_input_tokens, endpoint.facts.max_output_tokens
    provider, family = endpoint.provider, endpoint.family
    if provider in _NO_LIMIT_BY_DEFAULT or (provider, family) == ("vertex_ai", "Gemini"):
        return None
    if not (longest or provider in providers() or family == "Claude"):
        return None  # Nothing is known of this model. A server such as vLLM allows all that fits.
    reserved_tokens = answer_tokens(window) if window else ANSWER_TOKENS
    return min(longest or reserved_tokens, reserved_tokens)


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
        supported = facts.supports_native_structured_output
    else:  # A model that the map does not know is tried: vLLM and llama.cpp take a schema.
        supported = facts.supports_response_schema or endpoint.is_own_server or not facts.litellm_provider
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
