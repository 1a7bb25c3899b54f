"""Checking the claims in the Host's reply. An attribution stands only with a quotation that code took."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.core.formatting import shorten
from bot.synthesis.form import is_copied
from bot.synthesis.material import Material, NumberedAnswer, terms_of
from bot.synthesis.models import Change, Divergence, Misreading, SourceQuotation, Verdict
from bot.synthesis.parse import Cite, Claim, Dispute
from bot.synthesis.verdicts import verdicts_of
from bot.table.blinding import quotation_from
from bot.table.models import Turn
from bot.table.quotations import HostText, Point, Quotation
from bot.text.credentials import find_credential
from bot.text.labels import is_label, without_verdict_label
from bot.text.plain_text import one_line
from bot.text.quotes import lines_around, locate
from bot.text.sentences import MAX_QUOTATION_CHARS, Sentences

MAX_SHORT_SIDE_WORDS = 3  # A side such as "Not yet" may stand under several topics.
MAX_ECHO_CHARS = 200  # A failed citation is cut to this length when it is repeated to the Host.

# What points to a seat or a sentence, and says nothing: "⟦A⟧", "Seat A" and "A3".
_POINTER = re.compile(r"(?:\b[Ss]eats? )?⟦[^⟧]{0,8}⟧|\b[Ss]eat [A-Z]\b|\b[A-Z]\d{1,5}\b|\band\b")


@dataclass(frozen=True)
class FailedClaim:
    """A claim that credits a seat without a quotation. Its `str` is for the Host, in a request for repairs."""

    claim: Claim
    cites: tuple[Cite, ...] = ()
    source_quote: bool = False

    def __str__(self) -> str:
        faults = [
            f"no answer that you read has {shorten(str(each), MAX_ECHO_CHARS)!r}" for each in self.cites
        ]
        if self.source_quote:
            faults.append("no source has the words that you copied")
        claim = self.claim.point or "A seat changed its position in a later round."
        return f"{claim} ({'; '.join(faults) or 'it cites no sentence that could show this'})"


class Checker:
    """Checks the claims of one reply, and keeps count of what stood and what was dropped."""

    def __init__(self, material: Material, named: list[Verdict]) -> None:
        self.material = material
        self._table = material.view.table
        self._named = named
        self._claimed: set[str] = set()  # The wording of each claim that stands.
        self.not_sides: list[Point] = []  # Claims that the Host set against their own seat's side.
        self.failures: list[FailedClaim] = []
        self.checked = 0
        self.dropped = 0

    def text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        return self.material.host_text(written, quoted) if has_own_words(written) else HostText()

    def texts(self, written: Iterable[str]) -> tuple[HostText, ...]:
        distinct = {_wording(each): each for each in written}
        return tuple(filter(None, map(self.text, distinct.values())))

    def points(self, claims: list[Claim], *, are_sides: bool = False) -> tuple[Point, ...]:
        """Claims in the same words become one. Those that repeat a claim from an earlier list are left out."""
        alike: dict[str, list[Claim]] = {}
        for claim in claims:
            if has_own_words(claim.point):
                alike.setdefault(_wording(claim.point), []).append(claim)
            elif claim.cites:
                self.dropped += 1
        points = []
        for wording, same in alike.items():
            may_recur = are_sides and len(wording.split()) <= MAX_SHORT_SIDE_WORDS
            if (may_recur or wording not in self._claimed) and (point := self.point(same)):
                self._claimed.add(wording)
                points.append(point)
        return tuple(points)

    def divergence(self, dispute: Dispute) -> Divergence | None:
        """A divergence stays though its sides fail the check, or a careless Host could hide a dissent."""
        wordings = {_wording(side.point) for side in dispute.sides}
        repeated = wordings & self._claimed
        sides, topic = self.points(dispute.sides, are_sides=True), self.text(dispute.topic)
        if not sides and (not topic or (repeated and repeated == wordings)):
            return None
        if len({label for side in sides for label in side.credited}) == 1:  # It takes two seats to differ.
            self.not_sides += sides[1:]
            sides = sides[:1]
        dropped = max(len(wordings - repeated) - len(sides), 0)
        return Divergence(topic=topic, sides=sides, settle=self.text(dispute.settle), sides_dropped=dropped)

    def changes(self, claims: list[Claim]) -> tuple[Change, ...]:
        if all(turn.round == 1 for turn in self._table.answered):
            return ()
        changes: dict[int, Change] = {}
        for claim in claims:
            found = check_citations(self.material, claim.cites)
            later = [change for each in found.quotations if (change := self._change(each))]
            if found.failed or not later:
                self._fail(FailedClaim(claim, found.failed))
            changes |= {change.after.turn: change for change in later}
        self.checked += len(changes)
        return tuple(changes.values())

    def misreading(self, claim: Claim) -> Misreading | None:
        if not has_own_words(claim.point):
            return None
        if not (source := check_source_quotation(self.material, claim.source_quote)):
            self._fail(FailedClaim(claim, source_quote=True))
            return None
        point = self.point([claim])
        return Misreading(point=point, source=source) if point else None

    def _change(self, cited: Quotation) -> Change | None:
        if self._table.turns[cited.turn].is_independent:
            return None
        given = verdicts_of(self.material.view, cited.label, self._named)
        verdicts = [each.said for each in given if each.origin != "none"]
        before = next((each for each in reversed(verdicts) if each.round < cited.round), None)
        after = next((each for each in verdicts if each.turn == cited.turn), cited)
        if before and after.text == before.text:
            after = cited  # Its verdict is as it was, so the change is in what the Host cites.
        return Change(before=before, after=after, reason=None if cited.offset == after.offset else cited)

    def point(self, same: list[Claim], option: str = "") -> Point | None:
        """One point from one or more claims in the same words. A claim that fails is noted for repair."""
        claim = same[0]
        found = check_claim(
            self.material, claim.point, [cite for each in same for cite in each.cites], option
        )
        if found.failed or not found.quotations:
            self._fail(FailedClaim(claim, found.failed))
        if not found.quotations:
            return None
        self.checked += len(found.seats)
        from_the_start = {
            each.label for each in found.quotations if not self._table.has_read_others(each.turn)
        }
        return Point(
            text=self.text(claim.point, found.seats),
            support=found.quotations,
            after_round=len(found.seats) > 1 and len(from_the_start) < 2,
            overclaimed=bool(found.failed),
        )

    def _fail(self, failure: FailedClaim) -> None:
        self.failures.append(failure)
        self.dropped += len(failure.cites) or 1


def has_own_words(written: str) -> bool:
    """Whether a text of the Host's holds more than pointers, or a copy of its instructions."""
    return any(sign.isalnum() for sign in _POINTER.sub("", written)) and not is_copied(written)


