"""From what a provider sent, or did not send, to a cause that a person can act on."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import aiohttp

from bot.core.domain.model_call import Cause, Failure
from bot.core.text.reasoning import clean_text
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange, Oversized

MAX_QUOTED_CHARS = 200
MAX_READ_CHARS = 4000

# Providers disagree on status codes (an empty account is 400, 402, 403 or 429), so their words come first.
_WORDS = {
    Cause.NO_CREDIT: r"insufficient.(quota|credit|balance|funds)|credit balance|credits are depleted|"
    r"billing_error|spending limit|(have any|available|more) credits|usage limits|arrearage",
    Cause.BAD_KEY: r"api.?key (not valid|expired)|(invalid|incorrect).(x-)?api.?key|api_key_invalid",
    Cause.TOO_LONG: r"context.(length|window|size)|(prompt|input) is too long|input token count|"
    r"maximum prompt length|request.too.large",
    Cause.UNKNOWN_MODEL: r"model_not_found|not a valid model|(invalid|unknown).model|model.{0,80} not exist",
    Cause.REFUSED: r"content.(policy|filter|management)|usage polic|flagged|data_inspection_failed",
}
_STATUSES = {
    401: Cause.BAD_KEY,
    402: Cause.NO_CREDIT,
    403: Cause.BAD_KEY,
    404: Cause.UNKNOWN_MODEL,
    408: Cause.TIMEOUT,
    413: Cause.TOO_LONG,
    429: Cause.RATE_LIMIT,
}
_ADVICE = {
    Cause.BAD_KEY: "The provider did not accept the key; put one that may use this model in {key}.",
    Cause.NO_CREDIT: "The account behind {key} has no credit left; add some or raise its spending limit.",
    Cause.UNKNOWN_MODEL: "The provider has no model called {model} for this key; check model and api_base.",
    Cause.RATE_LIMIT: "The provider is limiting this key's requests; retry in a few minutes.",
    Cause.TIMEOUT: "The provider gave up before the model finished; retry.",
    Cause.TOO_LONG: "The prompt is more than {model} takes; use fewer sources, or set its max_input_tokens.",
    Cause.REFUSED: "The provider's content rules blocked the request; reword it or use another seat.",
    Cause.PROVIDER_ERROR: "The provider had a fault of its own ({said}); retry later.",
    Cause.BAD_REQUEST: "The request was not accepted ({said}); check the seat's model and params.",
    Cause.NO_SEARCH: "The provider would not search with {model} ({said}); run this seat without search.",
}
_PASSING = (Cause.RATE_LIMIT, Cause.TIMEOUT, Cause.PROVIDER_ERROR)
_NEEDS_STREAM = re.compile(r"only supports? stream|stream(ing)? is required|for non-streaming", re.I)
_KEY_LIKE = re.compile(r"(?<=://)[^/\s]+@|\b(?:sk|xai|gsk|pplx)[-_][\w*.-]{6,}|\w{28,}|\S*\*{3,}\S*")


@dataclass(frozen=True)
class AttemptError:
    """A failed attempt, and whether another may do better."""

    failure: Failure
    passing: bool = False
    wait_s: float | None = None  # As long as the provider asked for.
    needs_stream: bool = False


def attempt_error(
    cause: Cause, detail: str, *, passing: bool = False, cost_usd: float | None = None
) -> AttemptError:
    return AttemptError(Failure(cause=cause, detail=detail, cost_usd=cost_usd), passing)


def unreadable() -> AttemptError:
    return attempt_error(
        Cause.PROVIDER_ERROR, "The reply was not a model's answer; check the seat's api_base."
    )


def broken_connection(exchange: Exchange) -> AttemptError:
    if isinstance(exchange.error, Oversized):
        return attempt_error(
            Cause.CUT_OFF, "The answer would not end; retry, or set max_tokens in the seat's params."
        )
    if isinstance(exchange.error, aiohttp.ClientSSLError):
        detail = "No secure connection could be made; check api_base, or name your CA in SSL_CERT_FILE."
        return attempt_error(Cause.UNREACHABLE, detail)
    if exchange.status is None:
        detail = "The provider could not be reached; check the network and the seat's api_base."
        return attempt_error(Cause.UNREACHABLE, detail, passing=True)
    return attempt_error(
        Cause.CUT_OFF, "The connection dropped before the answer ended; retry.", passing=True
    )


def rejection(
    error: Exception | None, exchange: Exchange, route: Endpoint, secrets: Iterable[str], *, search: bool
) -> AttemptError:
    """Explain an error reply, or an exception that LiteLLM raised before it sent anything."""
    status = exchange.status or getattr(error, "status_code", 400)
    messages = exchange.texts("message", "error", "detail")
    if status < 400:  # OpenRouter, and any stream, may send an error inside a 200.
        status = next((each["code"] for each in exchange.objects if isinstance(each.get("code"), int)), 500)
    if exchange.status is None:
        messages = [str(error).partition("\n")[0]]
    words = " ".join([*messages, *exchange.texts("code", "type", "reason")])[:MAX_READ_CHARS]
    cause = _cause(status, words, search)
    said = scrubbed(messages[0][:MAX_READ_CHARS], secrets) if messages else f"HTTP {status}"
    key = route.key_variable or "the provider's key variable"
    detail = _ADVICE[cause].format(key=key, model=route.name, said=said)
    failure = Failure(cause=cause, detail=detail)
    passing = cause in _PASSING and exchange.status is not None
    return AttemptError(failure, passing, _asked_wait(exchange), bool(_NEEDS_STREAM.search(words)))


def _cause(status: int, words: str, search: bool) -> Cause:
    for cause, pattern in _WORDS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return cause
    if status in _STATUSES:
        return _STATUSES[status]
    if status >= 500:
        return Cause.PROVIDER_ERROR
    return (
        Cause.NO_SEARCH if search and re.search("search|tool|grounding", words, re.I) else Cause.BAD_REQUEST
    )


def _asked_wait(exchange: Exchange) -> float | None:
    # Gemini puts it in the body, as "37s".
    asked = exchange.headers.get("retry-after") or next(iter(exchange.texts("retryDelay")), "")
    if re.fullmatch(r"\d+(\.\d+)?s?", asked):
        return float(asked.removesuffix("s"))
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except ValueError:
        return None


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """A provider's words, on one short line and without keys, whole or partly masked."""
    for secret in secrets:
        text = text.replace(secret, "…")
    return " ".join(_KEY_LIKE.sub("…", clean_text(text)).split())[:MAX_QUOTED_CHARS].rstrip(".")
