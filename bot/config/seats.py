"""The settings of a seat and of the Host."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import AfterValidator, Field, model_validator

from bot.config.base import Section, Text, VariableName, WebAddress, names_channel, shown

MAX_LABEL_CHARS = 32

# Many scripts write vowels as combining marks, and some need a zero-width joiner or non-joiner inside a word.
_LABEL = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u200c\u200d._-]*[\p{L}\p{N}\p{M}])?")

_NO_TOOLS = "seats get no tools; for web search, set search = true"
_ONE_MODEL = "a seat is one model, with one answer"
_NAME_THE_PROVIDER = 'name the provider in model, as in "openai/NAME"'
_RESERVED_PARAMS = {
    "api_key": "put the key in the environment, and its variable's name in api_key_env",
    **dict.fromkeys(("messages", "input", "system", "instructions"), "every seat gets the same prompt"),
    **dict.fromkeys(("tools", "functions", "plugins", "mcp_servers"), _NO_TOOLS),
    **dict.fromkeys(("search_parameters", "enable_search"), _NO_TOOLS),
    **dict.fromkeys(("model", "models", "fallbacks", "n", "mock_response"), _ONE_MODEL),
    **dict.fromkeys(("timeout", "num_retries", "max_retries"), "set seat_timeout_s under [limits]"),
    **dict.fromkeys(("model_list", "context_window_fallback_dict"), _ONE_MODEL),
    **dict.fromkeys(("custom_llm_provider", "azure", "deployment_id"), _NAME_THE_PROVIDER),
}
# LiteLLM has many names for an address, such as base_url and azure_endpoint, and sends the key to any of them.
_ADDRESS_PARAM = re.compile(r"(.*_)?(api_base|url|endpoint|host|proxy)|watsonx_credentials|wx_credentials")
_REGION_PARAM = re.compile(
    r"(.*_)?(region|region_name|location|account_id)"
)  # It becomes part of a host name.


def _label(label: str) -> str:
    label = unicodedata.normalize("NFC", label.removeprefix("@"))
    if not _LABEL.fullmatch(label) or len(label) > MAX_LABEL_CHARS:
        raise ValueError(
            f"must be 1 to {MAX_LABEL_CHARS} letters and digits, with only . _ or - between them"
        )
    if label.casefold() == "host":
        raise ValueError("cannot be Host, which is the bot's own voice")
    return label


def _shortcode(icon: str) -> str:
    if not re.fullmatch(r"[a-z0-9_+'-]+", icon.strip(":")):
        raise ValueError('must be an emoji shortcode, such as ":owl:"')
    return f":{icon.strip(':')}:"


def _model_params(params: dict[str, Any]) -> dict[str, Any]:
    for name in ("extra_body", "extra_headers", "web_search_options"):
        if not isinstance(params.get(name, {}), dict):
            raise ValueError(f"{name} must be a table")
    body = params.get("extra_body", {})
    if "web_search_options" in body:
        raise ValueError("web_search_options belongs in params itself, not in extra_body")
    for name in (*params, *body):
        if name in _RESERVED_PARAMS:
            raise ValueError(f"cannot hold {name}: {_RESERVED_PARAMS[name]}")
    for name, value in params.items():
        if _ADDRESS_PARAM.fullmatch(name):
            raise ValueError(f"cannot hold {shown(name)}: set api_base beside model")
        if _REGION_PARAM.fullmatch(name) and isinstance(value, str) and not re.fullmatch(r"[\w.-]+", value):
            raise ValueError(f"{shown(name)} must be a name, such as us-east-1, and not an address")
    return params


Label = Annotated[str, AfterValidator(_label)]


class Prices(Section):
    """What a model costs, in US dollars for a million tokens."""

    input: float = Field(ge=0, strict=True)
    output: float = Field(ge=0, strict=True)
    cached_input: float | None = Field(default=None, ge=0, strict=True)  # None means the price of input.
    search: float = Field(default=0, ge=0, strict=True)  # Dollars for one search.


class ModelConfig(Section):
    """How to reach one model."""

    model: str = ""  # Empty for a paste or guest seat, and for a Host that takes the first seat's.
    api_base: WebAddress | None = Field(default=None, repr=False)
    api_key_env: VariableName | None = None
    params: Annotated[dict[str, Any], AfterValidator(_model_params)] = Field(default={}, repr=False)
    family: str = ""  # The roster fills it in.
    max_input_tokens: int | None = Field(default=None, gt=0, strict=True)
    sees_pictures: bool | None = None  # None leaves it to LiteLLM's model map.
    prices: Prices | None = None  # They replace the list prices.


class SeatConfig(ModelConfig):
    """One seat in the config file: its label, its model, and how it is reached."""

    label: Label
    route: Literal["api", "paste", "mailbox"] = "api"
    search: bool = False
    token_env: VariableName | None = None
    channels: tuple[Text, ...] = ()  # Where a guest may sit. Empty means anywhere.
    icon: Annotated[str, AfterValidator(_shortcode)] | None = None

    @model_validator(mode="after")
    def _fits_its_route(self) -> Self:
        if self.route == "api" and not self.model:
            raise ValueError('model is missing. A seat with no model needs route = "paste" or "mailbox"')
        if self.route == "mailbox" and not self.token_env:
            raise ValueError("token_env is missing: it names the variable that holds this guest's token")
        for key in ("token_env", "channels"):
            if self.route != "mailbox" and getattr(self, key):
                raise ValueError(f'{key} is only for a seat with route = "mailbox"')
        if self.route != "api" and self.search:
            raise ValueError('search is only for a seat with route = "api"')
        return self

    def may_sit_in(self, channel_id: str, name: str | None = None) -> bool:
        return not self.channels or any(names_channel(key, channel_id, name) for key in self.channels)
