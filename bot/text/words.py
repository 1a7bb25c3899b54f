"""From text to the words that a search compares: folded, split in any script, and stemmed."""

import re
import threading
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

import regex
import Stemmer

from bot.text.cache import cached_words
from bot.text.unicode_pattern import UnicodePattern

ENGLISH = "english"
# The languages of the Latin alphabet that a text is told to be in. Other alphabets have one stemmer each.
LANGUAGES = (ENGLISH, "german", "french", "spanish", "portuguese", "italian", "dutch")
_STEMMER_OF_SCRIPT = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}

# Korean has spaces, but joins its particles to the word before them, so it is treated like the others.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = UnicodePattern(
    r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+|[\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"
    r"|\b(?:c\+\+|[cf]#)"
    rf"|[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*",
    regex.VERSION1,
)
_ASCII_WORD = re.compile(r"\b(?:c\+\+|[cf]#)|[a-z0-9]+")  # The same for ASCII text, and far quicker.
_STARTS_UNSPACED = UnicodePattern(f"[{_UNSPACED}]")
# Accents, and characters that take no room, such as a soft hyphen. The marks of other scripts tell words apart.
_IGNORED = UnicodePattern(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|\p{Default_Ignorable_Code_Point}")
_STEMMING = threading.Lock()  # A stemmer keeps state while it works.


def fold(text: str) -> str:
    """Text as a search compares it, whatever its case, accents or width."""
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")
    return unicodedata.normalize("NFC", bare)


def words_in(text: str) -> list[str]:
    """The folded words of a text, without punctuation. In a script without spaces, a whole run is one item."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _STARTS_UNSPACED.match(word) is not None


@cached_words(20_000)
def stems(word: str, language: str) -> tuple[str, ...]:
    """A word's stem. A run without spaces gives each of its characters, so any part of it can be found."""
    if is_unspaced(word):
        return tuple(word)
    script = unicodedata.name(word[0], "").partition(" ")[0]
    with _STEMMING:
        return (_stemmer(_STEMMER_OF_SCRIPT.get(script, language)).stemWord(word) or word,)


def language_of(words: list[str]) -> str:
    """Which of `LANGUAGES` has the most function words among these. With none, it is English."""
    distinct = set(words)
    return max(LANGUAGES, key=lambda language: len(distinct & function_words(language)))


@cache
def function_words(language: str) -> frozenset[str]:
    lists = tomllib.loads(files(__package__).joinpath("function_words.toml").read_text("utf-8"))
    return frozenset(fold(lists[language]).split())


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
