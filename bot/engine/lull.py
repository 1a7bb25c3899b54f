"""Letting the work that people are waiting for go first, when the process has more to do than it has CPU."""

import asyncio
import time

FIRST_SAMPLE_S = 0.003
LONGEST_SAMPLE_S = 0.1  # Samples grow, so that a long wait itself costs little.
BUSY_SHARE = 0.5  # The process is busy if its other tasks and threads use this share of a sample.


async def wait_for_lull(max_wait_s: float) -> None:
    """Return once the process has little else to do, or after `max_wait_s`.

    The loop has no priorities. So work that takes much CPU and can be a little late, such as a record, calls this
    first, and then holds up no answer or synthesis.
    """
    deadline, sample_s = time.monotonic() + max_wait_s, FIRST_SAMPLE_S
    while time.monotonic() < deadline:
        used_s = time.process_time()
        await asyncio.sleep(sample_s)
        if time.process_time() - used_s < sample_s * BUSY_SHARE:
            return
        sample_s = min(sample_s * 1.5, LONGEST_SAMPLE_S)
