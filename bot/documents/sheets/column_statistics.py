"""Statistics over a table's columns, in the words that the seats get. What is ambiguous is left out, with the reason."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from bot.documents.notation import table
from bot.documents.notices import Doubt
from bot.documents.sheets.cells import MISSING, Cell, Column, Quantity, digits, text_of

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
    return unicodedata.normalize("NFC", " ".join(text_of(cell).split()))


def _left_out(doubt: Doubt, examples: Sequence[str]) -> str:
    return f"statistics left out as ambiguous: {_WHY[doubt]}, as in {', '.join(map(_quoted, examples))}"


def _commonest(counts: Counter[str], limit: int) -> str:
    return ", ".join(f"{_quoted(text)} ({times:,})" for text, times in counts.most_common(limit))


def _quoted(text: str) -> str:
    line = " ".join(text.split())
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
