"""Lists, amounts, dates and punctuation, as plain text in the current language."""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime

from bot.core.i18n import ENGLISH, LocalFormatter, _, current_locale


def listing(items: Iterable[str]) -> str:
    """The items as in "a, b and c"."""
    *most, last = list(items) or [""]
    if not most:
        return last
    if current_locale() == ENGLISH:
        return f"{', '.join(most)} and {last}"
    from babel.lists import format_list

    return format_list([*most, last], locale=current_locale())


def labels(names: Iterable[str]) -> str:
    """Seats' labels as in "@Claude and @GPT"."""
    return listing(f"@{name}" for name in names)


def count(number: int, noun: str) -> str:
    """A number with an English noun. A sentence that is translated uses `ngettext` instead."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, limit: int) -> str:
    """The text as one line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def money(usd: float | None, *, is_estimate: bool = False) -> str:
    if usd is None:
        return _("cost unknown")
    if 0 < usd < 0.001:
        return _("under {amount}").format(amount=_dollars(0.001))
    return _("about {cost}").format(cost=_dollars(usd)) if is_estimate else _dollars(usd)


def integer(value: int) -> str:
    """A whole number with its thousands marked, as in "12,000"."""
    return LocalFormatter().format_field(value, ",")


def calendar_day(day: date | str) -> str:
    """A day, which may be given as YYYY-MM-DD. English keeps that form, which no country misreads."""
    if isinstance(day, datetime):
        day = day.date()
    return LocalFormatter().format_field(date.fromisoformat(str(day)), "") if day else ""


def utc_time(moment: datetime) -> str:
    return f"{calendar_day(moment)} {moment:%H:%M} UTC"


def _dollars(usd: float) -> str:
    decimals = 3 if 0 < usd < 1 else 2
    if current_locale() == ENGLISH:
        return f"${usd:,.{decimals}f}"
    from babel import Locale
    from babel.numbers import format_currency

    locale = Locale.parse(current_locale())
    pattern = locale.currency_formats["standard"].pattern.replace(".00", "." + "0" * decimals)
    return format_currency(usd, "USD", pattern, locale=locale, currency_digits=False)


# Punctuation that code puts around texts. German quotes „so“, French spaces its colons, and Chinese has its own signs.


def in_quotes(text: str) -> str:
    return _("“{text}”").format(text=text)


def with_colon(label: str) -> str:
    """A label that is set apart from its text, for example in bold."""
    return _("{label}:").format(label=label)


def labelled(label: str, text: str) -> str:
    return _("{label}: {text}").format(label=label, text=text)


def clauses(parts: Iterable[str]) -> str:
    """The parts that are not empty, between semicolons."""
    # Translators: It stands between clauses.
    return _("; ").join(filter(None, parts))


def with_full_stop(text: str) -> str:
    return _("{text}.").format(text=text)


def without_full_stop(sentence: str) -> str:
    """A sentence, for use inside another."""
    return sentence.rstrip(".。")


def _utf8_size(text: str) -> int:
    return len(text.encode())


def fitting(text: str, limit: int, size: Callable[[str], int]) -> str:
    """The longest start of `text` whose `size` is within `limit`. No character may count for more than four."""
    text = text[:limit]
    while (excess := size(text) - limit) > 0:
        text = text[: -math.ceil(excess / 4)]
    return text


def in_pieces(
    text: str, limit: int, *, size: Callable[[str], int] = _utf8_size, min_share: float = 0.5
) -> Iterator[str]:
    """`text` in pieces of at most `limit` that join to give it again.

    Each ends with a line or else a word, if that leaves it `min_share` of the length that would fit.
    """
    position = 0
    while position < len(text):
        piece = fitting(text[position : position + limit], limit, size)
        if position + len(piece) < len(text):
            least = int(len(piece) * min_share)
            piece = piece[: piece.rfind("\n", least) + 1 or piece.rfind(" ", least) + 1 or len(piece)]
        yield piece
        position += len(piece)
