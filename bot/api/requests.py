"""What a program may send, and the errors that it is given. HTTP and MCP share both."""

import base64
import difflib
import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from redis.exceptions import RedisError

from bot import clock
from bot.api.result_parts import Error
from bot.core.errors import NewerFormat, OverLimit, Refusal
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.options.names import split_names
from bot.slack.client.api import SlackError
from bot.sources.models import MAX_SOURCES
from bot.telemetry import report
from bot.text import command
from bot.text.credentials import redact

UNAVAILABLE_RETRY_S = 5
MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_WAIT_S = 50  # Proxies and MCP clients commonly give up after 60 s.
MAX_FOUND = 50

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_TOO_LONG = ("string_too_long", "too_long")


@dataclass(eq=False)
class ApiError(Exception):
    """A request that failed. HTTP sends it with its status, and MCP as a tool error with the same body."""

    status: int
    code: str
    message: str
    field: str | None = None
    retry_after_s: int | None = None
    table_id: str | None = None  # Set if the roundtable was stored before it failed.

    @property
    def body(self) -> dict[str, Any]:
        details = {"id": self.table_id, "retry_after_s": self.retry_after_s}
        return {
            "error": Error.copy_of(self).model_dump(),
            **{name: value for name, value in details.items() if value},
        }

    @property
    def headers(self) -> dict[str, str]:
        if self.retry_after_s:
            return {"Retry-After": str(self.retry_after_s)}
        return {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}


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
        wait_s = max(math.ceil(refusal.retry_at - clock.timestamp()), 1) if refusal.retry_at else None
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


def _as_list(given: object) -> object:
    """Labels may also be written as the slash command takes them, as in "Claude,GPT"."""
    return command.split_labels(given) if isinstance(given, str) else given


Labels = Annotated[
    list[Annotated[str, Field(max_length=100)]], Field(max_length=50), BeforeValidator(_as_list)
]


def _as_names(given: object) -> object:
    return split_names(given) if isinstance(given, str) and len(given) <= command.MAX_QUESTION else given


Names = Annotated[list[str], BeforeValidator(_as_names)]


class Arguments(BaseModel):
    """The fields of one request. An unknown field is refused, so that a misspelt one is never silently lost."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Raises an `ApiError` that names the first field at fault. A null counts as a field left out."""
        fields = {name: value for name, value in given.items() if value is not None}
        for name, value in fields.items():
            if not _is_unicode([name, value]):
                message = _("This field holds half of a surrogate pair, which is not text.")
                raise invalid(name if name in cls.model_fields else None, message)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            raise cls._explain(problems[0]) from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> ApiError:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        field = shorten(redact(path.removeprefix(".")), 80)
        if field.startswith(("files[", "file.")) and problem["type"] in ("extra_forbidden", "model_type"):
            return invalid(field, _("A file is sent inline, as its name and content, and never as a path."))
        if problem["type"] == "extra_forbidden":
            known = difflib.get_close_matches(field, cls.model_fields, n=1) or cls.model_fields
            message = _("There is no field {field}. Did you mean {known}?")
            return invalid(field, message.format(field=field, known=", ".join(known)))
        if problem["type"] in _TOO_LONG:
            return ApiError(413, "too_large", f"{field}: {problem['msg']}.", field)
        return invalid(field, f"{field}: {problem['msg']}.")


class InlineFile(Arguments):
    """A file for the seats to read."""

    name: str = Field(min_length=1, max_length=255)
    """Its name, with the extension. Nothing is ever read from a path."""
    content: str
    encoding: Literal["text", "base64"] = "text"
    """Use base64 for a file that is not text, such as a PDF."""

    def data(self) -> bytes:
        """Raises `ValueError` if the content is not the base64 that it claims to be."""
        if self.encoding == "text":
            return self.content.encode()
        return base64.b64decode("".join(self.content.split()), validate=True)


