"""Turning a model's citations into quotations. The words always come from the original, never from the model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.objections.vocabulary import BARE_LIST_TITLE, OTHER_LABEL
from bot.synthesis.form import Cite
from bot.synthesis.material import Material, NumberedAnswer, terms_of
from bot.synthesis.models import SourceQuotation
from bot.table.blinding import quotation_from
from bot.table.models import Turn
from bot.table.quotations import Quotation
from bot.text.credentials import find_credential
from bot.text.labels import is_label, without_verdict_label
from bot.text.plain_text import one_line
from bot.text.quotes import lines_around, locate
from bot.text.sentences import MAX_QUOTATION_CHARS, Sentence, Sentences

MAX_SENTENCES = 4  # From one answer for one claim. A weak model cites every sentence that there is.
# A claim is nearly a copy of a sentence that holds this many of its terms, and this share of them.
COPIED_TERMS = 3
COPIED_SHARE = 0.6

_NUMBERS = re.compile(r"([A-Z])\W{0,2}(\d{1,6})(?:\]?\s?[-–]\s?\[?\1?(\d{1,6}))?", re.IGNORECASE)
_NUMBER_AND_WORDS = re.compile(r"\W*([A-Z])\d*[\]⟧:]+\s*(.+)", re.DOTALL)
_SEAT = re.compile(r"\W*(?:(?:seat|answer)\s+)?\W?([A-Z])(?![A-Z])", re.IGNORECASE)
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")  # From the first letter or digit to the last.


@dataclass(frozen=True)
class Passage:
    """The sentences of one answer that a cite points to."""

    answer: NumberedAnswer
    indices: list[int]

    @property
    def first(self) -> Sentence:
        return self.answer.sentences.items[self.indices[0]]

    @property
    def has_words(self) -> bool:
        """Whether it holds more than signs, markup and labels such as "Verdict:". If not, it shows nothing."""
        return any(_has_words(self.answer.sentences, each) for each in self.indices)


@dataclass(frozen=True)
class CheckedCitations:
    quotations: tuple[Quotation, ...]  # One for each answer that was cited.
    failed: tuple[Cite, ...]  # One for each seat that was credited, and has no quotation.

    @property
    def seats(self) -> set[str]:
        return {quotation.label for quotation in self.quotations}


def passages(material: Material, cites: Iterable[Cite]) -> list[Passage]:
    """A passage for each sentence number, or each run of copied words, that points to words in an answer."""
    found = (_find(material, cite) for each in cites for cite in _one_by_one(each))
    return [each for each in found if each and each.has_words]


def check_citations(material: Material, cites: Iterable[Cite]) -> CheckedCitations:
    """The quotations for one claim, each widened to whole sentences and their context."""
    cited: dict[int, list[int]] = {}
    failed: dict[str, Cite] = {}
    for cite in (single for each in cites for single in _one_by_one(each)):
        if found := _find(material, cite):  # Beside words, a sign such as "👎" belongs to the quotation.
            cited.setdefault(found.answer.turn.id, []).extend(found.indices)
        if not (found and found.has_words):
            failed.setdefault(_letter_in(cite) or str(cite), cite)
    quotations = []
    for turn_id, indices in cited.items():
        answer, chosen = material.answers[turn_id], list(dict.fromkeys(indices))[:MAX_SENTENCES]
        if not Passage(answer, chosen).has_words:
            continue
        text = without_verdict_label(answer.sentences.quotation(chosen))
        offset = answer.sentences.start_after_label(min(chosen))
        quotations.append(quotation_from(material.view.table, answer.turn, text, offset))
        failed.pop(answer.letter, None)
    return CheckedCitations(tuple(quotations), tuple(failed.values()))


def check_claim(material: Material, point: str, cites: Sequence[Cite], option: str = "") -> CheckedCitations:
    """The quotations for a claim, without those that code can see to be about something else.

    A weak model words a claim after one sentence, and then cites others at random. So if a claim is nearly a copy
    of a sentence, a quotation fails if it is about something else. A claim in other words is left to the seats'
    right of reply. `option` is given for a cell of the comparison, which such a model backs with verdicts alone.

    The copied sentence joins a quotation from the same answer, but never replaces it: "The move is tempting" is
    nearly a copy of "The move is unsafe", for which a careful Host cites another sentence.
    """
    found, terms = check_citations(material, cites), terms_of(point)
    copied = _copied_sentence(material, terms)
    for quotation in found.quotations if copied else ():
        holds_half_the_claim = 2 * len(terms & terms_of(quotation.text)) >= len(terms)
        if quotation.turn == material.citable[copied].turn.id and not holds_half_the_claim:
            found = check_citations(material, [Cite(number=copied), *cites])

    def may_stand(quotation: Quotation) -> bool:
        answer, said = material.answers[quotation.turn], terms_of(quotation.text)
        is_verdict = answer.turn.verdict is not None and answer.turn.verdict.offset == quotation.offset
        if option and (copied or is_verdict):
            return _may_fill_cell(said, terms, option, material.view.table.options)
        # A verdict such as "No" takes its subject from the question, and another sentence from its paragraph.
        return not copied or is_verdict or bool(terms & (said | terms_of(_paragraph(answer, quotation))))

    # A quotation without text is too long to keep, and so cannot be judged here.
    kept = tuple(each for each in found.quotations if not each.text or may_stand(each))
    labels = {each.label for each in kept}
    unrelated = (material.answers[each.turn].letter for each in found.quotations if each.label not in labels)
    failed = (Cite(seat=letter, quote=point) for letter in dict.fromkeys(unrelated))
    return CheckedCitations(kept, (*found.failed, *failed))


def _copied_sentence(material: Material, terms: set[str]) -> str:
    """The number of the sentence that a claim with these terms is nearly a copy of, or an empty string."""
    shared = {number: len(terms & own) for number, own in material.terms.items()}
    nearest = max(shared, key=shared.__getitem__, default="")
    return nearest if shared.get(nearest, 0) >= max(COPIED_TERMS, COPIED_SHARE * len(terms)) else ""


def _paragraph(answer: NumberedAnswer, quotation: Quotation) -> str:
    """A quotation starts after any verdict label, and so at the very end of a sentence that is only that."""
    first = answer.sentences.covering((quotation.offset - 1, quotation.offset + 1))[-1]
    return answer.original[slice(*answer.sentences.items[first].block)]


def _may_fill_cell(said: set[str], claimed: set[str], option: str, options: Sequence[str]) -> bool:
    """A quotation must share more with the claim than the options' names, and must not speak only of others."""
    own, names = terms_of(option), [terms_of(each) for each in options]
    is_of_others = any(name and name <= said for name in names) and bool(own) and not own & said
    return bool(claimed & said.difference(own, *names)) and not is_of_others


