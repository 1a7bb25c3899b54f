"""Marking text for translation with gettext.

Pass whole sentences with named placeholders, as in `_("{name} stopped the roundtable.").format(name=name)`.
A translator cannot reorder a sentence that code joins from fragments.
"""

from contextvars import ContextVar
from gettext import NullTranslations

_ENGLISH = NullTranslations()
_translations: ContextVar[NullTranslations] = ContextVar("translations", default=_ENGLISH)


def _(message: str) -> str:
    """Translate a message into the current language."""
    return _translations.get().gettext(message)


def ngettext(singular: str, plural: str, number: int) -> str:
    """Translate a message whose wording depends on a number."""
    return _translations.get().ngettext(singular, plural, number)


def N_(message: str) -> str:
    """Mark a constant for translators. It is translated later, by passing it to `_` where it is shown."""
    return message
