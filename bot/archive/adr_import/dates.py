"""The date of an ADR, in the forms that people write. An ambiguous one is never guessed."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from babel.dates import get_month_names

from bot.core.i18n import catalogue_locales
from bot.core.search.words import fold

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s?[-/.年]\s?(\d{1,2})\s?[-/.月]\s?(\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d)")
_COMPACT = re.compile(r"(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)")
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|o|\.)?", r"(?P<month>[a-z]{3,})\.?"
_GAP = r"[\s,/-]+(?:(?:de|of) )?"
_NAMED = [re.compile(rf"\b{a}{_GAP}{b}{_GAP}(?P<year>\d{{4}})") for a, b in ((_DAY, _MONTH), (_MONTH, _DAY))]


def date_in(text: str) -> date | None:
    """None if the text holds no date, or one such as 03/04/2021, which has two readings."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.search(text) or _COMPACT.search(text):
            return date(*map(int, found.groups()))
        if found := _YEAR_LAST.search(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if found[2] == "." or first > 12 or first == second:  # Dots are used only with the day first.
                return date(year, second, first)
            return date(year, first, second) if second > 12 else None
        for found in filter(None, (pattern.search(fold(text)) for pattern in _NAMED)):
            months = {number for name, number in _months() if name.startswith(found["month"])}
            if len(months) == 1:
                return date(int(found["year"]), months.pop(), int(found["day"]))
    return None


@cache
def _months() -> list[tuple[str, int]]:
    return [
        (fold(name), number)
        for locale in ("en", *catalogue_locales())
        for number, name in get_month_names(locale=locale).items()
    ]
