"""A synthesis as markdown, in the same words for the thread, the record and the terminal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.quotations import HostText, Quotation, Statement, dispute_remark, with_remarks
from bot.core.domain.team import Position, standing_positions
from bot.core.i18n import _
from bot.core.prompts import blinding
from bot.core.punctuation import clauses, labelled, with_colon, with_full_stop
from bot.core.render.outline import Claim, Item, Outline, Section, dropped_sides, quoted_words
from bot.core.render.phrases import quotation_remark, sentences
from bot.core.stored_text import source_name
from bot.core.synthesis.gaps import missing_from
from bot.core.synthesis.schema import Change, Divergence, Point, Synthesis, Verdict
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
    parts = SynthesisWriter(table, style, synthesis, view).parts(standing_positions(table.positions))
    return after_missing(view, draft, style, parts)


def after_missing(view: PublicView, draft: Draft, style: Style, parts: list[str]) -> str:
    missing = style.inline(sentences(missing_from(view, draft)))
    return "\n\n".join([f"**{missing}**", *parts] if missing else parts)


def amendments_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """Only what the seats' replies changed, for a medium that cannot edit what it has shown."""
    synthesis = view.synthesis(draft)
    writer = SynthesisWriter(view.table.as_shown(draft), style, synthesis, view)
    lines = [writer.statement(each) for each in disputed_statements(synthesis)]
    lines += [
        _("Left out by the Host: {objection}").format(objection=writer.credit(each.objection))
        for each in synthesis.confirmations
        if each.objection
    ]
    return "\n".join(f"- {line}" for line in lines)


def synthesis_under_letters(table: PublicRoundtable, synthesis: Synthesis) -> str:
    """For the seats: blind again, and without the team's positions or any person's words."""
    return "\n\n".join(SynthesisWriter(table, _PLAIN, synthesis).parts(positions=[]))


def statement_under_letters(table: PublicRoundtable, statement: Statement, label: str) -> str:
    """One statement on one line, for the seat that it credits."""
    if isinstance(statement, Point):
        own = tuple(quotation for quotation in statement.support if quotation.label == label)
        statement = statement.model_copy(update={"support": own})
    return " ".join(SynthesisWriter(table, _PLAIN, None).statement(statement).split())


