"""Finding words that a model copied from a text. Case, spacing and markup may differ, but no word may."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from sys import getsizeof

import regex

from bot.text.cache import TextCache, cached_by_text
from bot.text.plain_text import HIDDEN, hide_markup
from bot.text.syntax import Span
from bot.text.unicode_pattern import UnicodePattern

MIN_WORDS = 3
MIN_LETTERS_IN_TWO_WORDS = 10  # "Use Postgres" says something, and "it is" does not.
UNSPACED_SIGNS_PER_WORD = 1.3
MAX_SKIPPED_WORDS = 12  # By one ellipsis.
MAX_ELLIPSES = 3
MAX_PLACES = 500  # How many occurrences of a phrase are tried.
COPIED_WORDS = 5  # So many words in a row are rarely the same by chance.
WORD_BYTES = 30
CACHE_BYTES = 128_000_000  # Enough for about 12 million characters, which is more than any context window.

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰ]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]*+"
# A quotation starts and ends at the edge of one of these.
_WORD = UnicodePattern(
    rf"""
    (?:(?<![\p{{Latin}}\d%.\-])(?:[\-−–]\p{{Sc}}?\.?|\.)(?=\d))?   # -5 and .5 are not 5
    {_LETTERS}
    (?:
        (?: [*~\x00\u00ad\u200c\u200d\u2060]++                     # un**safe**, 5*x
          | [\-‐‑_]                                                # non-blocking
          | (?<=[nN])['’ʼ](?=[tT]\b)                               # can't
          | (?<=\d)[.,:/–٫٬．](?=\d)                                # 1.5
        ) {_LETTERS}
    )*+
    (?:(?<=\p{{L}})(?:\+\+|\#))?                                   # C++
    | [{_UNSPACED}&&[\p{{L}}\p{{N}}]][\p{{M}}ﾞﾟ]*+
    | [\p{{Sc}}%％≤≥≠] | != | <=?(?!-) | (?<![\-=])>=?              # Signs that change a claim
    """,
    regex.VERBOSE | regex.V1,
)
_UNSPACED_SIGN = UnicodePattern(_UNSPACED)
_SAME_SIGN = {"!=": "≠", "<=": "≤", ">=": "≥"}
_BEFORE_RAISED_DIGIT = UnicodePattern(r"(?<=\d)(?=\p{No})")  # 10² is not 102.
_FOLDS = [
    (UnicodePattern(r"[\x00\p{Cf}\u0307\u0591-\u05c7\u0640\u064b-\u0652\ufe0f]"), ""),  # Optional marks.
    (UnicodePattern(r"(?<=\d)[,٬](?=\d{3}(?!\d))"), ""),  # 1,000 is 1000.
    (UnicodePattern(r"(?<=\d)[\-‐–_](?=\d)"), " "),  # 10-20 is not 1020.
    (UnicodePattern(r"^[−–]"), "-"),
    (UnicodePattern(r"(?<!^)[\-‐_'’ʼ]"), ""),
]

_ELLIPSIS = UnicodePattern(r"\.\s?\.\s?\.|…")
_SENTENCE_END = UnicodePattern(r"[\n|。！？؟।]|[.!?]\S*\s")
_NEGATION = UnicodePattern(
    r"""
    no|not|never|none|nor|neither|nothing|nobody|without|hardly|rarely|cannot|unless|except|avoid
    |(?:do|does|did|is|are|was|were|has|have|had|ca|wo|would|should|could|must|need|ai)nt
    |nicht|nie|niemals|kein\w*|ohne|niet|geen|inte|ikke|ne|pas|jamais|sans|non|mai|senza|nunca|sin|não|sem
    |не|нет|ни|ні|никогда|нельзя|без|δεν|değil|tidak|bukan|không|لا|لن|لم|ليس|غير|לא|אין|नहीं|मत
    |안|못|\w*않\w*|\w*없\w*|[不没沒無无未非别別勿]
    """,
    regex.VERBOSE,
)
_UNSPACED_NEGATION = UnicodePattern("ない|なく|ません|ไม่")


class _Folded:
    """A text as one string of bare letters, which remembers where each word came from."""

    def __init__(self, markdown: str) -> None:
        self.shown = hide_markup(markdown)
        self.words: list[str] = []
        # A source can have a million words, and lists of numbers would take ten times the memory of arrays.
        self._starts, self._ends = array("I"), array("I")  # Of each word in `letters`.
        self._shown_starts, self._shown_ends = array("I"), array("I")
        fold = cache(_fold)  # Equal words then share one string.
        letters = [""]
        length = 0
        for match in _WORD.finditer(self.shown):
            if not (word := fold(match[0])):
                continue
            if word[0].isdigit() and letters[-1][-1:].isdigit():  # Two numbers must not run together.
                letters.append(" ")
                length += 1
            letters.append(word)
            self._starts.append(length)
            self._ends.append(length := length + len(word))
            self._shown_starts.append(match.start())
            self._shown_ends.append(match.end())
            self.words.append(word)
        self.letters = "".join(letters)

    @property
    def memory_bytes(self) -> int:
        return getsizeof(self.shown) + getsizeof(self.letters) + WORD_BYTES * len(self.words)

    def find(self, phrase: str, first: int = 0, last: int | None = None) -> Iterator[range]:
        """Each run of whole words that spells `phrase` and begins between words `first` and `last`."""
        if first >= len(self.words):
            return
        stop = None if last is None or last >= len(self.words) else self._starts[last] + len(phrase)
        at = self._starts[first] - 1
        while (at := self.letters.find(phrase, at + 1, stop)) >= 0:
            start, end = bisect_left(self._ends, at + 1), bisect_left(self._ends, at + len(phrase))
            if self._starts[start] == at and self._ends[end] == at + len(phrase):
                yield range(start, end + 1)

    def span(self, run: range) -> Span:
        return self._shown_starts[run.start], self._shown_ends[run.stop - 1]

    def gap_before(self, word: int) -> str:
        """What stands between a word and the one before it. The text's two ends count as line endings."""
        if word in (0, len(self.words)):
            return "\n"
        return self.shown[self._shown_ends[word - 1] : self._shown_starts[word]].replace(HIDDEN, "")


def word_count(text: str) -> float:
    return _count(_Folded(text).words)


def holds_words(text: str, words: str) -> bool:
    """Whether these words stand in `text` in a row, whatever stands around them."""
    phrase = _Folded(words).letters
    return not phrase or any(_searchable(text).find(phrase))


def locate(quotation: str, answer: str) -> Span | None:
    """Where `quotation` stands in `answer`, or None if the answer does not say that."""
    text = _searchable(answer)
    whole = _Folded(quotation).letters
    if not whole:  # Such as a lone emoji, which counts only as the whole answer.
        bare = quotation.strip()
        return (answer.index(bare), len(answer.rstrip())) if bare and bare == answer.strip() else None

    if span := _find(text, [whole]):
        return span
    parts = _ELLIPSIS.split(quotation)
    if not 1 < len(parts) <= MAX_ELLIPSES + 1:
        return None
    phrases = [phrase for part in parts if (phrase := _Folded(part).letters)]
    return _find(text, phrases) if phrases else None


def repeats(text: str, originals: Iterable[str], *, known: Iterable[str]) -> bool:
    """Whether `text` copies a run of words, or all of a short original, that stands in none of the `known` texts."""
    words = _Folded(text).words
    known_words = " ".join(word for each in known for word in _Folded(each).words)
    for original in originals:
        theirs = _Folded(original).words
        length = max(min(len(theirs), COPIED_WORDS), MIN_WORDS)
        if any(run not in known_words for run in _runs(words, length) & _runs(theirs, length)):
            return True
    return False


def _runs(words: list[str], length: int) -> set[str]:
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


@cached_by_text(lambda folded: folded.memory_bytes, TextCache(CACHE_BYTES))
def _searchable(text: str) -> _Folded:
    return _Folded(text)


def _fold(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    word = _BEFORE_RAISED_DIGIT.sub(" ", word)
    word = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", word).casefold())
    for pattern, replacement in _FOLDS:
        word = pattern.sub(replacement, word)
    return _SAME_SIGN.get(word, word)


def _find(text: _Folded, phrases: list[str]) -> Span | None:
    for opening in islice(text.find(phrases[0]), MAX_PLACES):
        runs = _follow(text, opening, phrases[1:])
        if not runs or _drops_negation(text, opening):
            continue
        whole = range(opening.start, runs[-1].stop)
        if _says_enough([text.words[word] for run in runs for word in run]) or _is_sentence(text, whole):
            return text.span(whole)
    return None


def _follow(text: _Folded, opening: range, phrases: list[str]) -> list[range] | None:
    """The runs of all phrases, if each follows closely on the last and nothing skipped turns it around."""
    runs = [opening]
    for phrase in phrases:
        after = runs[-1].stop
        run = next(text.find(phrase, after, after + MAX_SKIPPED_WORDS), None)
        if not run:
            return None
        skipped = text.words[after : run.start]
        if any(map(_NEGATION.fullmatch, skipped)) or _UNSPACED_NEGATION.search("".join(skipped)):
            return None
        if skipped and any(_SENTENCE_END.search(text.gap_before(at)) for at in range(after, run.start + 1)):
            return None
        runs.append(run)
    return runs


def lines_around(text: str, span: tuple[int, int]) -> str:
    """The whole lines that a span of the text lies in."""
    start, end = span
    return text[text.rfind("\n", 0, start) + 1 : end] + text[end:].partition("\n")[0]


def _drops_negation(text: _Folded, run: range) -> bool:
    """Whether the run is the "safe to ship" of "not safe to ship"."""
    return not text.gap_before(run.start).strip(" ") and bool(_NEGATION.fullmatch(text.words[run.start - 1]))


def _count(words: list[str]) -> float:
    return sum(1 / UNSPACED_SIGNS_PER_WORD if _UNSPACED_SIGN.match(word) else 1 for word in words)


def _says_enough(words: list[str]) -> bool:
    count = _count(words)
    return count >= MIN_WORDS or (count >= 2 and sum(map(len, words)) >= MIN_LETTERS_IN_TWO_WORDS)


def _is_sentence(text: _Folded, run: range) -> bool:
    before, after = text.gap_before(run.start), text.gap_before(run.stop)
    opens = _SENTENCE_END.search(before) or re.search("[:：]", before)  # As in "Verdict: No."
    return bool(opens and _SENTENCE_END.search(after))
