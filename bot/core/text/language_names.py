"""Which words name a language, and which catalogue serves it, according to the Unicode locale data that Babel ships."""

import re
import unicodedata
from functools import cache

from bot.core.i18n import ENGLISH, catalogue_locales

# The languages in which names are known. Each takes a few milliseconds to load.
_NAMED_IN = ("en", "de", "es", "fr", "pt")
# Usual names that the locale data lacks.
_MORE_NAMES = {
    "mandarin": "zh",
    "mandarin chinese": "zh",
    "farsi": "fa",
    "us english": "en",
    "uk english": "en",
    "português brasileiro": "pt",
    "português do brasil": "pt",
}
_TRADITIONAL_CHINESE = re.compile(r"hant|tradi|taiwan|hong kong|maca[ou]|繁|[-_](?:tw|hk|mo)\b")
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


def locale_for(language: str | None) -> str | None:
    """The catalogue for a name such as "Deutsch" or a code such as "de-AT". It is "en" for English, else None."""
    folded = _folded(language or "")
    name = folded.partition("(")[0].strip()
    if name in ("", "english"):
        return ENGLISH if name else None
    code = _CODE.fullmatch(name)
    wanted = (code[0] if code else _codes_by_name().get(name, "")).replace("-", "_").casefold()
    base = wanted.partition("_")[0]
    offered = {each.casefold(): each for each in (ENGLISH, *catalogue_locales())}
    if base == "zh" and _TRADITIONAL_CHINESE.search(f"{wanted} {folded}"):
        return offered.get("zh_hant")
    same_language = (each for key, each in offered.items() if key.partition("_")[0] == base)
    return offered.get(wanted) or next(same_language, None)


@cache
def _codes_by_name() -> dict[str, str]:
    from babel import Locale

    locales = (Locale.parse(code) for code in dict.fromkeys((*catalogue_locales(), *reversed(_NAMED_IN))))
    return {_folded(name): code for each in locales for code, name in each.languages.items()} | _MORE_NAMES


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
