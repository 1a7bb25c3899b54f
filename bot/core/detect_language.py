"""Which language a question is in, if that is sure.

Questions are short and full of product names, on which statistical detectors guess: CLD2 reports "Postgres or
MySQL?" as reliably Danish. So only the script and the function words count here, and any doubt gives no answer.
"""

import regex

from bot.core.search.words import fold, function_words
from bot.core.text.unicode_pattern import UnicodePattern

OTHER_SCRIPT = "und"  # The code for an undetermined language. It is surely none of those below.
MAX_CHARS = 2000
MIN_FUNCTION_WORDS = 2
MIN_FUNCTION_SHARE = 0.15  # The least share of a text's words that must be function words.
MIN_TELLING_LETTERS = 3  # Shorter words, such as "en" and "du", recur in many languages.
CHARS_PER_FUNCTION_WORD = 3  # So many letters of another script weigh as much as one function word.

# By code: the name of its list of function words, and the letters that it adds to the alphabet.
_LATIN = {
    "en": ("english", "é"),
    "de": ("german", "äöüßé"),
    "es": ("spanish", "áéíóúüñ"),
    "fr": ("french", "àâæçéèêëîïôœùûüÿ"),
    "pt": ("portuguese", "áàâãçéêíóôõú"),
    "it": ("italian", "àèéìòù"),
    "nl": ("dutch", "éèëïó"),
}
_NOT_THE_ASKERS = UnicodePattern(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|[“„][^“”]*[“”]|「[^」]*」|\w+://\S+|[@#][\w.-]+", regex.S
)
# A capital marks a name, such as "Los Angeles" or "MIT", unless it only starts a sentence.
_PLAIN_WORD = UnicodePattern(
    r"(?<!\p{Latin})(?:(?<=(?:^|[.?!:¿¡\n])\s{0,3})\p{Lu})?[\p{Ll}&&\p{Latin}]+(?!\p{Latin})", regex.V1
)
_LATIN_WORD = UnicodePattern(r"\p{Latin}+")
_OTHER_LETTER = UnicodePattern(r"[\p{L}--\p{Latin}]", regex.V1)
_HAN = UnicodePattern(r"\p{Han}")
_HIRAGANA = UnicodePattern(r"\p{Hiragana}")
_CJK = UnicodePattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")


def detect_language(question: str) -> str | None:
    """A code such as "de" or "zh_Hant", or None if there is any doubt."""
    text = _NOT_THE_ASKERS.sub(" ", question[:MAX_CHARS]).strip()
    words = [word.lower() for word in _PLAIN_WORD.findall(text)]
    found = {
        code: function_words(name).intersection(map(fold, words)) for code, (name, _more) in _LATIN.items()
    }
    other = "".join(_OTHER_LETTER.findall(text))
    if len(other) > CHARS_PER_FUNCTION_WORD * max(map(len, found.values())):
        return _by_script(other)
    return _by_function_words(text, words, found)


def _by_script(letters: str) -> str | None:
    if len(_CJK.findall(letters)) * 2 < len(letters):
        return OTHER_SCRIPT if len(letters) > CHARS_PER_FUNCTION_WORD else None
    if _HIRAGANA.search(letters):
        return "ja"
    if not any(word in letters for word in function_words("chinese")):
        return None  # It may be a name, or Japanese without kana.
    han = _HAN.findall(letters)
    simplified, traditional = (len("".join(han).encode(each, "ignore")) for each in ("gb2312", "big5"))
    return "zh_Hans" if simplified >= traditional else "zh_Hant"


def _by_function_words(text: str, words: list[str], found: dict[str, frozenset[str]]) -> str | None:
    best, runner_up, *_rest = sorted(found, key=lambda code: -len(found[code]))
    own = found[best].difference(*(each for code, each in found.items() if code != best))
    is_sure = (
        len(found[best]) >= MIN_FUNCTION_WORDS
        and sum(fold(word) in found[best] for word in words)
        >= MIN_FUNCTION_SHARE * len(_LATIN_WORD.findall(text))
        and len(found[best]) > len(found[runner_up])
        and (any(len(word) >= MIN_TELLING_LETTERS for word in own) or (best == "es" and "¿" in text))
        and all(letter.isascii() or letter in _LATIN[best][1] for letter in "".join(words))
    )
    return best if is_sure else None
