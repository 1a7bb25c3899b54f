"""`roundtable.toml`: the seats, the Host and the team's limits.

An error names the file, the key and the cause. It never repeats a value, which may be a pasted secret.
"""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from bot.core.errors import SetupError
from bot.settings import expand_home, is_url, plain_cause, read_setup_file

DEFAULT_PATH = Path("roundtable.toml")
MAX_LABEL_CHARS = 32

_NO_TOOLS = "seats get no tools; for web search, set search = true"
_ONE_MODEL = "a seat is one model, with one answer"
_RESERVED_PARAMS = {
    "api_key": "put the key in the environment, and its variable's name in api_key_env",
    **dict.fromkeys(("api_base", "base_url"), "set api_base beside model"),
    **dict.fromkeys(("messages", "input", "system", "instructions"), "every seat gets the same prompt"),
    **dict.fromkeys(("tools", "functions", "plugins", "mcp_servers"), _NO_TOOLS),
    **dict.fromkeys(("search_parameters", "enable_search"), _NO_TOOLS),
    **dict.fromkeys(("model", "models", "fallbacks", "n", "mock_response"), _ONE_MODEL),
    **dict.fromkeys(("timeout", "num_retries", "max_retries"), "set seat_timeout_s under [limits]"),
    "custom_llm_provider": 'name the provider in model, as in "openai/NAME"',
}
_TOML_TYPES = {
    "tuple_type": 'must be a list, such as ["a", "b"]; each seat\'s heading is [[seats]]',
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "string_type": "must be text in quotation marks",
    "string_too_short": "must not be empty",
    "int_type": "must be a whole number, without quotation marks",
    "float_type": "must be a number, without quotation marks",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "missing": "is missing",
}


