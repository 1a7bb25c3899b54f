"""What three answers of 195,000 awkward characters cost. Run as `python -m benchmarks.long_answers`.

Stalls are measured in this process's CPU time between two turns of the event loop. That includes any thread that
holds the interpreter's lock, and leaves out the time for which a busy machine runs other programs.
"""

import asyncio
import gc
import logging
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.table import table
from bot.core.text.markdown import links_in, quoted
from bot.core.text.plain_text import hide_markup
from bot.sandbox.providers import ProviderStandIn, Request
from bot.sandbox.slack import SlackStandIn
from bot.service import YOUNG_OBJECTS
from bot.slack.views.text import split
from bot.telemetry import start_logging
from tests.support.models import VIEWS, behave
from tests.support.redis_server import RedisServer
from tests.support.team import Team

CHARACTERS = 195_000
TICK_S = 0.001
PATIENCE_S = 600
# How each kind of answer starts, and what it then repeats.
KINDS = {
    "A table": ("| Option | Cost |\n|---|---|\n", "| Postgres | **low** |\n"),
    "A list": ("", "- One more reason\n"),
    "A run of `[a](`": ("", "[a]("),
}


def answer(kind: str, characters: int) -> str:
    start, repeated = KINDS[kind]
    return f"See https://a.example first.\n\n{start}{repeated * (characters // len(repeated))}"


def cpu_s(work: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    work(text)
    return time.process_time() - started


async def longest_stall_s(work: Awaitable[object]) -> float:
    task, longest = asyncio.ensure_future(work), 0.0
    while not task.done():
        asleep = time.process_time()
        await asyncio.sleep(TICK_S)
        longest = max(longest, time.process_time() - asleep)
    await task
    return longest


async def roundtable(team: Team, text: str) -> None:
    """One `--auto` roundtable in which every seat adds `text` to its view, until its record is attached."""

    def respond(request: Request) -> object:
        return f"{VIEWS[request.model]}\n\n{text}" if request.model in VIEWS else behave(request)

    team.providers.respond = respond
    thread = await team.ask("--auto Should we move billing to Postgres?")
    await team.slack.until(lambda: thread.files, timeout=PATIENCE_S)


async def main() -> None:
    start_logging(logging.ERROR)
    steps = (split, quoted, links_in, hide_markup)
    rows = []
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder) / "redis") as server:
        async with SlackStandIn() as slack, ProviderStandIn() as providers:
            team = Team(slack, providers, server.url, Path(folder) / "data")
            await roundtable(team, "")  # The first one loads libraries.
            gc.freeze()  # As `serve` does once it has started.
            gc.set_threshold(YOUNG_OBJECTS)
            for kind in KINDS:
                whole = [cpu_s(step, answer(kind, CHARACTERS)) for step in steps]
                quarter = sum(cpu_s(step, answer(kind, CHARACTERS // 4)) for step in steps)
                stall = await longest_stall_s(roundtable(team, answer(kind, CHARACTERS)))
                rows.append(
                    [kind, *(f"{each:.2f} s" for each in (*whole, stall)), f"{sum(whole) / quarter:.1f}"]
                )
            await team.stop()
    headings = [
        "Answer",
        *(f"`{step.__name__}`" for step in steps),
        "Longest stall",
        "CPU beside a quarter as long",
    ]
    print(table(headings, rows))


if __name__ == "__main__":
    asyncio.run(main())
