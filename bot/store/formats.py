"""The stored form of a roundtable. Whatever a release wrote, every later release must open.

To change the form: raise `FORMAT`, upgrade the older JSON in `decode`, and add a fixture to the tests.
"""

from bot.core.errors import Refusal
from bot.core.table import Roundtable

FORMAT = 1


def encode(table: Roundtable) -> str:
    return table.model_dump_json()


def decode(stored_format: int, state: bytes) -> Roundtable:
    if stored_format > FORMAT:
        raise Refusal("This roundtable was stored by a newer version of Roundtable. Upgrade to open it.")
    return Roundtable.model_validate_json(state)
