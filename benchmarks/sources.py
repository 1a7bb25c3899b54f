"""What PDFs, scans and pictures cost to read, and how soon one past a limit is refused.

Run as `python -m benchmarks.sources`.
"""

import asyncio
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass
from multiprocessing import get_context

from benchmarks.table import table
from bot.documents.model import Unreadable
from bot.sources.reader import Reader

RUNS = 1  # More give a steadier median, at half a minute each.
TICK_S = 0.001
MAX_TIMES_BARE = 3
MAX_REFUSAL_S = 1
BARE_PDFIUM = (
    "import sys, pypdfium2\n"
    "for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()): page.get_textpage().get_text_range()"
)


@dataclass(frozen=True)
class Sample:
    name: str
    data: bytes
    pictures_only: bool = False
    beside_bare: bool = False  # Compare it with a process that only takes PDFium's plain text.


@dataclass(frozen=True)
class Row:
    characters: int | None  # None if it was refused.
    seconds: float  # The median of the runs, with the child's start.
    peak_mb: float  # The resident memory of the child, or of Tesseract if that is more.
    longest_stall_ms: float  # The worst of all runs.


def samples() -> list[Sample]:
    # Imported here to keep the builders' libraries out of the measuring process.
    from PIL import Image

    from tests.support.documents import report
    from tests.support.pictures import drawn_pdf, line, picture, place_picture, row, saved, scan, text

    cells = "".join(row(740 - 20 * n, f"Item {n}", "500", "", "900") for n in range(30))
    rules = "".join(line(68, 755 - 20 * n, 508, 755 - 20 * n) for n in range(31))
    rules += "".join(line(68 + 110 * n, 755, 68 + 110 * n, 155) for n in range(5))
    lines = [f"Finding {n}: the queue drained within the hour, and no order was lost." for n in range(35)]
    illustrated = text(72, 700, lines[0]) + place_picture(72, 300, 300, 200)
    return [
        Sample("PDF, 20 pages", report(20)),
        Sample("PDF, 200 pages", report(200), beside_bare=True),
        Sample("PDF, 2,000 pages", report(2000), beside_bare=True),
        Sample("PDF, 200 pages of ruled tables", drawn_pdf(*[cells + rules] * 200)),
        Sample("Scan, 1 full page", scan(picture(*lines, size=(1700, 2200)))),
        Sample("Photo, 48 megapixels", saved(picture(*lines, size=(8000, 6000)), "JPEG")),
        Sample("Picture, 81 megapixels", saved(Image.new("1", (9000, 9000)))),
        Sample("Scan, 300 pages", drawn_pdf(*[place_picture(0, 0, 612, 792)] * 300)),
        Sample("The 50 pictures of a PDF", drawn_pdf(*[illustrated] * 50), pictures_only=True),
    ]


def measure(sample: Sample) -> Row:
    # The system keeps one peak for all of a process's children, so each sample gets a fresh process.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measure_apart, sample).result()


def _measure_apart(sample: Sample) -> Row:
    return asyncio.run(_measure(sample))


async def _measure(sample: Sample) -> Row:
    times, stall = [], 0.0
    async with aclosing(Reader([])) as reader:
        for _ in range(RUNS):
            started = time.perf_counter()
            reading = asyncio.create_task(
                reader.read_file("sample", sample.data, pictures_only=sample.pictures_only)
            )
            while not reading.done():
                asleep = time.perf_counter()
                await asyncio.sleep(TICK_S)
                stall = max(stall, time.perf_counter() - asleep - TICK_S)
            times.append(time.perf_counter() - started)
            characters = None if isinstance(reading.exception(), Unreadable) else len(reading.result().text)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Row(characters, statistics.median(times), peak_mb, stall * 1000)


def _bare_seconds(data: bytes) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", BARE_PDFIUM], input=data, check=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def _target(sample: Sample, row: Row) -> str:
    if sample.beside_bare and row.characters is not None:
        ratio = row.seconds / _bare_seconds(sample.data)
        return f"{ratio:.1f} times bare pypdfium2: {'met' if ratio <= MAX_TIMES_BARE else 'MISSED'}"
    if row.characters is None:
        return f"within {MAX_REFUSAL_S} s: {'met' if row.seconds <= MAX_REFUSAL_S else 'MISSED'}"
    return ""


def main() -> None:
    rows = []
    for sample in samples():
        row = measure(sample)
        size = "refused" if row.characters is None else f"{row.characters:,}"
        figures = f"{row.seconds:.2f} s", f"{row.peak_mb:.0f} MB", f"{row.longest_stall_ms:.1f} ms"
        rows.append((sample.name, size, *figures, _target(sample, row)))
    print(table(("Source", "Characters", "Time", "Peak memory", "Longest stall", "Target"), rows))


if __name__ == "__main__":
    main()
