"""What the program takes from its environment, and from a `.env` file in the working directory."""

import codecs
import io
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dotenv.parser import parse_stream
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.core.errors import SetupError

ENV_FILE = Path(".env")
MAX_FILE_BYTES = 1_000_000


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
        frozen=True, hide_input_in_errors=True, validate_by_name=True, env_prefix="ROUNDTABLE_"
    )

    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(default=None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: str = Field(default="https://slack.com/api/", validation_alias="SLACK_API_URL")
    port: int = Field(default=3000, ge=0, le=65535, validation_alias="PORT")
    redis_url: SecretStr | None = Field(default=None, validation_alias="REDIS_URL")
    store_id: str | None = Field(default=None, pattern=r"^[A-Z0-9]+$", validation_alias="ROUNDTABLE_STORE_ID")
    config_path: Path | None = Field(default=None, validation_alias="ROUNDTABLE_CONFIG")
    data_dir: Path = Field(default_factory=_default_data_dir, validation_alias="ROUNDTABLE_DATA_DIR")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @field_validator("slack_api_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        if not is_url(url, "http", "https"):
            raise ValueError("must be an http:// or https:// address")
        return url.rstrip("/") + "/"  # As the Slack SDK expects.

    @field_validator("redis_url")
    @classmethod
    def _redis_address(cls, url: SecretStr | None) -> SecretStr | None:
        schemes = ("redis://", "rediss://", "unix://", "memory://", "redis+sentinel://", "rediss+sentinel://")
        if url and not url.get_secret_value().startswith(schemes):
            raise ValueError("must start with redis://, rediss://, redis+sentinel:// or unix://")
        return url

    @field_validator("config_path", "data_dir")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and expand_home(path)


def load_settings() -> Settings:
    """Read the settings. `.env` goes into `os.environ` first, so that provider keys arrive as well."""
    if ENV_FILE.is_file():
        for name, value in _read_env_file(ENV_FILE).items():
            if not os.environ.get(name, "").strip():
                os.environ[name] = os.fsdecode(value.encode())  # Under an ASCII locale too.
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"{str(e['loc'][0]).upper()}: {plain_cause(e['msg'])}." for e in error.errors())
        raise SetupError("\n".join(problems)) from None


def _read_env_file(path: Path) -> dict[str, str]:
    values = {}
    for entry in parse_stream(io.StringIO(read_setup_file(path))):
        if entry.key is None and not entry.error:
            continue  # A comment.
        if entry.key is None or entry.value is None or not entry.key.replace(".", "_").isidentifier():
            # The entry starts with the blank lines before it. Its text may be a secret, so it is not shown.
            text = entry.original.string
            line = entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise SetupError(f"{path}, line {line}: write it as NAME=value, and close any quotation marks.")
        # Word processors curl the quotation marks, which then pass for a part of the value.
        if value := entry.value.strip().strip("“”‘’"):
            values[entry.key] = value
    return values


def read_setup_file(path: Path) -> str:
    """The text of a small file, in whichever encoding and line ending an editor saved it."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise SetupError(
            f"{path} is over {MAX_FILE_BYTES:,} bytes, which is too large to be a settings file."
        )
    for encoding in _likely_encodings(raw):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    raise SetupError(f"{path} is not plain text in one encoding. Save it again as UTF-8.")


def _likely_encodings(raw: bytes) -> tuple[str, ...]:
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ("utf-32",)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if b"\0" in raw[:2]:  # UTF-16 with no mark: these files start with an ASCII character.
        return ("utf-16-be",) if raw[0] == 0 else ("utf-16-le",)
    return ("utf-8", "cp1252")


def is_url(text: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(text)
        host, _ = parts.hostname, parts.port  # Reading the port checks it.
        return parts.scheme in schemes and bool(host)
    except ValueError:
        return False


def expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("starts with ~ and a user who does not exist") from None


def plain_cause(message: str) -> str:
    """One of pydantic's messages, worded to follow the name of a setting."""
    return message.removeprefix("Value error, ").replace("Input should", "must", 1)
