"""`[[sources.connectors]]`: the accounts with which the bot reads documents behind a sign-in."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from bot.config.base import Section, Text, VariableName, WebAddress

# An id has a digit or at least nine characters, which tells it from a name in capitals such as DESIGN.
_CHANNEL_ID = re.compile(r"[CDG](?:(?=.*\d)[A-Z0-9]{2,}|[A-Z]{8,})")
# For each kind that needs `allow`: the form of an entry, and how an error describes it.
_ALLOW_ENTRIES = {
    "github": (r"\*|[\w.*-]+/[\w.*-]+", 'repositories, such as ["acme/billing", "acme/docs-*"]'),
    "confluence": (r"[^\s/]+", 'space keys, such as ["ENG"]'),
}


def _channel_id(text: str) -> str:
    if not _CHANNEL_ID.fullmatch(text):
        raise ValueError(
            "must be a channel's id, such as C0123456, because anyone may be able to take a channel's name. "
            "Slack shows the id at the foot of the channel's details"
        )
    return text


def _api_base(url: str) -> str:
    parts = urlsplit(url)
    if parts.username is not None or parts.query or parts.fragment:
        raise ValueError("must be an address alone, with no user name, password or query")
    return url


ChannelId = Annotated[str, AfterValidator(_channel_id)]


class ConnectorConfig(Section):
    """One account at one service. Anyone in its channels can have the bot read whatever it allows."""

    kind: Literal["github", "confluence", "notion", "google"]
    token_env: VariableName
    channels: tuple[ChannelId, ...]
    allow: tuple[Text, ...] = ()
    api_base: Annotated[WebAddress, AfterValidator(_api_base)] | None = Field(default=None, repr=False)

    def allows(self, name: str) -> bool:
        """Whether `allow` covers a repository or a space. Letter case is ignored, and `*` matches any text."""
        return any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in self.allow)

    @model_validator(mode="after")
    def _says_where_and_what(self) -> Self:
        if not self.channels:
            raise ValueError("channels must hold the id of each channel where this connector may be used")
        if self.kind in _ALLOW_ENTRIES:
            form, description = _ALLOW_ENTRIES[self.kind]
            if not self.allow or not all(re.fullmatch(form, entry) for entry in self.allow):
                raise ValueError(f"allow must list the {description}")
        elif self.allow:
            raise ValueError(
                f"allow is only for github and confluence: {self.kind} reads what is shared with its account"
            )
        return self