def _wording(written: str) -> str:
    """What two texts have in common if one repeats the other. Signs stay, since "< 5" is not "> 5"."""
    return " ".join(written.casefold().split()).rstrip(".。!")


# Turning a model's citations into quotations. The words always come from the original, never from the model.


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


def check_claim(material: Material, point: str, cites: Sequence[Cite], option: str = "") -> CheckedCitations:
    """The quotations for a claim, without those that code can see to be about something else.

    A weak model words a claim after one sentence, and then cites others at random. So if a claim is nearly a copy
    of a sentence, a quotation fails if it is about something else. A claim in other words is left to the seats'
    right of reply. `option` is given for a cell of the comparison, which such a model backs with verdicts alone.

    The copied sentence joins a quotation from the same answer, but never replaces it: "The move is tempting" is
    nearly a copy of "The move is unsafe", for which a careful Host cites another sentence.
    """
    found, terms = check_citations(material, cites), terms_of(point)
    copied = max(material.terms, key=lambda number: len(terms & material.terms[number]), default="")
    is_copy = bool(copied) and len(terms & material.terms[copied]) >= max(
        COPIED_TERMS, COPIED_SHARE * len(terms)
    )
    if is_copy and any(
        each.turn == material.citable[copied].turn.id and 2 * len(terms & terms_of(each.text)) < len(terms)
        for each in found.quotations
    ):
        found = check_citations(material, [Cite(number=copied), *cites])

    def may_stand(quotation: Quotation) -> bool:
        if option and (is_copy or _is_verdict(material, quotation)):
            return _may_fill_cell(material, quotation, terms, option)
        return not is_copy or _may_be_about(material, quotation, terms)

    kept = tuple(filter(may_stand, found.quotations))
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
    shares_words = bool(terms & terms_of(f"{quotation.text} {paragraph}"))
    return shares_words or not quotation.text or _is_verdict(material, quotation)


def _is_verdict(material: Material, quotation: Quotation) -> bool:
    verdict = material.view.table.turns[quotation.turn].verdict
    return verdict is not None and verdict.offset == quotation.offset


def _may_fill_cell(material: Material, quotation: Quotation, terms: set[str], option: str) -> bool:
    """It must share more with the claim than the options' names, and must not speak only of other options."""
    said, own = terms_of(quotation.text), terms_of(option)
    names = [terms_of(each) for each in material.view.table.options]
    is_of_others = any(name and name <= said for name in names) and bool(own) and not own & said
    return not quotation.text or (bool(terms & said.difference(own, *names)) and not is_of_others)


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
