"""The stored form of a roundtable. Whatever a release wrote, every later release must open."""

import json

from bot.core.domain.roundtable import Roundtable
from bot.core.errors import Refusal
from bot.store.migrations import to_format_2

FORMAT = 2


def encode(table: Roundtable) -> str:
    return table.model_dump_json()


def decode(stored_format: int, state: bytes) -> Roundtable:
    if stored_format > FORMAT:
        raise Refusal("This roundtable was stored by a newer version of Roundtable. Upgrade to open it.")
    if stored_format == FORMAT:
        return Roundtable.model_validate_json(state)
    to_format_2.roundtable(upgraded := json.loads(state))
    return Roundtable.model_validate(upgraded)
