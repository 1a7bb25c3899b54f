"""The way in: fetch a link or take a file, and have its text within the time limit."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.documents.extraction import extract, is_plain_text
from bot.documents.isolation import extract_in_child
from bot.documents.model import MAX_BYTES, TIME_LIMIT_S, TOO_LARGE, Extract, Hints, Unreadable
from bot.sources import allowance
from bot.sources.models import Evidence, Source
from bot.table.models import Channel

if TYPE_CHECKING:
    from bot.config import ConnectorConfig

MAX_CHILDREN = min(4, os.cpu_count() or 1)
MAX_HELD_BYTES = 3 * MAX_BYTES  # Of all the large sources that a process is reading.
SMALL_TEXT_BYTES = 256 * 1024


class Reader:
    """Reads sources. One is enough for a process, and its methods may run at once."""

    def __init__(
        self,
        allow_hosts: Sequence[str] = (),
        *,
        connectors: Sequence["ConnectorConfig"] = (),
        environ: Mapping[str, str] | None = None,
        in_terminal: bool = False,
        time_limit_s: float = TIME_LIMIT_S,
    ) -> None:
        """`environ` holds the connectors' tokens. If `in_terminal`, it belongs to whoever asks."""
        from bot.sources.fetch import Fetcher  # A command that reads no source starts without httpx.

        self.fetcher = Fetcher(allow_hosts)
        self.connectors = connectors
        self.environ = environ or {}
        self.in_terminal = in_terminal
        self.rate_limited_until: dict[int, float] = {}  # By account, on the monotonic clock.
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._memory = allowance.MemoryPool(MAX_HELD_BYTES)
        self._time_limit_s = time_limit_s

    def one_source(
        self, max_chars: int | None = None, language: str = ""
    ) -> AbstractAsyncContextManager[None]:
        """Surround the reading of one source, to bound the memory that it takes."""
        return allowance.allowing(self._memory, max_chars, language)

    async def read_link(self, url: str, channel: Channel | None = None) -> Evidence:
        """Read a link through the service that it belongs to, or else as a public page or file."""
        from bot.sources.connectors.access import Link, link_readers
        from bot.sources.fetch import parse_link

        link = Link(parse_link(url), channel, self)
        for read in link_readers():
            async with allowance.time_limit(self._time_limit_s):
                if evidence := await read(link):
                    # A service cannot be asked for a document's pictures alone.
                    return replace(evidence, holds_pictures=False)
        return await self.read_public_link(url)

    async def read_public_link(self, url: str, *, pictures_only: bool = False) -> Evidence:
        async with allowance.time_limit(self._time_limit_s):
            fetched = await self.fetcher.get(url)
            found = await self.extract(fetched.body, replace(fetched.hints, pictures_only=pictures_only))
        evidence = Evidence.of(found, found.title or fetched.name)
        return replace(evidence, for_members=fetched.internal, private=fetched.internal)

    async def read_file(self, name: str, data: bytes, *, pictures_only: bool = False) -> Evidence:
        return Evidence.of(await self.extract(data, Hints(name, pictures_only=pictures_only)), name)

    async def read_given_file(self, source: Source, data: bytes) -> Evidence:
        """A file that a person or a client gave, which is private material."""
        found = await self.read_file(source.english_name, data, pictures_only=source.pictures_of is not None)
        return replace(found, private=True)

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
                return await extract_in_child(data, allowance.with_limits(hints), allowance.allow_more_time)
        finally:
            self._children.release()
