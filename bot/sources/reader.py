"""The way in: fetch a link or take a file, and have its text within the time limit."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from bot.core.notices.unreadable import TooSlow
from bot.documents.extraction import extract, is_plain_text
from bot.documents.isolation import extract_in_child
from bot.documents.model import MAX_BYTES, TIME_LIMIT_S, TOO_LARGE, Extract, Hints, Unreadable
from bot.sources.reading import Reading
from bot.sources.registry import Link, link_reader_for

if TYPE_CHECKING:
    from bot.config.sections import SourcesConfig
    from bot.core.domain.models import Channel

MAX_CHILDREN = min(4, os.cpu_count() or 1)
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
        # Every child process imports this package, and none of them should pay for these modules.
        from bot.config.sections import SourcesConfig
        from bot.sources.fetch import Fetcher

        self.fetcher = Fetcher(allow_hosts)
        self.in_terminal = in_terminal
        self.rate_limited_until: dict[int, float] = {}  # By account, on the monotonic clock.
        self._config = config or SourcesConfig()
        self._environ = environ or {}
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._time_limit_s = time_limit_s

    async def read_link(self, url: str, channel: "Channel | None" = None) -> Reading:
        """Read a link with the link reader that takes it, or else as a public page or file."""
        link = Link(url.strip(), channel, self._config, self._environ, self)
        if link_reader := link_reader_for(link):
            # A link reader cannot be asked for a document's pictures alone.
            async with self._deadline():
                return replace(await link_reader.read(link), holds_pictures=False)
        return await self.read_public_link(url)

    async def read_public_link(self, url: str, *, pictures_only: bool = False) -> Reading:
        started = time.monotonic()
        async with self._deadline():
            fetched = await self.fetcher.get(url)
        hints = replace(fetched.hints, pictures_only=pictures_only)
        found = await self.extract(fetched.body, hints, spent_s=time.monotonic() - started)
        return Reading.of(found, found.title or fetched.name, fetched.url, internal=fetched.internal)

    async def read_file(self, name: str, data: bytes, *, pictures_only: bool = False) -> Reading:
        return Reading.of(await self.extract(data, Hints(name, pictures_only=pictures_only)), name)

    async def download(
        self,
        url: str,
        *,
        headers: Mapping[str, str],
        trusted_hosts: Collection[str],
        proxy: str | None = None,
    ) -> bytes:
        """The bytes at a link. Only the trusted hosts, which may be private, get the headers and the proxy."""
        async with self._deadline():
            return (await self.fetcher.get(url, headers, trusted_hosts, proxy)).body

    async def aclose(self) -> None:
        await self.fetcher.aclose()

    async def extract(self, data: bytes, hints: Hints, spent_s: float = 0) -> Extract:
        """The text in some bytes. Anything that needs a parser is read in a child process."""
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        if len(data) <= SMALL_TEXT_BYTES and is_plain_text(data, hints):
            return await asyncio.to_thread(extract, data, hints)
        # The clock starts after the wait for a child: a queue is not this source's fault.
        async with self._children, self._deadline(spent_s) as deadline:
            return await extract_in_child(data, hints, partial(_postpone, deadline))

    @asynccontextmanager
    async def _deadline(self, spent_s: float = 0) -> AsyncIterator[asyncio.Timeout]:
        try:
            async with asyncio.timeout(self._time_limit_s - spent_s) as deadline:
                yield deadline
        except TimeoutError:
            raise Unreadable(TooSlow(seconds=self._time_limit_s)) from None


def _postpone(deadline: asyncio.Timeout, seconds: float) -> None:
    """Leave at least this long before the deadline."""
    if not deadline.expired():
        deadline.reschedule(max(deadline.when() or 0, asyncio.get_running_loop().time() + seconds))
