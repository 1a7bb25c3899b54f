"""The app's one clock. Whatever is stored, planned or shown as a date or a time is read from here.

Time limits on a single call use the event loop's clock, and times agreed with another service use the system's.
"""

import time
from datetime import UTC, datetime

ahead_s = 0.0  # How far this clock is ahead of the system's. Only tests move it.


def timestamp() -> float:
    return time.time() + ahead_s


def now() -> datetime:
    return datetime.fromtimestamp(timestamp(), UTC)
