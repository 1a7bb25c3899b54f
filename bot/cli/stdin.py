"""What is piped into `ask`: its question, or a source."""

import errno
import os
import select
import sys

from bot.core.errors import Refusal
from bot.core.text.command import check_question
from bot.core.text.decoding import decode_text
from bot.core.text.typed import trimmed
from bot.documents.model import MAX_BYTES

FIRST_BYTE_S = 3  # CI and agents leave a pipe open on which nothing ever comes.
NEXT_BYTE_S = 15
CHUNK_BYTES = 1 << 16


def piped_question() -> str:
    decoded = decode_text(_read(None))
    if decoded is None:
        raise Refusal("Standard input is not text, so there is no question.")
    if not (question := trimmed(decoded.text)):
        raise Refusal("Standard input is empty, so there is no question.")
    check_question(question)
    return question


def piped_source(*, was_asked_for: bool) -> bytes:
    """Empty if nothing was piped in. Only a source that was asked for, with `--file -`, is awaited for ever."""
    if was_asked_for:
        if not (data := _read(None)).strip():
            raise Refusal("Standard input is empty, so --file - has nothing to read.")
        return data
    if sys.stdin and sys.stdin.isatty():
        return b""
    if not _has_input(FIRST_BYTE_S):
        print(
            f"Nothing came on standard input in {FIRST_BYTE_S} s, so it is not read. To wait for it, add --file -",
            file=sys.stderr,
        )
        return b""
    data = _read(NEXT_BYTE_S)
    return data if data.strip() else b""


def _read(max_silence_s: float | None) -> bytes:
    data = bytearray()
    while _has_input(max_silence_s):
        if not (chunk := _next_chunk()):
            return bytes(data)
        data += chunk
        if len(data) > MAX_BYTES:
            raise Refusal(
                f"Standard input holds more than {MAX_BYTES >> 20} MB. Give only the part that matters."
            )
    raise Refusal(
        f"Standard input fell silent for {max_silence_s} s before its end. To wait for the rest, add --file -"
    )


def _next_chunk() -> bytes:
    try:
        return os.read(sys.stdin.fileno(), CHUNK_BYTES) if sys.stdin else b""
    except OSError as error:
        if error.errno == errno.EBADF:  # This is how nohup shuts it.
            return b""
        raise Refusal(f"Cannot read standard input: {error.strerror}.") from None


def _has_input(timeout_s: float | None) -> bool:
    """The end of the input counts too."""
    if sys.stdin is None:
        return True
    readable, _, _ = select.select([sys.stdin], [], [], timeout_s)
    return bool(readable)
