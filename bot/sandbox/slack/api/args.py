"""Reading a method's arguments, which come as text from a form and as values from JSON."""

from collections.abc import Sequence
from typing import TypeVar

from bot.sandbox.slack.errors import Rejection
from bot.sandbox.slack.reading import Json

T = TypeVar("T")

DEFAULT_PAGE = 100
# Slack may send fewer items than were asked for, so an app has to follow the cursor.
MAX_PAGE = 200
SHORT_PAGE = 2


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


def page(items: Sequence[T], args: Json, *, short: bool = False) -> tuple[Sequence[T], Json]:
    """The items at the cursor, and the fields that lead to the next ones."""
    kind, _, position = str(args.get("cursor") or "at:0").partition(":")
    if kind not in ("at", "gap") or not position.isdecimal():
        raise Rejection("invalid_cursor")
    most = 0 if kind == "gap" else SHORT_PAGE if short else MAX_PAGE
    end = int(position) + min(whole_number(args, "limit") or DEFAULT_PAGE, most)
    cursor = f"{'gap' if short and kind == 'at' else 'at'}:{end}" if end < len(items) else ""
    return items[int(position) : end], {
        "has_more": bool(cursor),
        "response_metadata": {"next_cursor": cursor},
    }
