"""The passages of a long answer that a seat needs, to judge the points that the Host credits to it."""

import re
from collections.abc import Collection
from itertools import groupby

from bot.synthesis.material import LEFT_OUT, NumberedAnswer, terms_of
from bot.table.quotations import Point

EXCERPT_BYTES = 2200  # An answer of the length that seats are asked for goes whole.

# In other languages, a passage is chosen by its terms and its place alone.
_CONDITION = re.compile(
    r"\b(?:if|unless|assum\w+|provided|as long as|only when|except|however|caveats?|would change)\b", re.I
)


def excerpt(answer: NumberedAnswer, points: Collection[Point]) -> str:
    """Whole paragraphs, list items and tables, with a mark wherever some are left out.

    The verdict, the quoted passages and whatever introduces a passage always stay. The room that is left goes to
    those most likely to hold a condition which the Host dropped.
    """
    if len(answer.original.encode()) <= EXCERPT_BYTES:
        return answer.original
    items = answer.sentences.items
    blocks = [list(each) for _, each in groupby(range(len(items)), key=lambda index: items[index].block)]
    ends = [*(items[block[-1]].end for block in blocks[:-1]), len(answer.original)]
    passages = [answer.original[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    quoted = _quoted_sentences(answer, points)
    essential = (
        quoted | {each.lead_in for each in items} | set(filter(answer.sentences.is_title, range(len(items))))
    )
    kept = {place for place, block in enumerate(blocks) if essential.intersection(block)}
    cited = {place for place, block in enumerate(blocks) if quoted.intersection(block)}
    claimed = terms_of(" ".join(point.text.text for point in points))

    def priority(place: int) -> tuple[bool, bool, int]:
        is_neighbour = place - 1 in cited or place + 1 in cited
        return (
            bool(_CONDITION.search(passages[place])),
            is_neighbour,
            len(claimed & terms_of(passages[place])),
        )

    free_bytes = EXCERPT_BYTES - sum(len(passages[place].encode()) for place in kept)
    for place in sorted(set(range(len(blocks))) - kept, key=priority, reverse=True):
        if (size := len(passages[place].encode())) <= free_bytes:
            kept.add(place)
            free_bytes -= size
    runs = groupby(range(len(blocks)), key=kept.__contains__)
    return "".join(
        "".join(passages[place] for place in run) if is_kept else f"\n{LEFT_OUT}" for is_kept, run in runs
    ).strip()


def _quoted_sentences(answer: NumberedAnswer, points: Collection[Point]) -> set[int]:
    """The verdict and the quoted sentences. A quotation may join several, and stores only where the first starts."""
    said = [each for point in points for each in point.support if each.turn == answer.turn.id]
    offsets = [each.offset for each in (*said, answer.turn.verdict) if each]
    first = {index for offset in offsets for index in answer.sentences.covering((offset, offset + 1))}
    quoted_terms = terms_of(" ".join(each.text for each in said))
    terms = {index: terms_of(answer.sentences.source(index)) for index in answer.numbers.values()}
    return first | {index for index, own in terms.items() if own and own <= quoted_terms}
