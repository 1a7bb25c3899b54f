"""Checking a seat's own quotations against all that it could have quoted."""

import re
from collections.abc import Iterator

import regex

from bot.table.blinding import seat_letters
from bot.table.model_call import Answer
from bot.table.models import Turn
from bot.table.prompts import material_for
from bot.table.public_view import PromptView
from bot.text.plain_text import hide_inline_markup, one_line
from bot.text.quotes import holds_words, word_count
from bot.text.syntax import marks, parse, with_line_feeds
from bot.text.unicode_pattern import UnicodePattern

MIN_WORDS = 5  # Fewer are mostly a term, or irony.
LEAD_IN_CHARS = 200

_MARK = re.compile("[\"'“”„‘’‚«»‹›「」『』＂]")
# A mark that touches a word on its outside is an apostrophe, or stands for inches.
_QUOTATION = UnicodePattern(
    r"""
    (?| (?<![\p{Latin}\p{Cyrillic}\d]) ["“”„＂] (?!\s) ([^"“”„＂]{1,2000}+) ["“”＂]
      | « ([^«»]{1,2000}+) »   | » (?!\s) ([^«»]{1,2000}+) [«»]   | ‹ ([^‹›]{1,2000}+) ›
      | 「 ([^「」]{1,2000}+) 」 | 『 ([^『』]{1,2000}+) 』
      | (?<![\w)\]\x00]) ['‘‚] (?![\s\d]) ((?:[^'‘’‚"“”]|(?<=\w)['’](?=\w)){1,2000}+) (?<!\s) ['‘’] (?!\w)
    )
    """,
    regex.VERBOSE,
)
_EDIT = re.compile(
    r"\[[^\[\]]*\]\w*|\.\s?\.\s?\.|…"
)  # Where whoever quotes says that they changed something.
_DOCUMENT = re.compile(
    r"\b(?:proposal|draft|document(?:ation)?|docs|source|spec(?:ification)?|report|paper|contract|README"
    r"|(?-i:RFC|PEP|ADR|KEP))\b[^.!?]{0,30}\b(?:says?|said|states?|reads|notes|claims|admits|concedes|calls|as)\b"
    r"|\b(?:according to|you (?:wrote|said))\b",
    re.IGNORECASE,
)


def with_quotations_checked(view: PromptView, turn: Turn, answer: Answer) -> Answer:
    """The answer, with the passages that it quotes and that are nowhere in what its seat was given.

    Most quotation marks in real answers hold a slogan, or a question to ask. So a question, or any passage
    where the seat was given no document, is checked only if the seat says whose words they are.
    """
    table = view.table
    if table.participant(turn.label).search or answer.searched or answer.citations:
        return answer
    has_documents = bool(table.sources_for(turn.round) or table.context or table.standing_context)
    passages = [
        passage
        for lead_in, passage in _quotations(answer.text)
        if (has_documents and not passage.endswith(("?", "？")))
        or _DOCUMENT.search(lead_in)
        or seat_letters(table, lead_in)
    ]
    if not passages:
        return answer
    given = material_for(view, turn)
    texts = [*view.source_texts.values(), *(each.text for t, each in view.answers if t.round < turn.round)]
    texts += [table.question, table.context, *given.carried, given.request, given.packet]
    unfound = (each for each in dict.fromkeys(passages) if not _is_found(each, texts))
    return answer.model_copy(update={"quotations_not_found": tuple(unfound)})


def _quotations(answer: str) -> Iterator[tuple[str, str]]:
    """Each quotation outside code that is long enough to check, after what leads up to it in its paragraph."""
    document = parse(with_line_feeds(answer))
    for start, end in document.prose(_MARK):
        prose = document.text[start:end]
        shown = hide_inline_markup(prose)
        outside_code = list(shown)
        for mark in marks(prose):
            if mark.kind == "code":
                outside_code[mark.start : mark.end] = "x" * (mark.end - mark.start)
        for found in _QUOTATION.finditer("".join(outside_code)):
            passage = one_line(re.sub(r"\n[ >]*", " ", shown[slice(*found.span(1))]))
            if word_count(passage) >= MIN_WORDS:
                yield one_line(shown[max(found.start() - LEAD_IN_CHARS, 0) : found.start()]), passage


def _is_found(passage: str, texts: list[str]) -> bool:
    return all(any(holds_words(text, part) for text in texts) for part in _EDIT.split(passage))