def _looks_secret(text: str) -> bool:
    """Names are made of words; keys hold a long run of mixed characters."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not (run.isalpha() and (run.isupper() or run.islower())) for run in runs)


def _shown(name: str) -> str:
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


def _label(label: str) -> str:
    label = label.removeprefix("@")
    if not re.fullmatch(r"[^\W_](?:[\w.-]*[^\W_])?", label) or len(label) > MAX_LABEL_CHARS:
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


def _host_name(host: str) -> str:
    if "/" in host or " " in host:
        raise ValueError('must be a host name alone, such as "wiki.example.com"')
    return host.lower()


def _path_text(path: object) -> object:
    if not str(path).strip():
        raise ValueError("must not be empty")
    if not str(path).isprintable():  # TOML reads the start of "C:\records" as a carriage return.
        raise ValueError("has backslashes, so it belongs in single quotation marks")
    return path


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
    return params


Text = Annotated[str, Field(min_length=1)]
Label = Annotated[str, AfterValidator(_label)]
VariableName = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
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
            raise ValueError(f"unknown key {_shown(key)}. {hint}")
        return given


class ModelConfig(Section):
    """How to reach one model."""

    model: str = ""  # Empty for a paste or guest seat, and for a Host that takes the first seat's.
    api_base: Annotated[str, AfterValidator(_web_address)] | None = Field(default=None, repr=False)
    api_key_env: VariableName | None = None
    params: Annotated[dict[str, Any], AfterValidator(_model_params)] = Field(default={}, repr=False)
    family: str = ""  # The roster fills it in.
    max_input_tokens: int | None = Field(default=None, gt=0, strict=True)


class SeatConfig(ModelConfig):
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
        return not self.channels or any(_names(key, channel_id, name) for key in self.channels)


class Limits(Section):
    seat_timeout_s: float = Field(default=300, gt=0, strict=True)
    per_user_per_hour: int = Field(default=20, ge=0, strict=True)  # 0 turns the limit off.
    daily_usd: float = Field(default=25, ge=0, strict=True)  # 0 turns the limit off.
    allow_external_users: bool = False


class SourcesConfig(Section):
    allow_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()


class TableConfig(Section):
    steering: Literal["anyone", "asker"] = "anyone"
    prepare_synthesis: bool = True
    expert_field: Text | None = None


class ChannelConfig(Section):
    seats: tuple[Label, ...] = ()  # The default room. Empty means the roster's.
    allowed_seats: tuple[Label, ...] = ()  # Empty means all.
    host: Label | None = None  # The seat whose model hosts here.
    search_approved: bool = False

    def allows(self, label: str) -> bool:
        return not self.allowed_seats or label.casefold() in map(str.casefold, self.allowed_seats)

    @model_validator(mode="after")
    def _defaults_are_allowed(self) -> Self:
        for label in self.seats:
            if not self.allows(label):
                raise ValueError(f"seats names {_shown(label)}, which is not in allowed_seats")
        return self


class ArchiveConfig(Section):
    repo: Annotated[Path, BeforeValidator(_path_text), AfterValidator(expand_home)] | None = None


class StorageConfig(Section):
    retention_days: int | None = Field(default=None, gt=0, strict=True)


class ServerConfig(Section):
    bind: Text | None = None
    allowed_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()


class Config(Section):
    host: ModelConfig | None = None
    seats: tuple[SeatConfig, ...] = ()
    limits: Limits = Limits()
    sources: SourcesConfig = SourcesConfig()
    table: TableConfig = TableConfig()
    channels: dict[str, ChannelConfig] = {}
    archive: ArchiveConfig = ArchiveConfig()
    storage: StorageConfig = StorageConfig()
    server: ServerConfig = ServerConfig()

    def channel(self, id: str, name: str | None = None) -> ChannelConfig:
        """A channel's settings. Its id wins over its name, which anyone may be able to change."""
        named = (settings for key, settings in self.channels.items() if _names(key, id, name))
        return self.channels.get(id) or next(named, ChannelConfig())

    def channel_problems(self, seats: Sequence[SeatConfig]) -> Iterator[str]:
        """Where `[channels]` names a seat that is not among these, or a Host with no model to call."""
        routes = {seat.label.casefold(): seat.route for seat in seats}
        for key, channel in self.channels.items():
            for label in (*channel.seats, *channel.allowed_seats, *([channel.host] if channel.host else [])):
                if label.casefold() not in routes:
                    yield f"channels.{key} names {_shown(label)}, which is no seat's label"
            if channel.host and routes.get(channel.host.casefold(), "api") != "api":
                yield f'channels.{key}.host must be a seat with route = "api"'

    @model_validator(mode="after")
    def _seats_are_distinct_and_known(self) -> Self:
        for number, seat in enumerate(self.seats, 1):
            for earlier in self.seats[: number - 1]:
                if earlier.label.casefold() == seat.label.casefold():
                    raise ValueError(f"seats[{number}].label: two seats are labelled {_shown(seat.label)}")
                if seat.token_env and earlier.token_env == seat.token_env:
                    raise ValueError(f"seats[{number}].token_env: each guest needs a token of its own")
        if self.seats and (problem := next(self.channel_problems(self.seats), None)):
            raise ValueError(problem)
        return self


def _names(key: str, channel_id: str, name: str | None) -> bool:
    if key == channel_id:
        return True
    return name is not None and key.removeprefix("#").casefold() == name.removeprefix("#").casefold()


def load_config(path: Path | None) -> Config:
    """Read the named file, or else `roundtable.toml` if there is one."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    text = read_setup_file(path)
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause = " ".join(map(_shown, str(error).split()))
        raise SetupError(f"{path} is not valid TOML: {cause}.{_syntax_hint(text, cause)}") from None
    except ValidationError as error:
        raise SetupError("\n".join(_describe(path, problem) for problem in error.errors())) from None


def _syntax_hint(text: str, error: str) -> str:
    place = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if re.search("[“”‘’]", line):
        return ' Use straight quotation marks (").'
    if "\\" in line:
        return " Put a path with backslashes in single quotation marks."
    return (
        " Text goes in quotation marks, and true and false in lower case." if "Invalid value" in error else ""
    )


def _describe(path: Path, problem: Mapping[str, Any]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{_shown(part)}" for part in problem["loc"])
    cause = _TOML_TYPES.get(problem["type"]) or plain_cause(problem["msg"])
    message = ": ".join(filter(None, (str(path), key.removeprefix("."), cause)))
    return message if message.endswith("?") else f"{message}."
