"""What both peers are asked, and how they are timed."""

import json
import time
from collections.abc import Callable

SEATS = ["peer/seat-a", "peer/seat-b", "peer/seat-c"]
HOST = "peer/host"
QUESTION = "Should a team of {size} split its monolith into services?"


def report(ask: Callable[[str], None], runs: int) -> None:
    """Print the seconds for each question after the first. No two are alike, so no cache can answer."""
    seconds = []
    for run in range(runs + 1):
        start = time.perf_counter()
        ask(QUESTION.format(size=run + 5))
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds[1:]))
