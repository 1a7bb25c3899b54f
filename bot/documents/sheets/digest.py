"""What the seats get of a table that is too large to send: statistics over all its data, and rows drawn evenly.

`digest` does the work that grows with the table, in the child process. The main process only fits it to the room.
"""

import math
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import compress, islice, zip_longest
from typing import Self, TypeVar

from bot.core.notice import AnyNotice, Notice
from bot.core.value import Value
from bot.documents import notices
from bot.documents.model import Extract, Shortener
from bot.documents.notation import table
from bot.documents.notices import Doubt
from bot.documents.sheets.cells import (
    MISSING,
    Cell,
    Column,
    Mark,
    Quantity,
    Row,
    digits,
    line,
    read_numbers,
    text_of,
)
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

MAX_CATEGORIES = 12
MAX_EXAMPLES = 5
MAX_EXAMPLE_CHARS = 60
MAX_BREAKDOWNS = 2
MAX_BREAKDOWN_COLUMNS = 6

_WHY: dict[Doubt, str] = {
    "decimal mark": "the mark could stand for decimals or for thousands",
    "mixed marks": "decimal points and decimal commas are mixed",
    "mixed units": "units are mixed",
    "mixed values": "numbers and words are mixed",
    "date order": "day and month could be either way round",
}

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r",? \d\d?:\d\d.*")
_SEPARATORS = re.compile(r"[-./, ]+")
_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


class Digest(Value):
    """All that may be sent in place of one table."""

    introduction: str
    rows: int
    columns: int  # How many could have statistics. None can, if too many rows are misaligned.
    statistics: list[str]  # A line for each column, from the first.
    notes: list[AnyNotice]  # On the statistics that no amount of room would bring.
    extras: list[str]  # Blocks that are sent if there is room, the most useful first.
    header: str
    sample: list[str]

    def write(self, max_bytes: int, sheet: str) -> Extract | None:
        fixed = [self.introduction, self.header, _SAMPLE.format(sent=self.rows, rows=self.rows), _NO_ROOM]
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
        blocks = ["\n".join([self.introduction, *lines])]
        for extra in self.extras:
            if _size(extra + GAP) <= spare:
                spare -= _size(extra + GAP)
                blocks.append(extra)
        rows = self._rows_within(max_bytes - _size(GAP.join([*blocks, *fixed[1:3]])))
        blocks.append("\n".join([_SAMPLE.format(sent=len(rows), rows=self.rows), self.header, *rows]))
        notes = [notices.TableSampled(sheet=sheet, rows=self.rows, sent=len(rows)), *self.notes]
        if omitted:
            notes.append(notices.StatisticsWithoutRoom(count=omitted))
        return Extract(GAP.join(blocks), tuple(notes))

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


class Part(Value):
    """A stretch of the source's text that holds one table, or the text boxes of a sheet."""

    start: int
    end: int
    sheet: str = ""
    digest: Digest | None = None  # A table of a few rows has none.


