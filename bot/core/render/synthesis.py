"""A synthesis as markdown, in the same words for the thread, the record and the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.quotations import HostText, Quotation, Statement, dispute_remark, letter_key
from bot.core.domain.team import Position, standing_positions
from bot.core.i18n import N_, _, ngettext
from bot.core.prompts import blinding
from bot.core.punctuation import clauses, in_quotes, labelled, with_colon, with_full_stop
from bot.core.render.phrases import sentences
from bot.core.stored_text import source_name
from bot.core.synthesis.gaps import missing_from
from bot.core.synthesis.schema import Change, Divergence, Misreading, Point, Synthesis, Verdict
from bot.core.synthesis.statements import disputed_statements
from bot.core.text.typed import typed_line

MAX_REPEATED_WORDS_CHARS = 200  # Longer words of a person are referred to, because a cut could mislead.


@dataclass(frozen=True)
class Style:
    """How one medium makes text inert, heads a part, and links a quotation to where it was said."""

    inline: Callable[[str], str]
    block: Callable[[str], str]
    heading: Callable[[str], str]
    address: Callable[[Quotation], str | None] = lambda quotation: None
    typed: Callable[[str], str] = typed_line  # For a person's words within a line.


_PLAIN = Style(inline=str, block=str, heading=lambda text: f"{text}:")


def synthesis_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """A synthesis that has been shown, with what is missing from it first."""
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    parts = SynthesisWriter(table, style, synthesis).parts(standing_positions(table.positions))
    return "\n\n".join([*missing_parts(view, draft, style), *parts])


def missing_parts(view: PublicView, draft: Draft, style: Style) -> list[str]:
    missing = missing_from(view, draft)
    return [f"**{style.inline(sentences(missing))}**"] if missing else []


def point_remarks(point: Point, *, is_agreement: bool) -> list[str]:
    remarks = {
        _("reached only after a round"): point.after_round,
        _("checked only for those quoted"): point.overclaimed,
        _("no longer counts as an agreement"): is_agreement and not point.is_agreed,
    }
    return [remark for remark, applies in remarks.items() if applies]


def amendments_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """Only what the seats' replies changed, for a medium that cannot edit what it has shown."""
    synthesis = view.synthesis(draft)
    writer = SynthesisWriter(view.table.as_shown(draft), style, synthesis)
    lines = [writer.statement(each) for each in disputed_statements(synthesis)]
    lines += [
        _("Left out by the Host: {objection}").format(objection=writer.credit(each.objection))
        for each in synthesis.confirmations
        if each.objection
    ]
    return "\n".join(f"- {line}" for line in lines)


def synthesis_under_letters(table: PublicRoundtable, synthesis: Synthesis) -> str:
    """For the seats: blind again, and without the team's positions or any person's words."""
    return "\n\n".join(SynthesisWriter(table, _PLAIN, synthesis, blind=True).parts(positions=[]))


def statement_under_letters(table: PublicRoundtable, statement: Statement, label: str) -> str:
    """One statement on one line, for the seat that it credits."""
    if isinstance(statement, Point):
        own = tuple(quotation for quotation in statement.support if quotation.label == label)
        statement = statement.model_copy(update={"support": own})
    return " ".join(SynthesisWriter(table, _PLAIN, None, blind=True).statement(statement).split())


