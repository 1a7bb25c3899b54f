"""Background tasks."""

import asyncio
from unittest.mock import patch

from bot.core.tasks import in_background


async def test_a_loop_that_fails_is_reported_and_one_that_is_stopped_is_not():
    error = KeyError()

    async def fail():
        raise error

    with patch("bot.telemetry.report") as report:
        reported = asyncio.Event()
        report.side_effect = lambda *_: reported.set()
        async with in_background(fail(), asyncio.Event().wait()):
            await reported.wait()

    report.assert_called_once_with("background", error)
