"""`roundtable.toml`: every section of it, and the values that it may hold. The fields' docstrings go into the manual."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import regex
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
from bot.settings import UserPath, WebAddress, plain_cause, read_setup_file

MAX_LABEL_CHARS = 32
MAX_NAME_CHARS = 80  # Of a client.

# Many scripts write vowels as combining marks, and some need a zero-width joiner or non-joiner inside a word.
_LABEL = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u200c\u200d._-]*[\p{L}\p{N}\p{M}])?")

_NO_TOOLS = "seats get no tools; for web search, set search = true"
_ONE_MODEL = "a seat is one model, with one answer"
_NAME_THE_PROVIDER = 'name the provider in model, as in "openai/NAME"'
_RESERVED_PARAMS = {
    "api_key": "put the key in the environment, and its variable's name in api_key_env",
    "base_model": "set base_model beside model",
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
# A region becomes part of a host name.
_REGION_PARAM = re.compile(r"(.*_)?(region|region_name|location|account_id)")

# An id has a digit or at least nine characters, which tells it from a name in capitals such as DESIGN.
_CHANNEL_ID = re.compile(r"[CDG](?:(?=.*\d)[A-Z0-9]{2,}|[A-Z]{8,})")
# For each kind that needs `allow`: the form of an entry, and how an error describes it.
_ALLOW_ENTRIES = {
    "github": (r"\*|[\w.*-]+/[\w.*-]+", 'repositories, such as ["acme/billing", "acme/docs-*"]'),
    "confluence": (r"[^\s/]+", 'space keys, such as ["ENG"]'),
}


def _looks_secret(text: str) -> bool:
    """Names are made of words; keys hold a long run of mixed characters."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not (run.isalpha() and (run.isupper() or run.islower())) for run in runs)


def _shown(name: str) -> str:
    """A name from the file as an error may repeat it."""
    return "(not shown: it looks like a secret)" if _looks_secret(name) else name


def _variable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or _looks_secret(name):
        raise ValueError(
            "must be the name of an environment variable, such as MY_KEY, never the secret itself"
        )
    return name


def _folded(channel_name: str) -> str:
    """An accent may be saved as a character of its own, which looks the same."""
    return unicodedata.normalize("NFC", channel_name.removeprefix("#")).casefold()


