"""Measuring stalls of the event loop, with the app and the stand-ins in this process.

A stall is this process's CPU time between two turns of the event loop. That includes the stand-ins' work and any
thread that holds the interpreter's lock. It leaves out the time for which a busy machine runs other programs.
"""

import asyncio
import gc
import logging
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.targets import Ratio
from benchmarks.workload import LIMITS, PATIENCE_S
from bot.cli.main import YOUNG_OBJECTS
from bot.service import tune_interpreter
from bot.telemetry import start_logging
from tests.support.replicas import deployment
from tests.support.team import QUESTION, Team

TICK_S = 0.001
LIMIT_S = 0.25


@asynccontextmanager
async def warm_team() -> AsyncIterator[Team]:
    """A team whose app has loaded its libraries, with the interpreter tuned as in `serve`."""
    start_logging(logging.ERROR)
    async with deployment(processes=False) as team:
        team.until = partial(team.slack.until, timeout=PATIENCE_S)
        await team.start(limits=LIMITS)
        await (await team.ask(f"--auto {QUESTION}")).concluded()
        gc.set_threshold(YOUNG_OBJECTS)
        tune_interpreter()
        yield team


async def longest_stall_s(work: Awaitable[object]) -> float:
    task, longest = asyncio.ensure_future(work), 0.0
    while not task.done():
        asleep = time.process_time()
        await asyncio.sleep(TICK_S)
        longest = max(longest, time.process_time() - asleep)
    await task
    return longest


def stall_ratio(during: str, stall_s: float) -> Ratio:
    return Ratio(f"Longest stall: {during}", stall_s, "The limit", LIMIT_S, 1)
