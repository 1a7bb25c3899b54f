"""What the seats get of a table that is too large to send, whichever format it came in.

`layout` and `totals` tell the data from its titles, header and total rows. `statistics` describes each column
over all of the data, `digest` gathers both with rows drawn evenly, and `shortener` fits that to the room.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """A large table is millions of objects without cycles, which the collector would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
