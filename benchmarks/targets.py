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
    """A measured time, the time that it is compared with, and the most that their ratio should be."""

    measure: str
    seconds: float
    compared_with: str
    base_s: float
    target: float

    @property
    def row(self) -> tuple[str, ...]:
        ratio = self.seconds / self.base_s
        return (
            self.measure,
            shown(self.seconds),
            f"{self.compared_with}, {shown(self.base_s)}",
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
