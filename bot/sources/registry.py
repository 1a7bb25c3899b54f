"""The link readers, and which of them takes a given link. A module in `connectors/` defines one as `READER`."""

import pkgutil
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from bot.sources import connectors
from bot.sources.models import Evidence

if TYPE_CHECKING:
    from bot.config.sections import SourcesConfig
    from bot.sources.reader import Reader
    from bot.table.models import Channel


@dataclass(frozen=True)
class Link:
    """A link to read, with all that a link reader may need for it."""

    url: str
    channel: "Channel | None"  # Where the roundtable is held. One in a terminal has no channel.
    config: "SourcesConfig"
    environ: Mapping[str, str] = field(repr=False)
    reader: "Reader"  # Fetches within the rules on addresses, and reads the files that come back.


@dataclass(frozen=True)
class LinkReader:
    """Reads the links of one service. `read` runs in the main process, within a source's time limit."""

    takes: Callable[[Link], bool]
    read: Callable[[Link], Awaitable[Evidence]]


def link_reader_for(link: Link) -> LinkReader | None:
    return next((each for each in _readers() if each.takes(link)), None)


@cache
def _readers() -> list[LinkReader]:
    modules = pkgutil.iter_modules(connectors.__path__, f"{connectors.__name__}.")
    readers = (getattr(import_module(module.name), "READER", None) for module in modules)
    return [reader for reader in readers if isinstance(reader, LinkReader)]
