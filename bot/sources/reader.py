"""The way in: fetch a link or take a file, and have its text within the time limit."""

import asyncio
import os
import pkgutil
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from bot.documents.extraction import extract, is_plain_text
from bot.documents.isolation import extract_in_child
from bot.documents.model import MAX_BYTES, TIME_LIMIT_S, TOO_LARGE, Extract, Hints, Unreadable
from bot.sources import allowance, connectors
from bot.sources.models import Evidence

if TYPE_CHECKING:
    from bot.config import SourcesConfig
    from bot.table.models import Channel

MAX_CHILDREN = min(4, os.cpu_count() or 1)
MAX_HELD_BYTES = 3 * MAX_BYTES  # Of all the large sources that a process is reading.
SMALL_TEXT_BYTES = 256 * 1024


class Reader:
    """Reads sources. One is enough for a process, and its methods may run at once."""

    def __init__(
        self,
        allow_hosts: Sequence[str] = (),
        *,
        config: "SourcesConfig | None" = None,
        environ: Mapping[str, str] | None = None,
        in_terminal: bool = False,
        time_limit_s: float = TIME_LIMIT_S,
    ) -> None:
        """`config` and `environ` are for the link readers, which find their settings and tokens there.

        `in_terminal` says that whoever asks owns that environment, and so may use a connector with no channel.
        """
        # A command that reads no source starts more quickly without these modules.
        from bot.config import SourcesConfig
        from bot.sources.fetch import Fetcher

        self.fetcher = Fetcher(allow_hosts)
        self.in_terminal = in_terminal
        self.rate_limited_until: dict[int, float] = {}  # By account, on the monotonic clock.
        self._config = config or SourcesConfig()
        self._environ = environ or {}
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._memory = allowance.MemoryPool(MAX_HELD_BYTES)
        self._time_limit_s = time_limit_s

    def one_source(
        self, max_chars: int | None = None, language: str | None = None
    ) -> AbstractAsyncContextManager[None]:
        """Surround the reading of one source, to bound the memory that it takes.

        Text beyond `max_chars` may be dropped. A file within another source has that source's limit and language.
        """
        return allowance.allowing(
            self._memory, max_chars or allowance.allowed_chars(), language or allowance.question_language()
        )

    async def read_link(self, url: str, channel: "Channel | None" = None) -> Evidence:
        """Read a link with the link reader that takes it, or else as a public page or file."""
        link = Link(url.strip(), channel, self._config, self._environ, self)
        if link_reader := link_reader_for(link):
            # A link reader cannot be asked for a document's pictures alone.
            async with allowance.time_limit(self._time_limit_s):
                return replace(await link_reader.read(link), holds_pictures=False)
        return await self.read_public_link(url)

    async def read_public_link(self, url: str, *, pictures_only: bool = False) -> Evidence:
        async with allowance.time_limit(self._time_limit_s):
            fetched = await self.fetcher.get(url)
            found = await self.extract(fetched.body, replace(fetched.hints, pictures_only=pictures_only))
        return Evidence.of(found, found.title or fetched.name, internal=fetched.internal)

    async def read_file(self, name: str, data: bytes, *, pictures_only: bool = False) -> Evidence:
        return Evidence.of(await self.extract(data, Hints(name, pictures_only=pictures_only)), name)

    async def download(
        self,
        url: str,
        *,
        headers: Mapping[str, str],
        trusted_hosts: Collection[str],
        proxy: str | None = None,
    ) -> bytes:
        """The bytes at a link. Only the trusted hosts, which may be private, get the headers and the proxy."""
        async with allowance.time_limit(self._time_limit_s):
            return (await self.fetcher.get(url, headers, trusted_hosts, proxy)).body

    async def aclose(self) -> None:
        await self.fetcher.aclose()

    async def extract(self, data: bytes, hints: Hints) -> Extract:
        """The text in some bytes. Anything that needs a parser is read in a child process."""
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        if len(data) <= SMALL_TEXT_BYTES and is_plain_text(data, hints):
            return await asyncio.to_thread(extract, data, hints)
        with allowance.clock_stopped():
            await self._children.acquire()
        try:
            async with allowance.time_limit(self._time_limit_s):
                return await extract_in_child(
                    data,
                    replace(
                        hints, max_chars=allowance.allowed_chars(), language=allowance.question_language()
                    ),
                    allowance.allow_more_time,
                )
        finally:
            self._children.release()


# The link readers, and which of them takes a given link. A module in `connectors/` defines one as `READER`.


@dataclass(frozen=True)
class Link:
    """A link to read, with all that a link reader may need for it."""

    url: str
    channel: "Channel | None"  # Where the roundtable is held. One in a terminal has no channel.
    config: "SourcesConfig"
    environ: Mapping[str, str] = field(repr=False)
    reader: Reader  # Fetches within the rules on addresses, and reads the files that come back.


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