class TableShortener(Shortener):
    """Sends the small tables of a source whole, and shares the room that is left among the large ones."""

    parts: list[Part]

    def shorten(self, text: str, max_bytes: int) -> Extract | None:
        wholes = [text[part.start : part.end] for part in self.parts]
        free_bytes = max_bytes - len(GAP) * (len(wholes) - 1)
        written: dict[int, Extract] = {}
        for done, index in enumerate(sorted(range(len(wholes)), key=lambda index: len(wholes[index]))):
            fitted = _fit(self.parts[index], wholes[index], free_bytes // (len(wholes) - done))
            if fitted is None:
                return None
            written[index] = fitted
            free_bytes -= _size(fitted.text)
        ordered = [written[index] for index in sorted(written)]
        notes = dict.fromkeys(note for each in ordered for note in each.notes)
        return Extract(GAP.join(each.text for each in ordered), tuple(notes))

    def trim(self, text: str, max_chars: int) -> tuple[str, Self]:
        """Each table keeps its start, and enough of its sample."""
        pieces, parts, done, dropped = [], [], 0, 0
        for part in self.parts:
            end = min(part.end, part.start + max_chars)
            pieces.append(text[done:end])
            digest = part.digest and part.digest.thinned(max_chars)
            parts.append(Part(start=part.start - dropped, end=end - dropped, sheet=part.sheet, digest=digest))
            done, dropped = part.end, dropped + part.end - end
        return "".join([*pieces, text[done:]]), self.model_copy(update={"parts": parts})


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


def _fit(part: Part, whole: str, max_bytes: int) -> Extract | None:
    if len(whole) <= max_bytes and _size(whole) <= max_bytes:
        return Extract(whole)
    if part.digest and (shortened := part.digest.write(max_bytes, part.sheet)):
        return shortened
    if not part.sheet or max_bytes <= len(_CUT):
        return None
    kept = whole[:max_bytes].encode()[: max_bytes - len(_CUT)].decode(errors="ignore")
    return Extract((kept.rpartition("\n")[0] or kept) + _CUT, (notices.SheetCut(sheet=part.sheet),))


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
        name, (text, doubt) = _one_line(column.name), describe(column)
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


def _one_line(text: str) -> str:
    return " ".join(text.split())


def describe(column: Column) -> tuple[str, Doubt | None]:
    """A column's statistics, and the reason if they had to be left out."""
    if not column.values:
        return _describe_text(column.cells)
    if column.doubt:
        return _left_out(column.doubt, column.examples), column.doubt
    values = _counted(column)
    ordered = sorted([value for value in values if value is not None])
    parts = [f"{len(ordered):,} numbers" + (f" in {column.unit}" if column.unit else "")]
    if column.mark == ",":
        parts[0] += " (written with a decimal comma)"
    if ordered:
        parts.append(", ".join(f"{name} {figure}" for name, figure in _figures(ordered).items()))
    if len(ordered) < len(values):
        skipped = [cell for cell, value in zip(column.cells, values, strict=True) if value is None]
        others = Counter(cell for cell in skipped if isinstance(cell, str))
        if copies := len(skipped) - others.total():
            parts.append(f"repeats of merged cells, not counted: {copies:,}")
        if empty := others.pop("", 0):
            parts.append(f"{empty:,} empty")
        if others:
            examples = _commonest(others, MAX_EXAMPLES)
            parts.append(f"other values, not counted: {others.total():,}, such as {examples}")
    return "; ".join(parts), None


def breakdowns(columns: list[Column]) -> list[str]:
    """Numbers by category, since one mean over Mongo's and Postgres's timings describes neither."""
    measures = [column for column in columns if _is_measure(column)][:MAX_BREAKDOWN_COLUMNS]
    categories = [column for column in columns if measures and _is_category(column)][:MAX_BREAKDOWNS]
    return [
        f"By {_quoted(category.name)}:\n{table(_breakdown(category, measures))}" for category in categories
    ]


def _breakdown(category: Column, measures: list[Column]) -> Iterable[list[str]]:
    yield [category.name, "Column", "Numbers", *_figures([0.0])]
    names = {cell: _as_seen(cell) for cell in set(category.cells)}
    places = defaultdict(list)
    for place, cell in enumerate(category.cells):
        places[names[cell]].append(place)
    for measure in measures:
        values = _counted(measure)
        for group, members in places.items():
            if ordered := sorted(value for place in members if (value := values[place]) is not None):
                yield [group or "(empty)", measure.name, f"{len(ordered):,}", *_figures(ordered).values()]


def _is_measure(column: Column) -> bool:
    if not column.values or column.doubt:
        return False
    first = column.values[0] or 0
    counts_the_rows = all(value == first + place for place, value in enumerate(column.values))
    return not counts_the_rows


def _is_category(column: Column) -> bool:
    if column.values:
        return False
    distinct = set(column.cells)
    is_brief = all(len(text_of(cell)) <= MAX_EXAMPLE_CHARS for cell in distinct)
    return is_brief and 2 <= len(distinct) <= min(MAX_CATEGORIES, len(column.cells) // 2)


def _counted(column: Column) -> Sequence[float | None]:
    """Its values without the repeats of merged cells."""
    if Quantity not in map(type, column.cells):
        return column.values
    return [
        None if isinstance(cell, Quantity) and cell.repeated else value
        for cell, value in zip(column.cells, column.values, strict=True)
    ]


def _figures(ordered: list[float]) -> dict[str, str]:
    try:
        total = math.fsum(ordered)
    except (OverflowError, ValueError):
        total = math.nan
    return {
        "min": digits(ordered[0]),
        "median": _rounded(_quantile(ordered, 0.5)),
        "mean": _rounded(total / len(ordered)),
        "p95": _rounded(_quantile(ordered, 0.95)),
        "max": digits(ordered[-1]),
        "sum": digits(float(f"{total:.14g}")),
    }


def _quantile(ordered: list[float], share: float) -> float:
    """Interpolated, as by a spreadsheet's PERCENTILE."""
    below, fraction = divmod((len(ordered) - 1) * share, 1)
    low = ordered[int(below)]
    return low + (ordered[int(below) + 1] - low) * fraction if fraction else low


def _rounded(value: float) -> str:
    """Six significant digits, but never fewer than two decimals."""
    return digits(round(value, 2) if abs(value) >= 10_000 else float(f"{value:.6g}"))


def _describe_text(cells: Sequence[Cell]) -> tuple[str, Doubt | None]:
    counts: Counter[str] = Counter()
    for cell, times in Counter(cells).items():
        counts[_as_seen(cell)] += times
    empty = counts.pop("", 0)
    if not counts:
        return "empty", None
    parts = [f"{counts.total():,} values, {len(counts):,} distinct"]
    texts = [text for text in counts if text.lower() not in MISSING]
    spans = date_spans(texts)
    doubt: Doubt | None = "date order" if len(spans) > 1 else None
    if doubt:
        parts.append(_left_out(doubt, texts[-1:]))
    elif spans:
        parts.append("dates from {} to {}".format(*spans.pop()))
    elif len(counts) <= MAX_CATEGORIES:
        parts.append(_commonest(counts, MAX_CATEGORIES))
    elif len(counts) < counts.total():
        parts.append(f"commonest: {_commonest(counts, MAX_EXAMPLES)}")
    if empty:
        parts.append(f"{empty:,} empty")
    return "; ".join(parts), doubt


def _as_seen(cell: Cell) -> str:
    """Texts that differ only in their spaces, or in how an accent is encoded, are one value."""
    return unicodedata.normalize("NFC", _one_line(text_of(cell)))


def _left_out(doubt: Doubt, examples: Sequence[str]) -> str:
    return f"statistics left out as ambiguous: {_WHY[doubt]}, as in {', '.join(map(_quoted, examples))}"


def _commonest(counts: Counter[str], limit: int) -> str:
    return ", ".join(f"{_quoted(text)} ({times:,})" for text, times in counts.most_common(limit))


def _quoted(text: str) -> str:
    line = _one_line(text)
    return f'"{line}"' if len(line) <= MAX_EXAMPLE_CHARS else f'"{line[:MAX_EXAMPLE_CHARS]}…"'


def date_spans(texts: list[str]) -> set[tuple[str, str]]:
    """The span under each reading in which every text is a date. 01/02/2026 has two such readings."""
    if not texts or not any(map(str.isdigit, texts[0])):
        return set()
    if all(map(_ISO_DATE.match, texts)):
        with suppress(ValueError, TypeError):  # Times with and without a zone cannot be put in order.
            ordered = sorted(texts, key=datetime.fromisoformat)
            return {(ordered[0], ordered[-1])}
    spans = set()
    for order in _ORDERS:
        with suppress(ValueError):
            datetime.strptime(_day(texts[0]), order)  # Most columns are ruled out by their first text.
            dates = [datetime.strptime(day, order).date() for day in set(map(_day, texts))]
            spans.add((min(dates).isoformat(), max(dates).isoformat()))
    return spans


def _day(text: str) -> str:
    return _SEPARATORS.sub(" ", _TIME.sub("", text)).strip()
