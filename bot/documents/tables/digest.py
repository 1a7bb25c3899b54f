"""Prepare what may be sent in place of a table, while all of its rows are still at hand."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress, islice, zip_longest

from bot.documents.notation import table
from bot.documents.tables.cells import Row, line
from bot.documents.tables.layout import Layout, find_layout
from bot.documents.tables.number_text import Mark, read_columns
from bot.documents.tables.shortener import Digest, draw_evenly
from bot.documents.tables.statistics import MAX_EXAMPLE_CHARS, Column, breakdowns, describe
from bot.documents.tables.totals import find_totals

MIN_ROWS = 20
MAX_SAMPLE_ROWS = 5000
MAX_SAMPLE_CELLS = 100_000
MAX_LISTED_ROWS = 20
MAX_DESCRIBED_CELLS = (
    3_000_000  # Keeps the largest file within the time limit. Later columns get no statistics.
)
MAX_MISALIGNED_SHARE = 0.01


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

    described = [(_one_line(column.name), *describe(column)) for column in columns]
    header = table([["Row", *layout.names]])
    listed = {
        "Total rows, which are not among the data": totals,
        "Below the table": layout.below,
        "Rows with a comment": [row for row in data if row.number in commented],
    }
    return Digest(
        introduction=heading + _introduction(layout, len(data), len(totals), len(misaligned), is_aligned),
        rows=len(data),
        misaligned=len(misaligned),
        columns=width if is_aligned else 0,
        statistics=[f"- {name}: {text}" for name, text, _ in described],
        doubts=[(name[:MAX_EXAMPLE_CHARS], doubt) for name, _, doubt in described if doubt],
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
    read = read_columns(cells, usual_mark)
    totals = find_totals(body, [numbers.values for numbers in read if numbers])
    if totals:
        is_data = [place not in totals for place in range(len(body))]
        cells = [tuple(compress(column, is_data)) for column in cells]
        if any(numbers and numbers.doubt for numbers in read):  # A total may be the only cell with a unit.
            read = read_columns(cells, usual_mark)
        else:
            read = [each and replace(each, values=list(compress(each.values, is_data))) for each in read]
    columns = [Column(*column) for column in zip(names, cells, read, strict=False)]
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
