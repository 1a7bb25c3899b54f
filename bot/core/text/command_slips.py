"""Commands that parse, but that their author probably did not mean. Each would start a public, paid roundtable."""

import re

from bot.core.text.language_names import is_language

MAX_POINTING_CHARS = 300  # A longer question probably holds what it points at.

_LIKELY_COMMAND = re.compile(
    r"spend|spending|costs?|usage|budget|limits|status|stats|info|about|version|ping|test|commands|options|\?"
    r"|config|configure|settings|setup|doctor|export|history|home|ls|search|decisions|seat|models|roles"
    r"|new|start|ask|stop|cancel|delete|retry|reopen|reveal|synthesi[sz]e|summary"
    r"|(?:add|remove|delete|enable|disable|set|change) (?:a |the )?(?:seats?|models?|host)(?: [^\s?]+)?"
    r"|(?:list|show|help) (?:seats|models|roles|options|commands|all|open|decisions|roundtables|spend|status)"
)

# Words that open a question in English, German, Spanish, French and Portuguese.
_QUESTION_WORDS = re.compile(
    r"(?:should|could|would|does|do|did|is|are|was|were|has|have)(?:n['’]t)?|shall|can|will|may|must|am"
    r"|(?:what|who|how|where)(?:['’]s)?|which|why|when|if|we|i|our|the|a|please|compare|review|explain"
    r"|soll(?:en|te|ten)?|ist|sind|kann|können|welche[rs]?|wie|warum|wann"
    r"|¿.*|debemos|deberíamos|qué|cuál|cómo|devons-nous|faut-il|est-ce|quel(?:le)?s?|comment|pourquoi"
    r"|devemos|qual|como|vale"
)

_POINTER = re.compile(
    r"\babove(?:[.,;:?!]|$)|\bthe above\b(?![ -]average)"
    r"|\b(?:discussion|conversation|thread|messages?|posts?|plan|proposal|idea|options|said|wrote|discussed) above\b"
    r"|\b(?:this|previous|preceding|last) (?:discussion|conversation|thread|messages?)\b(?! (?:pool|queue|bus|broker))"
    r"|\b(?:obige[nrs]?|oben (?:genannt|besprochen)\w*|diskussion oben|ci-dessus|de arriba|discussão acima)\b"
    r"|上記|上面的|以上讨论",
    re.IGNORECASE,
)


def is_likely_command(text: str) -> bool:
    """Whether the whole text is a command that other apps have, such as `status`."""
    return bool(_LIKELY_COMMAND.fullmatch(" ".join(text.lower().split())))


def points_at_the_channel(question: str) -> bool:
    """Whether a short question is about earlier messages, as in "Is the plan above sound?"."""
    return len(question) <= MAX_POINTING_CHARS and "\n" not in question and bool(_POINTER.search(question))


def opens_question(word: str, question: str) -> bool:
    """Whether the word after `--lang` is plainly the first of the question."""
    if word.islower() and is_language(word) and _starts_a_sentence(question):
        return False  # As in `--lang is Should we migrate?`, where it is the code for Icelandic.
    return bool(_QUESTION_WORDS.fullmatch(word.lower()))


def may_open_question(word: str, question: str) -> bool:
    """Whether an unknown word after `--lang` reads on into the question, as in `--lang Kafka or NATS?`."""
    return word[0].isupper() and not _starts_a_sentence(question) and not is_language(word)


def _starts_a_sentence(text: str) -> bool:
    first = text.split(maxsplit=1)[0]
    return not first[0].islower() or bool(_QUESTION_WORDS.fullmatch(first))
