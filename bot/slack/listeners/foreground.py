"""People come first. In a burst of commands, new roundtables start once the acknowledgements are out."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_YIELD_S = 0.5


class Foreground:
    """Lets background work wait while commands are still being acknowledged."""

    def __init__(self) -> None:
        self._waiting = 0
        self._clear = asyncio.Event()
        self._clear.set()

    @contextmanager
    def someone_waits(self) -> Iterator[None]:
        self._waiting += 1
        self._clear.clear()
        try:
            yield
        finally:
            self._waiting -= 1
            if not self._waiting:
                self._clear.set()

    async def give_way(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_YIELD_S):
                await self._clear.wait()
