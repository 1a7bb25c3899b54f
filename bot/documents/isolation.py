"""Extraction in a process of its own, which holds neither our GIL nor our secrets, and can be killed.

Each way, the pipe carries one line of JSON and then the bulk: the source's bytes in, its text out. It is data, never code.
"""

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from subprocess import DEVNULL, PIPE

from pydantic import TypeAdapter

from bot.core.notice import AnyNotice, Notice
from bot.documents import ocr
from bot.documents.extraction import extract
from bot.documents.model import TIME_LIMIT_S, Extract, Hints, Unreadable
from bot.documents.notices import CannotRead, NoProcess

MAX_MEMORY_BYTES = 768 * 1024 * 1024
MAX_WEBP_MEMORY_BYTES = 1280 * 1024 * 1024  # Its decoder holds four copies of the pixels.
MORE_TIME = b"+"  # The child sends it ahead of the JSON, once for each run of text recognition.
CHUNK_BYTES = 256 * 1024
# What some builds of Python need in order to start, and what Tesseract needs.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", *ocr.ENVIRONMENT)
_EXTRACT = TypeAdapter(Extract)


async def extract_in_child(data: bytes, hints: Hints, allow_more_time: Callable[[float], None]) -> Extract:
    """Cancelling this kills the child, and Tesseract with it. Each run of Tesseract gets time of its own."""
    import asyncio  # The child starts more quickly without it.

    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        # -P keeps the working directory, and any stray module in it, off the child's path.
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__,
            stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, process_group=0,
        )  # fmt: skip
    except OSError as error:
        raise Unreadable(NoProcess(error=str(error.strerror))) from error
    try:
        assert child.stdin and child.stdout
        child.stdin.write(json.dumps(asdict(hints)).encode() + b"\n")
        with suppress(ConnectionError):  # The child has died, as its exit status will show.
            for start in range(0, len(data), CHUNK_BYTES):  # All at once, the pipe's buffer would copy it.
                child.stdin.write(data[start : start + CHUNK_BYTES])
                await child.stdin.drain()
        child.stdin.close()
        while (first := await child.stdout.read(1)) == MORE_TIME:
            allow_more_time(ocr.TIME_LIMIT_S + 5)  # A little longer than the child waits for Tesseract.
        output = first + await child.stdout.read()
        await child.wait()
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses if the child has just ended.
                os.killpg(child.pid, signal.SIGKILL)
            await child.communicate()  # A pipe left full would keep the child from being reaped.
    if child.returncode != 0:
        raise Unreadable(CannotRead(reason="damaged"))
    return decode_outcome(output)


def decode_outcome(output: bytes) -> Extract:
    """The extract that the child sent. Raises `Unreadable` if it sent a refusal."""
    from bot.documents.sheets.digest import TableShortener  # The child starts more quickly without it.

    line, _, text = output.partition(b"\n")
    head = json.loads(line)
    if "unreadable" in head:
        raise Unreadable(TypeAdapter(AnyNotice).validate_python(head["unreadable"]))
    shortener = head["shortener"] and TableShortener.model_validate(head["shortener"])
    return _EXTRACT.validate_python(head | {"text": text.decode(), "shortener": shortener})


def _run_child() -> None:
    """Read one source from standard input, under limits."""
    hints = Hints(**json.loads(sys.stdin.buffer.readline()))
    data = sys.stdin.buffer.read()
    _limit(resource.RLIMIT_AS, MAX_WEBP_MEMORY_BYTES if data[8:12] == b"WEBP" else MAX_MEMORY_BYTES)
    _limit(resource.RLIMIT_CPU, TIME_LIMIT_S + 5)  # Ends a child whose parent died before it could do so.
    _limit(resource.RLIMIT_CORE, 0)
    ocr.before_each_run = _ask_for_more_time
    sys.stdout.buffer.write(_answer(data, hints))


def _limit(kind: int, limit: int) -> None:
    with suppress(ValueError, OSError):  # macOS refuses a memory limit, and a lower one may be in force.
        resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _ask_for_more_time() -> None:
    _limit(resource.RLIMIT_CPU, int(time.process_time()) + ocr.TIME_LIMIT_S + 5)  # Tesseract inherits it.
    sys.stdout.buffer.write(MORE_TIME)
    sys.stdout.buffer.flush()


def _answer(data: bytes, hints: Hints) -> bytes:
    cause: Notice = CannotRead(reason="memory")
    # The memory is free again only after this block, which keeps the parser's frames alive.
    with suppress(MemoryError):
        try:
            return encode_extract(extract(data, hints).trimmed(hints.max_chars))
        except Unreadable as error:
            cause = error.notice
    return _encode({"unreadable": cause.model_dump()}, "")


def encode_extract(found: Extract) -> bytes:
    head = _EXTRACT.dump_python(found, exclude={"text", "shortener"})
    head["shortener"] = found.shortener and found.shortener.model_dump()
    return _encode(head, found.text)


def _encode(head: dict[str, object], text: str) -> bytes:
    # A damaged file can yield half of a surrogate pair, which UTF-8 cannot hold.
    return f"{json.dumps(head, ensure_ascii=False)}\n{text}".encode(errors="replace")


if __name__ == "__main__":
    _run_child()
