"""`make bench`: every speed benchmark, each in a process of its own. Name some to run only those.

A part that fails does not stop the others, but makes the exit status 1. A missed target is only reported.
"""

import os
import platform
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.targets import LOG_VARIABLE, ratio_table, reported

PARTS = (
    *("latency", "tokens", "load", "channel", "rounds", "long_answers"),
    *("startup", "scale", "retrieval", "sources", "sheets", "guests", "memory", "interfaces", "reviews"),
)
PART_TIMEOUT_S = 480


def run_part(part: str, log: Path) -> bool:
    """Returns whether the part ran to its end."""
    environ = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
    command = [sys.executable, "-m", f"benchmarks.{part}"]
    with subprocess.Popen(command, env=environ | {LOG_VARIABLE: str(log)}, start_new_session=True) as process:
        try:
            return process.wait(PART_TIMEOUT_S) == 0
        except subprocess.TimeoutExpired:
            print(f"{part} did not end within {PART_TIMEOUT_S} s.", file=sys.stderr)
            return False
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # The servers that it started are in its group.


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )
    failed, began = [], time.monotonic()
    with tempfile.NamedTemporaryFile() as log:
        for part in sys.argv[1:] or PARTS:
            print(f"\n## {part} (at {time.monotonic() - began:.0f} s)\n", flush=True)
            if not run_part(part, Path(log.name)):
                failed.append(part)
        if ratios := reported(Path(log.name)):
            print(f"\n## Targets\n\n{ratio_table(ratios)}")
    print(f"\n{time.monotonic() - began:.0f} s in all.", flush=True)
    if failed:
        sys.exit(f"These parts failed, so their figures are missing: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
