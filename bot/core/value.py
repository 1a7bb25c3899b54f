"""The base of every stored value."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """An immutable piece of data that survives a trip through JSON."""

    model_config = ConfigDict(frozen=True)
