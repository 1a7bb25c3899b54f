"""Languages: their names, their catalogues, and which one a question is in.

Babel and the language model are imported at their first use, so that a command that needs neither starts quickly.

The names come from the Unicode locale data that Babel ships.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Literal

import regex
from cachetools import cached

from bot.core.i18n import ENGLISH, catalogue_locales, current_locale
from bot.text.cache import cached_words
from bot.text.unicode_pattern import UnicodePattern

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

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

MAX_DETECTED_CHARS = 2000
MIN_PROBABILITY = 0.6

# Languages without a catalogue stay among the choices, or Catalan would be taken for Spanish. These do not, nor do
# the dialects, whose codes have three letters: they are rarely written, and cast doubt on every short question.
_RARELY_WRITTEN = {"an", "br", "eo", "fy", "la", "oc", "vo", "wa"}
_NOT_THE_ASKERS = UnicodePattern(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|[“„][^“”]*[“”]|「[^」]*」|\w+://\S+|[@#][\w.-]+", regex.S
)
# One short word in another script, in a question that is otherwise plain ASCII, is a name.
_LONE_NAME = UnicodePattern(r"^(\p{ASCII}*+)[^\p{Latin}\p{ASCII}]{1,4}(\p{ASCII}++)$")

Kind = Literal["languages", "territories", "scripts"]


def is_language(words: str) -> bool:
    """Whether this is a name such as "Swiss German" or "Portuguese (Brazil)", or a code such as "pt-BR"."""
    folded = _folded(words)
    if parts := _WITH_VARIANT.fullmatch(folded):
        variants = (_codes("territories"), _codes("scripts"), ("us", "uk"))
        return bool(_code_of(parts[1])) and any(parts[2] in names for names in variants)
    code = _CODE.fullmatch(folded)
    return bool(_code_of(folded) or (code and code[1] in _codes("languages").values()))


def locale_for(language: str | None) -> str | None:
    """The catalogue for a name such as "Deutsch" or a code such as "de-AT". It is "en" for English, else None."""
    folded = _folded(language or "")
    name = folded.partition("(")[0].strip()
    if name in ("", "english"):
        return ENGLISH if name else None
    code = _CODE.fullmatch(name)
    wanted = (code[0] if code else _code_of(name)).replace("-", "_").casefold()
    base = wanted.partition("_")[0]
    offered = {each.casefold(): each for each in (ENGLISH, *catalogue_locales())}
    if base == "zh" and _TRADITIONAL_CHINESE.search(f"{wanted} {folded}"):
        return offered.get("zh_hant")
    same_language = (each for key, each in offered.items() if key.partition("_")[0] == base)
    return offered.get(wanted) or next(same_language, None)


def _code_of(name: str) -> str:
    return _MORE_NAMES.get(name) or _codes("languages").get(name, "")


def _folded(words: str) -> str:
    return unicodedata.normalize("NFC", " ".join(words.split())).casefold()


@cached_words(64)
def detect_language(question: str) -> str | None:
    """A code such as "de" or "zh_Hant", or None if there is any doubt."""
    text = _NOT_THE_ASKERS.sub(" ", question[:MAX_DETECTED_CHARS])
    code, probability = language_model().classify(_LONE_NAME.sub(r"\1\2", text).strip())
    if probability < MIN_PROBABILITY:
        return None
    if code == "zh":  # The model does not tell the two scripts apart.
        simplified, traditional = (len(text.encode(charset, "ignore")) for charset in ("gb2312", "big5"))
        return "zh_Hans" if simplified >= traditional else "zh_Hant"
    return str(code)


@contextmanager
def detecting_meanwhile(question: str) -> Iterator[None]:
    """Detect the language of a process's only question in a thread, and then free the model's 100 MB."""
    with ThreadPoolExecutor() as thread:
        if question:
            thread.submit(detect_language, question)
        yield
    language_model.cache_clear()


@cached({}, condition=threading.Condition())  # A second caller waits for the first, and loads nothing.
def language_model() -> "LanguageIdentifier":
    """The first call takes most of a second, so it belongs in a thread."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages([code for code in model.labels if len(code) == 2 and code not in _RARELY_WRITTEN])
    return model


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
    return names.get(_codes(kind).get(_folded(name), ""))


@cache
def _codes(kind: Kind) -> dict[str, str]:
    """The codes of this kind, by their names in English and in each language that has a catalogue."""
    from babel import Locale

    tables = (getattr(Locale.parse(locale), kind) for locale in (*catalogue_locales(), ENGLISH))
    return {_folded(name): code for table in tables for code, name in table.items()}