def cited_verdict(material: Material, turn: Turn, cites: Iterable[Cite]) -> Quotation | None:
    """The first of these sentences that is in this answer, with its title: "BLOCK" may be all the verdict."""
    for found in (each for each in passages(material, cites) if each.answer.turn.id == turn.id):
        sentences, indices = found.answer.sentences, found.indices
        title = indices[0] - 1
        if title >= 0 and sentences.is_title(title) and not is_label(sentences.source(title)):
            indices = [title, *indices]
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


def _has_words(sentences: Sentences, index: int) -> bool:
    """What completes a sentence counts, such as a short list after "Objections:". A title above it does not."""
    found = _WORDS.search(sentences.quotation([index], with_lead_in=False) or sentences.as_line(index))
    if not found or is_label(sentences.source(index)) or is_label(found[0]):
        return False
    names_a_section = BARE_LIST_TITLE.fullmatch(found[0]) or OTHER_LABEL.fullmatch(found[0])
    return not names_a_section or _completes_its_lead_in(sentences, index)


def _completes_its_lead_in(sentences: Sentences, index: int) -> bool:
    """Whether it is a list item that introduces nothing itself, as "Next steps" is under "The plan lacks:"."""
    item, following = sentences.items[index], sentences.items[index + 1 : index + 2]
    introduces = sentences.ending(index) in (":", "：") or any(each.lead_in == index for each in following)
    return item.in_list and item.lead_in is not None and not introduces


def _letter_in(cite: Cite) -> str:
    """The letter of the seat that a cite credits, or an empty string if it does not say."""
    found = _SEAT.match(cite.seat or cite.number)
    return found[1].upper() if found else ""


def _one_by_one(cite: Cite) -> list[Cite]:
    """A cite as cites of one sentence number each, or as one of copied words."""
    number = _letter_in(cite) + cite.number if cite.number.isdigit() else cite.number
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


def _find(material: Material, cite: Cite) -> Passage | None:
    letter = _letter_in(cite)
    if cite.number:
        answer = material.citable.get(cite.number)
        return Passage(answer, [answer.numbers[cite.number]]) if answer and answer.letter == letter else None
    if cite.seat and not letter:
        return None
    words = re.sub(r"\[[A-Z]\d+\] ", "", cite.quote)
    found = [
        Passage(answer, indices)
        for answer in material.answers.values()
        if letter in ("", answer.letter)
        and (span := locate(words, answer.original))
        and (indices := [each for each in answer.sentences.covering(span) if each in answer.numbers.values()])
    ]
    # Words that name no seat count only if a single seat said them.
    return found[0] if len({each.answer.letter for each in found}) == 1 else None
