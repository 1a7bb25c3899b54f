"""A failed attempt at a model call, and the failures in which the provider sent no error of its own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import aiohttp

from bot.core.domain.model_call import Cause, Failure
from bot.core.notices import Notice, model_calls
from bot.core.text.reasoning import clean_text
from bot.seats.exchange import Exchange, Oversized

MAX_QUOTED_CHARS = 300

_KEY_LIKE = re.compile(r"(?<=://)[^/\s]+@|\b(?:sk|xai|gsk|pplx)[-_][\w*.-]{6,}|\w{28,}|\S*\*{3,}\S*")
_NEVER_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)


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
    return attempt_error(Cause.PROVIDER_ERROR, model_calls.NotAnAnswer())


def broken_connection(exchange: Exchange) -> AttemptError:
    if isinstance(exchange.error, Oversized):
        return attempt_error(Cause.CUT_OFF, model_calls.EndlessAnswer(), lost=True)
    if isinstance(exchange.error, aiohttp.ClientSSLError):
        return attempt_error(Cause.UNREACHABLE, model_calls.NoSecureConnection())
    if isinstance(exchange.error, _NEVER_CONNECTED):
        return attempt_error(Cause.UNREACHABLE, model_calls.NotReached(), temporary=True)
    return attempt_error(Cause.CUT_OFF, model_calls.ConnectionDropped(), temporary=True, lost=True)


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """A provider's words, on one short line and without keys, whole or partly masked."""
    for secret in secrets:
        text = text.replace(secret, "…")
    line = " ".join(_KEY_LIKE.sub("…", clean_text(text)).split()).rstrip(".")
    return line if len(line) <= MAX_QUOTED_CHARS else f"{line[:MAX_QUOTED_CHARS]}…"
