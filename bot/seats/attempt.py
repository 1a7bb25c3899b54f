"""One attempt at a model call: the arguments that it sends, and what its reply amounts to."""

import copy
from typing import TYPE_CHECKING, Any

from bot.config import ModelConfig
from bot.core.domain.model_call import Answer, Cause, Prompt
from bot.core.text.reasoning import clean_text, strip_reasoning
from bot.seats.catalog import OLLAMA, Endpoint
from bot.seats.exchange import Exchange
from bot.seats.failures import AttemptError, attempt_error, broken_connection, rejection, unreadable
from bot.seats.search import citations_in, places_searched, search_arguments

if TYPE_CHECKING:
    from bot.seats.gateway import Completion

ANSWER_TOKENS = 32_000  # Room for reasoning and a long answer.
MAX_ANSWER_CHARS = 200_000
OLLAMA_WINDOW_TOKENS = 16_384
NO_KEY = "no-key"  # Keeps LiteLLM from looking for a key elsewhere, and suits servers that want none.
NO_ANSWER = "The model sent no answer; retry."
MIN_SECRET_CHARS = 6

_ENDING_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason", "blockReason")
_STREAM_ENDS = {"response.completed", "response.incomplete"}


def arguments_for(model: ModelConfig, route: Endpoint, prompt: Prompt, *, search: bool) -> dict[str, Any]:
    said = (("system", prompt.system), ("user", prompt.user))
    arguments = copy.deepcopy(model.params) | {
        "model": f"{route.provider}/{route.name}",
        "messages": [{"role": role, "content": clean_text(text)} for role, text in said if text],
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
    return streamed(arguments) if arguments.get("stream") else arguments


def streamed(arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | {"stream": True, "stream_options": {"include_usage": True}}


def ollama_window(model: ModelConfig) -> int:
    """Ollama's own default is small, and it drops what does not fit without a word."""
    fitted = model.max_input_tokens * 4 // 3 if model.max_input_tokens else OLLAMA_WINDOW_TOKENS
    asked = model.params.get("num_ctx")
    return asked if isinstance(asked, int) else fitted


def fault_in(
    exchange: Exchange, error: Exception | None, route: Endpoint, arguments: dict[str, Any], *, search: bool
) -> AttemptError | None:
    """What kept a whole, readable reply from arriving, if anything did."""
    if exchange.error:
        return broken_connection(exchange)
    # An error can come under HTTP 200, even after a part of the answer.
    reported = (exchange.status or 0) >= 400 or any(each.get("error") for each in exchange.objects)
    if reported or (error and exchange.status is None):
        return rejection(error, exchange, route, _secrets(arguments), search=search)
    # LiteLLM may report "stop" for a stream that merely closed, so look for the provider's own ending.
    ended = exchange.texts(*_ENDING_KEYS) or not _STREAM_ENDS.isdisjoint(exchange.texts("type"))
    if exchange.is_json_stream and not ended and not _holds_nothing(exchange):
        return attempt_error(Cause.CUT_OFF, "The stream closed before the answer ended; retry.", passing=True)
    if error and _holds_nothing(exchange):
        return attempt_error(Cause.EMPTY, NO_ANSWER)
    return unreadable() if exchange.headers.get("content-type", "").startswith("text/html") else None


def judge(completion: "Completion", exchange: Exchange, *, search: bool) -> Answer | AttemptError:
    cost = completion.cost_usd
    if completion.finish == "content_filter" or exchange.texts("refusal", "blockReason"):
        detail = "The model declined to answer; reword the question or use another seat."
        return attempt_error(Cause.REFUSED, detail, cost_usd=cost)
    text = strip_reasoning(completion.text)
    at_limit = completion.finish == "length"
    if not text and at_limit:
        detail = "The model spent its whole length limit on reasoning; raise max_tokens in the seat's params."
        return attempt_error(Cause.EMPTY, detail, cost_usd=cost)
    if not text:
        return attempt_error(Cause.EMPTY, NO_ANSWER, cost_usd=cost)
    citations = citations_in(exchange.objects) if search else ()
    searched = places_searched(exchange.objects, citations) if search else ()
    if search and not searched:
        detail = "The reply shows no sign of a search; retry, or run this seat without search."
        return attempt_error(Cause.NO_SEARCH, detail, cost_usd=cost)
    return Answer(
        text=text[:MAX_ANSWER_CHARS],
        cost_usd=cost,
        truncated=at_limit or len(text) > MAX_ANSWER_CHARS,
        citations=citations,
        searched=searched,
    )


def _holds_nothing(exchange: Exchange) -> bool:
    """Whether the provider counted the tokens of a finished call, and sent no text with them."""
    counted = any(each.get("total_tokens") or each.get("totalTokenCount") for each in exchange.objects)
    return counted and not exchange.texts("content", "text", "delta")


def _secrets(arguments: dict[str, Any]) -> list[str]:
    headers = arguments.get("extra_headers")
    given = [arguments["api_key"], *(headers.values() if isinstance(headers, dict) else ())]
    words = (word for each in given if isinstance(each, str) for word in each.split())
    return [word for word in words if len(word) >= MIN_SECRET_CHARS]
