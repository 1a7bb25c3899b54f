"""How long whole processes take beside LiteLLM alone, whether a heavy library loads too early, and what idling costs."""

import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from asyncio.subprocess import PIPE
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from redis.asyncio import Redis

from benchmarks import peers
from benchmarks.processes import cpu_s, memory_mb
from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import delay_models, start_cold
from tests.support.models import is_confirmation, is_host
from tests.support.providers import Reply, Request
from tests.support.replicas import ProcessTeam, Replica, deployment
from tests.support.shell import Shell
from tests.support.team import QUESTION

HERE = Path(__file__).resolve().parent
BARE_COMMAND = (sys.executable, "-P", HERE / "bare_litellm.py")  # With -P, no file beside it hides a library.
ASK, BARE, PEER = "`ask --auto`", "A bare LiteLLM script", "`llm-consortium`"
SERVE, IMPORT = "`serve`, until it listens", "LiteLLM's import"
RUNS = 3
IDLE_S = 5
HEAVY = {
    *("aiohttp", "docket", "litellm", "lxml", "mcp", "pdfplumber", "PIL"),
    *("prompt_toolkit", "pydantic", "pypdfium2", "redis", "slack_bolt"),
}


def help_row() -> tuple[str, ...]:
    command = ["-m", "bot", "--help"]
    times = []
    for _ in range(RUNS):
        started = time.monotonic()
        subprocess.run([sys.executable, *command], stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - started)
    imports = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, text=True)
    loaded = HEAVY.intersection(re.findall(r"\| +(\w+)$", imports.stderr, re.MULTILINE))
    return "`roundtable --help`", shown(min(times)), f"Heavy libraries: {', '.join(sorted(loaded)) or 'none'}"


class Usage(NamedTuple):
    seconds: float
    cpu_s: float
    peak_mb: float

    @classmethod
    def median_of(cls, runs: list["Usage"]) -> "Usage":
        return cls(*map(median, zip(*runs, strict=True)))

    @classmethod
    def so_far(cls, replica: Replica, started: float) -> "Usage":
        return cls(time.monotonic() - started, cpu_s(replica), memory_mb(replica))

    def row(self, name: str) -> tuple[str, ...]:
        return name, shown(self.seconds), f"{shown(self.cpu_s)} of CPU, {self.peak_mb:.0f} MB"


async def usage(shell: Shell, *command: str | Path) -> Usage:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, HERE / "usage.py", *command),
        cwd=shell.folder,
        env=shell.environ,
        stdout=PIPE,
        stderr=PIPE,
    )
    output, errors = await process.communicate()
    assert process.returncode == 0, errors.decode()
    return Usage(*json.loads(output))


def calls_by_stage(requests: list[Request]) -> list[list[dict]]:
    """LiteLLM's arguments for the calls that `ask` made: the seats', the Host's, and the confirmations."""
    stages: list[list[dict]] = [[], [], []]
    for request in requests:
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}]
        call = {"model": f"{request.provider}/{request.model}", "messages": messages}
        stages[1 if is_host(request) else 2 if is_confirmation(request) else 0].append(call)
    return stages


async def ask_runs(team: ProcessTeam, shell: Shell, delay_s: float) -> dict[str, Usage]:
    """The programs take turns, so that a busy moment of the machine falls on all alike."""
    runs, calls = defaultdict(list), shell.folder / "calls.json"
    for _ in range(RUNS):
        delay_models(team, delay_s)
        before = len(team.providers.requests)
        runs[ASK].append(await usage(shell, sys.executable, "-m", "bot", "ask", "--auto", QUESTION))
        calls.write_text(json.dumps(calls_by_stage(team.providers.requests[before:])))
        team.providers.respond = lambda request: Reply(peers.reply_for(request), delay=delay_s)
        runs[BARE].append(await usage(shell, *BARE_COMMAND, calls))
        if delay_s:
            task = json.dumps({"api_base": team.providers.base("openai"), "key": team.providers.key})
            runs[PEER].append(await usage(shell, peers.PYTHON, peers.HERE / "consortium.py", task))
    return {name: Usage.median_of(each) for name, each in runs.items()}


async def serve_runs(team: ProcessTeam, shell: Shell) -> dict[str, Usage]:
    runs = defaultdict(list)
    for _ in range(RUNS):
        await team.stop()
        runs[IMPORT].append(await usage(shell, *BARE_COMMAND))
        started = time.monotonic()
        replica = await start_cold(team)
        runs[SERVE].append(Usage.so_far(replica, started))
        await replica.warm()
        runs["The same, until it can call models"].append(Usage.so_far(replica, started))
    return {name: Usage.median_of(each) for name, each in runs.items()}


async def idle_row(team: ProcessTeam) -> tuple[str, ...]:
    async with Redis.from_url(team.redis_url) as redis:
        before = (await redis.info())["total_commands_processed"]
        await asyncio.sleep(IDLE_S)
        commands = (await redis.info())["total_commands_processed"] - before
    return "The same, while idle", shown(IDLE_S), f"{commands / IDLE_S:.0f} Redis commands a second"


async def main(folder: Path) -> None:
    rows, ratios = [help_row()], []
    async with deployment() as team:
        shell = Shell(folder, team.providers)
        (folder / "roundtable.toml").unlink()  # The keys alone give the same seats as `serve` gets.
        for delay_s, calls in ((1, "1 s calls"), (0, "instant calls")):
            used = await ask_runs(team, shell, delay_s)
            rows += [each.row(f"{name}, {calls}") for name, each in used.items()]
            ratios.append(Ratio(f"{ASK}, {calls}", used[ASK].seconds, BARE, used[BARE].seconds, 1.1))
        used = await serve_runs(team, shell)
        rows += [*(each.row(name) for name, each in used.items()), await idle_row(team)]
        ratios.append(Ratio(SERVE, used[SERVE].seconds, IMPORT, used[IMPORT].seconds, 1.5))
    print(table(("Command", "Time", "Also"), rows), end="\n\n")
    report(*ratios)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
