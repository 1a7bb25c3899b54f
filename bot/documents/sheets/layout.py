"""Tells a table's data from its titles, its header and its total rows.

For a total row, a label alone is no proof, because "Total" is also a company and a phase of a request.
So a row is judged by its label, its place, its empty cells, and whether it is the sum of the rows above it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_low

from bot.documents.sheets.cells import DASHES, Cell, Row, is_number, is_word, text_of

MAX_ROWS_ABOVE = 30
MAX_ROWS_BELOW = 10
MAX_TABLES = 12
PROFILE_ROWS = 300

_PERIOD = re.compile(r"(?:19|20)\d\d(?:-\d\d){0,2}")
_DIGITS = re.compile(r"\d+")

EDGE_ROWS = 6
MIN_SUMMANDS = 5

_SUBTOTAL = r"sub-?\s?totaa?l[es]?|zwischensumme|sous-total|小計|小计"
_WORDS = (
    rf"{_SUBTOTAL}|(?:grand\s)?(?:totaa?l[ets]?|sum)|total\sg[ée]n[ée]ral|overall|(?:gesamt)?(?:summe|ergebnis)"
    r"|(?:ins)?gesamt|summa|som[am]?|somme|suma|razem|celkem|toplam|yhteensä|итого|всего|合計|合计|总计|総計|합계"
    r"|average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|std\.?\s?dev|mittelwert|durchschnitt|moyenne|promedio"
)
_EXACT = re.compile(rf"\W*(?:{_WORDS})\W*", re.I)
_LABEL = re.compile(rf"\W*(?:{_WORDS})(?:\W.*)?|.{{1,60}}\s(?:total|subtotal|summe|ergebnis)\W*", re.I)

Values = Sequence[float | None]


@dataclass(frozen=True)
class Layout:
    """The rows of one table, by what they are."""

    above: list[Row]  # Titles, and the upper rows of a header.
    names: list[str]  # One for each column.
    has_header: bool
    body: list[Row]  # The data, and any total rows.
    below: list[Row]
    repeated_headers: int


def split_tables(rows: list[Row]) -> list[list[Row]]:
    """Separate the tables that stand one below another, each after an empty row and with its own header."""
    starts = [0]
    for index, (previous, row) in enumerate(pairwise(rows), 1):
        follows_data = row.number > previous.number + 1 and index - starts[-1] > 2
        if follows_data and _starts_table(rows[index : index + 4]) and any(map(is_number, previous.cells)):
            starts.append(index)
    if len(starts) > MAX_TABLES:  # A header repeats this often only at the page breaks of one table.
        return [rows]
    return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def find_layout(rows: list[Row]) -> Layout:
    profile = _Profile(rows)
    at = _find_header(rows, profile)
    if at is None:
        start = next((n for n, row in enumerate(rows[:MAX_ROWS_ABOVE]) if not profile.is_note(row)), 0)
        above, header = rows[:start], []
    else:
        start, above, header = at + 1, rows[:at], rows[at].cells
    units = rows[start].cells if header and start + 1 < len(rows) and profile.holds_units(rows[start]) else []
    start += bool(units)
    end = len(rows)
    while end > max(start + 1, len(rows) - MAX_ROWS_BELOW) and profile.is_note(rows[end - 1]):
        end -= 1
    body = [row for row in rows[start:end] if row.cells != header]
    names = _names(header, above) or [""] * max(len(row.cells) for row in body)
    if units:
        pairs = zip_longest(names, map(text_of, units[: len(names)]), fillvalue="")
        names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in pairs]
    while (
        len(names) > 1
        and not names[-1]
        and all(cell == "" for row in body for cell in row.cells[len(names) - 1 :])
    ):
        names.pop()  # Some programs end every line with a separator.
    names = [name or f"Column {place}" for place, name in enumerate(names, 1)]
    return Layout(above, names, bool(header), body, rows[end:], end - start - len(body))


def filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _sample(rows: list[Row], count: int) -> list[Row]:
    """About so many rows. The step is odd, so that two kinds of row that alternate are both seen."""
    return rows[:: len(rows) // count | 1]


class _Profile:
    """What an ordinary row looks like, judged by rows that are too far down to be titles."""

    def __init__(self, rows: list[Row]) -> None:
        lower = rows[min(MAX_ROWS_ABOVE, len(rows) // 2) :]
        sample = _sample(lower, PROFILE_ROWS)
        columns = list(zip_longest(*(row.cells for row in sample), fillvalue=""))
        self.usual_filled = median_low(map(filled, sample))
        self.numeric = {
            place
            for place, column in enumerate(columns)
            if sum(map(_is_figure, column)) > sum(map(_is_label, column))
        }
        # Columns whose own values are years or dates.
        self._dated = {
            at for at, column in enumerate(columns) if sum(map(_is_period, column)) * 2 > len(column)
        }
        # A header may come again at each page break, which does not make its words data.
        header = next((row.cells for row in rows[:MAX_ROWS_ABOVE] if self._names_every_column(row)), None)
        data = zip_longest(*(row.cells for row in sample if row.cells != header), fillvalue="")
        self._recurring = [
            {cell for cell, times in Counter(map(_shape, column)).items() if times > 1} for column in data
        ]

    def is_note(self, row: Row) -> bool:
        return self.usual_filled > 1 and filled(row) == 1 and any(map(_is_label, row.cells))

    def holds_units(self, row: Row) -> bool:
        """Whether a row below the header is like ", ms, €": words over numbers, and nothing that names a row."""
        # A dash stands for a measure that has no unit. A word that comes again below, such as "timeout", is data.
        units = {place: cell for place, cell in enumerate(row.cells) if cell != "" and cell not in DASHES}
        is_over_numbers = bool(units) and units.keys() <= self.numeric
        return is_over_numbers and all(map(_is_label, units.values())) and not self._has_recurring_word(row)

    def could_be_header(self, row: Row) -> bool:
        if filled(row) * 2 < self.usual_filled or self._has_recurring_word(row):
            return False
        if not self.numeric:
            return not self.is_note(row)
        over_numbers = {at: cell for at, cell in enumerate(row.cells) if at in self.numeric and cell != ""}
        if any(map(_is_label, over_numbers.values())):
            return True
        # Years or dates can head columns of numbers, as in "Region, 2026, 2027".
        cells = set(over_numbers.values())
        return len(cells) > 1 and all(map(_is_period, cells)) and self._dated.isdisjoint(over_numbers)

    def _names_every_column(self, row: Row) -> bool:
        """Whether it has a different word for each column of a table that holds numbers."""
        is_full = len(set(row.cells) - {""}) >= max(2, self.usual_filled)
        return bool(self.numeric) and is_full and _only_labels(row)

    def _has_recurring_word(self, row: Row) -> bool:
        pairs = zip(row.cells, self._recurring, strict=False)
        return any(is_word(cell) and _shape(cell) in seen for cell, seen in pairs)


def _find_header(rows: list[Row], profile: _Profile) -> int | None:
    """The fullest row that could be a header, above the first three rows of data."""
    best, data_rows = None, 0
    for index, row in enumerate(rows[: min(MAX_ROWS_ABOVE, len(rows) - 1)]):
        if not profile.could_be_header(row):
            data_rows += filled(row) >= profile.usual_filled
            if data_rows >= 3 and (best is not None or profile.usual_filled > 2):
                break
        elif best is None or _is_better_header(row, rows[best], rows[index - 1], bool(profile.numeric)):
            best, data_rows = index, 0
    return best


def _is_better_header(row: Row, earlier: Row, previous: Row, has_numbers: bool) -> bool:
    """A row that is only as full as an earlier one may be data, such as "Bolt, unknown", so it needs more."""
    if filled(row) != filled(earlier):
        return filled(row) > filled(earlier)
    follows_gap = row.number > previous.number + 1
    follows_groups = previous is earlier and len(set(earlier.cells) - {""}) < filled(earlier)
    return has_numbers and _only_labels(row) and (follows_gap or follows_groups or _is_setting(earlier))


def _is_setting(row: Row) -> bool:
    return text_of(row.cells[0]).endswith(":")


def _names(header: list[Cell], above: list[Row]) -> list[str]:
    """Names that repeat, as "p95" does under "Mongo" and "Postgres", take the heading above them."""
    names = [text_of(cell) for cell in header]
    named = list(filter(None, names))
    if len(set(named)) == len(named) or not above or filled(above[-1]) < 2:
        return names
    group, joined = "", []
    for upper, name in zip_longest(map(text_of, above[-1].cells[: len(names)]), names, fillvalue=""):
        group = upper or group
        joined.append(name if group == name else f"{group} {name}".strip())
    return joined


def _starts_table(rows: list[Row]) -> bool:
    for header, first in pairwise(rows):
        if filled(header) > 1:
            heads_numbers = any(map(lambda a, b: is_word(a) and is_number(b), header.cells, first.cells))
            return heads_numbers and _only_labels(header)
    return False


def _only_labels(row: Row) -> bool:
    return all(cell == "" or _is_label(cell) for cell in row.cells)


def _is_figure(cell: Cell) -> bool:
    """Whether a cell holds a number, or something like a date or a time."""
    return is_number(cell) or (text_of(cell)[:1].isdigit() and not text_of(cell).split()[-1].isalpha())


def _is_period(cell: Cell) -> bool:
    return bool(_PERIOD.fullmatch(text_of(cell)))


def _shape(cell: Cell) -> str:
    """The same for "run 7" and "run 812", so that a column of such names is known by any one of them."""
    return _DIGITS.sub("0", text_of(cell))


def _is_label(cell: Cell) -> bool:
    return is_word(cell) and not _is_figure(cell)


def find_totals(body: list[Row], columns: list[Values]) -> set[int]:
    """The places in `body` of total rows. `columns` are its columns of numbers."""
    labels = _labels(body)
    times = Counter(labels.values())
    sums = _rows_that_add_up(labels, columns)
    summing = Counter(labels[place] for place in sums)
    sample = _sample(body, 100)
    usual_filled, usual_words = median_low(map(filled, sample)), median_low(map(_words, sample))

    totals = set()
    for place, label in labels.items():
        is_exact = bool(_EXACT.fullmatch(label))
        at_edge = times[label] <= 2 and (place >= len(body) - EDGE_ROWS or (place == 0 and is_exact))
        is_sparse = filled(body[place]) < usual_filled or _words(body[place]) < usual_words
        if (
            summing[label] * 2 >= times[label]
            or re.search(_SUBTOTAL, label, re.I)
            or (at_edge and (is_exact or is_sparse))
            or (is_exact and is_sparse and _words(body[place]) == 1)
        ):
            totals.add(place)
    # Whatever its label or its language, a last row that is the sum of a column is a total.
    last = max((place for place in range(len(body))[-EDGE_ROWS:] if place not in totals), default=0)
    if any(_ends_in_its_sum(column, last, totals) for column in columns):
        totals.add(last)
    return totals


def _labels(body: list[Row]) -> dict[int, str]:
    """Rows whose first or second filled cell could name a total."""
    known: dict[str, bool] = {}
    labels = {}
    for place, row in enumerate(body):
        leading = row.cells[:2] if row.cells[0] != "" else [cell for cell in row.cells if cell != ""][:2]
        for cell in leading:
            if not isinstance(cell, str) or (cell[-1:].isdigit() and cell[:1].isdigit()):
                continue
            if cell not in known:
                known[cell] = bool(_LABEL.fullmatch(cell))
            if known[cell]:
                labels[place] = cell
    return labels


def _rows_that_add_up(labels: dict[int, str], columns: list[Values]) -> set[int]:
    """Labelled rows that hold the sum since the last such row, or the sum of everything above."""
    found: set[int] = set()
    section: defaultdict[int, float] = defaultdict(float)
    overall: defaultdict[int, float] = defaultdict(float)
    start = summands = 0
    for place in labels:
        summands += place - start
        for index, column in enumerate(columns):
            added = sum(filter(None, column[start:place]))
            section[index] += added
            overall[index] += added
        values = {index: value for index, column in enumerate(columns) if (value := column[place])}
        if any(
            (summands > 1 and _is_close(value, section[index]))
            or (place > 1 and _is_close(value, overall[index]))
            for index, value in values.items()
        ):
            found.add(place)
            section.clear()
            start, summands = place + 1, 0
        else:
            start = place + 1 if _EXACT.fullmatch(labels[place]) else place
    return found


def _ends_in_its_sum(column: Values, last: int, totals: set[int]) -> bool:
    if not (total := column[last]):
        return False
    summands = [value for place, value in enumerate(column[:last]) if value and place not in totals]
    is_sum = len(summands) >= MIN_SUMMANDS and _is_close(total, sum(summands))
    return is_sum and abs(total) > max(map(abs, summands))


def _is_close(total: float, added: float) -> bool:
    """Rows are often rounded after their total was computed."""
    return math.isclose(total, added, rel_tol=1e-4, abs_tol=min(0.011, abs(total) / 100))


def _words(row: Row) -> int:
    return sum(map(is_word, row.cells))
