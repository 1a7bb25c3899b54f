"""A synthesis for skimming: the result first, and a linked name in place of each supporting quotation.

A long one leaves details out, and says which. It never leaves out what is missing, a verdict, a side of a
divergence, a point that one seat raised, an objection or anything that a seat disputes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import HostText, Quotation
from bot.core.domain.team import standing_positions
from bot.core.formatting import listing
from bot.core.i18n import N_, _, ngettext
from bot.core.punctuation import clauses, labelled
from bot.core.render.synthesis import Style, SynthesisWriter, missing_parts
from bot.core.synthesis.schema import Change, Divergence, Point, Synthesis, Verdict
from bot.core.text.unicode_pattern import UnicodePattern

MAX_WORDS = 270  # With its heading and its small print, a synthesis is then about 300 words.
CHARS_PER_WORD = 2  # In Chinese and Japanese, which put no spaces between words.

_UNSPACED = UnicodePattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")


class _Omit(IntEnum):
    """What is left out to save words. Each level also leaves out what the levels before it do."""

    NOTHING = 0
    EVIDENCE = 1
    LATER_TESTS = 2  # What would settle each divergence but the main one.
    OPEN_QUESTIONS = 3
    LATER_AGREEMENTS = 4


def short_synthesis_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """The fullest form that keeps within `MAX_WORDS`, or else the shortest."""
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    for omit in _Omit:
        writer = _ShortWriter(table, style, synthesis, omit=omit)
        text = "\n\n".join([*missing_parts(view, draft, style), *writer.short_parts(synthesis)])
        if _word_count(text) <= MAX_WORDS:
            break
    return text


def _word_count(text: str) -> int:
    rest = _UNSPACED.sub("", text)
    return len(rest.split()) + (len(text) - len(rest)) // CHARS_PER_WORD


@dataclass(frozen=True)
class _ShortWriter(SynthesisWriter):
    omit: _Omit = _Omit.NOTHING

    def short_parts(self, synthesis: Synthesis) -> list[str]:
        positions = standing_positions(self.table.positions)
        if synthesis.prose is not None:  # The checked verdicts go before the Host's unchecked prose.
            return self.parts(positions)
        changes = [each for each in synthesis.changes if each not in self._changes_of_verdict]
        divergences = [
            self._divergence(each if number == 0 else self._later_divergence(each))
            for number, each in enumerate(synthesis.divergences)
        ]
        agreements = [self._point(each, is_agreement=True) for each in self._agreements(synthesis)]
        questions = [f"- {self._host(each)}" for each in self._questions(synthesis)]
        omitted = listing(self._omitted(synthesis))
        return [
            *self._part("Recommended Decision Path", self._path(synthesis)),
            *self._verdicts(synthesis, positions),
            *self._part("Points of Divergence", divergences or [self._none_found(synthesis)]),
            *self._part("Changed Positions", [f"- {self._change(each)}" for each in changes]),
            *self._objections(synthesis),
            *self._part("Points of Agreement", agreements or [self._none_found(synthesis)]),
            *self._part("Raised by One Seat", [*map(self._point, synthesis.lone_points)]),
            *self._part(
                N_("Where a Seat May Have Misread a Source"), [*map(self._misreading, synthesis.misreadings)]
            ),
            *self._part("Open Questions", questions),
            *([f"*{_('Show quotations adds {details}.').format(details=omitted)}*"] if omitted else []),
        ]

    @property
    def _changes_of_verdict(self) -> list[Change]:
        """The changes that led to a present verdict, and so are shown under it."""
        assert self.synthesis
        present = [verdict.said for verdict in self.synthesis.verdicts]
        return [each for each in self.synthesis.changes if each.before and each.after in present]

    def _verdict(self, verdict: Verdict) -> str:
        lines = [super()._verdict(verdict)]
        for change in self._changes_of_verdict:
            if change.before and change.after == verdict.said:
                line = self._after_link(_("Changed from"), change.before)
                reason = f" ({self._linked(_('why'), change.reason)})" if change.reason else ""
                lines.append(line + reason + self._remarks(change))
        return "\n  - ".join(lines)

    def _quote(self, quotation: Quotation) -> str:
        """A sentence reads better in black than as one long link, so its label carries the link."""
        return (
            self._quoted_text(quotation) + self._letter_key(quotation)
            if quotation.text
            else super()._quote(quotation)
        )

    def _verdict_label(self, said: Quotation) -> str:
        return f"**{self._linked(self._text(f'@{said.label}'), said)}**"

    def credit(self, quotation: Quotation) -> str:
        return self._after_link(self._speaker(quotation), quotation)

    def _first_verdict(self, first: Quotation) -> str:
        return self._after_link(_("In round {round}").format(round=first.round), first)

    def _after_link(self, label: str, quotation: Quotation) -> str:
        return labelled(self._linked(label, quotation), self._quote(quotation))

    def _point(self, point: Point, *, is_agreement: bool = False) -> str:
        return f"- {self._host(point.text)} ({self._names(point)}){self._point_remarks(point, is_agreement)}"

    def _side(self, side: Point) -> str:
        if not self._keeps(side.evidence, _Omit.EVIDENCE):
            side = side.model_copy(update={"evidence": HostText()})
        return f"{self._claim(side)} ({self._names(side)}){self._remarks(side)}"

    def _names(self, point: Point) -> str:
        """The credited seats, each linked to the message that holds its quotation."""
        by_round: dict[
            int, dict[str, str]
        ] = {}  # Round 0 holds the quotations that no later verdict overtook.
        for each in point.support:
            names = by_round.setdefault(each.round if self._predates_verdict(each) else 0, {})
            names.setdefault(each.label, self._linked(self._text(f"@{each.label}"), each))
        groups = ((number, ", ".join(names.values())) for number, names in sorted(by_round.items()))
        return clauses(
            _("round {round}: {seats}").format(round=number, seats=seats) if number else seats
            for number, seats in groups
        )

    def _later_divergence(self, divergence: Divergence) -> Divergence:
        keeps_test = self._keeps(divergence.settle, _Omit.LATER_TESTS)
        return divergence if keeps_test else divergence.model_copy(update={"settle": HostText()})

    def _agreements(self, synthesis: Synthesis) -> list[Point]:
        main = next((each for each in synthesis.agreements if each.is_agreed), None)
        return [
            each
            for each in synthesis.agreements
            if each is main or each.disputed_by or self._keeps(each.text, _Omit.LATER_AGREEMENTS)
        ]

    def _questions(self, synthesis: Synthesis) -> list[HostText]:
        return [each for each in synthesis.open_questions if self._keeps(each, _Omit.OPEN_QUESTIONS)]

    def _keeps(self, words: HostText, omitted_from: _Omit) -> bool:
        return self.omit < omitted_from or not words or bool(words.disputed_by)

    def _omitted(self, synthesis: Synthesis) -> Iterator[str]:
        divergences = synthesis.divergences
        if not all(self._keeps(side.evidence, _Omit.EVIDENCE) for each in divergences for side in each.sides):
            yield _("the evidence")
        if number := sum(not self._keeps(each.settle, _Omit.LATER_TESTS) for each in divergences[1:]):
            yield ngettext("{number} more test", "{number} more tests", number).format(number=number)
        if number := len(synthesis.agreements) - len(self._agreements(synthesis)):
            yield ngettext("{number} more agreement", "{number} more agreements", number).format(
                number=number
            )
        if number := len(synthesis.open_questions) - len(self._questions(synthesis)):
            yield ngettext("{number} open question", "{number} open questions", number).format(number=number)
