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
from bot.seats import notices
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange, Oversized
from bot.seats.reasoning import clean_line, clean_text
from bot.table.model_call import Cause

MAX_READ_CHARS = 4000
MAX_QUOTED_CHARS = 300
MAX_NAME_CHARS = 100
MIN_SECRET_CHARS = 6

_KEY_LIKE = re.compile(r"(?<=://)[^/\s]+@|\b(?:sk|xai|gsk|pplx)[-_][\w*.-]{6,}|\w{28,}|\S*\*{3,}\S*")
_NEVER_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)

_ENDING_KEYS = ("finish_reason", "stop_reason", "finishReason", "stopReason", "done_reason", "blockReason")
_STREAM_ENDS = {"response.completed", "response.incomplete", "message_stop"}
_DONE_EVENT = re.compile(rb"\ndata: ?\[DONE\]")
# LiteLLM reports all of these finish reasons as "stop".
_BAD_ENDING = re.compile(
    r"error(?!_toxic)|fail|abort|cancel|interrupt|timeout|insufficient|malformed|too_many|unexpected|missing",
    re.IGNORECASE,
)

Diagnosis = tuple[Cause, type[notices.ProviderError]]

_BAD_KEY: Diagnosis = (Cause.BAD_KEY, notices.KeyRejected)
_NO_CREDIT: Diagnosis = (Cause.NO_CREDIT, notices.NoCredit)
_NO_MODEL: Diagnosis = (Cause.UNKNOWN_MODEL, notices.NoSuchModel)
_TOO_LONG: Diagnosis = (Cause.TOO_LONG, notices.PromptTooLong)

# Providers disagree on status codes (an empty account is 400, 402, 403 or 429), so their words come first.
# The first pattern that matches wins.
_BY_WORDS: dict[str, Diagnosis] = {
    r"can only afford": (Cause.NO_CREDIT, notices.LowCredit),
    r"\blimit: 0\b": (Cause.NO_CREDIT, notices.NoQuota),
    r"request too large.{0,300}per min": (Cause.RATE_LIMIT, notices.OverTokensPerMinute),
    r"data policy": (Cause.BAD_REQUEST, notices.DataPolicy),
    r"unsupported_country|(territory|location|country|region)( is)? not supported|"
    r"(available|supported) in your (country|region|location)": (Cause.BAD_REQUEST, notices.RegionBlocked),
    r"no module named|pip install": (Cause.BAD_REQUEST, notices.NeedsPackage),
    r"insufficient.(quota|credit|balance|funds)|credit balance|credits are depleted|billing_error|"
    r"spending limit|(have any|available|more) credits|usage limits|arrearage": _NO_CREDIT,
    r"api.?key (not valid|expired)|(invalid|incorrect).(x-)?api.?key|api_key_invalid": _BAD_KEY,
    r"context.(length|window|size)|(prompt|input) is too long|input token count|maximum prompt length|"
    r"request.too.large": _TOO_LONG,
    r"model_not_found|not a valid model|(invalid|unknown).model|model.{0,80} not exist": _NO_MODEL,
    r"content.(policy|filter|management)|usage polic|flagged|data_inspection_failed": (
        Cause.REFUSED,
        notices.ContentBlocked,
    ),
}
_BY_STATUS: dict[int, Diagnosis] = {
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: _BAD_KEY,
    404: _NO_MODEL,
    408: (Cause.TIMEOUT, notices.GaveUp),
    413: _TOO_LONG,
    429: (Cause.RATE_LIMIT, notices.RateLimited),
    504: (Cause.TIMEOUT, notices.GaveUp),
    524: (Cause.TIMEOUT, notices.GaveUp),
}
_MINIMAX_STATUSES = {1001: 408, 1002: 429, 1004: 401, 1008: 402, 1039: 413, 2013: 400, 2049: 401}
_GATEWAY_TIMEOUTS = (504, 524)  # A proxy stopped waiting, and the model behind it went on working.
_TEMPORARY = (notices.RateLimited, notices.GaveUp, notices.ServerFault)
_OVERLOADED = re.compile(r"overloaded|high demand", re.IGNORECASE)


@dataclass(frozen=True)
class AttemptError:
    """A failed attempt, and what it says about the next one."""

    cause: Cause
    detail: Notice
    temporary: bool = False  # The same request may succeed later.
    busy: bool = False  # The provider is overloaded or limits this key, which takes a while to pass.
    lost: bool = False  # The model was probably run, and charged for, but its reply did not arrive.
    wait_s: float | None = None  # How long the provider asked us to wait.
    words: str = field(default="", repr=False)  # All that the provider said. It may hold a key.


NOT_AN_ANSWER = AttemptError(Cause.PROVIDER_ERROR, notices.NotAnAnswer())


