"""One attempt at a model call: what its reply amounts to."""

from typing import TYPE_CHECKING, Any

from bot.core.domain.model_call import Answer, Cause
from bot.core.notices import model_calls
from bot.core.text.reasoning import clean_text, strip_reasoning
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange
from bot.seats.failures import AttemptError, attempt_error, broken_connection, rejection, unreadable
from bot.seats.search import citations_in, places_searched

if TYPE_CHECKING:
    from bot.seats.gateway import Completion

MAX_ANSWER_CHARS = 200_000
MAX_MODEL_NAME_CHARS = 100
MIN_SECRET_CHARS = 6

_ENDING_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason", "blockReason")
_STREAM_ENDS = {"response.completed", "response.incomplete"}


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
        return attempt_error(Cause.CUT_OFF, model_calls.StreamClosedEarly(), passing=True)
    if error and _holds_nothing(exchange):
        return attempt_error(Cause.EMPTY, model_calls.NoAnswer())
    return unreadable() if exchange.headers.get("content-type", "").startswith("text/html") else None


def judge(completion: "Completion", exchange: Exchange, *, search: bool) -> Answer | AttemptError:
    cost = completion.cost_usd
    if completion.finish == "content_filter" or exchange.texts("refusal", "blockReason"):
        return attempt_error(Cause.REFUSED, model_calls.Declined(), cost_usd=cost)
    text = strip_reasoning(completion.text)
    at_limit = completion.finish == "length"
    if not text and at_limit:
        return attempt_error(Cause.EMPTY, model_calls.OnlyReasoning(), cost_usd=cost)
    if not text:
        return attempt_error(Cause.EMPTY, model_calls.NoAnswer(), cost_usd=cost)
    citations = citations_in(exchange.objects) if search else ()
    searched = places_searched(exchange.objects, citations) if search else ()
    if search and not searched:
        return attempt_error(Cause.NO_SEARCH, model_calls.NoSignOfSearch(), cost_usd=cost)
    return Answer(
        text=text[:MAX_ANSWER_CHARS],
        cost_usd=cost,
        truncated=at_limit or len(text) > MAX_ANSWER_CHARS,
        citations=citations,
        searched=searched,
        model=_answering_model(exchange),
        input_tokens=completion.input_tokens,
        output_tokens=completion.output_tokens,
    )


def _answering_model(exchange: Exchange) -> str | None:
    """The name in the provider's own reply. LiteLLM may put the name that was asked for in its place."""
    names = exchange.texts("model", "modelVersion")
    return " ".join(clean_text(names[-1]).split())[:MAX_MODEL_NAME_CHARS] if names else None


def _holds_nothing(exchange: Exchange) -> bool:
    """Whether the provider counted the tokens of a finished call, and sent no text with them."""
    counted = any(each.get("total_tokens") or each.get("totalTokenCount") for each in exchange.objects)
    return counted and not exchange.texts("content", "text", "delta")


def _secrets(arguments: dict[str, Any]) -> list[str]:
    headers = arguments.get("extra_headers")
    given = [arguments["api_key"], *(headers.values() if isinstance(headers, dict) else ())]
    words = (word for each in given if isinstance(each, str) for word in each.split())
    return [word for word in words if len(word) >= MIN_SECRET_CHARS]
