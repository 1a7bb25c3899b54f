"""Letting the work that people are waiting for go first, when the process has more to do than it has CPU."""

import asyncio
import time

SAMPLES = 50  # How often the loop is looked at during the longest wait.
MAX_SAMPLE_S = 0.02
BUSY_SHARE = 0.5  # The loop is busy if other tasks use this share of a sample.


async def wait_for_lull(max_wait_s: float) -> None:
    """Return once the event loop has little else to do, or after `max_wait_s`.

    The loop has no priorities. So work that takes much CPU and can be a little late, such as a record, calls this
    first, and then holds up no answer or synthesis.
    """
    deadline, sample_s = time.monotonic() + max_wait_s, min(max_wait_s / SAMPLES, MAX_SAMPLE_S)
    while time.monotonic() < deadline:
        used_s = time.thread_time()
        await asyncio.sleep(sample_s)
        if time.thread_time() - used_s < sample_s * BUSY_SHARE:
            return
