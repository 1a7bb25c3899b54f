"""What a running replica has used of the machine."""

import subprocess
import sys
from pathlib import Path

from tests.support.replicas import Replica


def cpu_s(replica: Replica) -> float:
    if sys.platform == "linux":
        user, system = Path(f"/proc/{replica.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / 100
    minutes, seconds = _ps(replica, "time").split(":")
    return 60 * int(minutes) + float(seconds)


def memory_mb(replica: Replica) -> float:
    """The peak on Linux. Elsewhere, what it holds now."""
    if sys.platform == "linux":
        status = Path(f"/proc/{replica.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return int(_ps(replica, "rss")) / 1024


def _ps(replica: Replica, field: str) -> str:
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(replica.process.pid)], text=True)
