"""Starting commands by forking a process that has already imported the libraries, which is most of a start's CPU.

Each command is still a process of its own that runs the real command, and shares no connection or state.
"""

import asyncio
import gc
import importlib
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

PRELOADED = ("bot.cli.main", "bot.service", "bot.terminal.run")
POLL_S = 0.001


class ForkedProcess:
    """As much of `subprocess.Popen` as the tests need. It is not our child, so it leaves its exit status in a file."""

    def __init__(self, pid, status):
        self.pid = pid
        self.returncode = None
        self._status = status

    def poll(self):
        if self.returncode is None:
            try:
                os.kill(self.pid, 0)
            except ProcessLookupError:
                self.returncode = int(self._status.read_text()) if self._status.exists() else -signal.SIGKILL
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        while self.poll() is None:
            time.sleep(POLL_S)
        return self.returncode


@asynccontextmanager
async def warm_starts():
    """Yields a function to use as the `start_process` of a `ProcessTeam` or a `Shell`."""
    with (
        tempfile.TemporaryDirectory() as statuses,
        subprocess.Popen(  # noqa: ASYNC220 - replicas are started by plain functions
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            env={"PATH": os.environ["PATH"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as parent,
    ):

        def start_process(arguments, environ, folder, streams):
            """`streams` are the paths of its standard input, output and error."""
            status = Path(statuses) / secrets.token_hex(8)
            print(
                json.dumps([arguments, environ, folder, streams, status], default=str),
                file=parent.stdin,
                flush=True,
            )
            return ForkedProcess(int(parent.stdout.readline()), status)

        assert await asyncio.to_thread(parent.stdout.readline) == "ready\n"
        yield start_process


def _fork_on_request():
    """Each line of standard input asks for one process, and is answered with its process id."""
    for name in PRELOADED:
        importlib.import_module(name)
    importlib.import_module("bot.seats.litellm_adapter").load()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then clears away each process that ends.
    print("ready", flush=True)
    for line in sys.stdin:
        if not os.fork():
            _become_command(*json.loads(line))


def _become_command(arguments, environ, folder, streams, status):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    modes = (os.O_RDONLY, os.O_WRONLY | os.O_APPEND, os.O_WRONLY | os.O_APPEND)
    opened = [os.open(path, mode | os.O_NOCTTY) for path, mode in zip(streams, modes, strict=True)]
    print(os.getpid(), flush=True)
    for number, descriptor in enumerate(opened):
        os.dup2(descriptor, number)
        os.close(descriptor)
    sys.stdout.reconfigure(line_buffering=sys.stdout.isatty())
    os.chdir(folder)
    os.environ.update(environ)
    sys.argv[1:] = arguments
    try:
        sys.modules["bot.cli.main"].main()
    except SystemExit as ended:
        Path(status).write_text(str(1 if isinstance(ended.code, str) else ended.code or 0))
        raise


if __name__ == "__main__":
    _fork_on_request()
