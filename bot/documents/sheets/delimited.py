"""CSV and TSV files. Their text is sent as written, and is parsed only to prepare a shorter form of it."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

from bot.core.garbage import garbage_collection_paused
from bot.documents.file import File
from bot.documents.model import MAX_BYTES, Extract
from bot.documents.sheets.cells import Cell, Row, is_number
from bot.documents.sheets.digest import Block, TableShortener, digest
from bot.documents.sheets.layout import find_layout, split_tables

MAX_LINES = 1_100_000  # A little more than a spreadsheet holds. A longer file is cut like any other text.
SAMPLE_CHARS = 64 * 1024
MIN_REGULAR_SHARE = 0.5

_DELIMITERS = "\t;|,"  # The comma comes last, because it also occurs inside the numbers of the other forms.
_DECLARED = re.compile(r'"?sep=(.)"?\n')  # Excel's way to name the delimiter.

csv.field_size_limit(MAX_BYTES)


@garbage_collection_paused()
def read(file: File) -> Extract:
    decoded = file.decode()
    try:
        return replace(decoded, shortener=_table_shortener(decoded.text, file.is_named_as_table))
    except MemoryError:  # The text can still be cut at the end, which is noted like any other cut.
        return decoded


def _table_shortener(text: str, is_named_as_table: bool) -> TableShortener | None:
    """None if the text is no table. Under another name than a table's, it needs a header and numbers."""
    if text.count("\n") > MAX_LINES:
        return None
    declared = _DECLARED.match(text)
    delimiter = declared[1] if declared else _find_delimiter(text[:SAMPLE_CHARS])
    try:
        rows = _rows(text, delimiter, quote='"')
    except csv.Error:  # A stray quotation mark would swallow the rows after it.
        rows = _rows(text, delimiter, quote=None)
    if declared:
        del rows[:1]
    if not rows or not (is_named_as_table or _is_clearly_a_table(rows)):
        return None
    tables = split_tables(rows)
    bounds = [0, len(text)]
    if len(tables) > 1:
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        bounds[1:1] = [line_starts[each[0].number - 1] for each in tables[1:]]
    # A program that writes decimal commas does not also separate its fields with commas.
    blocks = [
        Block(start=start, end=end, digest=digest(each, usual_mark="." if delimiter == "," else None))
        for each, (start, end) in zip(tables, pairwise(bounds), strict=True)
    ]
    return TableShortener(blocks=blocks)


def _find_delimiter(sample: str) -> str:
    """Of those that give most rows the same width, the one that sets the most numbers apart."""
    scores: dict[str, tuple[int, float]] = {}
    for delimiter in _DELIMITERS:
        records = list(filter(None, csv.reader(io.StringIO(sample), delimiter=delimiter)))
        width, times = max(Counter(map(len, records)).items(), key=lambda each: each[1], default=(0, 0))
        if width > 1 and times >= len(records) * MIN_REGULAR_SHARE:
            numbers = sum(is_number(cell.strip()) for record in records for cell in record) / len(records)
            scores[delimiter] = (round(numbers), 0 if round(numbers) else times / len(records))
    if not scores:  # The table has one column, or its rows leave out their last empty fields.
        commonest = max(_DELIMITERS, key=sample.count)
        return commonest if sample.count(commonest) * 2 > sample.count("\n") else "\t"
    return max(scores, key=scores.__getitem__)


def _rows(text: str, delimiter: str, quote: str | None) -> list[Row]:
    records = csv.reader(
        io.StringIO(text), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
    rows, line = [], 1
    for record in records:
        cells: list[Cell] = list(map(str.strip, record))
        if any(cells):
            rows.append(Row(line, cells))
        line = records.line_num + 1
    return rows


def _is_clearly_a_table(rows: list[Row]) -> bool:
    """A log or a program can also have the same number of commas on most lines."""
    layout = find_layout(rows)
    body = layout.body
    fits = sum(len(row.cells) == len(layout.names) for row in body) >= 0.95 * len(body)
    return layout.has_header and fits and bool(body) and any(map(is_number, body[len(body) // 2].cells))
