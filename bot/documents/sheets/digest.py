"""What the seats get of a table that is too large to send: statistics over all its data, and rows drawn evenly.

`digest` does the work that grows with the table, in the child process. The main process only fits it to the room.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress, islice, zip_longest
from typing import Self, TypeVar

from bot.core.notice import AnyNotice, Notice
from bot.core.value import Value
from bot.documents import notices
from bot.documents.model import Extract, Shortener
from bot.documents.notation import table
from bot.documents.sheets.cells import Column, Mark, Row, line, read_numbers
from bot.documents.sheets.column_statistics import MAX_EXAMPLE_CHARS, breakdowns, describe
from bot.documents.sheets.layout import Layout, find_layout, find_totals

STATISTICS_SHARE = 0.7  # The rest of a table's room is kept for rows.
GAP = "\n\n"

_CUT = "\n[The rest of this sheet is cut for lack of room.]"
_NO_ROOM = "- The statistics of the last {count} columns are left out for lack of room."
_SAMPLE = (
    "Sample: {sent:,} of the {rows:,} rows, drawn evenly from the whole table, each after its row number:"
)
_T = TypeVar("_T")

MIN_ROWS = 20
MAX_SAMPLE_ROWS = 5000
MAX_SAMPLE_CELLS = 100_000
MAX_LISTED_ROWS = 20
MAX_DESCRIBED_CELLS = 3_000_000  # Keeps within the time limit. Later columns get no statistics.
MAX_MISALIGNED_SHARE = 0.01


class Digest(Value):
    """All that may be sent in place of one table."""

    introduction: str
    rows: int
    columns: int  # How many could have statistics. None can, if too many rows are misaligned.
    statistics: list[str]  # A line for each column, from the first.
    notes: list[AnyNotice]  # On the statistics that no amount of room would bring.
    extras: list[str]  # Paragraphs that are sent if there is room, the most useful first.
    header: str
    sample: list[str]

    def write(self, max_bytes: int, sheet: str) -> Extract | None:
        above_rows = [self.header, _SAMPLE.format(sent=self.rows, rows=self.rows)]
        fixed = [self.introduction, *above_rows, _NO_ROOM]
        free_bytes = max_bytes - _size(GAP.join(fixed)) - len(str(self.columns))
        if free_bytes <= 0:
            return None
        spare = int(free_bytes * STATISTICS_SHARE)
        lines = []
        for entry in self.statistics:
            if (spare := spare - _size(entry) - 1) < 0:
                break
            lines.append(entry)
        if omitted := self.columns - len(lines):
            lines.append(_NO_ROOM.format(count=omitted))
        paragraphs = ["\n".join([self.introduction, *lines])]
        for extra in self.extras:
            if _size(extra + GAP) <= spare:
                spare -= _size(extra + GAP)
                paragraphs.append(extra)
        rows = self._rows_within(max_bytes - _size(GAP.join([*paragraphs, *above_rows])))
        paragraphs.append("\n".join([_SAMPLE.format(sent=len(rows), rows=self.rows), self.header, *rows]))
        notes = [notices.TableSampled(sheet=sheet, rows=self.rows, sent=len(rows)), *self.notes]
        if omitted:
            notes.append(notices.StatisticsWithoutRoom(count=omitted))
        return Extract(GAP.join(paragraphs), tuple(notes))

    def thinned(self, max_chars: int) -> Self:
        """With a sample that would fill `max_chars` twice, at most."""
        return self.model_copy(update={"sample": self._rows_within(2 * max_chars)})

    def _rows_within(self, free_bytes: int) -> list[str]:
        count = min(len(self.sample), free_bytes * len(self.sample) // max(1, _size("\n".join(self.sample))))
        while count > 0:
            rows = draw_evenly(self.sample, count)
            if _size("\n".join(rows)) < free_bytes:
                return rows
            count = count * 49 // 50
        return []


class Block(Value):
    """A stretch of the source's text that holds one table, or the text boxes of a sheet."""

    start: int
    end: int
    sheet: str = ""
    digest: Digest | None = None  # A table of a few rows has none.


