"""From what a provider sent, or did not send, to a cause that a person can act on."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import aiohttp

from bot.core.domain.model_call import Cause, Failure
from bot.core.notices import Notice, model_calls, provider_errors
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
_ADVICE: dict[Cause, type[provider_errors.ProviderError]] = {
    Cause.BAD_KEY: provider_errors.KeyRejected,
    Cause.NO_CREDIT: provider_errors.NoCredit,
    Cause.UNKNOWN_MODEL: provider_errors.NoSuchModel,
    Cause.RATE_LIMIT: provider_errors.RateLimited,
    Cause.TIMEOUT: provider_errors.GaveUp,
    Cause.TOO_LONG: provider_errors.PromptTooLong,
    Cause.REFUSED: provider_errors.ContentBlocked,
    Cause.PROVIDER_ERROR: provider_errors.ServerFault,
    Cause.BAD_REQUEST: provider_errors.RequestRejected,
    Cause.NO_SEARCH: provider_errors.SearchRejected,
}
_ABOUT_SCHEMA = re.compile(r"schema|response.format|grammar|requested parameters", re.I)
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
    may_be_the_schema: bool = False  # Whether the same request might succeed without its JSON schema.


def attempt_error(
    cause: Cause, detail: Notice, *, passing: bool = False, cost_usd: float | None = None
) -> AttemptError:
    return AttemptError(Failure(cause=cause, detail=detail, cost_usd=cost_usd), passing)


def unreadable() -> AttemptError:
    return attempt_error(Cause.PROVIDER_ERROR, model_calls.NotAnAnswer())


def broken_connection(exchange: Exchange) -> AttemptError:
    if isinstance(exchange.error, Oversized):
        return attempt_error(Cause.CUT_OFF, model_calls.EndlessAnswer())
    if isinstance(exchange.error, aiohttp.ClientSSLError):
        return attempt_error(Cause.UNREACHABLE, model_calls.NoSecureConnection())
    if exchange.status is None:
        return attempt_error(Cause.UNREACHABLE, model_calls.NotReached(), passing=True)
    return attempt_error(Cause.CUT_OFF, model_calls.ConnectionDropped(), passing=True)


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
    key = route.key_variable or f"{route.provider.upper()}_API_KEY"
    detail = _ADVICE[cause](key_variable=key, model=route.name, said=said)
    failure = Failure(cause=cause, detail=detail)
    passing = cause in _PASSING and exchange.status is not None
    needs_stream = bool(_NEEDS_STREAM.search(words))
    may_be_the_schema = cause is Cause.BAD_REQUEST or bool(_ABOUT_SCHEMA.search(words))
    return AttemptError(failure, passing, _asked_wait(exchange), needs_stream, may_be_the_schema)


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
