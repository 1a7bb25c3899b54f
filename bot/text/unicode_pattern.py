"""Patterns that need the `regex` package, for Unicode properties, reverse matching or a lookbehind of any length.

Left to itself, `regex` gives up the interpreter's lock for every match. While a thread parses a long answer, the
event loop then waits for that thread after each one, and a thousand matches stall it for seconds.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import regex

Match = regex.Match[str]

# One match in a longer text could itself hold the lock for too long. Such a text is read in a thread.
MAX_LOCKED_CHARS = 50_000


class UnicodePattern:
    """A compiled `regex` pattern that keeps the interpreter's lock on a short text, as `re` does.

    It is compiled at its first use, because `regex` compiles slowly and no command needs every pattern.
    """

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self._pattern, self._flags = pattern, flags

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self._pattern, self._flags)

    def match(self, text: str, start: int | None = None, end: int | None = None) -> Match | None:
        return self._compiled.match(text, start, end, concurrent=len(text) > MAX_LOCKED_CHARS)

    def fullmatch(self, text: str) -> Match | None:
        return self._compiled.fullmatch(text, concurrent=len(text) > MAX_LOCKED_CHARS)

    def search(self, text: str) -> Match | None:
        return self._compiled.search(text, concurrent=len(text) > MAX_LOCKED_CHARS)

    def finditer(self, text: str, start: int | None = None, end: int | None = None) -> Iterator[Match]:
        return self._compiled.finditer(text, start, end, concurrent=len(text) > MAX_LOCKED_CHARS)

    def findall(self, text: str) -> list[Any]:
        return self._compiled.findall(text, concurrent=len(text) > MAX_LOCKED_CHARS)

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text, concurrent=len(text) > MAX_LOCKED_CHARS)

    def sub(self, replacement: str | Callable[[Match], str], text: str) -> str:
        return self._compiled.sub(replacement, text, concurrent=len(text) > MAX_LOCKED_CHARS)
