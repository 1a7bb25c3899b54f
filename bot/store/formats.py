"""How values are stored. Whatever a release wrote, every later release must open.

The format of a roundtable's state is a field of its hash. Every other JSON value carries its own `format`,
because a value that is written once keeps its format when the state beside it is saved in a newer one.
A source's text is stored as plain text, which has no structure to migrate.

To change a stored value: raise `FORMAT`, add a module such as `to_format_3`, list its functions below, and add
a fixture to the tests. A feature keeps the type and the migrations of its own long text in its `stored.py`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from bot.core.errors import NewerFormat
from bot.core.features import feature_parts
from bot.store import to_format_2, to_format_3
from bot.synthesis.models import Synthesis
from bot.table.model_call import Answer
from bot.table.models import ChannelSettings, Replies
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable

FORMAT = 3

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class StoredType(Generic[M]):
    """One kind of stored value, with the migrations that bring its older formats up to date."""

    model: type[M]
    # By the format that each produces. A format with none changed nothing.
    migrations: dict[int, Callable[[Any], Any]]

    def decode(self, raw: bytes | str, stored_format: int | None = None) -> M:
        """Read a value in any format up to the current one. Without `stored_format`, the value names its own."""
        if stored_format == FORMAT:
            return self.model.model_validate_json(raw)
        data = json.loads(raw)
        if stored_format is None:  # Format 1 did not mark these values.
            stored_format = data.pop("format", 1) if isinstance(data, dict) else 1
        if stored_format > FORMAT:
            raise NewerFormat
        for number in range(stored_format + 1, FORMAT + 1):
            if migrate := self.migrations.get(number):
                data = migrate(data) or data
        return self.model.model_validate(data)


STATE = StoredType(Roundtable, {2: to_format_2.roundtable, 3: to_format_3.roundtable})
ANSWER = StoredType(Answer, {})
SYNTHESIS = StoredType(Synthesis, {2: to_format_2.synthesis, 3: to_format_3.synthesis})
REPLIES = StoredType(Replies, {2: to_format_2.replies})
CHANNEL_SETTINGS = StoredType(ChannelSettings, {})


def encode(value: BaseModel | str) -> str:
    """Any value but a roundtable's state, marked with its format."""
    if isinstance(value, str):
        return value
    return json.dumps({"format": FORMAT, **value.model_dump(mode="json")}, ensure_ascii=False)


def long_texts(public: PublicRoundtable) -> dict[str, StoredType[Any]]:
    """The type of each long text that a view holds, by its key."""
    types: dict[str, StoredType[Any]] = {turn.text_key: ANSWER for turn in public.visible_turns}
    types |= {draft.text_key: SYNTHESIS for draft in public.visible_drafts}
    for of_feature in feature_parts("stored", "long_texts"):
        types |= of_feature(public)
    return types
