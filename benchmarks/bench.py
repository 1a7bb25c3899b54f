"""`make bench`: every speed benchmark, each in a process of its own. Name some to run only those."""

import os
import platform
import subprocess
import sys

PARTS = ("latency", "load", "channel", "scale", "sources", "sheets", "guests", "long_answers")


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {part}\n", flush=True)
        clean = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
        subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], env=clean, check=True)


if __name__ == "__main__":
    main()
