"""How long the program takes to start, whether it loads a heavy library too early, and what it does when idle."""

import asyncio
import re
import subprocess
import sys
import time

from redis.asyncio import Redis

from benchmarks.processes import cpu_s, memory_mb
from benchmarks.table import table
from benchmarks.targets import shown
from benchmarks.workload import start
from tests.support.replicas import deployment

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


async def serve_rows() -> list[tuple[str, ...]]:
    async with deployment() as team, Redis.from_url(team.redis_url) as redis:
        started = time.monotonic()
        replica = await start(team)
        ready_s = time.monotonic() - started
        used = f"{shown(cpu_s(replica))} of CPU, {memory_mb(replica):.0f} MB"
        before = (await redis.info())["total_commands_processed"]
        await asyncio.sleep(IDLE_S)
        commands = (await redis.info())["total_commands_processed"] - before
    return [
        ("`roundtable serve`, until it listens", shown(ready_s), used),
        ("The same, while idle", shown(IDLE_S), f"{commands / IDLE_S:.0f} Redis commands a second"),
    ]


if __name__ == "__main__":
    print(table(("Command", "Time", "Also"), [help_row(), *asyncio.run(serve_rows())]))
