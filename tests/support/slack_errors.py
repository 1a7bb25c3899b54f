"""The ways in which the stand-in says no, and the reading of arguments that it may refuse."""

import json
from typing import Any

from bot.sandbox.slack.api import SlackError


class Rejection(SlackError):
    """The app broke one of Slack's limits, which a correct app never does."""


def required(args: dict[str, Any], name: str) -> str:
    if not args.get(name):
        raise Rejection("invalid_arguments", f"missing required field: {name}")
    return str(args[name])


def flag(args: dict[str, Any], name: str, default: bool = False) -> bool:
    return str(args.get(name, default)).lower() in ("1", "true")


def whole_number(args: dict[str, Any], name: str) -> int:
    text = str(args.get(name, 0))
    if not text.isdecimal():
        raise Rejection("invalid_arguments", f"{name} must be a whole number")
    return int(text)


def structure(value: Any, error: str) -> Any:
    """An argument that comes as JSON text in a form, and as itself in a JSON body."""
    try:
        return json.loads(value if isinstance(value, str) else json.dumps(value))
    except ValueError:
        raise Rejection(error, "not valid JSON") from None
