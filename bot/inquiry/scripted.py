"""The answer of the sandbox's scripted Host. A script cannot understand a question, so it looks up its words."""

import re
from typing import Any

from bot.inquiry.prompts import TITLE

MAX_TERMS = 2
STEM_CHARS = 6

_FILLER = re.compile(
    r"about|address\w*|answer\w*|any\w+|could|does|from|have|host|mention\w*|raised?|roundtable|said|says"
    r"|seats?|should|some\w+|still|table|tell|that|their|there|they|think|this|were|what|when|where|which"
    r"|with|would|your"
)


def host_reply(parts: dict[str, str], said: dict[str, str]) -> dict[str, Any] | None:
    """Cites, for the question's rarest words, the first sentence in which each seat uses them.

    `parts` are the prompt's, by title, and `said` its sentences, by number. None means that it is no inquiry.
    """
    question = next((text for title, text in parts.items() if title.startswith(TITLE)), None)
    if not question:
        return None
    replies = [
        text for title, text in parts.items() if title.startswith("Reply from") and question not in text
    ]
    words = dict.fromkeys(re.findall(r"\w{4,}", question.lower()))
    points = [_point(word, said, replies) for word in words if not _FILLER.fullmatch(word)]
    found = [point for point in points if point["cites"] or point["source_quote"]]
    found.sort(key=lambda point: len(point["cites"]))
    missing = "A scripted Host can only look up your words, and nobody used them. Try “failover”."
    return {"points": found[:MAX_TERMS], "not_addressed": "" if found else missing}


def _point(word: str, said: dict[str, str], replies: list[str]) -> dict[str, Any]:
    stem = word[:STEM_CHARS]
    first_by_seat: dict[str, str] = {}
    for number, sentence in said.items():
        if stem in sentence.lower():
            first_by_seat.setdefault(number[0], number)
    reply = next((text for text in replies if stem in text.lower()), "")
    speakers = [*(f"⟦{letter}⟧" for letter in first_by_seat), *(["the team"] if reply else [])]
    point = (
        f"“{word.capitalize()}” came up from {' and '.join(speakers)}; a script cannot weigh what was said."
    )
    return {"point": point, "cites": list(first_by_seat.values()), "source_quote": reply}
