"""What the program takes from its environment, and from the `.env` file in its config folder."""

import io
import os
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from dotenv.parser import Binding, parse_stream
from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.core.errors import SetupError
from bot.text.decoding import DecodedText, decode_text

ENV_FILE = Path(".env")
CONFIG_FILE = Path("roundtable.toml")
WORKING_FOLDER = Path()
MAX_FILE_BYTES = 1_000_000

_OUR_VARIABLE = r"SLACK_BOT_TOKEN|SLACK_APP_TOKEN|ROUNDTABLE_\w+"
_PATH_VARIABLES = ("ROUNDTABLE_CONFIG", "ROUNDTABLE_DATA_DIR")


def _web_address(url: str) -> str:
    if not is_url(url, "http", "https"):
        raise ValueError("must be an http:// or https:// address")
    return url.rstrip("/")


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("starts with ~ and a user who does not exist") from None


WebAddress = Annotated[str, AfterValidator(_web_address)]
SlackAddress = Annotated[WebAddress, AfterValidator(lambda url: f"{url}/")]  # As the Slack SDK expects.
UserPath = Annotated[Path, AfterValidator(_expand_home)]


class EnvFile(NamedTuple):
    values: dict[str, str]  # An empty value counts as unset, and is left out.
    broken_lines: dict[int, str]  # By their numbers.


def _default_data_dir() -> Path:
    if xdg := os.environ.get("XDG_DATA_HOME"):
        return Path(xdg) / "roundtable"
    if local := os.environ.get("LOCALAPPDATA"):
        return Path(local) / "roundtable"
    shared = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path.home() / shared / "roundtable"


class Settings(BaseSettings):
    """Tokens, addresses and paths from the environment. Seats and limits are in `Config`."""

    # Fields can be given by name in code, so the prefix keeps a stray DATA_DIR from being read as ours.
    model_config = SettingsConfigDict(
        frozen=True,
        hide_input_in_errors=True,
        validate_by_name=True,
        env_prefix="ROUNDTABLE_",
        use_attribute_docstrings=True,
    )

    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    """The bot token, `xoxb-…`."""
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    """The app-level token, `xapp-…`. It turns on Socket Mode."""
    slack_signing_secret: SecretStr | None = Field(default=None, validation_alias="SLACK_SIGNING_SECRET")
    """Verifies Slack's requests in HTTP mode."""
    slack_api_url: SlackAddress = Field(default="https://slack.com/api/", validation_alias="SLACK_API_URL")
    """The address of Slack's Web API."""
    port: int = Field(default=3000, ge=0, le=65535, validation_alias="PORT")
    """The port for every HTTP route, or for the sandbox's page."""
    bind: str | None = Field(default=None, validation_alias="ROUNDTABLE_BIND")
    """The address on which `PORT` listens, unless `server.bind` names one. The image sets `0.0.0.0`."""
    redis_url: SecretStr | None = Field(default=None, validation_alias="REDIS_URL")
    """Your own Redis, as `redis://`, `rediss://`, `unix://` or `redis+sentinel://HOST:PORT,HOST:PORT/NAME/DB`."""
    store_id: str | None = Field(default=None, pattern=r"^[A-Z0-9]+$", validation_alias="ROUNDTABLE_STORE_ID")
    """Replaces the workspace's id in the Redis keys, for Enterprise Grid."""
    config_dir: Path = Field(default=WORKING_FOLDER, validation_alias="ROUNDTABLE_CONFIG_DIR")
    """The folder that holds `.env` and `roundtable.toml`. It cannot be set in `.env`."""
    config_path: UserPath | None = Field(default=None, validation_alias="ROUNDTABLE_CONFIG")
    """Another config file than `roundtable.toml`."""
    data_dir: UserPath = Field(default_factory=_default_data_dir, validation_alias="ROUNDTABLE_DATA_DIR")
    """Holds the private Redis and the terminal's records. The default is `roundtable` in `XDG_DATA_HOME`,
    `~/.local/share`, or on macOS `~/Library/Application Support`."""

    @property
    def config_file(self) -> Path | None:
        """The config file to read, if there is one."""
        usual = self.config_dir / CONFIG_FILE
        return self.config_path or (usual if os.path.lexists(usual) else None)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @field_validator("redis_url")
    @classmethod
    def _redis_address(cls, url: SecretStr | None) -> SecretStr | None:
        schemes = ("redis://", "rediss://", "unix://", "memory://", "redis+sentinel://", "rediss+sentinel://")
        if url and not url.get_secret_value().startswith(schemes):
            raise ValueError("must start with redis://, rediss://, redis+sentinel:// or unix://")
        return url