@dataclass(frozen=True)
class SynthesisWriter:
    """Writes the parts of a synthesis in full. `short_synthesis` varies it for the thread."""

    table: PublicRoundtable
    style: Style
    synthesis: Synthesis | None  # None when a single statement is written.
    view: PublicView | None = None  # None for the seats, who read it blind.

    @property
    def blind(self) -> bool:
        return self.view is None

    def parts(self, positions: Sequence[Position]) -> list[str]:
        assert self.synthesis
        outline = Outline(self.synthesis, positions)
        if (prose := self.synthesis.prose) is None:
            return self._arranged(outline, self._path(self.synthesis))
        # The checked verdicts go before the Host's unchecked prose.
        return [*self._sections(outline.verdicts), *self._prose(prose), *self._sections(outline.objections)]

    def _arranged(self, outline: Outline, path: list[str]) -> list[str]:
        questions = replace(outline.questions, if_empty=_("None."))
        return [
            *self._sections(outline.verdicts, outline.changes, outline.agreements, outline.divergences),
            *self._sections(outline.lone_points, outline.objections, outline.misreadings, questions),
            *path,
        ]

    def statement(self, statement: Statement) -> str:
        if isinstance(statement, Verdict | Change):
            title = "Verdicts" if isinstance(statement, Verdict) else "Changed Positions"
            return labelled(self._title(title), self._item(statement))
        assert isinstance(statement, Point | HostText)
        return self._side(statement) if isinstance(statement, Point) else self._host(statement)

    def _sections(self, *sections: Section) -> Iterator[str]:
        for section in sections:
            if body := "\n".join(f"- {self._item(each)}" for each in section.items) or section.if_empty:
                yield from (self.style.heading(self._title(section.heading)), body)

    def _item(self, item: Item) -> str:
        match item:
            case Verdict():
                return self._verdict(item)
            case Position():
                return self._position(item)
            case Change():
                return self._change(item)
            case Claim():
                return self._claim(item)
            case Divergence():
                return self._divergence(item)
        return self.credit(item) if isinstance(item, Quotation) else self._host(item)

    def _title(self, english: str) -> str:
        return self.style.inline(_(self.synthesis.heading(english) if self.synthesis else english))

    def _position(self, position: Position) -> str:
        line = _("**{name}** (team): {view}")
        if position.changed_after_reveal:
            line = _("**{name}** (team, changed after the reveal): {view}")
        return line.format(name=self._text(position.by.name), view=self.style.typed(position.view))

    def _path(self, synthesis: Synthesis) -> list[str]:
        title = self.style.heading(self._title("Recommended Decision Path"))
        doubts = [self._titled("Main uncertainty", synthesis.uncertainty)] if synthesis.uncertainty else []
        return [title, self._host(synthesis.recommendation) or _("The Host gave none."), *doubts]

    def _titled(self, english: str, words: HostText) -> str:
        return f"*{with_colon(self._title(english))}* {self._host(words)}"

    def _prose(self, prose: HostText) -> list[str]:
        warning = _(
            "**Unchecked.** The Host did not keep the form. This is its own reading, and none of it was checked."
        )
        text = blinding.with_letters(self.table, prose.text) if self.blind else prose.text
        warning += self._remarks(prose, *prose.omissions)
        return [warning, self.style.block(text) if text else _("The Host gave none.")]

    def _verdict(self, verdict: Verdict) -> str:
        said, remarks = verdict.said, [verdict.origin_remark] if verdict.origin_remark else []
        words = self._paraphrase(verdict.paraphrase) + self._quote(said)
        line = labelled(
            self._verdict_label(said), _("no verdict found") if verdict.origin == "none" else words
        )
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

    def _claim(self, claim: Claim) -> str:
        lines = self._point(claim.point, self._remarks(claim.point, *claim.remarks))
        if claim.source:
            name = self.style.inline(source_name(claim.source.source))
            lines.append(labelled(name, quoted_words(claim.source.text, self.style.inline)))
        return "\n  - ".join(lines)

    def _point(self, point: Point, remarks: str) -> list[str]:
        return [self._host(point.text) + remarks, *map(self.credit, point.support)]

    def _side(self, side: Point) -> str:
        line = self._host(side.text)
        if side.evidence:
            line = with_full_stop(line) if side.text.text[-1:].isalnum() else line
            line += " " + _("*Evidence:* {text}").format(text=self._host(side.evidence))
        return f"{line} ({self._support(side)}){self._remarks(side)}"

    def _support(self, point: Point) -> str:
        return clauses(map(self.credit, point.support))

    def _divergence(self, divergence: Divergence) -> str:
        topic = self._host(divergence.topic) or _("They differ")
        lines = [f"**{topic}**", *map(self._side, divergence.sides)]
        if divergence.sides_dropped:
            lines.append(f"*{dropped_sides(divergence.sides_dropped)}*")
        if divergence.settle:
            lines.append(self._titled("What would settle it", divergence.settle))
        return "\n  - ".join(lines)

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
        changed = (each.said for each in self.synthesis.verdicts if each.first) if self.synthesis else ()
        return any(said.label == quotation.label and said.round > quotation.round for said in changed)

    def _quote(self, quotation: Quotation, *, linked: bool = True) -> str:
        text, remark = quotation.text, quotation_remark(self.view, quotation) if self.view else ""
        if self.blind:
            text = blinding.masked(self.table, self.table.turns[quotation.turn], text)
        words = quoted_words(text, self.style.inline)
        return with_remarks(self._linked(words, quotation) if linked else words, self.style.inline(remark))

    def _linked(self, markdown: str, quotation: Quotation) -> str:
        address = self.style.address(quotation)
        return f"[{markdown}]({address})" if address else markdown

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
