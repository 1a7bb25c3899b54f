"""Answering a prompt with a one-shot command: no shell, a time limit, and nothing left running afterwards."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import cast

from bot.guests import notices
from bot.guests.convention import MAX_REPLY_CHARS, MIN_SECRET_CHARS
from bot.seats.failures import scrubbed
from bot.seats.reasoning import strip_reasoning
from bot.table.model_call import Answer, Cause, Failure, Prompt
from bot.telemetry import log
from bot.text.credentials import redact

MAX_OUTPUT_BYTES = MAX_REPLY_CHARS * 4
KEPT_ERROR_BYTES = 4000
STOP_GRACE_S = 1
STDIN, STDOUT = 0, 1


class _ProcessOutput(asyncio.SubprocessProtocol):
    """Collects what a command writes, and signals its exit and the closing of its pipes.

    The two are separate, because a child that the command leaves behind can hold the pipes open.
    """

    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = b""
        self.finished = asyncio.Event()  # The command has exited, or has written too much.
        self.closed = asyncio.Event()

    @property
    def overflowed(self) -> bool:
        return len(self.stdout) > MAX_OUTPUT_BYTES

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != STDOUT:
            self.stderr = (self.stderr + data)[-KEPT_ERROR_BYTES:]
        elif not self.overflowed:
            self.stdout += data
        if self.overflowed:
            self.finished.set()

    def process_exited(self) -> None:
        self.finished.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run_command(
    command: Sequence[str], prompt: Prompt, *, timeout_s: float, environ: Mapping[str, str]
) -> Answer | Failure:
    try:
        process, captured = await asyncio.get_running_loop().subprocess_exec(
            _ProcessOutput, *command, env=dict(environ), start_new_session=True
        )
    except OSError as error:
        return Failure(cause=Cause.UNREACHABLE, detail=notices.CommandNotStarted(reason=str(error.strerror)))
    try:
        stdin = cast(asyncio.WriteTransport, process.get_pipe_transport(STDIN))
        stdin.write(str(prompt).encode())
        stdin.close()
        async with asyncio.timeout(timeout_s):
            await captured.finished.wait()
    except TimeoutError:
        return Failure(cause=Cause.TIMEOUT, detail=notices.CommandTimedOut(seconds=timeout_s))
    finally:
        await _stop(process, captured)
    if failure := _failure(captured, process.get_returncode(), environ):
        return failure
    if not (text := strip_reasoning(captured.stdout.decode(errors="replace"))):
        return Failure(cause=Cause.EMPTY, detail=notices.CommandPrintedNothing())
    return Answer(text=text, pictures_left_out=len(prompt.images))


async def _stop(process: asyncio.SubprocessTransport, captured: _ProcessOutput) -> None:
    """End the whole process group: first with SIGTERM, then with SIGKILL."""

    async def send(number: signal.Signals) -> None:
        # macOS raises `PermissionError` for a group that has exited.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.get_pid(), number)
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_GRACE_S):
                await captured.closed.wait()

    with closing(process):
        try:
            await send(signal.SIGTERM)
        finally:
            await send(signal.SIGKILL)


def _failure(captured: _ProcessOutput, status: int | None, environ: Mapping[str, str]) -> Failure | None:
    if captured.overflowed:
        return Failure(cause=Cause.CUT_OFF, detail=notices.CommandWroteTooMuch(max_bytes=MAX_OUTPUT_BYTES))
    if status == 0:
        return None
    # What a failing command prints could be anything on its machine, so it goes only to the local log.
    said = (captured.stderr.strip() or captured.stdout.strip()).decode(errors="replace").rpartition("\n")[2]
    secrets = [value for value in environ.values() if len(value) >= MIN_SECRET_CHARS]
    log.warning("the command failed", status=status, last_line=scrubbed(redact(said), secrets))
    if status and status < 0:
        return Failure(cause=Cause.HANDED_BACK, detail=notices.CommandKilled(signal=-status))
    return Failure(cause=Cause.HANDED_BACK, detail=notices.CommandFailed(status=status or 0))
