"""A cache of what was lately read from texts, so that each text is parsed once.

One answer is read for its verdict, for Slack, for the Host, for its seat's confirmation and for the record. The
cache is bounded by memory and not by entries, because a text can have ten characters or 200,000.
"""

import re
import threading
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from operator import itemgetter
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from cachetools import LRUCache

MAX_BYTES = 32_000_000  # Enough for the answers of about 100 roundtables.
ENTRY_BYTES = 400

P = ParamSpec("P")
T = TypeVar("T")
Reader = Callable[Concatenate[str, P], T]

_LOCK = threading.Lock()  # Long texts are read in a thread.
_CLEARERS: list[Callable[[], None]] = [re.purge]  # Some patterns are built from titles and addresses.


class TextCache(LRUCache[Hashable, tuple[Any, int]]):
    """Results, each with its size. Those of whole sources need a cache of their own, or they evict all others."""

    def __init__(self, max_bytes: int) -> None:
        super().__init__(max_bytes, getsizeof=itemgetter(1))
        _CLEARERS.append(self.clear)


_SHARED = TextCache(MAX_BYTES)


def cached_by_text(
    bytes_of: Callable[[Any], int], results: TextCache = _SHARED
) -> Callable[[Reader[P, T]], Reader[P, T]]:
    """Cache a pure function whose first argument is a text. `bytes_of` estimates the memory of a result.

    Callers share the result, so none may change it.
    """

    def decorate(read: Reader[P, T]) -> Reader[P, T]:
        @wraps(read)
        def cached(text: str, /, *args: P.args, **kwargs: P.kwargs) -> T:
            key = (read, text, *args, *kwargs.items())
            with _LOCK:
                found: tuple[T, int] | None = results.get(key)
            if found:
                return found[0]
            result = read(text, *args, **kwargs)
            if (size := ENTRY_BYTES + len(text) + bytes_of(result)) <= results.maxsize:
                with _LOCK:
                    results[key] = result, size
            return result

        return cached

    return decorate


def cached_words(entries: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """An `lru_cache` for a function that is given people's or models' words. `clear_text_cache` empties it too."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(entries)(function)
        _CLEARERS.append(cached.cache_clear)
        return cast(Callable[P, T], cached)

    return decorate


def clear_text_cache() -> None:
    """Drop every text, and every word from one, that this process has cached."""
    with _LOCK:
        for clear in _CLEARERS:
            clear()
