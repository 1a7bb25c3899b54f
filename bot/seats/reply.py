"""What one reply amounts to: an answer, or a reason why it is none."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.core.domain.model_call import Answer, Cause
from bot.core.notices import model_calls
from bot.core.text.reasoning import clean_text, strip_reasoning
from bot.seats.answer_text import answer_text
from bot.seats.catalog import Endpoint, Json
from bot.seats.exchange import Exchange
from bot.seats.failures import AttemptError, attempt_error, broken_connection, not_an_answer
from bot.seats.rejections import rejection, reports_error
from bot.seats.search import citations_in, places_searched

if TYPE_CHECKING:
    from bot.seats.litellm_adapter import Completion

MAX_ANSWER_CHARS = 200_000
MAX_NAME_CHARS = 100
MIN_SECRET_CHARS = 6

_ENDING_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason", "blockReason")
_STREAM_ENDS = {"response.completed", "response.incomplete", "message_stop"}
_DONE_EVENT = re.compile(rb"\ndata: ?\[DONE\]")
# LiteLLM reports all of these finish reasons as "stop".
_BAD_ENDING = re.compile(
    r"error(?!_toxic)|fail|abort|cancel|interrupt|timeout|insufficient|malformed|too_many|unexpected|missing",
    re.IGNORECASE,
)


def fault_in(
    exchange: Exchange, error: Exception | None, endpoint: Endpoint, arguments: Json, *, search: bool
) -> AttemptError | None:
    """What kept a whole, readable reply from arriving, if anything did. `error` is what LiteLLM raised."""
    if exchange.error:
        return broken_connection(exchange)
    if reports_error(exchange) or (error and exchange.status is None):
        return rejection(error, exchange, endpoint, _secrets(arguments), search=search)
    endings = exchange.texts(*_ENDING_KEYS)
    if bad := next(filter(_BAD_ENDING.search, endings), None):
        return attempt_error(Cause.CUT_OFF, model_calls.EndedInError(reason=_name(bad)), temporary=True)
    # LiteLLM may report "stop" for a stream that merely closed, so look for the provider's own ending.
    if exchange.is_json_stream and not (endings or _has_last_event(exchange) or _holds_nothing(exchange)):
        return attempt_error(Cause.CUT_OFF, model_calls.StreamClosedEarly(), temporary=True, lost=True)
    if error and _holds_nothing(exchange):
        return attempt_error(Cause.EMPTY, model_calls.NoAnswer())
    return not_an_answer() if exchange.headers.get("content-type", "").startswith("text/html") else None


def is_paused(exchange: Exchange) -> bool:
    """Whether Claude stopped in the middle of a long search, and waits to be told to go on."""
    return "pause_turn" in exchange.texts("stop_reason")


def answer_in(
    completion: "Completion",
    exchanges: Sequence[Exchange],
    paused_content: Sequence[Json],
    *,
    search: bool,
    limit_tokens: int | None,
) -> Answer | AttemptError:
    """`exchanges` are the replies that paused, if any did, and then the one that `completion` came from."""
    last = exchanges[-1]
    if completion.finish == "content_filter" or last.texts("refusal", "blockReason"):
        return attempt_error(Cause.REFUSED, model_calls.Declined())
    own_text = answer_text(last, paused_content)
    text = strip_reasoning(completion.text if own_text is None else own_text)
    is_cut = completion.finish == "length" or len(text) > MAX_ANSWER_CHARS
    at_limit = (
        is_cut or completion.output_tokens == limit_tokens
    )  # Some gateways say "stop" whatever happened.
    if not text:
        return attempt_error(Cause.EMPTY, model_calls.OnlyReasoning() if at_limit else model_calls.NoAnswer())
    objects = [each for exchange in exchanges for each in exchange.objects] if search else []
    citations = citations_in(objects)
    searched = places_searched(objects, citations)
    if search and not searched:
        return attempt_error(Cause.NO_SEARCH, model_calls.NoSignOfSearch())
    # LiteLLM may replace the model's name with the one that was asked for, so read the provider's own.
    names = last.texts("model", "modelVersion")
    return Answer(
        text=text[:MAX_ANSWER_CHARS],
        truncated=at_limit,
        truncation_is_guess=at_limit and not is_cut,
        citations=citations,
        searched=searched,
        model=_name(names[-1]) if names else None,
    )


def _name(text: str) -> str:
    return " ".join(clean_text(text).split())[:MAX_NAME_CHARS]


def _has_last_event(exchange: Exchange) -> bool:
    """Whether a stream ended as its format says. Some gateways give no finish reason on any chunk."""
    return bool(_DONE_EVENT.search(exchange.body) or _STREAM_ENDS.intersection(exchange.texts("type")))


def _holds_nothing(exchange: Exchange) -> bool:
    """Whether the provider counted the tokens of a finished call, and sent no text with them."""
    counted = any(each.get("total_tokens") or each.get("totalTokenCount") for each in exchange.objects)
    return counted and not exchange.texts("content", "text", "delta")


def _secrets(arguments: Json) -> list[str]:
    headers = arguments.get("extra_headers")
    given = [arguments["api_key"], *(headers.values() if isinstance(headers, dict) else ())]
    words = (word for each in given if isinstance(each, str) for word in each.split())
    return [word for word in words if len(word) >= MIN_SECRET_CHARS]
