"""The memory and the time that reading one source may take.

A process reads many sources at once. A large one waits until there is room for its bytes, and its clock stops meanwhile.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace

from bot.documents.model import Hints, Unreadable
from bot.sources.notices import TooSlow

SMALL_BYTES = 1024 * 1024  # Up to this size, nothing waits for room.
OPTIONAL_SHARE = 0.75  # Of the time that is left, what a part that can be left out may take.


class MemoryPool:
    """Bounds the bytes that are held at once. Those who wait are served in order."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._next_in_line = asyncio.Lock()
        self._given_back = asyncio.Event()

    @asynccontextmanager
    async def holding(self, size: int) -> AsyncIterator[None]:
        if size <= SMALL_BYTES:
            yield
            return
        async with self._next_in_line:
            while self._free < size:
                self._given_back.clear()
                await self._given_back.wait()
            self._free -= size
        try:
            yield
        finally:
            self._free += size
            self._given_back.set()


@dataclass
class Allowance:
    """What the source that this task is reading may hold."""

    pool: MemoryPool
    max_chars: int | None  # No seat could be given more of its text than this.
    language: str  # The code of the question's language, if it is known.
    held: AsyncExitStack
    has_asked: bool = False


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
_deadlines: ContextVar[tuple[asyncio.Timeout, ...]] = ContextVar("deadlines", default=())


@asynccontextmanager
async def allowing(pool: MemoryPool, max_chars: int | None, language: str = "") -> AsyncIterator[None]:
    """Surround the reading of one source. The room that it takes is given back at the end.

    A file within another source has that source's limit and language.
    """
    if outer := _allowance.get():
        max_chars, language = max_chars or outer.max_chars, language or outer.language
    async with AsyncExitStack() as held:
        token = _allowance.set(Allowance(pool, max_chars, language, held))
        try:
            yield
        finally:
            _allowance.reset(token)


def with_limits(hints: Hints) -> Hints:
    allowance = _allowance.get()
    return replace(hints, max_chars=allowance.max_chars, language=allowance.language) if allowance else hints


async def make_room(size: int) -> None:
    """Wait until this source may hold so many bytes. It waits only once, or two sources could wait for each other."""
    allowance = _allowance.get()
    if allowance and size > SMALL_BYTES and not allowance.has_asked:
        allowance.has_asked = True
        with clock_stopped():
            await allowance.held.enter_async_context(allowance.pool.holding(size))


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    deadline = asyncio.timeout(seconds)
    token = _deadlines.set((*_deadlines.get(), deadline))
    try:
        async with deadline:
            yield
    except TimeoutError:
        raise Unreadable(TooSlow(seconds=seconds)) from None
    finally:
        _deadlines.reset(token)


@asynccontextmanager
async def while_time_remains() -> AsyncIterator[None]:
    """Give up the work inside well before the time limit, so that what was read so far is kept."""
    now = asyncio.get_running_loop().time()
    left_s = min((when - now for _, when in _running_deadlines()), default=None)
    with suppress(TimeoutError):
        async with asyncio.timeout(left_s and left_s * OPTIONAL_SHARE):
            yield


@contextmanager
def clock_stopped() -> Iterator[None]:
    """A wait in one of our own queues is not the source's fault."""
    now = asyncio.get_running_loop().time
    left_s = {deadline: when - now() for deadline, when in _running_deadlines()}
    for deadline in left_s:
        deadline.reschedule(None)
    try:
        yield
    finally:
        for deadline, seconds in left_s.items():
            deadline.reschedule(now() + seconds)


def allow_more_time(seconds: float) -> None:
    """Leave at least this long before the time limit."""
    for deadline, when in _running_deadlines():
        deadline.reschedule(max(when, asyncio.get_running_loop().time() + seconds))


def _running_deadlines() -> list[tuple[asyncio.Timeout, float]]:
    return [(each, when) for each in _deadlines.get() if (when := each.when()) and not each.expired()]
