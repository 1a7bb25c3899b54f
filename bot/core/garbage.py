"""Keeping Python's garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """For work that makes millions of objects and keeps them, which the collector would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
