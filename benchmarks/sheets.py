"""What a large table costs beside one a tenth of its size. Run as `python -m benchmarks.sheets`."""

import asyncio
import random
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import aclosing
from multiprocessing import get_context
from typing import NamedTuple

from benchmarks.table import table
from bot.sources.reader import Reader

FORMATS = ("xlsx", "xls", "ods", "csv")
USUAL_ROWS, LARGE_ROWS = 3_000, 30_000
COLUMNS = 20
RUNS = 1  # More give a steadier median, at half a minute each.
ROOM_BYTES = 100_000
TARGET_S = 5  # For the large .xlsx file. Every format has to grow linearly.
MAX_GROWTH = 12  # Ten times the rows, with some room for noise.


class Cost(NamedTuple):
    seconds: float  # The median of the runs, from the child's start to the finished shorter form.
    cpu_seconds: float  # The child's own, which other work on the machine changes less.
    peak_mb: float


def build(kind: str, rows: int) -> bytes:
    """Five columns of text, eleven of plain numbers and four of prices. Hardly any number repeats."""
    from tests.support.spreadsheets import EUROS, WRITERS, Styled, Tab

    chance = random.Random(rows)
    lines: list[list[object]] = [[f"Measure {column}" for column in range(COLUMNS)]]
    for _ in range(rows):
        words = [chance.choice(("Mongo", "Postgres")), *(f"host {chance.randrange(5000)}" for _ in range(4))]
        numbers = [round(chance.random() * 1000, 2) for _ in range(15)]
        prices = numbers[11:] if kind == "csv" else [Styled(number, EUROS) for number in numbers[11:]]
        lines.append([*words, *numbers[:11], *prices])
    if kind == "csv":
        return "\n".join(",".join(map(str, line)) for line in lines).encode()
    return bytes(WRITERS[kind](Tab(lines)))


def measure(kind: str, rows: int) -> Cost:
    # The system keeps one peak for all of a process's children, and a child starts with its parent's memory.
    # So the file is built in one fresh process and read from another.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        data = pool.submit(build, kind, rows).result()
        return pool.submit(_measure_apart, f"table.{kind}", data, rows).result()


def _measure_apart(name: str, data: bytes, rows: int) -> Cost:
    return asyncio.run(_measure(name, data, rows))


async def _measure(name: str, data: bytes, rows: int) -> Cost:
    times = []
    async with aclosing(Reader([])) as reader:
        for _ in range(RUNS):
            started = time.perf_counter()
            reading = await reader.read_file(name, data)
            shortened = reading.shortener and reading.shortener.shorten(reading.text, ROOM_BYTES)
            times.append(time.perf_counter() - started)
            assert shortened and f"{rows:,} rows of data in {COLUMNS} columns" in shortened.text
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(statistics.median(times), (used.ru_utime + used.ru_stime) / RUNS, peak_mb)


def main() -> None:
    lines = []
    for kind in sys.argv[1:] or FORMATS:
        usual, large = measure(kind, USUAL_ROWS), measure(kind, LARGE_ROWS)
        time_growth, memory_growth = large.cpu_seconds / usual.cpu_seconds, large.peak_mb / usual.peak_mb
        is_quick = kind != "xlsx" or large.seconds <= TARGET_S
        is_met = is_quick and max(time_growth, memory_growth) <= MAX_GROWTH
        costs = (
            f"{each.seconds:.1f} s ({each.cpu_seconds:.1f} s CPU), {each.peak_mb:.0f} MB"
            for each in (usual, large)
        )
        growth = f"{time_growth:.1f}× CPU, {memory_growth:.1f}× memory"
        lines.append((kind, *costs, growth, "met" if is_met else "MISSED"))
    sizes = (f"{rows:,} rows by {COLUMNS}" for rows in (USUAL_ROWS, LARGE_ROWS))
    print(table(("Format", *sizes, "Growth", f"Linear, and xlsx within {TARGET_S} s"), lines))


if __name__ == "__main__":
    main()