class StartRequest(Arguments):
    """A question for the table."""

    question: str = Field(max_length=command.MAX_QUESTION)
    """The seats get it exactly as written, and the links in it are read. Leave your own opinion out."""
    channel: str | None = Field(default=None, max_length=40)
    """The id of the Slack channel to ask in."""
    context: str = Field(default="", max_length=command.MAX_QUESTION)
    """Facts that every seat should know."""
    options: Names = []
    """2 to 8 short names. Each seat chooses one."""
    criteria: Names = []
    """Up to 6, to compare the options by."""
    links: list[Annotated[str, Field(max_length=4000)]] = Field(default=[], max_length=MAX_SOURCES)
    """Web addresses for the seats to read."""
    files: list[InlineFile] = Field(default=[], max_length=MAX_SOURCES)
    seats: Labels = []
    """Only these seats. By default, all that are reached by API."""
    search: Labels = []
    """These seats search the web."""
    participants: int | None = Field(default=None, ge=command.MIN_PARTICIPANTS, le=command.MAX_PARTICIPANTS)
    """The size of a role panel."""
    roles: bool = False
    """A role panel of three."""
    auto: bool = True
    """Go straight to the synthesis. If false, people steer first."""
    lang: str | None = Field(default=None, max_length=40)
    """The language to reply in."""
    sealed: bool = False
    """The team states its positions before it sees the answers."""
    pictures: bool = False
    """Also send the pictures inside documents."""
    standing_context: bool = False
    """Add the channel's standing context, as --context does in Slack."""
    accept_sources: bool = False
    """Go on though a source was cut or could not be read."""
    responsible: str | None = Field(default=None, pattern=r"^[UW][A-Z0-9]{2,30}$")
    """The Slack id of the person who answers any privacy question."""
    idempotency_key: str | None = Field(default=None, min_length=1, max_length=255)
    """A request that is sent again with the same key starts nothing new."""

    @property
    def flags(self) -> command.Flags:
        return command.Flags(
            options=tuple(self.options),
            criteria=tuple(self.criteria),
            seats=tuple(map(command.normalized_label, self.seats)),
            search=tuple(map(command.normalized_label, self.search)),
            participants=self.participants or (command.DEFAULT_PARTICIPANTS if self.roles else None),
            auto=self.auto,
            lang=" ".join((self.lang or "").split()) or None,
            sealed=self.sealed,
            pictures=self.pictures,
            standing_context=self.standing_context,
        )

    @property
    def digest(self) -> str:
        """Defaults are left out, so that a field that a later release adds does not change it."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


class ReviseRequest(Arguments):
    """A new version of a document. With no file and no link, the document's own link is read again."""

    id: str = Field(max_length=100)
    file: InlineFile | None = None
    link: str | None = Field(default=None, max_length=4000)
    replaces: str | None = Field(default=None, max_length=4000)
    """If there are several sources: the old one's name or link. "question" is a proposal in the question."""
    accept_sources: bool = False
    """Go on though it was cut or read only in part."""


class GetRequest(Arguments):
    """Which result to read, and how long to wait for it."""

    id: str = Field(max_length=100)
    wait: float = Field(default=0, ge=0)
    """Hold the request for up to this many seconds (at most 50), until the result changes."""
    revision: str | None = Field(default=None, max_length=100)
    """With wait: the revision that you last read. If the result has changed since, it comes at once."""
    until_done: bool = False
    """With wait: hold until no work is under way, and not only until the next change."""


class SearchRequest(Arguments):
    """A search among the decisions that the team has recorded."""

    q: str = Field(min_length=1, max_length=1000)
    """Words to look for. A phrase in quotation marks must match exactly."""
    limit: int = Field(default=10, ge=1, le=MAX_FOUND)


def _is_unicode(value: object) -> bool:
    """It searches each string in place, since a copy of a file's content would be large."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(text) if _SURROGATE.search(text):
                return False
            case dict(fields):
                pending += [*fields, *fields.values()]
            case list(items):
                pending += items
    return True
