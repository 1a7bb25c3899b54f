"""A failed attempt at a model call: its cause, and advice that a person can act on."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

import aiohttp

from bot.core.notice import Notice
from bot.seats import notices as errors
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange, Oversized
from bot.seats.notices import ConnectionDropped, EndlessAnswer, NoSecureConnection, NotAnAnswer, NotReached
from bot.seats.reasoning import clean_text
from bot.table.model_call import Cause, Failure

MAX_QUOTED_CHARS = 300

_KEY_LIKE = re.compile(r"(?<=://)[^/\s]+@|\b(?:sk|xai|gsk|pplx)[-_][\w*.-]{6,}|\w{28,}|\S*\*{3,}\S*")
_NEVER_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)

MAX_READ_CHARS = 4000

Diagnosis = tuple[Cause, type[errors.ProviderError]]

_BAD_KEY: Diagnosis = (Cause.BAD_KEY, errors.KeyRejected)
_NO_CREDIT: Diagnosis = (Cause.NO_CREDIT, errors.NoCredit)
_NO_MODEL: Diagnosis = (Cause.UNKNOWN_MODEL, errors.NoSuchModel)
_TOO_LONG: Diagnosis = (Cause.TOO_LONG, errors.PromptTooLong)

# Providers disagree on status codes (an empty account is 400, 402, 403 or 429), so their words come first.
# The first pattern that matches wins.
_BY_WORDS: dict[str, Diagnosis] = {
    r"can only afford": (Cause.NO_CREDIT, errors.LowCredit),
    r"\blimit: 0\b": (Cause.NO_CREDIT, errors.NoQuota),
    r"request too large.{0,300}per min": (Cause.RATE_LIMIT, errors.OverTokensPerMinute),
    r"data policy": (Cause.BAD_REQUEST, errors.DataPolicy),
    r"unsupported_country|(territory|location|country|region)( is)? not supported|"
    r"(available|supported) in your (country|region|location)": (Cause.BAD_REQUEST, errors.RegionBlocked),
    r"no module named|pip install": (Cause.BAD_REQUEST, errors.NeedsPackage),
    r"insufficient.(quota|credit|balance|funds)|credit balance|credits are depleted|billing_error|"
    r"spending limit|(have any|available|more) credits|usage limits|arrearage": _NO_CREDIT,
    r"api.?key (not valid|expired)|(invalid|incorrect).(x-)?api.?key|api_key_invalid": _BAD_KEY,
    r"context.(length|window|size)|(prompt|input) is too long|input token count|maximum prompt length|"
    r"request.too.large": _TOO_LONG,
    r"model_not_found|not a valid model|(invalid|unknown).model|model.{0,80} not exist": _NO_MODEL,
    r"content.(policy|filter|management)|usage polic|flagged|data_inspection_failed": (
        Cause.REFUSED,
        errors.ContentBlocked,
    ),
}
_BY_STATUS: dict[int, Diagnosis] = {
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: _BAD_KEY,
    404: _NO_MODEL,
    408: (Cause.TIMEOUT, errors.GaveUp),
    413: _TOO_LONG,
    429: (Cause.RATE_LIMIT, errors.RateLimited),
    504: (Cause.TIMEOUT, errors.GaveUp),
    524: (Cause.TIMEOUT, errors.GaveUp),
}
_MINIMAX_STATUSES = {1001: 408, 1002: 429, 1004: 401, 1008: 402, 1039: 413, 2013: 400, 2049: 401}
_GATEWAY_TIMEOUTS = (504, 524)  # A proxy stopped waiting, and the model behind it went on working.
_TEMPORARY = (errors.RateLimited, errors.GaveUp, errors.ServerFault)
_OVERLOADED = re.compile(r"overloaded|high demand", re.IGNORECASE)


@dataclass(frozen=True)
class AttemptError:
    """A failed attempt, and what it says about the next one."""

    failure: Failure
    temporary: bool = False  # The same request may succeed later.
    busy: bool = False  # The provider is overloaded or limits this key, which takes a while to pass.
    lost: bool = False  # The model was probably run, and charged for, but its reply did not arrive.
    wait_s: float | None = None  # How long the provider asked us to wait.
    words: str = field(default="", repr=False)  # All that the provider said. It may hold a key.


def attempt_error(
    cause: Cause, detail: Notice | None, *, temporary: bool = False, lost: bool = False
) -> AttemptError:
    return AttemptError(Failure(cause=cause, detail=detail), temporary=temporary, lost=lost)


def not_an_answer() -> AttemptError:
    return attempt_error(Cause.PROVIDER_ERROR, NotAnAnswer())


def broken_connection(exchange: Exchange) -> AttemptError:
    if isinstance(exchange.error, Oversized):
        return attempt_error(Cause.CUT_OFF, EndlessAnswer(), lost=True)
    if isinstance(exchange.error, aiohttp.ClientSSLError):
        return attempt_error(Cause.UNREACHABLE, NoSecureConnection())
    if isinstance(exchange.error, _NEVER_CONNECTED):
        return attempt_error(Cause.UNREACHABLE, NotReached(), temporary=True)
    return attempt_error(Cause.CUT_OFF, ConnectionDropped(), temporary=True, lost=True)


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """A provider's words, on one short line and without keys, whole or partly masked."""
    for secret in secrets:
        text = text.replace(secret, "…")
    line = " ".join(_KEY_LIKE.sub("…", clean_text(text)).split()).rstrip(".")
    return line if len(line) <= MAX_QUOTED_CHARS else f"{line[:MAX_QUOTED_CHARS]}…"


