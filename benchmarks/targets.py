"""Figures that have a target. Each is a ratio to something from the same run, or to a fixed limit."""

import json
import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from benchmarks.table import table

LOG_VARIABLE = "BENCH_TARGETS"  # Names the file in which `make bench` gathers the ratios of all its parts.


@dataclass(frozen=True)
class Ratio:
    """A measured figure, the one that it is compared with, and the most that their ratio should be."""

    measure: str
    result: float
    compared_with: str
    base: float
    target: float
    form: str = ""  # The format string for both figures, unless they are times in seconds.

    @property
    def row(self) -> tuple[str, ...]:
        ratio, written = self.result / self.base, self.form.format if self.form else shown
        return (
            self.measure,
            written(self.result),
            f"{self.compared_with}, {written(self.base)}",
            f"{ratio:.3f}",
            f"{self.target:g}",
            "yes" if ratio <= self.target else "NO",
        )


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.{3 if seconds < 10 else 1}f} s"


def ratio_table(ratios: Iterable[Ratio]) -> str:
    headings = ("Measure", "Result", "Compared with", "Ratio", "Target", "Met")
    return table(headings, (each.row for each in ratios))


def report(*ratios: Ratio) -> None:
    """Print the ratios, and pass them on to the summary of `make bench`."""
    print(ratio_table(ratios), end="\n\n", flush=True)
    if log := os.environ.get(LOG_VARIABLE):
        with Path(log).open("a") as file:
            file.writelines(f"{json.dumps(astuple(each))}\n" for each in ratios)


def reported(log: Path) -> list[Ratio]:
    return [Ratio(*json.loads(line)) for line in log.read_text().splitlines()]
