"""The way in: fetch a link or take a file, and have its text within the time limit."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager

from bot.sources.formats import extract, is_plain_text
from bot.sources.isolation import extract_in_child
from bot.sources.reading import MAX_BYTES, TIME_LIMIT_S, TOO_LARGE, Extract, Hints, Reading, Unreadable

MAX_CHILDREN = min(4, os.cpu_count() or 1)
SMALL_TEXT_BYTES = 256 * 1024


class Reader:
    """Reads sources. One is enough for a process, and its methods may run at once."""

    def __init__(self, allow_hosts: Sequence[str] = (), *, time_limit_s: float = TIME_LIMIT_S) -> None:
        # Every child process imports this package, and none of them should pay for httpx.
        from bot.sources.fetch import Fetcher

        self._fetcher = Fetcher(allow_hosts)
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._time_limit_s = time_limit_s

    async def read_link(self, url: str) -> Reading:
        started = time.monotonic()
        async with self._deadline():
            fetched = await self._fetcher.get(url)
        found = await self._extract(fetched.body, fetched.hints, spent_s=time.monotonic() - started)
        return Reading(found.title or fetched.name, found.text, fetched.url, fetched.internal, found.note)

    async def read_file(self, name: str, data: bytes) -> Reading:
        found = await self._extract(data, Hints(name))
        return Reading(name, found.text, note=found.note)

    async def download(
        self, url: str, *, headers: Mapping[str, str], trusted_hosts: Collection[str]
    ) -> bytes:
        """The bytes at a link. Only the trusted hosts, which may be private, are sent the headers."""
        async with self._deadline():
            return (await self._fetcher.get(url, headers, trusted_hosts)).body

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    async def _extract(self, data: bytes, hints: Hints, spent_s: float = 0) -> Extract:
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        if len(data) <= SMALL_TEXT_BYTES and is_plain_text(data, hints):
            return await asyncio.to_thread(extract, data, hints)
        # The clock starts after the wait for a child: a queue is not this source's fault.
        async with self._children, self._deadline(spent_s):
            return await extract_in_child(data, hints)

    @asynccontextmanager
    async def _deadline(self, spent_s: float = 0) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._time_limit_s - spent_s):
                yield
        except TimeoutError:
            raise Unreadable(f"It took more than {self._time_limit_s:g} seconds to read.") from None
