"""Links and files, read as text within fixed limits of size, time and reach."""

from bot.sources.reader import Reader
from bot.sources.reading import MAX_BYTES, TIME_LIMIT_S, Reading, Unreadable

__all__ = ["MAX_BYTES", "TIME_LIMIT_S", "Reader", "Reading", "Unreadable"]
