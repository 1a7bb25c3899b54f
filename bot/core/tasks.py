"""Background tasks that end when they are told to."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from bot import telemetry

CANCEL_AGAIN_S = 0.5


async def cancel_and_wait(*tasks: asyncio.Task[Any]) -> None:
    """One cancellation may not be enough: `wait_for`, which redis-py uses, can swallow it in Python 3.11."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=CANCEL_AGAIN_S)


@asynccontextmanager
async def in_background(*loops: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run these for as long as the block lasts. One that fails is reported at once, since nothing awaits it."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    for task in tasks:
        task.add_done_callback(_report_failure)
    try:
        yield
    finally:
        await cancel_and_wait(*tasks)


def _report_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        telemetry.report("background", error)