@dataclass(frozen=True)
class SynthesisWriter:
    """Writes the parts of a synthesis in full. `short_synthesis` varies it for the thread."""

    table: PublicRoundtable
    style: Style
    synthesis: Synthesis | None  # None when a single statement is written.
    blind: bool = False

    def parts(self, positions: Sequence[Position]) -> list[str]:
        synthesis = self.synthesis
        assert synthesis
        verdicts, left_out = self._verdicts(synthesis, positions), self._objections(synthesis)
        if synthesis.prose is not None:
            return [*verdicts, *self._prose(synthesis.prose), *left_out]
        none = self._none_found(synthesis)
        agreements = [self._point(each, is_agreement=True) for each in synthesis.agreements]
        questions = [f"- {self._host(each)}" for each in synthesis.open_questions]
        return [
            *verdicts,
            *self._part("Changed Positions", [f"- {self._change(each)}" for each in synthesis.changes]),
            *self._part("Points of Agreement", agreements or [none]),
            *self._part("Points of Divergence", [*map(self._divergence, synthesis.divergences)] or [none]),
            *self._part("Raised by One Seat", [*map(self._point, synthesis.lone_points)]),
            *left_out,
            *self._part(
                N_("Where a Seat May Have Misread a Source"), [*map(self._misreading, synthesis.misreadings)]
            ),
            *self._part("Open Questions", questions or [_("None.")]),
            *self._part("Recommended Decision Path", self._path(synthesis)),
        ]

    def statement(self, statement: Statement) -> str:
        match statement:
            case Verdict():
                return labelled(self._title("Verdicts"), self._verdict(statement))
            case Change():
                return labelled(self._title("Changed Positions"), self._change(statement))
            case Point():
                return self._side(statement)
            case HostText():
                return self._host(statement)
        raise TypeError(type(statement))

    def _part(self, heading: str, lines: list[str]) -> list[str]:
        return [self.style.heading(self._title(heading)), "\n".join(lines)] if lines else []

    def _title(self, english: str) -> str:
        return self.style.inline(_(self.synthesis.heading(english) if self.synthesis else english))

    def _verdicts(self, synthesis: Synthesis, positions: Sequence[Position]) -> list[str]:
        team = (
            (
                _("**{name}** (team, changed after the reveal): {view}")
                if each.changed_after_reveal
                else _("**{name}** (team): {view}")
            ).format(name=self._text(each.by.name), view=self.style.typed(each.view))
            for each in positions
        )
        return self._part(
            "Verdicts", [f"- {line}" for line in (*map(self._verdict, synthesis.verdicts), *team)]
        )

    def _objections(self, synthesis: Synthesis) -> list[str]:
        lines = [f"- {self.credit(each.objection)}" for each in synthesis.confirmations if each.objection]
        return self._part(N_("Objections That the Host Left Out"), lines)

    def _none_found(self, synthesis: Synthesis) -> str:
        return (
            _("None that could be checked.") if synthesis.dropped or synthesis.missing else _("None found.")
        )

    def _path(self, synthesis: Synthesis) -> list[str]:
        path = [self._host(synthesis.recommendation) or _("The Host gave none.")]
        if synthesis.uncertainty:
            path.append(
                f"\n*{with_colon(self._title('Main uncertainty'))}* {self._host(synthesis.uncertainty)}"
            )
        return path

    def _prose(self, prose: HostText) -> list[str]:
        warning = _(
            "**Unchecked.** The Host did not keep the form. This is its own reading, and none of it was checked."
        )
        text = blinding.with_letters(self.table, prose.text) if self.blind else prose.text
        return [warning + self._remarks(prose), self.style.block(text) if text else _("The Host gave none.")]

    def _verdict(self, verdict: Verdict) -> str:
        said, remarks = verdict.said, []
        line = labelled(self._verdict_label(said), self._paraphrase(verdict.paraphrase) + self._quote(said))
        if any(turn.label == said.label and turn.round > said.round for turn in self.table.answered):
            remarks.append(_("from round {round}, not its latest reply").format(round=said.round))
        line += self._remarks(verdict, *remarks)
        changes = self.synthesis.changes if self.synthesis else ()
        if verdict.first and not any(each.before == verdict.first for each in changes):
            line += f"\n  - {self._first_verdict(verdict.first)}"
        unseen = () if self.blind else verdict.unseen_rounds
        return "\n  - ".join([line, *map(self._unseen, unseen)])

    def _first_verdict(self, first: Quotation) -> str:
        return _("In round {round}: {words}").format(round=first.round, words=self._quote(first))

    def _verdict_label(self, said: Quotation) -> str:
        return f"**{self._text(f'@{said.label}')}**"

    def _unseen(self, number: int) -> str:
        later = self.table.rounds[number - 1]
        name = self._text((later.by or self.table.asker).name)
        if len(later.words) > MAX_REPEATED_WORDS_CHARS:
            return _("It never saw what {name} wrote in round {round}.").format(name=name, round=number)
        sentence = _("It never saw what {name} wrote in round {round}: {words}")
        return sentence.format(name=name, round=number, words=self.style.typed(later.words))

    def _change(self, change: Change) -> str:
        seat, after = self._verdict_label(change.after), self._quote(change.after)
        if change.before is None:
            return labelled(seat, self._paraphrase(change.paraphrase) + after)
        line = _("{seat}: before, {before} In round {round}, {after}").format(
            seat=seat, before=self._quote(change.before), round=change.after.round, after=after
        )
        if change.reason:
            line += " " + _("Its reason: {words}").format(words=self._quote(change.reason))
        return line + self._remarks(change)

    def _paraphrase(self, text: str) -> str:
        return _("in the Host's words, {text}").format(text=self._text(text)) + " " if text else ""

    def _point(self, point: Point, *, is_agreement: bool = False) -> str:
        line = f"- {self._host(point.text)}{self._point_remarks(point, is_agreement)}"
        return "\n  - ".join([line, *map(self.credit, point.support)])

    def _point_remarks(self, point: Point, is_agreement: bool) -> str:
        return self._remarks(point, *point_remarks(point, is_agreement=is_agreement))

    def _side(self, side: Point) -> str:
        return f"{self._claim(side)} ({clauses(map(self.credit, side.support))}){self._remarks(side)}"

    def _claim(self, side: Point) -> str:
        line = self._host(side.text)
        if side.evidence:
            line = with_full_stop(line) if side.text.text[-1:].isalnum() else line
            line += " " + _("*Evidence:* {text}").format(text=self._host(side.evidence))
        return line

    def _divergence(self, divergence: Divergence) -> str:
        lines = [
            f"- **{self._host(divergence.topic) or _('They differ')}**",
            *map(self._side, divergence.sides),
        ]
        if number := divergence.sides_dropped:
            sentence = ngettext(
                "{number} side not shown: no quotation bore the Host out.",
                "{number} sides not shown: no quotation bore the Host out.",
                number,
            )
            lines.append(f"*{sentence.format(number=number)}*")
        if divergence.settle:
            lines.append(
                f"*{with_colon(self._title('What would settle it'))}* {self._host(divergence.settle)}"
            )
        return "\n  - ".join(lines)

    def _misreading(self, misreading: Misreading) -> str:
        name, words = (
            self.style.inline(source_name(misreading.source.source)),
            self.style.inline(misreading.source.text),
        )
        return f"{self._point(misreading.point)}\n  - {labelled(name, in_quotes(words))}"

    def credit(self, quotation: Quotation) -> str:
        """A quotation under its seat's name."""
        return labelled(self._speaker(quotation), self._quote(quotation))

    def _speaker(self, quotation: Quotation) -> str:
        """The seat's name, and the round if the quotation is from before the seat's latest verdict."""
        seat = self._text(f"@{quotation.label}")
        if self._predates_verdict(quotation):
            return _("{seat}, in round {round}").format(seat=seat, round=quotation.round)
        return seat

    def _predates_verdict(self, quotation: Quotation) -> bool:
        verdicts = self.synthesis.verdicts if self.synthesis else ()
        return any(
            v.first and v.said.label == quotation.label and v.said.round > quotation.round for v in verdicts
        )

    def _quote(self, quotation: Quotation) -> str:
        return self._linked(self._quoted_text(quotation), quotation) + self._letter_key(quotation)

    def _quoted_text(self, quotation: Quotation) -> str:
        text = quotation.text
        if self.blind:
            text = blinding.masked(self.table, self.table.turns[quotation.turn], text)
        return in_quotes(self.style.inline(text)) if text else _("a passage too long to repeat here")

    def _linked(self, markdown: str, quotation: Quotation) -> str:
        address = self.style.address(quotation)
        return f"[{markdown}]({address})" if address else markdown

    def _letter_key(self, quotation: Quotation) -> str:
        key = "" if self.blind else letter_key(quotation.letters)
        return f" ({self._text(key)})" if key else ""

    def _remarks(self, statement: Statement, *others: str) -> str:
        dispute = dispute_remark(statement.disputed_by)
        marks = [f" **({self._text(dispute)})**"] if dispute else []
        return "".join([*marks, *(f" *({self._text(remark)})*" for remark in others)])

    def _host(self, words: HostText) -> str:
        if self.blind and words.letters:
            words = words.model_copy(update={"letters": {}})
        return self._text(str(words))

    def _text(self, text: str) -> str:
        return self.style.inline(blinding.with_letters(self.table, text) if self.blind else text)
