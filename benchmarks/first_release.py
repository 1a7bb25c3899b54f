"""The first release, taken from git history, so that a run can time it beside today's code.

It runs on today's libraries and against today's stand-ins. Only its Host's replies differ, since its form does.
"""

import asyncio
import runpy
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.workload import start
from tests.support.providers import Request
from tests.support.replicas import REPOSITORY, ProcessTeam, deployment

COMMIT = "4302659"
NAME = f"Commit {COMMIT}"
_SAMPLE_HOST = """
import json, sys
from bot.sandbox.sample.host import synthesize
from bot.sandbox.sample.script import parts_of
print(json.dumps(synthesize(parts_of(sys.stdin.read()))), end="")
"""


@dataclass(frozen=True)
class FirstRelease:
    """A team whose `serve` process runs the first release."""

    team: ProcessTeam

    @property
    def stand_in_host(self) -> Callable[[Request], dict]:
        """The Host of that release's own tests and benchmarks."""
        return runpy.run_path(str(self.team.source / "tests/support/models.py"))["honest_synthesis"]

    async def sample_synthesis(self, request: Request) -> str:
        """What that release's scripted Host writes. It imports the old `bot`, so it runs in another process."""
        reply = await asyncio.to_thread(
            subprocess.run,
            [sys.executable, "-c", _SAMPLE_HOST],
            cwd=self.team.source,
            env={"PYTHONUTF8": "1"},
            input=request.user.encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
        return reply.stdout.decode()


@asynccontextmanager
async def first_release() -> AsyncIterator[FirstRelease | None]:
    """Start the first release. If that is impossible, say why and yield None."""
    with tempfile.TemporaryDirectory() as folder:
        async with deployment() as team:
            team.source = Path(folder)
            problem = _check_out(team.source) or await _start(team)
            if problem:
                print(f"{NAME} is left out: {problem}\n", flush=True)
            yield None if problem else FirstRelease(team)


def _check_out(folder: Path) -> str | None:
    """Returns the problem, if there is one."""
    try:
        command = ["git", "archive", COMMIT, "bot", "tests/support", "manifest.yml"]
        archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "git does not find it here. A full clone has it."
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return None


async def _start(team: ProcessTeam) -> str | None:
    """Returns the problem, if there is one."""
    try:
        await start(team)
    except TimeoutError:
        return "it took too long to start. The machine may be busy."
    except AssertionError as error:
        return f"it does not start on today's libraries.\n{error}"
    return None
