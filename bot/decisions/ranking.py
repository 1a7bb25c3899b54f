"""Full-text search without I/O: what a query looks for, the ranking, and which decisions count as related."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from bot.text.unicode_pattern import UnicodePattern
from bot.text.words import ENGLISH, function_words, is_unspaced, language_of, stems, words_in

MAX_TERMS = 32
MIN_PREFIX_CHARS = 4  # "kube" finds Kubernetes, and "car" does not find cargo.

_QUOTED = UnicodePattern(r'["“”„«»「『＂]([^"“”„«»「」『』＂]*)["“”«»」』＂]')
_HIRAGANA = UnicodePattern(r"\p{Hiragana}+")
_KATAKANA = UnicodePattern(r"[\p{Katakana}ー]+")

SATURATION = 1.2  # BM25's k1.
LENGTH_EFFECT = 0.75  # BM25's b.
TITLE_WEIGHT = 2

# For related decisions. These were chosen on the tuning half of the labelled set: see `benchmarks/retrieval`.
MIN_SIMILARITY = 0.26
COMMON_WEIGHT = 0.15
NAME_WEIGHT = 2
BODY_WEIGHT = 0.5  # Of a word that stands only outside the title.
MIN_SHARED_PREFIX_CHARS = 7  # "Postgres" is close to "PostgreSQL", and "data" is not close to "Datadog".
MAX_TOPIC_SIZE = 10  # A longer title says more about its topic, and is not about more topics.
UNSEEN_DECISIONS = 30  # Rarity is judged as if the log had this many more, since a small log says little.

# A word with a capital in the middle of a sentence, or with a capital or a digit inside it.
_NAME = UnicodePattern(r"(?<=[\w,;/][ (/]*)\b\p{Lu}\w*|\b\p{L}+[\p{Lu}\d]\w*")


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


# Ranking with BM25, in which a word of a roundtable's title counts twice.


class Hit(NamedTuple):
    """A roundtable that holds at least one of the terms."""

    id: str
    channel: str
    at: int  # The second of its decision, or else of its start.
    topic_size: int  # How many topic words its title has.
    length: int
    # How often each term stands in the title, and in the rest. The start of a longer word counts half.
    in_title: list[float]
    in_body: list[float]

    def holds(self, term: int) -> bool:
        return bool(self.in_title[term] or self.in_body[term])


@dataclass
class Matches:
    """The roundtables that hold any term, with the number and the total length of all that were searched."""

    found: list[Hit] = field(default_factory=list)
    searched: int = 0
    length: int = 0

    def add(self, other: "Matches") -> None:
        self.found += other.found
        self.searched += other.searched
        self.length += other.length


def rank(terms: list[Term], matches: Matches) -> list[Hit]:
    """Best first, and of equal ones the latest first."""
    rarities = [
        math.log(1 + (matches.searched - held + 0.5) / (held + 0.5)) for held in _holders(terms, matches)
    ]

    def score(hit: Hit) -> float:
        relative_length = hit.length * matches.searched / matches.length
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length)
        frequencies = (
            title * TITLE_WEIGHT + body for title, body in zip(hit.in_title, hit.in_body, strict=True)
        )
        return sum(
            rarity * each / (each + damping) for rarity, each in zip(rarities, frequencies, strict=True)
        )

    required = [number for number, term in enumerate(terms) if term.required]
    return _best_first((hit for hit in matches.found if all(map(hit.holds, required))), score)


def _holders(terms: list[Term], matches: Matches) -> list[int]:
    """For each term, how many roundtables hold it."""
    return [sum(hit.holds(number) for hit in matches.found) for number in range(len(terms))]


def _best_first(hits: Iterable[Hit], score: Callable[[Hit], float]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (score(hit), hit.at, hit.id), reverse=True)


# Which earlier decisions are close to a new question.
#
# A search ranks whatever it finds. A suggestion needs a measure that also says when nothing is close, and that
# works in a log of one decision. So this is a cosine between the question's topic words and each decision's
# title, in which a word that is common in any team's questions, or in this log, counts for little,
# and a name such as "Datadog" for much.


def terms_of(question: str) -> list[Term]:
    """The question's first topic words, with one term for those that share a stem."""
    words, names = topic_words(words_in(question))[:MAX_TERMS], _names_in(question)
    by_stem = {stems(word, ENGLISH): word for word in reversed(words)}
    return [
        Term((word,), prefix=len(word) >= MIN_SHARED_PREFIX_CHARS, weight=_weight(word, names))
        for word in by_stem.values()
    ]


def closest(terms: list[Term], matches: Matches) -> list[Hit]:
    """The decisions that are close enough to mention, closest first."""
    total = matches.searched + UNSEEN_DECISIONS
    weights = [
        term.weight * math.log(total / max(held, 1)) / math.log(total)
        for term, held in zip(terms, _holders(terms, matches), strict=True)
    ]
    # A name that no decision holds must not outweigh the words that one does.
    question_size = min(max(sum(min(weight, 1) for weight in weights), 1), MAX_TOPIC_SIZE)

    def similarity(hit: Hit) -> float:
        shared = sum(
            weight * (1 if in_title else BODY_WEIGHT if in_body >= 1 else 0)
            for weight, in_title, in_body in zip(weights, hit.in_title, hit.in_body, strict=True)
        )
        return shared / math.sqrt(question_size * min(max(hit.topic_size, 1), MAX_TOPIC_SIZE))

    return _best_first((hit for hit in matches.found if similarity(hit) >= MIN_SIMILARITY), similarity)


def _weight(word: str, names: set[str]) -> float:
    if word.isdigit() or len(word) == 1 or stems(word, ENGLISH) in _common_stems():
        return COMMON_WEIGHT
    return NAME_WEIGHT if word in names else 1


def _names_in(question: str) -> set[str]:
    """The words that their capitals show to be names. German, or a question in title case, shows nothing so."""
    words = words_in(question)
    names = {word for found in _NAME.findall(question) for word in words_in(found)}
    has_lower_case = any(word in question for word in set(words) - names)
    return names if has_lower_case and language_of(words) != "german" else set()


@cache
def _common_stems() -> frozenset[tuple[str, ...]]:
    return frozenset(stems(word, ENGLISH) for word in function_words("common"))
