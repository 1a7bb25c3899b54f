"""Links and files, read as text within fixed limits of size, time and reach."""

from bot.documents.model import MAX_BYTES, TIME_LIMIT_S, Unreadable
from bot.sources.reader import Reader

__all__ = ["MAX_BYTES", "TIME_LIMIT_S", "Reader", "Unreadable"]
