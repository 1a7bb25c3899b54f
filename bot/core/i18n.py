"""Translation with gettext: marking text, and choosing the language in which it is shown.

Pass whole sentences with named placeholders, as in `_("{name} stopped the roundtable.").format(name=name)`.
A translator cannot reorder a sentence that code joins from fragments.

The current language is a context variable, so tasks and `asyncio.to_thread` inherit it. It is English unless
code runs inside `in_language`. Babel is imported only when another language is first used.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from string import Formatter
from typing import Any

ENGLISH = "en"
LOCALES = Path(__file__).parent.parent / "locales"


@dataclass(frozen=True)
class Language:
    """A catalogue of translations, and the locale in which its dates and numbers are written."""

    locale: str
    translations: NullTranslations


_SOURCE_LANGUAGE = Language(ENGLISH, NullTranslations())
_current: ContextVar[Language] = ContextVar("language", default=_SOURCE_LANGUAGE)


def _(message: str) -> str:
    """Translate a message into the current language."""
    return _template(_current.get().translations.gettext(message))


def ngettext(singular: str, plural: str, number: int) -> str:
    """Translate a message whose wording depends on a number."""
    return _template(_current.get().translations.ngettext(singular, plural, number))


def pgettext(context: str, message: str) -> str:
    """Translate a message that means something else in another context, such as the verb "Record"."""
    return _template(_current.get().translations.pgettext(context, message))


def N_(message: str) -> str:
    """Mark a constant for translators. It is translated later, by passing it to `_` where it is shown."""
    return message


@dataclass(frozen=True)
class Plural:
    """Marks a constant whose wording depends on a number, as `N_` marks one whose wording does not."""

    singular: str
    plural: str

    def translate(self, number: int) -> str:
        return ngettext(self.singular, self.plural, number)


def current_locale() -> str:
    return _current.get().locale


@contextmanager
def in_language(locale: str | None) -> Iterator[None]:
    """Word what people will read in this locale's language, or in English if it has no catalogue."""
    with _using(load_language(locale or ENGLISH)):
        yield


@contextmanager
def untranslated() -> Iterator[None]:
    """For prompts and stored values, which are the same in every language. It also works as a decorator."""
    with _using(_SOURCE_LANGUAGE):
        yield


@cache
def catalogue_locales() -> tuple[str, ...]:
    return tuple(sorted(each.name for each in LOCALES.glob("*") if catalogue_path(each.name).is_file()))


def catalogue_path(locale: str) -> Path:
    return LOCALES / locale / "LC_MESSAGES" / "roundtable.po"


@cache
def load_language(locale: str) -> Language:
    """A catalogue is compiled in memory on first use, so that no compiled file can be missing or stale."""
    if locale not in catalogue_locales():
        return _SOURCE_LANGUAGE
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    with catalogue_path(locale).open("rb") as file:
        catalogue = read_po(file, locale=locale)
    for message in list(catalogue):
        if message.pluralizable and not all(message.string or ()):  # Babel would show "2 picture".
            catalogue.delete(message.id, message.context)
    compiled = BytesIO()
    write_mo(compiled, catalogue)
    return Language(locale, GNUTranslations(BytesIO(compiled.getvalue())))


@contextmanager
def _using(language: Language) -> Iterator[None]:
    token = _current.set(language)
    try:
        yield
    finally:
        _current.reset(token)


class LocalFormatter(Formatter):
    """`str.format`, with dates and with numbers such as `{size:,}` or `{seconds:.1f}` in the current locale."""

    def format_field(self, value: Any, format_spec: str) -> str:
        text: str = format(value, format_spec)
        if (locale := current_locale()) == ENGLISH:
            return text
        from babel.dates import format_date
        from babel.numbers import format_decimal

        if type(value) is date and not format_spec:
            return format_date(value, locale=locale)
        if isinstance(value, int | float) and re.fullmatch(r",|,?\.\d+f", format_spec):
            whole = "#,##0" if "," in format_spec else "0"
            decimals = "0" * len(text.partition(".")[2])
            return format_decimal(value, f"{whole}.{decimals}" if decimals else whole, locale=locale)
        return text


class _LocalTemplate(str):
    """A message whose `format` writes dates and numbers in the current locale."""

    def format(self, *args: object, **values: object) -> str:
        return LocalFormatter().vformat(self, args, values)


def _template(message: str) -> str:
    return _LocalTemplate(message) if "{" in message and current_locale() != ENGLISH else message
