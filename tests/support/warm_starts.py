"""Starting replicas by forking a process that has already imported the libraries, which is most of a start's CPU.

Each replica is still a process of its own that runs the real command, and shares no connection or state.
"""

import asyncio
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

PRELOADED = ("bot.cli", "bot.service", "bot.seats.litellm_adapter")
POLL_S = 0.001


class ForkedProcess:
    """As much of `subprocess.Popen` as a replica needs. It is not our child, so it leaves its exit status in a file."""

    def __init__(self, pid, log):
        self.pid = pid
        self.returncode = None
        self._status = _status_file(log)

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

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        while self.poll() is None:
            time.sleep(POLL_S)


@asynccontextmanager
async def warm_starts():
    """Yields a function to use as a `ProcessTeam`'s `start_process`."""
    with subprocess.Popen(  # noqa: ASYNC220 - replicas are started by plain functions
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        env={"PATH": os.environ["PATH"]},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as parent:

        def start_process(command, environ, folder, log):
            print(json.dumps([command, environ, str(folder), str(log)]), file=parent.stdin, flush=True)
            return ForkedProcess(int(parent.stdout.readline()), log)

        assert await asyncio.to_thread(parent.stdout.readline) == "ready\n"
        yield start_process


def _fork_on_request():
    """Each line of standard input asks for one replica, and is answered with its process id."""
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then clears away each replica that ends.
    print("ready", flush=True)
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, flush=True)
        else:
            _become_replica(*json.loads(line))


def _become_replica(command, environ, folder, log):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    os.chdir(folder)
    os.environ.update(environ)
    sys.argv[1:] = [command]
    try:
        sys.modules["bot.cli"].main()
    except SystemExit as ended:
        _status_file(log).write_text("1" if ended.code else "0")
        raise


def _status_file(log):
    return Path(log).with_suffix(".status")


if __name__ == "__main__":
    _fork_on_request()
