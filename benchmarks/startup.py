"""How long the program takes to start, and whether it loads a heavy library before it needs one."""

import asyncio
import re
import subprocess
import sys
import time

from benchmarks.processes import cpu_s, memory_mb
from benchmarks.table import table
from benchmarks.targets import shown
from benchmarks.workload import start
from tests.support.replicas import deployment

RUNS = 3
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


async def serve_row() -> tuple[str, ...]:
    async with deployment() as team:
        started = time.monotonic()
        replica = await start(team)
        ready_s = time.monotonic() - started
        used = f"{shown(cpu_s(replica))} of CPU, {memory_mb(replica):.0f} MB"
    return "`roundtable serve`, until it listens", shown(ready_s), used


if __name__ == "__main__":
    print(table(("Command", "Time", "Also"), [help_row(), asyncio.run(serve_row())]))
