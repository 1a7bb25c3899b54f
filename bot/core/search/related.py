"""Which earlier decisions are close to a new question.

A search ranks whatever it finds. A suggestion needs a measure that also says when nothing is close, and that
works in a log of one decision. So this is a cosine between the question's topic words and each decision's
title, in which a word that is common in any team's questions, or in this log, counts for little.
"""

import math
from functools import cache

from bot.core.search.query import MAX_TERMS, Term, topic_words
from bot.core.search.ranking import WHOLE_WORD, Hit, Matches
from bot.core.search.words import ENGLISH, function_words, stems, words_in

# These were chosen on the tuning half of the labelled set: see `benchmarks/retrieval`.
MIN_SIMILARITY = 0.25
COMMON_WEIGHT = 0.15
BODY_WEIGHT = 0.5  # Of a word that stands only outside the title.
MIN_PREFIX_CHARS = 7  # "Postgres" is close to "PostgreSQL", and "data" is not close to "Datadog".
MAX_TOPIC_SIZE = 12  # A longer title says more about its topic, and is not about more topics.
UNSEEN_DECISIONS = 30  # Rarity is judged as if the log had this many more, since a small log says little.


def terms_of(question: str) -> list[Term]:
    """The question's first topic words, with one term for those that share a stem."""
    by_stem = {stems(word, ENGLISH): word for word in reversed(topic_words(words_in(question))[:MAX_TERMS])}
    return [Term((word,), prefix=len(word) >= MIN_PREFIX_CHARS) for word in by_stem.values()]


def closest(terms: list[Term], matches: Matches) -> list[Hit]:
    """The decisions that are close enough to mention, closest first."""
    holders, total = matches.holders(), matches.searched + UNSEEN_DECISIONS
    weights = [
        _specificity(term) * math.log(total / max(holders[number], 1)) / math.log(total)
        for number, term in enumerate(terms)
    ]
    question_size = min(max(sum(weights), 1), MAX_TOPIC_SIZE)
    hits = []
    for match in matches.found:
        shared = sum(
            weights[term] * (1 if in_title else BODY_WEIGHT if in_body >= WHOLE_WORD else 0)
            for term, in_title, in_body in match.counts
        )
        similarity = shared / math.sqrt(question_size * min(max(match.topic_size, 1), MAX_TOPIC_SIZE))
        if similarity >= MIN_SIMILARITY:
            hits.append(Hit(similarity, match.at, match.id, match.channel))
    return sorted(hits, reverse=True)


def _specificity(term: Term) -> float:
    word = term.words[0]
    is_common = word.isdigit() or len(word) == 1 or stems(word, ENGLISH) in _common_stems()
    return COMMON_WEIGHT if is_common else 1


@cache
def _common_stems() -> frozenset[tuple[str, ...]]:
    return frozenset(stems(word, ENGLISH) for word in function_words("common"))
