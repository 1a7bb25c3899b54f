"""`[[clients]]`: the programs that may start roundtables and read their results."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from bot.config.base import Section, VariableName
from bot.config.connectors import ChannelId

MAX_NAME_CHARS = 80


def _one_line(name: str) -> str:
    if not name.isprintable():
        raise ValueError("must be one line of text")
    return name


class ClientConfig(Section):
    """One program, such as a CI job or a coding agent, with its own bearer token."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS), AfterValidator(_one_line)]
    token_env: VariableName
    channels: tuple[ChannelId, ...]
    daily_usd: float = Field(default=0, ge=0, strict=True)  # With 0, only the team's budget holds.

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        if not self.channels:
            raise ValueError("channels must hold the id of each channel where this client may ask and read")
        return self