def fault_in(
    exchange: Exchange, error: Exception | None, endpoint: Endpoint, *, search: bool
) -> AttemptError | None:
    """What kept a whole, readable reply from arriving, if anything did. `error` is what LiteLLM raised."""
    if exchange.error:
        return _broken_connection(exchange.error)
    # An error can come under HTTP 200, even after a part of the answer.
    reports_error = (exchange.status or 0) >= 400 or any(map(_is_error, exchange.documents))
    if reports_error or (error and exchange.status is None):
        return _rejection(exchange, error, endpoint, search)
    endings = exchange.texts(*_ENDING_KEYS)
    if bad := next(filter(_BAD_ENDING.search, endings), None):
        return AttemptError(
            Cause.CUT_OFF, notices.EndedInError(reason=clean_line(bad, MAX_NAME_CHARS)), temporary=True
        )
    # LiteLLM may report "stop" for a stream that merely closed, so look for the provider's own ending.
    if exchange.is_json_stream and not (endings or _has_last_event(exchange) or _holds_nothing(exchange)):
        return AttemptError(Cause.CUT_OFF, notices.StreamClosedEarly(), temporary=True, lost=True)
    if error and _holds_nothing(exchange):
        return AttemptError(Cause.EMPTY, notices.NoAnswer())
    return NOT_AN_ANSWER if exchange.headers.get("content-type", "").startswith("text/html") else None


def _broken_connection(error: Exception) -> AttemptError:
    if isinstance(error, Oversized):
        return AttemptError(Cause.CUT_OFF, notices.EndlessAnswer(), lost=True)
    if isinstance(error, aiohttp.ClientSSLError):
        return AttemptError(Cause.UNREACHABLE, notices.NoSecureConnection())
    if isinstance(error, _NEVER_CONNECTED):
        return AttemptError(Cause.UNREACHABLE, notices.NotReached(), temporary=True)
    return AttemptError(Cause.CUT_OFF, notices.ConnectionDropped(), temporary=True, lost=True)


def _has_last_event(exchange: Exchange) -> bool:
    """Whether a stream ended as its format says. Some gateways give no finish reason on any chunk."""
    return bool(_DONE_EVENT.search(exchange.body) or _STREAM_ENDS.intersection(exchange.texts("type")))


def _holds_nothing(exchange: Exchange) -> bool:
    """Whether the provider counted the tokens of a finished call, and sent no text with them."""
    counted = any(each.get("total_tokens") or each.get("totalTokenCount") for each in exchange.objects)
    return counted and not exchange.texts("content", "text", "delta")


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """A provider's words, on one short line and without keys, whole or partly masked."""
    for secret in secrets:
        text = text.replace(secret, "…")
    line = " ".join(_KEY_LIKE.sub("…", clean_text(text)).split()).rstrip(".")
    return line if len(line) <= MAX_QUOTED_CHARS else f"{line[:MAX_QUOTED_CHARS]}…"


def _secrets(endpoint: Endpoint) -> list[str]:
    given = [endpoint.api_key]
    for name, headers in endpoint.model.params.items():
        if "headers" in name and isinstance(headers, dict):  # LiteLLM takes them under several names.
            given += headers.values()
    words = (word for each in given if isinstance(each, str) for word in each.split())
    return [word for word in words if len(word) >= MIN_SECRET_CHARS]


def _rejection(exchange: Exchange, error: Exception | None, endpoint: Endpoint, search: bool) -> AttemptError:
    """Explain an error reply, or an exception that LiteLLM raised before it sent anything."""
    was_sent = exchange.status is not None
    status = _status(exchange) if was_sent else getattr(error, "status_code", 400)
    messages = _messages(exchange) if was_sent else [str(error).partition("\n")[0]]
    words = " ".join([*messages, *exchange.texts("code", "type", "reason")])[:MAX_READ_CHARS]
    cause, notice = _diagnose(status, words, search)
    if notice is notices.KeyRejected and endpoint.is_elsewhere and not endpoint.key:
        notice = notices.KeyWithheld
    if notice is notices.KeyRejected and endpoint.is_cloud and not endpoint.key:
        notice = notices.RoleRejected
    if notice is notices.KeyRejected and endpoint.provider == "dashscope":
        notice = notices.KeyOfAnotherRegion
    detail = notice(
        model=endpoint.name,
        key_variable=endpoint.key_variable or f"{endpoint.provider.upper()}_API_KEY",
        said=scrubbed(messages[0][:MAX_READ_CHARS], _secrets(endpoint)) if messages else f"HTTP {status}",
    )
    return AttemptError(
        cause,
        detail,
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
        return Cause.PROVIDER_ERROR, notices.ServerFault
    if search and re.search("search|tool|grounding", words, re.IGNORECASE):
        return Cause.NO_SEARCH, notices.SearchRejected
    return Cause.BAD_REQUEST, notices.RequestRejected


def _asked_wait(exchange: Exchange) -> float | None:
    # Gemini puts it in the body, as "37s".
    asked = exchange.headers.get("retry-after") or next(iter(exchange.texts("retryDelay")), "")
    if re.fullmatch(r"\d+(\.\d+)?s?", asked):
        return float(asked.removesuffix("s"))
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except ValueError:
        return None
