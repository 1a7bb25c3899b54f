"""What a search looks for: the words and quoted phrases of a query, or the topic words of a question."""

from itertools import pairwise
from typing import NamedTuple

from bot.core.search.words import function_words, is_unspaced, language_of, words_in
from bot.core.text.unicode_pattern import UnicodePattern

MAX_TERMS = 32
MIN_PREFIX_CHARS = 4  # "kube" finds Kubernetes, and "car" does not find cargo.

_QUOTED = UnicodePattern(r'["“”„«»「『＂]([^"“”„«»「」『』＂]*)["“”«»」』＂]')
_HIRAGANA = UnicodePattern(r"\p{Hiragana}+")
_KATAKANA = UnicodePattern(r"[\p{Katakana}ー]+")


class Term(NamedTuple):
    """One word, or several that must stand together and in order."""

    words: tuple[str, ...]
    required: bool = False  # It was quoted, so a roundtable without it is no hit.
    prefix: bool = False  # It also counts, for less, as the start of a longer word.
    weight: float = 1  # How much it says about the topic. Only suggestions use this.


def parse(query: str) -> list[Term]:
    """Function words are left out, unless they are quoted or the query holds nothing else."""
    phrases = [
        Term(tuple(words), required=True) for each in _QUOTED.findall(query) if (words := words_in(each))
    ]
    words = words_in(_QUOTED.sub(" ", query))
    wanted = topic_words(words) or ([] if phrases else words)
    loose = [Term((word,), prefix=word.isalpha() and len(word) >= MIN_PREFIX_CHARS) for word in wanted]
    return list(dict.fromkeys([*phrases, *loose]))[:MAX_TERMS]


def topic_words(words: list[str]) -> list[str]:
    """The words that can say what a text is about, each once, in order."""
    ignored = function_words(language_of(words)) | function_words("russian")
    found: list[str] = []
    for word in words:
        if is_unspaced(word):
            found += _parts_of_run(word)
        elif word not in ignored:
            found.append(word)
    return list(dict.fromkeys(found))


def _parts_of_run(run: str) -> list[str]:
    """Overlapping pairs of characters stand in for the words of a script without spaces.

    Japanese shows more by its scripts: hiragana mostly carries grammar, and a run of katakana is a word.
    """
    if _HIRAGANA.fullmatch(run):
        return []
    if _KATAKANA.fullmatch(run):
        return [run]
    for word in sorted(function_words("chinese"), key=lambda word: (-len(word), word)):
        run = run.replace(word, " ")
    return [pair for part in run.split() for pair in [a + b for a, b in pairwise(part)] or [part]]
