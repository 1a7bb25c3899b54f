"""The base of every stored value."""

import hashlib
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)


class Value(BaseModel):
    """An immutable piece of data that survives a trip through JSON."""

    model_config = ConfigDict(frozen=True)


def fingerprint(*values: object) -> str:
    """A short text that changes whenever one of these values does. A new field with a default leaves it as it is."""
    return hashlib.sha256(_ANYTHING.dump_json(values, exclude_defaults=True)).hexdigest()[:12]
