"""Cell references such as B7, and ranges such as B7:D9."""

import re
from functools import cache

from bot.documents.formats.sheets.sheet import Area, CellPosition

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

_REFERENCE = re.compile(r"\$?([A-Za-z]*)\$?(\d*)")


@cache
def column_number(letters: str) -> int:
    return column_number(letters[:-1]) * 26 + ord(letters[-1].upper()) - ord("A") + 1 if letters else 0


def place(reference: str) -> CellPosition:
    """A missing row or column is 0."""
    letters, digits = _REFERENCE.findall(reference)[0]
    return int(digits or 0), column_number(letters)


def area(reference: str) -> Area:
    first, _, last = reference.partition(":")
    bottom, right = place(last or first)
    return Area(*place(first), bottom or LAST_ROW, right or LAST_COLUMN)
