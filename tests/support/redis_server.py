"""A real Redis on a loopback port, which a test can stop, kill and start again with its data."""

import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from bot.store.server import INSTALL_HINT, PROGRAMS

HOST = "127.0.0.1"
TIMEOUT_S = 30
POLL_INTERVAL_S = 0.002


class RedisServer:
    def __init__(self, directory: Path, *, options: Sequence[str] = (), sentinel_config: str = "") -> None:
        """With `sentinel_config`, it runs as a Sentinel."""
        self._options, self._sentinel_config = options, sentinel_config
        self.directory = Path(directory)
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Return once the server has loaded its data and answers."""
        if self._process and self._process.poll() is None:
            return
        program = next(filter(None, map(shutil.which, PROGRAMS)), None)
        if not program:
            raise RuntimeError(f"The tests need a Redis server. {INSTALL_HINT}")
        self.directory.mkdir(parents=True, exist_ok=True)
        log = self.directory / "redis.log"
        arguments = ["--appendonly", "yes", "--save", "", *self._options]
        if self._sentinel_config:
            (self.directory / "sentinel.conf").write_text(self._sentinel_config)
            arguments = ["sentinel.conf", "--sentinel"]
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [program, *arguments, "--bind", HOST, "--port", str(self.port)],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + TIMEOUT_S
        while not self._answers():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Redis did not start:\n{log.read_text()}")
            time.sleep(POLL_INTERVAL_S)

    def stop(self) -> None:
        """Shut down in good order."""
        if not self._process:
            return
        self._process.terminate()
        try:
            self._process.wait(TIMEOUT_S)
        finally:
            self.kill()

    def kill(self) -> None:
        """End at once, as in a crash."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _answers(self) -> bool:
        try:
            with socket.create_connection((HOST, self.port), timeout=1) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(16).startswith(b"+PONG")
        except OSError:
            return False


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
