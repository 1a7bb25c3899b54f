"""Which words name a language, according to the Unicode locale data that Babel ships."""

import re
import unicodedata
from functools import cache

# The languages in which names are known. Each takes a few milliseconds to load.
_NAMED_IN = ("en", "de", "es", "fr", "pt")
# Usual names that the locale data lacks.
_MORE_NAMES = (
    "mandarin",
    "mandarin chinese",
    "farsi",
    "us english",
    "uk english",
    "português brasileiro",
    "português do brasil",
)
_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z\d]{2,4})*")
_WITH_VARIANT = re.compile(r"([^(]+) \(([^)]+)\)")


def is_language(words: str) -> bool:
    """Whether this is a name such as "Swiss German" or "Portuguese (Brazil)", or a code such as "pt-BR"."""
    folded = _folded(words)
    names, codes, variants = _known()
    if parts := _WITH_VARIANT.fullmatch(folded):
        return parts[1] in names and parts[2] in variants
    code = _CODE.fullmatch(folded)
    return folded in names or bool(code and code[1] in codes)


def _folded(words: str) -> str:
    return unicodedata.normalize("NFC", " ".join(words.split())).casefold()


@cache
def _known() -> tuple[set[str], set[str], set[str]]:
    """The names of languages, their codes, and the names of countries and scripts."""
    from babel import Locale  # Here, so that `--help` does not wait for it.

    locales = [Locale(code) for code in _NAMED_IN]
    names = {_folded(name) for each in locales for name in each.languages.values()}
    variants = {
        _folded(name) for each in locales for name in (*each.territories.values(), *each.scripts.values())
    }
    return names.union(_MORE_NAMES), set(locales[0].languages), variants | {"us", "uk"}
