"""Reading a method's arguments, which come as text from a form and as values from JSON."""

import json
from typing import Any

from bot.sandbox.slack.errors import Rejection
from bot.sandbox.slack.reading import Json


def required(args: Json, name: str) -> str:
    if not args.get(name):
        raise Rejection("invalid_arguments", f"missing required field: {name}")
    return str(args[name])


def flag(args: Json, name: str, default: bool = False) -> bool:
    return str(args.get(name, default)).lower() in ("1", "true")


def whole_number(args: Json, name: str, default: int = 0) -> int:
    text = str(args.get(name, default))
    if not text.isdecimal():
        raise Rejection("invalid_arguments", f"{name} must be a whole number")
    return int(text)


def structure(value: Any, error: str) -> Any:
    """An argument that comes as JSON text in a form, and as itself in a JSON body."""
    try:
        return json.loads(value if isinstance(value, str) else json.dumps(value))
    except ValueError:
        raise Rejection(error, "not valid JSON") from None
