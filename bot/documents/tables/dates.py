"""The first and the last date in a column of text."""

import re
from contextlib import suppress
from datetime import datetime

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r",? \d\d?:\d\d.*")
_SEPARATORS = re.compile(r"[-./, ]+")
_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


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
