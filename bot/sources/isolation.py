"""Extraction in a process of its own, which holds neither our GIL nor our secrets, and can be killed.

Each way, the pipe carries one line of JSON and then the bulk: the source's bytes in, its text out.
"""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from dataclasses import asdict

from bot.core.notices.unreadable import CannotRead, NoProcess
from bot.sources.reading import Extract, Hints, Unreadable
from bot.sources.wire import decode_outcome

# What some builds of Python need in order to start.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")


async def extract_in_child(data: bytes, hints: Hints) -> Extract:
    """Cancelling this kills the child."""
    try:
        # -P keeps the working directory, and any stray module in it, off the child's path.
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "bot.sources.child",
            stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=_environment(),
        )  # fmt: skip
    except OSError as error:
        raise Unreadable(NoProcess(error=str(error.strerror))) from error
    try:
        output, _ = await child.communicate(json.dumps(asdict(hints)).encode() + b"\n" + data)
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()  # A pipe left full would keep the child from being reaped.
    if child.returncode != 0:
        raise Unreadable(CannotRead(reason="damaged"))
    return decode_outcome(output)


def _environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
