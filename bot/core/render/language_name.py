"""The name of the language that a person asked for, in the reader's language."""

from contextlib import suppress
from functools import cache
from typing import Literal

from bot.core.i18n import ENGLISH, catalogue_locales, current_locale
from bot.core.text.language_names import locale_for

Kind = Literal["languages", "territories", "scripts"]


def language_name(typed: str) -> str:
    """For a German reader, "German", "allemand" and "de" are all "Deutsch". An unknown name stays as typed."""
    from babel import Locale, UnknownLocaleError

    reader = Locale.parse(current_locale())
    name, bracket, variant = (part.strip(" )") for part in typed.partition("("))
    if known := _translated(name, "languages"):
        variant = _translated(variant, "territories") or _translated(variant, "scripts") or variant
        return f"{known} ({variant})" if bracket else known
    with suppress(ValueError, UnknownLocaleError):  # It is no code.
        return (
            Locale.parse(typed.replace("-", "_"), resolve_likely_subtags=False).get_display_name(reader)
            or typed
        )
    is_readers = current_locale() != ENGLISH and locale_for(typed) == current_locale()
    return str(reader.languages[reader.language]) if is_readers else typed


def _translated(name: str, kind: Kind) -> str | None:
    from babel import Locale

    names: dict[str, str] = getattr(Locale.parse(current_locale()), kind)
    return names.get(_codes(kind).get(name.casefold(), ""))


@cache
def _codes(kind: Kind) -> dict[str, str]:
    """The codes of this kind, by their names in English and in each language that has a catalogue."""
    from babel import Locale

    tables = (getattr(Locale.parse(locale), kind) for locale in (*catalogue_locales(), ENGLISH))
    return {name.casefold(): code for table in tables for code, name in table.items()}