class TableShortener(Shortener):
    """Sends the small tables of a source whole, and shares the room that is left among the large ones."""

    blocks: list[Block]

    def shorten(self, text: str, max_bytes: int) -> Extract | None:
        wholes = [text[block.start : block.end] for block in self.blocks]
        free_bytes = max_bytes - len(GAP) * (len(wholes) - 1)
        written: dict[int, Extract] = {}
        for done, index in enumerate(sorted(range(len(wholes)), key=lambda index: len(wholes[index]))):
            fitted = _fit(self.blocks[index], wholes[index], free_bytes // (len(wholes) - done))
            if fitted is None:
                return None
            written[index] = fitted
            free_bytes -= _size(fitted.text)
        ordered = [written[index] for index in sorted(written)]
        notes = dict.fromkeys(note for each in ordered for note in each.notes)
        return Extract(GAP.join(each.text for each in ordered), tuple(notes))

    def trim(self, text: str, max_chars: int) -> tuple[str, Self]:
        """Each table keeps its start, and enough of its sample."""
        pieces, blocks, done, dropped = [], [], 0, 0
        for block in self.blocks:
            end = min(block.end, block.start + max_chars)
            pieces.append(text[done:end])
            digest = block.digest and block.digest.thinned(max_chars)
            blocks.append(
                Block(start=block.start - dropped, end=end - dropped, sheet=block.sheet, digest=digest)
            )
            done, dropped = block.end, dropped + block.end - end
        return "".join([*pieces, text[done:]]), self.model_copy(update={"blocks": blocks})


def draw_evenly(items: Sequence[_T], count: int) -> list[_T]:
    """The first item, the last, and one from each equal stretch between. The same input gives the same draw.

    A fixed step would take only Mongo's rows from a table in which Mongo and Postgres alternate.
    """
    if count >= len(items):
        return list(items)
    chance = random.Random(len(items))
    places = [chance.randrange(len(items) * n // count, len(items) * (n + 1) // count) for n in range(count)]
    places[-1], places[0] = len(items) - 1, 0
    return [items[place] for place in places]


def _fit(block: Block, whole: str, max_bytes: int) -> Extract | None:
    if len(whole) <= max_bytes and _size(whole) <= max_bytes:
        return Extract(whole)
    if block.digest and (shortened := block.digest.write(max_bytes, block.sheet)):
        return shortened
    if not block.sheet or max_bytes <= len(_CUT):
        return None
    kept = whole[:max_bytes].encode()[: max_bytes - len(_CUT)].decode(errors="ignore")
    return Extract((kept.rpartition("\n")[0] or kept) + _CUT, (notices.SheetCut(sheet=block.sheet),))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def digest(
    rows: list[Row], *, heading: str = "", usual_mark: Mark | None = None, commented: Collection[int] = ()
) -> Digest | None:
    """`commented` holds the numbers of the rows with a comment, which are sent even if they are not drawn."""
    if len(rows) < MIN_ROWS:
        return None
    layout = find_layout(rows)
    width = len(layout.names)
    misaligned = {row.number for row in layout.body if len(row.cells) > width and any(row.cells[width:])}
    # When many rows have a separator inside a value, the rest are no fair picture of the table.
    is_aligned = len(misaligned) <= len(layout.body) * MAX_MISALIGNED_SHARE
    aligned = [row for row in layout.body if row.number not in misaligned] if is_aligned else []
    columns, totals = _columns(layout.names, aligned, usual_mark) if aligned else ([], [])
    total_numbers = {row.number for row in totals}
    data = [row for row in layout.body if row.number not in total_numbers]
    if not data:
        return None

    statistics, doubted = [], defaultdict(list)
    for column in columns:
        name = " ".join(column.name.split())
        text, doubt = describe(column)
        statistics.append(f"- {name}: {text}")
        if doubt:
            doubted[doubt].append(name[:MAX_EXAMPLE_CHARS])
    notes: list[Notice] = [
        notices.StatisticAmbiguous(columns=tuple(doubted[why]), doubt=why) for why in doubted
    ]
    if misaligned:
        notes.append(
            notices.RowsMisaligned(count=len(misaligned)) if is_aligned else notices.TableMisaligned()
        )
    header = table([["Row", *layout.names]])
    listed = {
        "Total rows, which are not among the data": totals,
        "Below the table": layout.below,
        "Rows with a comment": [row for row in data if row.number in commented],
    }
    return Digest(
        introduction=heading + _introduction(layout, len(data), len(totals), len(misaligned), is_aligned),
        rows=len(data),
        columns=width if is_aligned else 0,
        statistics=statistics,
        notes=notes,
        extras=[
            *breakdowns(columns),
            *(_listing(title, each, header) for title, each in listed.items() if each),
        ],
        header=header,
        sample=_lines(draw_evenly(data, min(MAX_SAMPLE_ROWS, max(MIN_ROWS, MAX_SAMPLE_CELLS // width)))),
    )


def _columns(names: list[str], body: list[Row], usual_mark: Mark | None) -> tuple[list[Column], list[Row]]:
    """The columns without their total rows, and those rows."""
    count = min(len(names), max(1, MAX_DESCRIBED_CELLS // len(body)))
    cells = list(islice(zip_longest(*(row.cells for row in body), fillvalue=""), count))
    cells += [("",) * len(body)] * (count - len(cells))
    columns = read_numbers(map(Column, names, cells), usual_mark)
    if totals := find_totals(body, [each.values for each in columns if each.values]):
        is_data = [place not in totals for place in range(len(body))]
        columns = [
            replace(
                each, cells=list(compress(each.cells, is_data)), values=list(compress(each.values, is_data))
            )
            for each in columns
        ]
        if any(each.doubt for each in columns):  # A total may be the only cell with a unit.
            columns = read_numbers(columns, usual_mark)
    return columns if len(totals) < len(body) else [], [body[place] for place in sorted(totals)]


def _introduction(layout: Layout, rows: int, totals: int, misaligned: int, is_aligned: bool) -> str:
    lines = [
        "[This table is too large to send whole. What follows is its header, its row count, statistics that "
        "code computed over all of its rows, and a sample of the rows. Count and add up only from the statistics.]"
    ]
    if layout.above:
        lines += ["Above the table:", *(line(row.cells) for row in layout.above)]
    lines.append(f"Header: {table([layout.names])}" if layout.has_header else "The table has no header row.")
    excluded = {"total rows": totals, "repeated headers": layout.repeated_headers}
    besides = "".join(f"; {what} not counted: {count:,}" for what, count in excluded.items() if count)
    lines.append(f"Size: {rows:,} rows of data in {len(layout.names):,} columns{besides}.")
    if not is_aligned:
        lines.append(
            f"All statistics are left out as ambiguous: {misaligned:,} rows have more fields than the header."
        )
        return "\n".join(lines)
    if misaligned:
        lines.append(f"Rows with more fields than the header, left out of the statistics: {misaligned:,}.")
    return "\n".join([*lines, "", "Statistics for each column, written with a decimal point:"])


def _listing(title: str, rows: Sequence[Row], header: str) -> str:
    shown = draw_evenly(rows, MAX_LISTED_ROWS)
    part = f" ({len(shown)} of {len(rows):,})" if len(shown) < len(rows) else ""
    return "\n".join([f"{title}{part}:", header, *_lines(shown)])


def _lines(rows: Iterable[Row]) -> list[str]:
    return [line([str(row.number), *row.cells]) for row in rows]
