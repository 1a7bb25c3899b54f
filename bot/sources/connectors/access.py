"""Which connector may read a link, and what happens when none may."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import httpx

from bot.config import ConnectorConfig
from bot.documents.model import Unreadable
from bot.documents.notices import CannotRead
from bot.sources import notices
from bot.sources.connectors.client import Refused
from bot.sources.models import Evidence
from bot.sources.reader import Link

_T = TypeVar("_T")

_SIGN_IN_REASONS = ("sign_in", "forbidden", "needs_scripts")


@dataclass(frozen=True)
class Account:
    """A connector that may be used for a link, with its token."""

    config: ConnectorConfig
    token: str = field(repr=False)


class NotAllowed(Exception):
    """The document lies outside a connector's `allow`."""


def address_of(link: Link) -> httpx.URL:
    """The link as a URL. One that is not a web address gives an empty URL, which no reader takes."""
    try:
        url = httpx.URL(link.url)
        return url.copy_with(userinfo=b"") if url.scheme in ("http", "https") and url.host else httpx.URL()
    except (httpx.InvalidURL, ValueError):
        return httpx.URL()


def connectors_of(link: Link, service: notices.Service) -> list[ConnectorConfig]:
    return [each for each in link.config.connectors if each.kind == service.lower()]


def is_at_api_host(url: httpx.URL, connector: ConnectorConfig) -> bool:
    """Whether a link is on the host that a connector's `api_base` names, as for a self-hosted service."""
    return connector.api_base is not None and url.netloc == httpx.URL(connector.api_base).netloc


def token_of(connector: ConnectorConfig, environ: Mapping[str, str]) -> str:
    """The connector's token, or "" if it has none that a header can carry. Google's key is JSON or a path."""
    token = environ.get(connector.token_env, "").strip()
    return token if connector.kind == "google" or (token.isascii() and token.isprintable()) else ""


async def read_with_connector(
    link: Link,
    service: notices.Service,
    connectors: Sequence[ConnectorConfig],
    signed_in: Callable[[Account], Awaitable[Evidence]],
    public: Callable[[], Awaitable[Evidence]] | None = None,
) -> Evidence:
    """Read a link with the first of these connectors that may and can, or else as the public would.

    If neither works, the error names the setting that stands in the way.
    """
    obstacle = notices.NeedsSetting(service=service, setting="channels" if connectors else "connector")
    refusal = None
    for connector in connectors:
        if not _may_be_used(connector, link):
            continue
        if not (token := token_of(connector, link.environ)):
            obstacle = notices.NeedsSetting(
                service=service, setting="token_env", variable=connector.token_env
            )
            continue
        try:
            reading = await checked(service, signed_in(Account(connector, token)))
            return replace(reading, private=True, signed_in=True)
        except NotAllowed:
            obstacle = notices.NeedsSetting(service=service, setting="allow")
        except Refused as error:
            refusal = error
    if public is None:
        raise refusal or Unreadable(obstacle)
    try:
        return await checked(service, public())
    except Unreadable as error:
        raise refusal or _with_hint(error, obstacle) from None


def _may_be_used(connector: ConnectorConfig, link: Link) -> bool:
    """Whoever asks in a terminal has the token in their own environment, so no channel is needed there."""
    return link.channel.id in connector.channels if link.channel else link.reader.in_terminal


async def checked(service: notices.Service, reading: Awaitable[_T]) -> _T:
    """The readers index the services' JSON freely, so an answer of another shape ends up here."""
    try:
        return await reading
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise Unreadable(notices.ServiceRefused(service=service, problem="invalid_answer")) from error


def _with_hint(error: Unreadable, obstacle: notices.NeedsSetting) -> Unreadable:
    """No setting would mend a public file that is damaged or too large, so that gets no hint."""
    notice = error.notice
    if isinstance(error, Refused) or (isinstance(notice, CannotRead) and notice.reason in _SIGN_IN_REASONS):
        return Unreadable(obstacle)
    if isinstance(notice, notices.ServerFailed | notices.ErrorStatus | notices.ServiceRateLimited):
        return Unreadable(obstacle.model_copy(update={"cause": notice}))
    return error
