"""Reading the config file.

An error names the file, the key and the cause. It never repeats a value, which may be a pasted secret.
"""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config.sections import Config, shown
from bot.core.errors import SetupError
from bot.settings import plain_cause, read_setup_file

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
        cause = " ".join(map(shown, str(error).split()))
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
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{shown(part)}" for part in problem["loc"])
    cause = _TOML_TYPES.get(problem["type"]) or plain_cause(problem["msg"])
    message = ": ".join(filter(None, (str(path), key.removeprefix("."), cause)))
    return message if message.endswith("?") else f"{message}."
