"""The errors that a program is given: a status, a stable code, a message and the field at fault."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redis.exceptions import RedisError

from bot import clock
from bot.api.result.base import Error
from bot.core.errors import NewerFormat, OverLimit, Refusal
from bot.core.i18n import _
from bot.slack.client.api import SlackError
from bot.telemetry import report

UNAVAILABLE_RETRY_S = 5


class ApiError(Exception):
    """A request that failed. HTTP sends it with its status, and MCP as a tool error with the same body."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        field: str | None = None,
        *,
        retry_after_s: int | None = None,
        table_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.error = Error(code=code, message=message, field=field)
        self.retry_after_s = retry_after_s
        self.table_id = table_id  # Set if the roundtable was stored before it failed.

    @property
    def body(self) -> dict[str, Any]:
        details = {"id": self.table_id, "retry_after_s": self.retry_after_s}
        return {"error": self.error.model_dump(), **{name: value for name, value in details.items() if value}}


def invalid(field: str | None, message: str) -> ApiError:
    return ApiError(422, "invalid", message, field)


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Report a refusal as a fault in this field of the request."""
    try:
        yield
    except Refusal as refusal:
        raise invalid(field, str(refusal)) from None


@contextmanager
def as_api_errors() -> Iterator[None]:
    """Turn whatever goes wrong into an `ApiError`."""
    try:
        yield
    except ApiError:
        raise
    except OverLimit as refusal:
        wait_s = max(math.ceil(refusal.retry_at - clock.timestamp()), 1)
        raise ApiError(429, refusal.limit, str(refusal), retry_after_s=wait_s) from None
    except NewerFormat as refusal:
        raise ApiError(503, "unavailable", str(refusal)) from None
    except Refusal as refusal:
        raise invalid(None, str(refusal)) from None
    except (RedisError, SlackError) as error:
        service = "Redis" if isinstance(error, RedisError) else "Slack"
        message = _("{service} is not answering. Try again shortly.").format(service=service)
        raise ApiError(503, "unavailable", message, retry_after_s=UNAVAILABLE_RETRY_S) from None
    except Exception as error:
        report("api", error)
        raise ApiError(500, "internal", _("Roundtable failed. Its log has the cause.")) from None
