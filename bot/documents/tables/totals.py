"""Total rows, which would count the data twice if they entered the statistics.

A label alone is no proof, because "Total" is also a company and a phase of a request. So a row is judged by its
label, its place, its empty cells, and whether it is the sum of the rows above it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

from bot.documents.tables.cells import Row
from bot.documents.tables.layout import filled
from bot.documents.tables.number_text import is_word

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

Column = Sequence[float | None]


def find_totals(body: list[Row], columns: list[Column]) -> set[int]:
    """The places in `body` of total rows. `columns` are its columns of numbers."""
    labels = _labels(body)
    times = Counter(labels.values())
    sums = _rows_that_add_up(labels, columns)
    summing = Counter(labels[place] for place in sums)
    sample = body[:: max(1, len(body) // 100) | 1]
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


def _rows_that_add_up(labels: dict[int, str], columns: list[Column]) -> set[int]:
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
            start = place + bool(_EXACT.fullmatch(labels[place]))
    return found


def _ends_in_its_sum(column: Column, last: int, totals: set[int]) -> bool:
    if not (total := column[last]):
        return False
    above = list(column[:last])
    for place in totals:
        if place < last:
            above[place] = None
    summands = list(filter(None, above))
    is_sum = len(summands) >= MIN_SUMMANDS and _is_close(total, sum(summands))
    return is_sum and abs(total) > max(map(abs, summands))


def _is_close(total: float, added: float) -> bool:
    """Rows are often rounded after their total was computed."""
    return math.isclose(total, added, rel_tol=1e-4, abs_tol=min(0.011, abs(total) / 100))


def _words(row: Row) -> int:
    return sum(map(is_word, row.cells))
