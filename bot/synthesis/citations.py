"""Turning a model's citations into quotations. The words always come from the original, never from the model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.synthesis.material import Material, NumberedAnswer, terms_of
from bot.synthesis.models import SourceQuotation
from bot.synthesis.parse import Cite
from bot.table.blinding import quotation_from
from bot.table.models import Turn
from bot.table.quotations import Quotation
from bot.text.credentials import find_credential
from bot.text.plain_text import one_line
from bot.text.quotes import lines_around, locate
from bot.text.sentences import MAX_QUOTATION_CHARS, Sentences, is_label, without_verdict_label

MAX_SENTENCES = 4  # From one answer for one claim. A weak model cites every sentence that there is.
# A claim is nearly a copy of a sentence that holds this many of its terms, and this share of them.
COPIED_TERMS = 3
COPIED_SHARE = 0.6

_NUMBERS = re.compile(r"([A-Z])\W{0,2}(\d{1,6})(?:\]?\s?[-–]\s?\[?\1?(\d{1,6}))?", re.IGNORECASE)
_NUMBER_AND_WORDS = re.compile(r"\W*([A-Z])\d*[\]⟧:]+\s*(.+)", re.DOTALL)
_SEAT = re.compile(r"\W*(?:(?:seat|answer)\s+)?\W?([A-Z])(?![A-Z])", re.IGNORECASE)


@dataclass(frozen=True)
class CheckedCitations:
    quotations: tuple[Quotation, ...]  # One for each answer that was cited.
    failed: tuple[Cite, ...]  # One for each seat that was credited, and has no quotation.

    @property
    def seats(self) -> set[str]:
        return {quotation.label for quotation in self.quotations}


def check_citations(material: Material, cites: Iterable[Cite]) -> CheckedCitations:
    """The quotations for one claim, each widened to whole sentences and their context."""
    found: dict[int, tuple[NumberedAnswer, list[int]]] = {}
    failed: dict[str, Cite] = {}
    for cite in (single for each in cites for single in one_by_one(each)):
        if place := _find(material, cite):
            found.setdefault(place[0].turn.id, (place[0], []))[1].extend(place[1])
        else:
            failed.setdefault(letter_in(cite) or str(cite), cite)
    table = material.view.table
    quotations = []
    for answer, indices in found.values():
        chosen = list(dict.fromkeys(indices))[:MAX_SENTENCES]
        text = without_verdict_label(answer.sentences.quotation(chosen))
        offset = answer.sentences.start_after_label(min(chosen))
        quotations.append(quotation_from(table, answer.turn, text, offset))
        failed.pop(table.participant(answer.turn.label).letter, None)
    return CheckedCitations(tuple(quotations), tuple(failed.values()))


def check_claim(material: Material, point: str, cites: Sequence[Cite]) -> CheckedCitations:
    """The quotations for a claim, without those that code can see to be about something else.

    A weak model words a claim after one sentence, and then cites others at random. So if a claim is nearly a copy
    of a sentence, a quotation fails if it is about something else. A claim in other words is left to the seats'
    right of reply.

    The copied sentence joins a quotation from the same answer, but never replaces it: "The move is tempting" is
    nearly a copy of "The move is unsafe", for which a careful Host cites another sentence.
    """
    found, terms = check_citations(material, cites), terms_of(point)
    copied = max(material.terms, key=lambda number: len(terms & material.terms[number]), default="")
    if not copied or len(terms & material.terms[copied]) < max(COPIED_TERMS, COPIED_SHARE * len(terms)):
        return found
    original = material.citable[copied].turn.id
    if any(
        each.turn == original and 2 * len(terms & terms_of(each.text)) < len(terms)
        for each in found.quotations
    ):
        found = check_citations(material, [Cite(number=copied), *cites])
    kept = tuple(each for each in found.quotations if _may_be_about(material, each, terms))
    labels = {each.label for each in kept}
    unrelated = dict.fromkeys(each.label for each in found.quotations if each.label not in labels)
    failed = (Cite(seat=material.view.table.participant(label).letter, quote=point) for label in unrelated)
    return CheckedCitations(kept, (*found.failed, *failed))


def _may_be_about(material: Material, quotation: Quotation, terms: set[str]) -> bool:
    """A sentence may take its subject from its paragraph, and a verdict such as "No" takes it from the question."""
    answer = next(each for each in material.answers if each.turn.id == quotation.turn)
    sentences = answer.sentences
    first = sentences.covering((quotation.offset, quotation.offset + 1))[0]
    paragraph = answer.original[slice(*sentences.items[first].block)]
    is_verdict = answer.turn.verdict is not None and answer.turn.verdict.offset == quotation.offset
    return is_verdict or not quotation.text or bool(terms & terms_of(f"{quotation.text} {paragraph}"))


def cited_verdict(material: Material, turn: Turn, cites: Iterable[Cite]) -> Quotation | None:
    """The first of these sentences that is in this answer, with its title: "BLOCK" may be all the verdict."""
    for cite in (single for each in cites for single in one_by_one(each)):
        if (place := _find(material, cite)) and place[0].turn.id == turn.id:
            sentences, indices = place[0].sentences, list(place[1])
            title = indices[0] - 1
            if title >= 0 and sentences.is_title(title) and not is_label(sentences.source(title)):
                indices.insert(0, title)
            offset = sentences.items[indices[0]].start
            return quotation_from(material.view.table, turn, sentences.quotation(indices), offset)
    return None


def check_source_quotation(material: Material, words: str) -> SourceQuotation | None:
    """The whole sentences around these words, if a source that the model read holds them."""
    for source, text in material.sources if words else ():
        if not (span := locate(words, text)):
            continue
        sentences = Sentences(text)
        lines = lines_around(text, span)
        # Data has rows and no sentences, so its whole lines are quoted.
        quoted = sentences.quotation(sentences.covering(span)) or one_line(lines)
        if len(quoted) <= MAX_QUOTATION_CHARS and not find_credential(quoted):
            return SourceQuotation(source=source.name, text=quoted)
    return None


def letter_in(cite: Cite) -> str:
    """The letter of the seat that a cite credits, or an empty string if it does not say."""
    found = _SEAT.match(cite.seat or cite.number)
    return found[1].upper() if found else ""


def one_by_one(cite: Cite) -> list[Cite]:
    """A cite as cites of one sentence number each, or as one of copied words."""
    number = letter_in(cite) + cite.number if cite.number.isdigit() else cite.number
    if number and not re.search(r"\w", _NUMBERS.sub("", number).replace(" and ", "")):
        return [
            Cite(seat=cite.seat, number=f"{letter.upper()}{each}")
            for letter, first, last in _NUMBERS.findall(number)
            for each in range(int(first), max(int(first), int(last or first)) + 1)[:MAX_SENTENCES]
        ] or [cite]
    if cite.quote:
        return [Cite(seat=cite.seat, quote=cite.quote)]
    if found := _NUMBER_AND_WORDS.fullmatch(number):
        return [Cite(seat=cite.seat or found[1], quote=found[2])]
    return [Cite(seat=cite.seat, quote=number)]


def _find(material: Material, cite: Cite) -> tuple[NumberedAnswer, Iterable[int]] | None:
    letter, table = letter_in(cite), material.view.table
    if cite.number:
        answer = material.citable.get(cite.number)
        return (answer, [answer.numbers[cite.number]]) if answer and cite.number[0] == letter else None
    if cite.seat and not letter:
        return None
    words = re.sub(r"\[[A-Z]\d+\] ", "", cite.quote)
    places = [
        (answer, indices)
        for answer in material.answers
        if letter in ("", table.participant(answer.turn.label).letter)
        and (span := locate(words, answer.original))
        and (indices := [each for each in answer.sentences.covering(span) if each in answer.numbers.values()])
    ]
    # Words that name no seat count only if a single seat said them.
    return places[0] if len({answer.turn.label for answer, _ in places}) == 1 else None
