"""A synthesis for skimming: the result first, and a linked name in place of each supporting quotation.

A long one leaves details out, and says which. It never leaves out what is missing, a verdict, a side of a
divergence, a point that one seat raised, an objection or anything that a seat disputes.
"""

from collections.abc import Iterator
from dataclasses import replace

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import HostText, Quotation
from bot.core.domain.team import standing_positions
from bot.core.formatting import listing
from bot.core.i18n import _, ngettext
from bot.core.punctuation import clauses, labelled
from bot.core.render.outline import Outline
from bot.core.render.synthesis import Style, SynthesisWriter, after_missing
from bot.core.synthesis.schema import Change, Divergence, Point, Synthesis, Verdict
from bot.core.text.unicode_pattern import UnicodePattern

MAX_WORDS = 270  # With its heading and its small print, a synthesis is then about 300 words.
CHARS_PER_WORD = 2  # In Chinese and Japanese, which put no spaces between words.

_UNSPACED = UnicodePattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")


def short_synthesis_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """The fullest form that keeps within `MAX_WORDS`, or else the shortest."""
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    for shorter in _ever_shorter(synthesis):
        parts = _ShortWriter(table, style, shorter, view).parts(standing_positions(table.positions))
        if omitted := _omitted(synthesis, shorter):
            parts.append(f"*{_('Show quotations adds {details}.').format(details=omitted)}*")
        text = after_missing(view, draft, style, parts)
        if _word_count(text) <= MAX_WORDS:
            break
    return text


def _word_count(text: str) -> int:
    rest = _UNSPACED.sub("", text)
    return len(rest.split()) + (len(text) - len(rest)) // CHARS_PER_WORD


def _ever_shorter(synthesis: Synthesis) -> Iterator[Synthesis]:
    """The synthesis whole, and then with one more kind of detail left out each time."""
    yield synthesis
    divergences = [_without_evidence(each) for each in synthesis.divergences]
    yield synthesis.model_copy(update={"divergences": divergences})
    later = [each.model_copy(update={"settle": _if_disputed(each.settle)}) for each in divergences[1:]]
    shorter = synthesis.model_copy(update={"divergences": [*divergences[:1], *later]})
    yield shorter
    questions = [each for each in synthesis.open_questions if each.disputed_by]
    yield shorter.model_copy(update={"open_questions": questions})
    main = next((each for each in synthesis.agreements if each.is_agreed), None)
    kept = [
        each for each in synthesis.agreements if each is main or each.disputed_by or each.text.disputed_by
    ]
    yield shorter.model_copy(update={"open_questions": questions, "agreements": kept})


def _without_evidence(divergence: Divergence) -> Divergence:
    sides = (side.model_copy(update={"evidence": _if_disputed(side.evidence)}) for side in divergence.sides)
    return divergence.model_copy(update={"sides": tuple(sides)})


def _if_disputed(words: HostText) -> HostText:
    return words if words.disputed_by else HostText()


def _omitted(whole: Synthesis, shorter: Synthesis) -> str:
    pairs = list(zip(whole.divergences, shorter.divergences, strict=True))
    tests = sum(long.settle != short.settle for long, short in pairs)
    agreements = len(whole.agreements) - len(shorter.agreements)
    questions = len(whole.open_questions) - len(shorter.open_questions)
    counts = {
        _("the evidence"): sum(long.sides != short.sides for long, short in pairs),
        ngettext("{number} more test", "{number} more tests", tests): tests,
        ngettext("{number} more agreement", "{number} more agreements", agreements): agreements,
        ngettext("{number} open question", "{number} open questions", questions): questions,
    }
    return listing(detail.format(number=number) for detail, number in counts.items() if number)


class _ShortWriter(SynthesisWriter):
    def _arranged(self, outline: Outline, path: list[str]) -> list[str]:
        other_changes = [each for each in outline.changes.items if each not in self._changes_of_verdict]
        changes = replace(outline.changes, items=other_changes)
        return [
            *path,
            *self._sections(outline.verdicts, outline.divergences, changes, outline.objections),
            *self._sections(outline.agreements, outline.lone_points, outline.misreadings, outline.questions),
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

    def _quote(self, quotation: Quotation, *, linked: bool = True) -> str:
        """A sentence reads better in black than as one long link, so its label carries the link."""
        return super()._quote(quotation, linked=not quotation.text)

    def _verdict_label(self, said: Quotation) -> str:
        return f"**{self._linked(self._text(f'@{said.label}'), said)}**"

    def credit(self, quotation: Quotation) -> str:
        return self._after_link(self._speaker(quotation), quotation)

    def _first_verdict(self, first: Quotation) -> str:
        return self._after_link(_("In round {round}").format(round=first.round), first)

    def _after_link(self, label: str, quotation: Quotation) -> str:
        return labelled(self._linked(label, quotation), self._quote(quotation))

    def _point(self, point: Point, remarks: str) -> list[str]:
        return [f"{self._host(point.text)} ({self._support(point)}){remarks}"]

    def _support(self, point: Point) -> str:
        """The credited seats, each linked to the message that holds its quotation."""
        by_round: dict[int, dict[str, str]] = {}  # Round 0 holds those that no later verdict overtook.
        for each in point.support:
            names = by_round.setdefault(each.round if self._predates_verdict(each) else 0, {})
            names.setdefault(each.label, self._linked(self._text(f"@{each.label}"), each))
        groups = ((number, ", ".join(names.values())) for number, names in sorted(by_round.items()))
        return clauses(
            _("round {round}: {seats}").format(round=number, seats=seats) if number else seats
            for number, seats in groups
        )
