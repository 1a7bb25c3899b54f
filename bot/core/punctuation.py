"""Punctuation that code puts around texts. German quotes „so“, French spaces its colons, and Chinese has its own signs."""

from collections.abc import Iterable

from bot.core.i18n import _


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
