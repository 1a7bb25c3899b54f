"""CSV and TSV files. Their text is sent as written, and is parsed only to prepare a shorter form of it."""

from collections import Counter
from dataclasses import replace

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import Clue, FileReader
from bot.documents.tables import garbage_collection_paused

MIN_BYTES = 4096  # A smaller table would gain nothing from a shorter form.
MIN_REGULAR_SHARE = 0.7

_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
_MEDIA_TYPES = {"text/csv", "text/tab-separated-values", "application/csv"}


def _is_named_as_table(file: File) -> bool:
    return file.suffix in _SUFFIXES or file.hints.media_type in _MEDIA_TYPES


def _takes(file: File) -> bool:
    if len(file.data) < MIN_BYTES:
        return False
    if _is_named_as_table(file):
        return True
    lines = [line for line in file.head.splitlines()[:-1] if line.strip()]
    for delimiter in "\t;,":
        counts = Counter(line.strip().strip(delimiter).count(delimiter) for line in lines)
        if any(count and times >= len(lines) * MIN_REGULAR_SHARE for count, times in counts.items()):
            return True
    return False


@garbage_collection_paused()
def _read(file: File) -> Extract:
    from bot.documents.formats.delimited.parse import table_shortener

    decoded = file.decode()
    try:
        return replace(decoded, shortener=table_shortener(decoded.text, _is_named_as_table(file)))
    except MemoryError:  # The text can still be cut at the end, which is noted like any other cut.
        return decoded


READER = FileReader(_takes, _read, Clue.NAME)
