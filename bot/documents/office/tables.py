"""Tables whose merged cells have been repeated."""

from bot.documents import notation
from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable


def merged_table(rows: list[list[str]]) -> str:
    """Tables within merged cells multiply their text at each level, so the size is checked before it is built."""
    size = 0
    for row in rows:
        size += sum(map(len, row)) + len(row)
        if size > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
    return notation.table(rows)
