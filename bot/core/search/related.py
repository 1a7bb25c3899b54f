"""Which earlier decisions are close to a new question.

A search ranks whatever it finds. A suggestion needs a measure that also says when nothing is close, and that
works in a log of one decision. So this is a cosine between the question's topic words and each decision's
title, in which a word that is common in any team's questions, or in this log, counts for little,
and a name such as "Datadog" for much.
"""

import math
from functools import cache

from bot.core.search.query import MAX_TERMS, Term, topic_words
from bot.core.search.ranking import Hit, Matches
from bot.core.search.words import ENGLISH, function_words, language_of, stems, words_in
from bot.core.text.unicode_pattern import UnicodePattern

# These were chosen on the tuning half of the labelled set: see `benchmarks/retrieval`.
MIN_SIMILARITY = 0.26
COMMON_WEIGHT = 0.15
NAME_WEIGHT = 2
BODY_WEIGHT = 0.5  # Of a word that stands only outside the title.
MIN_PREFIX_CHARS = 7  # "Postgres" is close to "PostgreSQL", and "data" is not close to "Datadog".
MAX_TOPIC_SIZE = 10  # A longer title says more about its topic, and is not about more topics.
UNSEEN_DECISIONS = 30  # Rarity is judged as if the log had this many more, since a small log says little.

# A word with a capital in the middle of a sentence, or with a capital or a digit inside it.
_NAME = UnicodePattern(r"(?<=[\w,;/][ (/]*)\b\p{Lu}\w*|\b\p{L}+[\p{Lu}\d]\w*")


def terms_of(question: str) -> list[Term]:
    """The question's first topic words, with one term for those that share a stem."""
    words, names = topic_words(words_in(question))[:MAX_TERMS], _names_in(question)
    by_stem = {stems(word, ENGLISH): word for word in reversed(words)}
    return [
        Term((word,), prefix=len(word) >= MIN_PREFIX_CHARS, weight=_weight(word, names))
        for word in by_stem.values()
    ]


def closest(terms: list[Term], matches: Matches) -> list[Hit]:
    """The decisions that are close enough to mention, closest first."""
    total = matches.searched + UNSEEN_DECISIONS
    weights = [
        term.weight * math.log(total / max(matches.holders(number), 1)) / math.log(total)
        for number, term in enumerate(terms)
    ]
    # A name that no decision holds must not outweigh the words that one does.
    question_size = min(max(sum(min(weight, 1) for weight in weights), 1), MAX_TOPIC_SIZE)
    hits = []
    for match in matches.found:
        shared = sum(
            weight * (1 if in_title else BODY_WEIGHT if in_body >= 1 else 0)
            for weight, in_title, in_body in zip(weights, match.in_title, match.in_body, strict=True)
        )
        similarity = shared / math.sqrt(question_size * min(max(match.topic_size, 1), MAX_TOPIC_SIZE))
        if similarity >= MIN_SIMILARITY:
            hits.append(Hit(similarity, match.at, match.id, match.channel))
    return sorted(hits, reverse=True)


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