def load_settings(*, use_working_folder: bool = True) -> Settings:
    """Read the settings. `.env` goes into `os.environ` first, so that provider keys arrive as well."""
    folder = _config_dir(use_working_folder)
    if is_file(folder / ENV_FILE):
        for name, value in _read_own_env_file(folder).items():
            if not os.environ.get(name, "").strip():
                os.environ[name] = os.fsdecode(value.encode())  # Under an ASCII locale too.
    try:
        return Settings().model_copy(update={"config_dir": folder})
    except ValidationError as error:
        problems = (f"{str(e['loc'][0]).upper()}: {plain_cause(e['msg'])}." for e in error.errors())
        raise SetupError("\n".join(problems)) from None


def _config_dir(use_working_folder: bool) -> Path:
    """Only one folder is read, so that the addresses in one never get the keys in another."""
    if named := os.environ.get("ROUNDTABLE_CONFIG_DIR", "").strip():
        if not _path(named).is_dir():
            raise SetupError("ROUNDTABLE_CONFIG_DIR: must be a folder that exists.")
        return _path(named)
    if use_working_folder and _is_working_folder_ours():
        return WORKING_FOLDER
    return _path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "roundtable"


def _is_working_folder_ours() -> bool:
    values, broken_lines = read_working_env_file()
    return (
        os.path.lexists(CONFIG_FILE)
        or any(re.fullmatch(_OUR_VARIABLE, name) for name in values)
        or any(re.search(rf"\b({_OUR_VARIABLE})\b", line) for line in broken_lines.values())
    )


def read_working_env_file() -> EnvFile:
    """The `.env` in the working folder. It may be another project's, so one that cannot be read counts as empty."""
    try:
        return _parse_env(read_setup_file(ENV_FILE).text if is_file(ENV_FILE) else "")
    except SetupError:
        return EnvFile({}, {})


def _read_own_env_file(folder: Path) -> dict[str, str]:
    path = folder / ENV_FILE
    values, broken_lines = _parse_env(read_setup_file(path).text)
    if broken_lines:  # Their text may be a secret, so it is not shown.
        raise SetupError(
            f"{path}, line {min(broken_lines)}: write it as NAME=value, and close any quotation marks."
        )
    paths = {name: folder / _path(values[name]) for name in _PATH_VARIABLES if name in values}
    return values | {name: str(path) for name, path in paths.items()}


def pasted_value(name: str, pasted: str) -> str:
    """A value as `.env` would give it back. People also paste its quotation marks, or its whole line."""
    value = pasted.removeprefix("export ").removeprefix(f"{name}=").strip("'\"")
    return _parse_env(f"{name}={value}").values.get(name, "")


def save_variable(folder: Path, name: str, value: str) -> None:
    """Set one variable in `.env`, and keep every other line. Only its owner can read the file from then on."""
    path = (folder / ENV_FILE).resolve()
    text = read_setup_file(path).text if is_file(path) else ""
    entries, line = list(parse_stream(io.StringIO(text))), f"{name}={value}\n"
    # An entry starts with the blank lines before it.
    lines = [
        re.sub(r"(?s)\S.*", lambda _: line, each.original.string)
        if each.key == name
        else each.original.string
        for each in entries
    ]
    if all(each.key != name for each in entries):
        lines.append(line if not text or text.endswith("\n") else f"\n{line}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".env.", delete=False) as file:
            file.write("".join(lines).encode())
        Path(file.name).replace(path)
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}.") from None


def _parse_env(text: str) -> EnvFile:
    parsed = EnvFile({}, {})
    for entry in parse_stream(io.StringIO(text)):
        if entry.key is None and not entry.error:
            continue  # A comment.
        if entry.key is None or entry.value is None or not entry.key.replace(".", "_").isidentifier():
            parsed.broken_lines[_line_number(entry)] = entry.original.string
        # Word processors curl the quotation marks, which then pass for a part of the value.
        elif value := entry.value.strip().strip("“”‘’"):
            parsed.values[entry.key] = value
    return parsed


def _line_number(entry: Binding) -> int:
    """An entry starts with the blank lines before it."""
    text = entry.original.string
    return entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")


def read_setup_file(path: Path) -> DecodedText:
    """The text of a small file, however an editor saved it."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise SetupError(
            f"{path} is over {MAX_FILE_BYTES:,} bytes, which is too large to be a settings file."
        )
    decoded = decode_text(raw)
    if decoded is None or "\0" in decoded.text:
        raise SetupError(f"{path} is not plain text in one encoding. Save it again as UTF-8.")
    # Pasting leaves these two behind, and neither can be seen.
    return replace(decoded, text=decoded.text.replace("\ufeff", "").replace("\xa0", " "))


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 - `Path` raises if the user has no home, as in a container


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - `Path` raises if the folder is closed to this user


def is_url(text: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(text)
        host, _ = parts.hostname, parts.port  # Reading the port checks it.
        return parts.scheme in schemes and bool(host)
    except ValueError:
        return False


def plain_cause(message: str) -> str:
    """One of pydantic's messages, worded to follow the name of a setting."""
    return message.removeprefix("Value error, ").replace("Input should", "must", 1)
