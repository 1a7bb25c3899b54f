"""What a long PDF costs beside a short one. Run as `python -m benchmarks.sources`."""

import asyncio
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass
from multiprocessing import get_context

from benchmarks.table import table
from bot.sources import Reader

PAGES = (20, 200)
RUNS = 5
TICK_S = 0.001


@dataclass(frozen=True)
class Row:
    pages: int
    characters: int
    seconds: float  # The median of the runs, with the child's start.
    peak_mb: float  # The child's resident memory.
    longest_stall_ms: float  # The worst of all runs.


async def measure() -> list[Row]:
    # Imported here to keep the builders' libraries out of the measuring process.
    from tests.support.documents import report

    rows = []
    for pages in PAGES:
        # The system keeps one peak for all of a process's children, so each size gets a fresh process.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows.append(await asyncio.wrap_future(pool.submit(_measure_apart, pages, report(pages))))
    return rows


def _measure_apart(pages: int, data: bytes) -> Row:
    return asyncio.run(_measure(pages, data))


async def _measure(pages: int, data: bytes) -> Row:
    times, stall = [], 0.0
    async with aclosing(Reader([])) as reader:
        for _ in range(RUNS):
            started = time.perf_counter()
            reading = asyncio.create_task(reader.read_file("report.pdf", data))
            while not reading.done():
                asleep = time.perf_counter()
                await asyncio.sleep(TICK_S)
                stall = max(stall, time.perf_counter() - asleep - TICK_S)
            times.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Row(pages, len(reading.result().text), statistics.median(times), peak_mb, stall * 1000)


def main() -> None:
    rows = [
        (
            row.pages,
            f"{row.characters:,}",
            f"{row.seconds:.2f} s",
            f"{row.peak_mb:.0f} MB",
            f"{row.longest_stall_ms:.1f} ms",
        )
        for row in asyncio.run(measure())
    ]
    print(table(("Pages", "Characters", "Time", "Peak memory", "Longest stall"), rows))


if __name__ == "__main__":
    main()
