"""Lists, amounts and shortened lines, as plain text for use inside sentences."""

from collections.abc import Iterable

from bot.core.i18n import _


def listing(items: Iterable[str]) -> str:
    """The items as in "a, b and c"."""
    *most, last = list(items) or [""]
    return _("{items} and {last}").format(items=", ".join(most), last=last) if most else last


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


def money(usd: float | None) -> str:
    if usd is None:
        return _("cost unknown")
    if 0 < usd < 0.001:
        return _("under $0.001")
    return f"${usd:.3f}" if 0 < usd < 1 else f"${usd:,.2f}"
