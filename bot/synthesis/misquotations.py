"""Checking a seat's own quotations against all that it could have quoted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from bot.table.blinding import seat_letters
from bot.table.model_call import Answer
from bot.table.models import Turn
from bot.table.prompts import material_for
from bot.table.public_view import PromptView
from bot.text.inline_marks import marks
from bot.text.plain_text import hide_inline_markup, one_line
from bot.text.quotes import holds_words, word_count
from bot.text.syntax import parse, with_line_feeds
from bot.text.unicode_pattern import UnicodePattern

MIN_WORDS = 5  # Fewer are mostly a term, or irony.
LEAD_IN_CHARS = 200
LONG_SOURCE_CHARS = 20_000  # It takes too long to search such a source again as a part of the packet.
OPENING_WORDS = 3  # A passage that opens with this many words of a document seems to quote it.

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
# Where whoever quotes says that they changed something.
_EDIT = re.compile(r"\[[^\[\]]*\]\w*|\.\s?\.\s?\.|…")
_MATERIAL = r"""
    \b(?: proposal|draft|document(?:ation)?|docs?|(?<!open.)source|spec(?:ification)?|report|paper|contract|plan
        | memo|readme|author|section|page|(?-i:RFC|PEP|ADR|KEP) )s?\b
"""
_SAYS = r"""
    \b(?: says?|said|saying|states?|stated|reads|writes?|wrote|notes|claims|admits|concedes|warns|argues|promises
        | concludes|describes|calls|as )\b
"""
_ATTRIBUTION = re.compile(
    rf"{_MATERIAL}[^.!?]{{0,30}}{_SAYS}|\b(?:according\sto|you\s(?:wrote|said))\b", re.IGNORECASE | re.VERBOSE
)
_REPORTS = re.compile(
    rf"{_MATERIAL}|\b(?:quot\w+|says|said|states|writes|wrote|notes|claims|admits|warns)\b",
    re.IGNORECASE | re.VERBOSE,
)
# These stand right before words that the seat proposes, as in: Section 3 should say "...".
_PROPOSES = re.compile(
    r"""\b(?: (?:should|could|might)\s(?:say|read|state) | something\slike | suggested\s(?:wording|text)
            | (?:change|reword|rewrite|rephrase|replace)\s(?:it|this|["“][^"“”]*["”])\s(?:to|as|with) )\W*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SLOGAN = re.compile(
    r"\b(?:pitch|slogan|tagline|marketing|narrative|proposition|classic|tell)\b[^.!?]*$", re.IGNORECASE
)
_PERSON = r"\b(?:I|(?i:we|us|our|you|your))\b"
_SPEECH = re.compile(rf"{_PERSON}|[A-Z].*{_PERSON}")


@dataclass(frozen=True)
class _Quoted:
    passage: str
    before: str
    after: str  # Up to the end of its sentence.
    is_block: bool = False

    @property
    def is_attributed(self) -> bool:
        return bool(_ATTRIBUTION.search(self.before) or _ATTRIBUTION.search(self.after))

    def seems_to_be_from(self, documents: list[str]) -> bool:
        """Whether a reader could take it for their words, though nothing says so. In doubt, a reader could."""
        if not documents or self.is_block or self.passage.endswith(("?", "？")):
            return False
        if not (_SLOGAN.search(self.before) or _SPEECH.match(self.passage)):
            return True
        opening = " ".join(self.passage.split()[:OPENING_WORDS])
        return bool(_REPORTS.search(f"{self.before} {self.after}")) or _is_found(opening, documents)


def with_quotations_checked(view: PromptView, turn: Turn, answer: Answer) -> Answer:
    """The answer, with the passages that it quotes and that are nowhere in what its seat was given.

    Most quotation marks in real answers hold a slogan, a question to ask or words to say. Those, and any passage
    where the seat was given no document, are checked only if the seat says whose words they are. Wording that
    the seat proposes is never checked.
    """
    table = view.table
    if table.participant(turn.label).search or answer.searched or answer.citations:
        return answer
    standing = table.standing_context.text if table.standing_context else ""
    documents = [text for text in (*view.source_texts.values(), table.context, standing) if text]
    documents += [each.text for each in table.facts_for(turn.round)]
    passages = [
        each.passage
        for each in _quotations(answer.text)
        if not _PROPOSES.search(each.before)
        and (each.is_attributed or seat_letters(table, each.before) or each.seems_to_be_from(documents))
    ]
    if not passages:
        return answer
    given = material_for(view, turn)
    texts = [*view.source_texts.values(), *(each.text for t, each in view.answers if t.round < turn.round)]
    packet = given.packet
    for source in view.source_texts.values():
        if len(source) > LONG_SOURCE_CHARS:
            packet = packet.replace(source, "")
    texts += [table.question, table.context, *given.carried, given.request, packet]
    unfound = (each for each in dict.fromkeys(passages) if not _is_found(each, texts))
    return answer.model_copy(update={"quotations_not_found": tuple(unfound)})


def _quotations(answer: str) -> Iterator[_Quoted]:
    """Each quotation outside code that is long enough to check."""
    document = parse(with_line_feeds(answer))
    introduction = ""  # The last paragraph that ended with a colon, while its list or block quotation lasts.
    for leaf in document.leaves:
        if leaf.kind not in ("paragraph", "heading", "table"):
            continue
        rows = document.rows(leaf) if leaf.kind == "table" else []
        for start, end in [cell for row in rows for cell in document.cells(row)] or [(leaf.start, leaf.end)]:
            prose = document.text[start:end]
            found = list(_in_quotation_marks(prose, introduction)) if _MARK.search(prose) else []
            if leaf.quoted and introduction and not found:
                found = [_Quoted(_plain(hide_inline_markup(prose)), introduction, "", is_block=True)]
            yield from (each for each in found if word_count(each.passage) >= MIN_WORDS)
        ending = document.text[leaf.start : leaf.end][-LEAD_IN_CHARS:]
        if ending.rstrip("*_ ").endswith(":"):
            introduction = ending
        elif not leaf.token.level:
            introduction = ""


def _in_quotation_marks(prose: str, introduction: str) -> Iterator[_Quoted]:
    shown = hide_inline_markup(prose)
    outside_code = list(shown)
    for mark in marks(prose):
        if mark.kind == "code":
            outside_code[mark.start : mark.end] = "x" * (mark.end - mark.start)
    for found in _QUOTATION.finditer("".join(outside_code)):
        before = f"{introduction} {shown[max(found.start() - LEAD_IN_CHARS, 0) : found.start()]}"
        after = re.split(r"[.!?]", shown[found.end() : found.end() + LEAD_IN_CHARS])[0]
        yield _Quoted(_plain(shown[slice(*found.span(1))]), one_line(before), one_line(after))


def _plain(shown: str) -> str:
    return one_line(re.sub(r"\n[ >]*", " ", shown))


def _is_found(passage: str, texts: list[str]) -> bool:
    return all(any(holds_words(text, part) for text in texts) for part in _EDIT.split(passage))