Text = Annotated[str, Field(min_length=1)]
VariableName = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
    """One table of the config file. It is immutable, and refuses keys that it does not know."""

    model_config = ConfigDict(
        frozen=True,
        str_strip_whitespace=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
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
            raise ValueError(f"cannot hold {_shown(name)}: set api_base beside model")
        if _REGION_PARAM.fullmatch(name) and isinstance(value, str) and not re.fullmatch(r"[\w.-]+", value):
            raise ValueError(f"{_shown(name)} must be a name, such as us-east-1, and not an address")
    return params


Label = Annotated[str, AfterValidator(_label)]


class Prices(Section):
    """What a model costs, in US dollars for a million tokens."""

    input: float = Field(ge=0, strict=True)
    """US dollars for a million tokens of the prompt."""
    output: float = Field(ge=0, strict=True)
    """The same for the answer, including reasoning."""
    cached_input: float | None = Field(default=None, ge=0, strict=True)
    """The same for tokens read from the provider's cache. The default is `input`."""
    search: float = Field(default=0, ge=0, strict=True)
    """US dollars for one search."""


class ModelConfig(Section):
    """How to reach one model."""

    model: str = ""
    """`provider/name`, as LiteLLM writes it. An API seat needs one; the Host defaults to the first API seat's."""
    base_model: str = ""
    """The model behind a deployment, a profile or an alias. It gives the family, window, pictures and prices."""
    api_base: WebAddress | None = Field(default=None, repr=False)
    """The address of the model's server, if it is not the provider's."""
    api_key_env: VariableName | None = None
    """The variable that holds the key, if it is not the provider's usual one."""
    params: Annotated[dict[str, Any], AfterValidator(_model_params)] = Field(default={}, repr=False)
    """Passed to the model, such as `max_tokens`, `reasoning_effort` or `stream`."""
    family: str = ""
    """The model's family, if its name does not show it."""
    max_input_tokens: int | None = Field(default=None, gt=0, strict=True)
    """The longest prompt, if LiteLLM does not know it. A token counts as 2.5 bytes."""
    sees_pictures: bool | None = None
    """Whether the model is sent pictures. By default LiteLLM or Ollama says."""
    prices: Prices | None = None
    """Your own prices, which replace the list prices."""


class SeatConfig(ModelConfig):
    """One seat in the config file: its label, its model, and how it is reached."""

    label: Label
    """The seat's unique name, of up to 32 letters and digits."""
    route: Literal["api", "paste", "mailbox"] = "api"
    """`"api"`, `"paste"` for a paste seat, or `"mailbox"` for a guest seat."""
    search: bool = False
    """Makes an API seat search the web in every roundtable."""
    token_env: VariableName | None = None
    """The variable that holds a guest's token."""
    channels: tuple[Text, ...] = ()
    """The only channels, by id or name, in which a guest may answer. Empty means all."""
    icon: Annotated[str, AfterValidator(_shortcode)] | None = None
    """An emoji shortcode, such as `":owl:"`, to replace the family's."""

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
        is_named = name is not None and _folded(name) in map(_folded, self.channels)
        return not self.channels or channel_id in self.channels or is_named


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
    """`"github"`, `"confluence"`, `"notion"` or `"google"`."""
    token_env: VariableName
    """The variable that holds the token."""
    channels: tuple[ChannelId, ...]
    """The ids of the channels that may use it."""
    allow: tuple[Text, ...] = ()
    """For GitHub and Confluence, the `owner/repository` names or space keys to read. `*` matches any text."""
    api_base: Annotated[WebAddress, AfterValidator(_api_base)] | None = Field(default=None, repr=False)
    """The API's address, if it is not the public service's."""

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


def _one_line(name: str) -> str:
    if not name.isprintable():
        raise ValueError("must be one line of text")
    return name


class ClientConfig(Section):
    """One program, such as a CI job or a coding agent, with its own bearer token."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS), AfterValidator(_one_line)]
    """The unique name that is shown as the asker."""
    token_env: VariableName
    """The variable that holds its token."""
    channels: tuple[ChannelId, ...]
    """The ids of the channels in which it may ask and read."""
    daily_usd: float = Field(default=0, ge=0, strict=True)
    """Its own budget, within the team's. With `0`, only the team's holds."""

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        if not self.channels:
            raise ValueError("channels must hold the id of each channel where this client may ask and read")
        return self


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


class HostConfig(ModelConfig):
    # The field is left out of dumps, because the roster makes a plain `ModelConfig` from one.
    reads_sources: bool | None = Field(default=None, exclude=True)
    """`true` gives this model all sources, and `false` gives no Host any. By default a Host reads those that its
    provider has had as a seat."""


class Limits(Section):
    seat_timeout_s: float = Field(default=300, gt=0, strict=True)
    """Seconds for one model call, including its retries, but not its wait for an Ollama server."""
    ollama_calls: int = Field(default=1, ge=1, le=64, strict=True)
    """How many calls one Ollama server is given at a time. The others wait for their turn."""
    per_user_per_hour: int = Field(default=20, ge=0, strict=True)
    """Roundtables, rounds and questions to the Host for each person or client. `0` means no limit."""
    daily_usd: float = Field(default=25, ge=0, strict=True)
    """The budget for a UTC day, in US dollars. `0` means no limit."""
    allow_external_users: bool = False
    """Lets people from other organisations start and steer roundtables in shared channels."""


class SourcesConfig(Section):
    allow_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()
    """Internal hosts that links may reach, such as `*.corp.example.com`. Add `:PORT` to allow only one port."""
    connectors: tuple[ConnectorConfig, ...] = ()
    """Accounts at services whose links need a sign-in."""


class TableConfig(Section):
    steering: Literal["anyone", "asker"] = "anyone"
    """Who may steer a roundtable: `"anyone"` in the channel, or the `"asker"`."""
    prepare_synthesis: bool = True
    """Writes the synthesis while the team reads the first answers. A response round wastes that call."""
    confirm_synthesis: bool = True
    """Asks each seat to confirm the synthesis, at one call each."""
    expert_field: Text | None = None
    """The Domain Expert's field in a role panel. The default is the question's topic."""


class ChannelConfig(Section):
    seats: tuple[Label, ...] = ()
    """The seats that answer when the asker names none. Empty means every API seat, up to 8."""
    allowed_seats: tuple[Label, ...] = ()
    """The only seats that may answer or be the Host here; `[host]` is then not used. Empty means all."""
    host: Label | None = None
    """The seat whose model is the Host here. With `allowed_seats`, nobody can choose another."""
    search_approved: bool = False
    """Lets search seats run here without the asker's consent. Private material still needs it."""

    def allows(self, label: str) -> bool:
        return not self.allowed_seats or label.casefold() in map(str.casefold, self.allowed_seats)

    @model_validator(mode="after")
    def _defaults_are_allowed(self) -> Self:
        for label in self.seats:
            if not self.allows(label):
                raise ValueError(f"seats names {_shown(label)}, which is not in allowed_seats")
        return self


class ArchiveConfig(Section):
    repo: Annotated[UserPath, BeforeValidator(_path_text)] | None = None
    """A folder in a git work tree, to which records are committed."""
    private_channels: tuple[ChannelId, ...] = ()
    """The ids of the private channels that are archived too."""


class StorageConfig(Section):
    retention_days: int | None = Field(default=None, gt=0, strict=True)
    """Days after which an idle roundtable is removed. By default none is."""


class ServerConfig(Section):
    bind: Text | None = None
    """The address on which `PORT` listens. The default is loopback, or every interface in HTTP mode."""
    allowed_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()
    """The `Host` headers that `/mcp` accepts besides localhost."""


class Config(Section):
    """The whole config file, validated. Every section is optional."""

    host: HostConfig | None = None
    seats: tuple[SeatConfig, ...] = ()
    clients: tuple[ClientConfig, ...] = ()
    limits: Limits = Limits()
    sources: SourcesConfig = SourcesConfig()
    table: TableConfig = TableConfig()
    channels: dict[str, ChannelConfig] = Field(default={})
    archive: ArchiveConfig = ArchiveConfig()
    storage: StorageConfig = StorageConfig()
    server: ServerConfig = ServerConfig()

    @property
    def token_variables(self) -> list[str]:
        """The variables that hold the bearer tokens of guests and clients."""
        guests = [seat.token_env for seat in self.seats if seat.token_env]
        return [*guests, *(client.token_env for client in self.clients)]

    def channel(self, id: str, *names: str) -> ChannelConfig:
        """A channel's settings. `names` are those that it has had, with the present one last.

        Its id wins over a name, which anyone may be able to change. No new name lifts a limit on its seats.
        """
        named = [self.channels[key] for name in names for key in self.channel_keys(name)]
        limiting = (settings for settings in named if settings.allowed_seats)
        return self.channels.get(id) or next(limiting, named[-1] if named else ChannelConfig())

    def channel_keys(self, id_or_name: str) -> list[str]:
        """The keys of `[channels]` that spell this id or name."""
        return [key for key in self.channels if _folded(key) == _folded(id_or_name)]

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
    def _is_consistent(self) -> Self:
        if number := _first_repeat([seat.label.casefold() for seat in self.seats]):
            raise ValueError(
                f"seats[{number}].label: two seats are labelled {_shown(self.seats[number - 1].label)}"
            )
        if number := _first_repeat([client.name.casefold() for client in self.clients]):
            raise ValueError(
                f"clients[{number}].name: two clients are named {_shown(self.clients[number - 1].name)}"
            )
        guests = [seat.token_env for seat in self.seats]
        if number := _first_repeat(guests):
            raise ValueError(f"seats[{number}].token_env: each guest needs a token of its own")
        if number := _first_repeat([client.token_env for client in self.clients], taken=guests):
            raise ValueError(f"clients[{number}].token_env: each client and guest needs a token of its own")
        if self.seats and (problem := next(self.channel_problems(self.seats), None)):
            raise ValueError(problem)
        return self


def _first_repeat(names: Sequence[str | None], taken: Sequence[str | None] = ()) -> int | None:
    """The number, from 1, of the first name that an earlier entry has too."""
    return next((at + 1 for at, name in enumerate(names) if name and name in (*taken, *names[:at])), None)


# Reading the config file.
#
# An error names the file, the key and the cause. It never repeats a value, which may be a pasted secret.

_TOML_TYPES = {
    "tuple_type": 'must be a list, such as ["a", "b"]; a list of tables has headings such as [[seats]]',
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


def load_config(path: Path | None) -> Config:
    """Read the file. With no file, the defaults apply."""
    if path is None:
        return Config()
    text = read_setup_file(path).text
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
