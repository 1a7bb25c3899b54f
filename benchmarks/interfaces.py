"""A whole roundtable through each interface, with models that take no time, so that all of the wait is ours."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from benchmarks.table import table
from benchmarks.targets import shown
from benchmarks.workload import LIMITS, reasons
from tests.api.program import Program
from tests.support.replicas import deployment
from tests.support.shell import Shell
from tests.support.team import QUESTION

RUNS = 3
SOURCES = {"A short note": reasons(2), "A document of 40 KB": reasons(200)}


async def through_slack(program: Program, text: str) -> None:
    team = program.team
    before = len(team.channel.messages)
    await team.ann.command(team.channel, "")
    await team.ann.submit(
        {"question": QUESTION, "files": [("notes.md", text.encode())], "switches": ["auto"]}
    )
    await (await team.next_thread(number=before)).concluded()


async def through_http(program: Program, text: str) -> None:
    result = await program.done(await program.start(files=[{"name": "notes.md", "content": text}]))
    assert result["stage"] == "concluded", result["stage"]


async def through_mcp(program: Program, text: str) -> None:
    files, channel = [{"name": "notes.md", "content": text}], program.team.channel.id
    async with program.mcp() as client:
        asked = {"question": QUESTION, "channel": channel, "files": files}
        started = (await client.call_tool("roundtable_start", asked)).structured_content
        result = await client.call_tool(
            "roundtable_get", {"id": started["id"], "wait": 50, "until_done": True}
        )
    assert result.structured_content["stage"] == "concluded"


async def through_terminal(shell: Shell, text: str) -> None:
    result = await shell.run("ask", "--auto", QUESTION, typed=text)
    assert result.status == 0, result.err


async def median_s(run: Callable[[], Awaitable[None]]) -> float:
    times = []
    for _ in range(RUNS):
        started = time.monotonic()
        await run()
        times.append(time.monotonic() - started)
    return statistics.median(times)


async def rows(folder: Path) -> list[tuple[str, ...]]:
    async with deployment() as team, Program(team) as program:
        await program.serve(limits=LIMITS)
        await team.replicas[0].warm()
        interfaces = {
            "Slack": partial(through_slack, program),
            "HTTP": partial(through_http, program),
            "MCP": partial(through_mcp, program),
            "`ask`, as a whole process": partial(through_terminal, Shell(folder, team.providers)),
        }
        return [
            (name, *[shown(await median_s(partial(run, text))) for text in SOURCES.values()])
            for name, run in interfaces.items()
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(table(("Until the seats have confirmed", *SOURCES), asyncio.run(rows(Path(scratch)))))
