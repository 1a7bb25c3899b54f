"""Extraction in a process of its own, which holds neither our GIL nor our secrets, and can be killed.

Each way, the pipe carries one line of JSON and then the bulk: the source's bytes in, its text out. It is data, never code.
"""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from pydantic import TypeAdapter

from bot.core.notice import AnyNotice
from bot.documents import ocr
from bot.documents.child import EXTRACT, MORE_TIME
from bot.documents.model import Extract, Hints, Unreadable
from bot.documents.notices import CannotRead, NoProcess
from bot.documents.sheets.digest import TableShortener

CHUNK_BYTES = 256 * 1024
# What some builds of Python need in order to start, and what Tesseract needs.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", *ocr.ENVIRONMENT)


async def extract_in_child(data: bytes, hints: Hints, allow_more_time: Callable[[float], None]) -> Extract:
    """Cancelling this kills the child, and Tesseract with it. Each run of Tesseract gets time of its own."""
    try:
        # -P keeps the working directory, and any stray module in it, off the child's path.
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "bot.documents.child",
            stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=_environment(), process_group=0,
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
    line, _, text = output.partition(b"\n")
    head = json.loads(line)
    if "unreadable" in head:
        raise Unreadable(TypeAdapter(AnyNotice).validate_python(head["unreadable"]))
    shortener = head["shortener"] and TableShortener.model_validate(head["shortener"])
    return EXTRACT.validate_python(head | {"text": text.decode(), "shortener": shortener})


def _environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
