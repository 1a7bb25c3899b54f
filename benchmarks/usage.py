"""Run a command, and print its seconds, CPU seconds and peak megabytes as JSON.

This is a small process of its own, because on Linux a child's peak starts from that of its parent.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.monotonic()
    subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    seconds, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = used.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, used.ru_utime + used.ru_stime, peak_mb]))
