"""Seeded fuzzing of the parsers that this project wrote itself: `python -m benchmarks.fuzz [TARGET ...]`.

Each module of `benchmarks.fuzz_targets` is one target, and runs in a process of its own. An input fails if its
check raises, or takes more CPU time or memory than the caps allow. Failing inputs are shrunk and saved, so that
they can become tests. Exits 1 if there is any.
"""

import argparse
import pkgutil
import random
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks import fuzz_targets
from benchmarks.table import table

MAX_CPU_S = 2.0  # For one input, unless the target sets its own MAX_CPU_S.
MAX_MEMORY_BYTES = 1 << 30
MAX_SHRINK_CPU_S = 10

Input = str | bytes


class OutOfTime(BaseException):
    """An input used up its CPU time. No `except Exception` in a parser can swallow this."""


@dataclass
class Result:
    """What one target's run found."""

    inputs: int = 0
    slowest_s: float = 0
    peak_mb: int = 0
    failures: dict[str, Input] = field(default_factory=dict)  # The first input for each kind of failure.


def fuzz(name: str, seed: int, runs: int) -> Result:
    """Run one target. This caps the whole process, so it is called in a child."""
    target = import_module(f"{fuzz_targets.__name__}.{name}")
    cap_s = getattr(target, "MAX_CPU_S", MAX_CPU_S)
    if sys.platform == "linux":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _out_of_time)
    result = Result(inputs=runs)
    for number in range(runs):
        given = target.generate(random.Random(f"{seed}:{number}"))
        started = time.process_time()
        failure = _failure(target.check, given, cap_s)
        result.slowest_s = max(result.slowest_s, time.process_time() - started)
        if failure and failure not in result.failures:
            result.failures[failure] = _shrunk(target.check, given, cap_s, failure)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result.peak_mb = peak >> (10 if sys.platform == "linux" else 20)
    return result


def _out_of_time(*_: object) -> None:
    raise OutOfTime


def _failure(check: Callable[[Any], None], given: Input, cap_s: float) -> str | None:
    """How the check fails on this input, in words that are the same for every input with that fault."""
    try:
        signal.setitimer(signal.ITIMER_PROF, cap_s)
        check(given)
    except OutOfTime:
        return f"over {cap_s:g} s of CPU"
    except Exception as error:
        where = error.__traceback__
        while where.tb_next:
            where = where.tb_next
        return f"{type(error).__name__} at {Path(where.tb_frame.f_code.co_filename).name}:{where.tb_lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def _shrunk(check: Callable[[Any], None], given: Input, cap_s: float, failure: str) -> Input:
    """Drop ever smaller slices of the input, for as long as it still fails in the same way."""
    deadline = time.process_time() + MAX_SHRINK_CPU_S
    width = len(given) // 2
    while width:
        start = 0
        while start < len(given) and time.process_time() < deadline:
            shorter = given[:start] + given[start + width :]
            if _failure(check, shorter, cap_s) == failure:
                given = shorter
            else:
                start += width
        width //= 2
    return given


def _save(name: str, failure: str, given: Input) -> None:
    with tempfile.NamedTemporaryFile(prefix=f"fuzz-{name}-", delete=False) as file:
        file.write(given if isinstance(given, bytes) else given.encode(errors="surrogatepass"))
    print(f"{name}: {failure}\n  {given[:200]!r} (length {len(given):,}, saved as {file.name})", flush=True)


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(fuzz_targets.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"any of {', '.join(names)}; default: all"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1000, help="inputs for each target")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(names):
        parser.error(f"there is no target {', '.join(sorted(unknown))}")
    rows = []
    for name in arguments.targets or names:
        with ProcessPoolExecutor(1) as child:
            try:
                result = child.submit(fuzz, name, arguments.seed, arguments.runs).result()
            except BrokenProcessPool:
                rows.append([name, "?", "?", "?", "the process died"])
                continue
        for failure, given in result.failures.items():
            _save(name, failure, given)
        rows.append(
            [name, result.inputs, f"{result.slowest_s:.2f} s", f"{result.peak_mb} MB", len(result.failures)]
        )
    print(table(["Target", "Inputs", "Slowest, CPU", "Peak memory", "Failures"], rows))
    return 1 if any(row[-1] for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
