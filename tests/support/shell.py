"""The `roundtable` command as a person runs it: through pipes, or on a terminal."""

import asyncio
import fcntl
import os
import pty
import re
import struct
import sys
import tempfile
import termios
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.models import MODELS, behave
from tests.support.team import WIRES

PROJECT = Path(__file__).parents[2]
PATIENCE_S = 90
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def record(self):
        return Path(self.out.splitlines()[-1]).read_text()


class Shell:
    """A folder of its own, with seats @Claude, @GPT and @Gemini, and no variables but these.

    With the fixture `warm_start`, `run` and `terminal` do not import the models' libraries anew for each `ask`.
    """

    def __init__(self, folder, providers, warm_start=None):
        self._warm_start = warm_start
        self.folder = folder
        self.environ = providers.environ("anthropic", "openai", "gemini") | {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "USER": "ann",
            "TERM": "xterm",
            "PROMPT_TOOLKIT_NO_CPR": "1",  # No emulator is there to say where the cursor is.
            "PYTHONPATH": str(PROJECT),
            "ROUNDTABLE_DATA_DIR": str(folder / "data"),
        }
        self.processes = []
        providers.respond = behave
        self.configure()

    def configure(self, more=""):
        model = {label: f'model = "{WIRES[label]}/{name}"\n' for label, name in MODELS.items()}
        seats = "".join(
            f'[[seats]]\nlabel = "{label}"\n{model[label]}' for label in ("Claude", "GPT", "Gemini")
        )
        (self.folder / "roundtable.toml").write_text(f"[host]\n{model['Host']}{seats}{more}")

    async def start(self, *arguments, stream=asyncio.subprocess.PIPE):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), stream)
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", *arguments, cwd=self.folder, env=self.environ, **streams
        )
        self.processes.append(process)
        return process

    async def finish(self, process, typed=""):
        out, err = await process.communicate(typed.encode())
        assert "Traceback" not in err.decode(), err.decode()
        return Result(process.returncode, out.decode(), err.decode())

    async def run(self, *arguments, typed=""):
        if not self._starts_warm(arguments):
            return await self.finish(await self.start(*arguments), typed)
        with tempfile.TemporaryDirectory() as folder:
            streams = stdin, out, err = [Path(folder) / name for name in ("in", "out", "err")]
            stdin.write_text(typed)
            out.touch()
            err.touch()
            result = Result(
                await self._start_warm(arguments, streams).wait(), out.read_text(), err.read_text()
            )
        assert "Traceback" not in result.err, result.err
        return result

    async def terminal(self, *arguments):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        if self._starts_warm(arguments):
            process = self._start_warm(arguments, [os.ttyname(theirs)] * 3)
        else:
            process = await self.start(*arguments, stream=theirs)
        os.close(theirs)
        return Terminal(process, ours)

    async def close(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()

    def _starts_warm(self, arguments):
        return self._warm_start and arguments[:1] == ("ask",)

    def _start_warm(self, arguments, streams):
        self.processes.append(WarmProcess(self._warm_start(arguments, self.environ, self.folder, streams)))
        return self.processes[-1]


class WarmProcess:
    """A forked process that is waited for as asyncio's own are."""

    def __init__(self, forked):
        self._forked, self.terminate = forked, forked.terminate

    async def wait(self):
        return await asyncio.to_thread(self._forked.wait)


class Terminal:
    def __init__(self, process, descriptor):
        self.raw = b""
        self._process, self._descriptor = process, descriptor
        self._read_to = 0
        self._closed = asyncio.Event()
        asyncio.get_running_loop().add_reader(descriptor, self._read)

    @property
    def text(self):
        return _ESCAPE.sub("", self.raw.decode(errors="replace")).replace("\r", "")

    async def sees(self, text):
        """Wait for this text, after whatever was last waited for."""
        for _ in range(PATIENCE_S * 50):
            if (found := self.text.find(text, self._read_to)) >= 0:
                self._read_to = found + len(text)
                return
            if self._closed.is_set():
                break
            await asyncio.sleep(0.02)
        raise AssertionError(f"{text!r} never came. The terminal shows:\n{self.text}")

    async def answer(self, question, typed=""):
        await self.sees(question)
        await asyncio.to_thread(os.write, self._descriptor, f"{typed}\r".encode())

    async def ended(self):
        await self._closed.wait()
        assert "Traceback" not in self.text, self.text
        return Result(await self._process.wait(), self.text.rstrip(), "")

    def _read(self):
        try:
            chunk = os.read(self._descriptor, 65536)
        except OSError:
            chunk = b""
        self.raw += chunk
        if not chunk:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._closed.set()
