"""What every section of the config file is made of: the base model and the kinds of value."""

import difflib
import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from bot.settings import is_url


def _looks_secret(text: str) -> bool:
    """Names are made of words; keys hold a long run of mixed characters."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not (run.isalpha() and (run.isupper() or run.islower())) for run in runs)


def shown(name: str) -> str:
    """A name from the file as an error may repeat it."""
    return "(not shown: it looks like a secret)" if _looks_secret(name) else name


def _variable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or _looks_secret(name):
        raise ValueError(
            "must be the name of an environment variable, such as MY_KEY, never the secret itself"
        )
    return name


def _web_address(url: str) -> str:
    if not is_url(url, "http", "https"):
        raise ValueError("must be an http:// or https:// address")
    return url.rstrip("/")


def names_channel(key: str, channel_id: str, name: str | None) -> bool:
    """Whether a key in the file is this channel's id or its name."""
    if key == channel_id:
        return True
    return name is not None and _folded(key) == _folded(name)


def _folded(channel_name: str) -> str:
    """An accent may be saved as a character of its own, which looks the same."""
    return unicodedata.normalize("NFC", channel_name.removeprefix("#")).casefold()


Text = Annotated[str, Field(min_length=1)]
VariableName = Annotated[str, AfterValidator(_variable_name)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Section(BaseModel):
    """One table of the config file. It is immutable, and refuses keys that it does not know."""

    model_config = ConfigDict(
        frozen=True, str_strip_whitespace=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key in cls.model_fields:
                continue
            close = difflib.get_close_matches(key.lower(), cls.model_fields, n=1)
            hint = (
                f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(cls.model_fields)}"
            )
            raise ValueError(f"unknown key {shown(key)}. {hint}")
        return given
