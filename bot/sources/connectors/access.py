"""Which service a link belongs to, which connector may read it, and what happens when none may.

A service's module in this package defines `read_link(link)`, which returns None for a link that is not its own.
"""

import pkgutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from typing import TypeVar

import httpx

from bot.config import ConnectorConfig
from bot.documents.model import Unreadable
from bot.documents.notices import CannotRead
from bot.sources import connectors, notices
from bot.sources.connectors.client import Refused
from bot.sources.models import Evidence
from bot.sources.notices import NeedsSetting, Service
from bot.sources.reader import Reader
from bot.table.models import Channel

_T = TypeVar("_T")

_SIGN_IN_REASONS = ("sign_in", "forbidden", "needs_scripts")


@dataclass(frozen=True)
class Link:
    url: httpx.URL
    channel: Channel | None  # Where the roundtable is held. One in a terminal has no channel.
    reader: Reader  # Fetches within the rules on addresses, and reads the files that come back.

    def connectors(self, service: Service, *, at_any_host: bool) -> list[ConnectorConfig]:
        """The service's connectors: all of them, or only those whose `api_base` is on this link's host."""
        own = (each for each in self.reader.connectors if each.kind == service.lower())
        return [each for each in own if at_any_host or self.is_at_api_host(each)]

    def is_at_api_host(self, connector: ConnectorConfig) -> bool:
        return connector.api_base is not None and self.url.netloc == httpx.URL(connector.api_base).netloc

    async def read_as_any_other(self) -> Evidence:
        return await self.reader.read_public_link(str(self.url))


@cache
def link_readers() -> list[Callable[[Link], Awaitable[Evidence | None]]]:
    found = pkgutil.iter_modules(connectors.__path__, f"{connectors.__name__}.")
    modules = (import_module(each.name) for each in found)
    return [module.read_link for module in modules if hasattr(module, "read_link")]


class NotAllowed(Exception):
    """The document lies outside a connector's `allow`."""


@dataclass(frozen=True)
class Account:
    """A connector that may be used for a link, with its token."""

    reader: Reader
    config: ConnectorConfig
    token: str = field(repr=False)

    def check_allowed(self, *names: str) -> None:
        """`names` are those of one repository or space."""
        if not any(map(self.config.allows, names)):
            raise NotAllowed


def token_of(connector: ConnectorConfig, environ: Mapping[str, str]) -> str:
    """The connector's token, or "" if it has none that a header can carry. Google's key is JSON or a path."""
    token = environ.get(connector.token_env, "").strip()
    return token if connector.kind == "google" or (token.isascii() and token.isprintable()) else ""


async def read_with_connector(
    link: Link,
    service: Service,
    candidates: Sequence[ConnectorConfig],
    signed_in: Callable[[Account], Awaitable[Evidence]],
    public: Callable[[], Awaitable[Evidence]] | None = None,
) -> Evidence:
    """Read a link with the first of these connectors that may and can, or else as the public would.

    If neither works, the error names the setting that stands in the way.
    """
    obstacle = NeedsSetting(service=service, setting="channels" if candidates else "connector")
    refusal = None
    for connector in candidates:
        # Whoever asks in a terminal has the token in their own environment, so no channel is needed there.
        if not (link.channel.id in connector.channels if link.channel else link.reader.in_terminal):
            continue
        if not (token := token_of(connector, link.reader.environ)):
            obstacle = NeedsSetting(service=service, setting="token_env", variable=connector.token_env)
            continue
        try:
            evidence = await checked(service, signed_in(Account(link.reader, connector, token)))
            return replace(evidence, private=True, signed_in=True, for_members=True)
        except NotAllowed:
            obstacle = NeedsSetting(service=service, setting="allow")
        except Refused as error:
            refusal = error
    if public is None:
        raise refusal or Unreadable(obstacle)
    try:
        return await checked(service, public())
    except Unreadable as error:
        raise refusal or _with_hint(error, obstacle) from None


async def checked(service: Service, reading: Awaitable[_T]) -> _T:
    """The readers index the services' JSON freely, so an answer of another shape ends up here."""
    try:
        return await reading
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise Unreadable(notices.ServiceRefused(service=service, problem="invalid_answer")) from error


def _with_hint(error: Unreadable, obstacle: NeedsSetting) -> Unreadable:
    """No setting would mend a public file that is damaged or too large, so that gets no hint."""
    notice = error.notice
    if isinstance(error, Refused) or (isinstance(notice, CannotRead) and notice.reason in _SIGN_IN_REASONS):
        return Unreadable(obstacle)
    if isinstance(notice, notices.ServerFailed | notices.ErrorStatus | notices.ServiceRateLimited):
        return Unreadable(obstacle.model_copy(update={"cause": notice}))
    return error
