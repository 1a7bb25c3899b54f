"""What the child process sends back: one line of JSON, and then the text. It is data, never code."""

import json
from importlib import import_module

from bot.core.notices import AnyNotice, Notice
from bot.core.value import Value
from bot.documents.model import Extract, Shortener, Unreadable
from bot.documents.notices import CannotRead

MORE_TIME = b"+"  # Sent ahead of the JSON, once for each run of text recognition.


class _Head(Value):
    """Everything but the text."""

    unreadable: AnyNotice | None = None
    notes: tuple[AnyNotice, ...] = ()
    title: str = ""
    pictures: tuple[str, ...] = ()
    holds_pictures: bool = False
    shortener: tuple[str, str, str] | None = None  # Its module, its class, and its fields as JSON.


def encode_extract(found: Extract) -> bytes:
    shortener = None
    if found.shortener is not None:
        kind = type(found.shortener)
        shortener = (kind.__module__, kind.__name__, found.shortener.model_dump_json())
    head = _Head(
        notes=found.notes,
        title=found.title,
        pictures=found.pictures,
        holds_pictures=found.holds_pictures,
        shortener=shortener,
    )
    return _encode(head, found.text)


def encode_refusal(notice: Notice) -> bytes:
    return _encode(_Head(unreadable=notice), "")


def decode_outcome(output: bytes) -> Extract:
    """The extract that the child sent. Raises `Unreadable` if it sent a refusal."""
    line, _, text = output.partition(b"\n")
    head = _Head.model_validate_json(line)
    if head.unreadable:
        raise Unreadable(head.unreadable)
    shortener = _shortener(*head.shortener) if head.shortener else None
    return Extract(text.decode(), head.notes, head.title, shortener, head.pictures, head.holds_pictures)


def _encode(head: _Head, text: str) -> bytes:
    # A damaged file can yield half of a surrogate pair, which UTF-8 cannot hold.
    return f"{json.dumps(head.model_dump(), ensure_ascii=False)}\n{text}".encode(errors="replace")


def _shortener(module: str, name: str, fields: str) -> Shortener:
    kind = getattr(import_module(module), name, None) if module.startswith("bot.documents.") else None
    if not (isinstance(kind, type) and issubclass(kind, Shortener)):
        raise Unreadable(CannotRead(reason="damaged"))
    return kind.model_validate_json(fields)