def reports_error(exchange: Exchange) -> bool:
    """An error can come under HTTP 200, even after a part of the answer."""
    return (exchange.status or 0) >= 400 or any(map(_is_error, exchange.documents))


def rejection(
    error: Exception | None, exchange: Exchange, endpoint: Endpoint, secrets: Iterable[str], *, search: bool
) -> AttemptError:
    """Explain an error reply, or an exception that LiteLLM raised before it sent anything."""
    was_sent = exchange.status is not None
    status = _status(exchange) if was_sent else getattr(error, "status_code", 400)
    messages = _messages(exchange) if was_sent else [str(error).partition("\n")[0]]
    words = " ".join([*messages, *exchange.texts("code", "type", "reason")])[:MAX_READ_CHARS]
    cause, notice = _diagnose(status, words, search)
    if notice is errors.KeyRejected and endpoint.is_elsewhere and not endpoint.key:
        notice = errors.KeyWithheld
    if notice is errors.KeyRejected and endpoint.is_cloud and not endpoint.key:
        notice = errors.RoleRejected
    if notice is errors.KeyRejected and endpoint.provider == "dashscope":
        notice = errors.KeyOfAnotherRegion
    detail = notice(
        model=endpoint.name,
        key_variable=endpoint.key_variable or f"{endpoint.provider.upper()}_API_KEY",
        said=scrubbed(messages[0][:MAX_READ_CHARS], secrets) if messages else f"HTTP {status}",
    )
    return AttemptError(
        Failure(cause=cause, detail=detail),
        temporary=was_sent and notice in _TEMPORARY,
        busy=status in (429, 529) or bool(_OVERLOADED.search(words)),
        lost=was_sent and status in _GATEWAY_TIMEOUTS,
        wait_s=_asked_wait(exchange),
        words=words,
    )


def _is_error(document: object) -> bool:
    """Only these places count. Azure nests an `error` elsewhere, to say that a whole answer is unfiltered."""
    match document:
        case {"type": "error"} | {"status": "failed" | "cancelled", "output": _}:
            return True
        case {"error": error} if error:
            return True
        case {"base_resp": {"status_code": code}} if code:  # MiniMax.
            return True
        case {"choices": [{"error": error}, *_]}:  # OpenRouter.
            return bool(error)
        case {"response": response}:  # An event in a Responses API stream.
            return _is_error(response)
    return False


def _status(exchange: Exchange) -> int:
    """The HTTP status, or for an error under HTTP 200, the status that the error stands for."""
    if exchange.status and exchange.status >= 400:
        return exchange.status
    for each in exchange.objects:
        match each:
            case {"code": int(code)}:
                return code
            case {"status_code": int(code), "status_msg": _} if code:
                return _MINIMAX_STATUSES.get(code, 500)
    return 500


def _messages(exchange: Exchange) -> list[str]:
    messages = exchange.texts("message", "Message", "error", "detail", "status_msg")
    # OpenRouter's own message is only "Provider returned error". The cause is in `raw`, often as JSON.
    if messages and (upstream := next(iter(exchange.texts("raw")), None)):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            upstream = json.loads(upstream)["error"]["message"]
        messages[0] += f": {upstream}"
    return messages


def _diagnose(status: int, words: str, search: bool) -> Diagnosis:
    for pattern, diagnosis in _BY_WORDS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return diagnosis
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500:
        return Cause.PROVIDER_ERROR, errors.ServerFault
    if search and re.search("search|tool|grounding", words, re.IGNORECASE):
        return Cause.NO_SEARCH, errors.SearchRejected
    return Cause.BAD_REQUEST, errors.RequestRejected


def _asked_wait(exchange: Exchange) -> float | None:
    # Gemini puts it in the body, as "37s".
    asked = exchange.headers.get("retry-after") or next(iter(exchange.texts("retryDelay")), "")
    if re.fullmatch(r"\d+(\.\d+)?s?", asked):
        return float(asked.removesuffix("s"))
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except ValueError:
        return None
