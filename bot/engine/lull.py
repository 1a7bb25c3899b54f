"""Letting the work that people are waiting for go first, when the process has more to do than it has CPU."""

import asyncio
import time

SAMPLE_S = 0.02
BUSY_SHARE = 0.5  # The loop is busy if other tasks use this share of a sample.
MAX_WAIT_S = 3


async def wait_for_lull() -> None:
    """Return once the event loop has little else to do, or after `MAX_WAIT_S`.

    The loop has no priorities. So work that takes much CPU and can be a little late, such as a record, calls this
    first, and then holds up no answer or synthesis.
    """
    deadline = time.monotonic() + MAX_WAIT_S
    while time.monotonic() < deadline:
        used_s = time.thread_time()
        await asyncio.sleep(SAMPLE_S)
        if time.thread_time() - used_s < SAMPLE_S * BUSY_SHARE:
            return
