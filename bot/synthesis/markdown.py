"""A synthesis as markdown: in full for the record and the terminal, and in short for the thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from bot.core.formatting import clauses, labelled, listing, with_colon, with_full_stop
from bot.core.i18n import N_, _, ngettext
from bot.core.notice import Notice
from bot.options import wording as options
from bot.options.choices import Option, considered_options
from bot.options.models import Assessment
from bot.positions.models import Position, standing_positions
from bot.positions.wording import reveal_remark, stance
from bot.synthesis.gaps import missing_from
from bot.synthesis.models import Change, Divergence, Draft, Misreading, Synthesis, Verdict
from bot.synthesis.outline import Item, Outline, Section, dropped_sides, quoted_words, remarks_on
from bot.table import blinding
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address, HostText, Point, Quotation, Statement, dispute_remark, with_remarks
from bot.table.wording import quotation_remark
from bot.text.typed import typed_line
from bot.text.unicode_pattern import UnicodePattern

MAX_REPEATED_WORDS_CHARS = 200  # Longer words of a person are referred to, because a cut could mislead.

MAX_WORDS = 270  # With its heading and its small print, a synthesis is then about 300 words.
CHARS_PER_WORD = 2  # In Chinese and Japanese, which put no spaces between words.

_UNSPACED = UnicodePattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")


@dataclass(frozen=True)
class Style:
    """How one medium makes text inert, heads a part, and links a quotation to where it was said."""

    inline: Callable[[str], str]
    block: Callable[[str], str] = str
    heading: Callable[[str], str] = str
    address: Address = lambda quotation: None
    typed: Callable[[str], str] = typed_line  # For a person's words within a line.

    def linked(self, markdown: str, quotation: Quotation) -> str:
        address = self.address(quotation)
        return f"[{markdown}]({address})" if address else markdown

    def remarks(self, *remarks: str) -> str:
        """Each that is not empty, in italics and brackets, to follow a line."""
        return "".join(f" *({self.inline(remark)})*" for remark in remarks if remark)


_PLAIN = Style(inline=str, heading=lambda text: f"{text}:")


def synthesis_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """A synthesis that has been shown, with what is missing from it first."""
    parts = _Writer(view.table.as_shown(draft), view.synthesis(draft), style, view).parts()
    return _paragraphs(missing_list(missing_from(view, draft), style.inline), *parts)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def missing_list(missing: Iterable[Notice], inline: Callable[[str], str]) -> str:
    return _bullets(f"⚠️ {inline(str(each))}" for each in missing)


def amendments_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """Only what the seats' replies changed, for a medium that cannot edit what it has shown."""
    synthesis = view.synthesis(draft)
    writer = _Writer(view.table.as_shown(draft), synthesis, style, view)
    named = {each.label for each in synthesis.confirmations if each.verdict}
    verdicts = [each for each in synthesis.verdicts if each.said.label in named]
    return _bullets(map(writer.statement, (*verdicts, *synthesis.disputed)))


def synthesis_under_letters(table: PublicRoundtable, synthesis: Synthesis) -> str:
    """For the seats: blind again, and without the team's positions or any person's words."""
    return _paragraphs(*_Writer(table, synthesis).parts())


def statement_under_letters(
    table: PublicRoundtable, synthesis: Synthesis, statement: Statement, label: str
) -> str:
    """One statement on one line, for the seat that it credits."""
    # What it stands under, where it would mean something else without that.
    subjects = [("An assumption", each) for each in synthesis.assumptions]
    subjects += [(each.topic.text, side) for each in synthesis.divergences for side in each.sides]
    subject = next((subject for subject, point in subjects if point is statement), "")
    if isinstance(statement, Point):
        own = tuple(quotation for quotation in statement.support if quotation.label == label)
        statement = statement.model_copy(update={"support": own})
    line = _Writer(table, Synthesis(host=synthesis.host)).statement(statement)  # It refers to no other.
    return " ".join((labelled(blinding.with_letters(table, subject), line) if subject else line).split())


@dataclass(frozen=True)
class _Writer:
    """Writes the parts of a synthesis in full. `_ShortWriter` varies it for the thread."""

    table: PublicRoundtable
    synthesis: Synthesis
    style: Style = _PLAIN
    view: PublicView | None = None  # None for the seats, who read it blind.
    links_labels: ClassVar[bool] = False  # The link is on a quotation's label, and not on its words.

    @property
    def blind(self) -> bool:
        return self.view is None

    def parts(self) -> list[str]:
        outline = Outline(self.synthesis, [] if self.blind else standing_positions(self.table.positions))
        if (prose := self.synthesis.prose) is not None:  # What code has checked goes before it.
            checked = self._sections(outline.verdicts), self._comparison()
            return [*checked, self._prose(prose), self._sections(outline.objections)]
        arranged, questions = self._arranged(outline), self._sections(outline.questions)
        return [questions, *arranged] if self.synthesis.needs_answers else [*arranged, questions]

    def _arranged(self, outline: Outline) -> list[str]:
        return [
            self._sections(outline.verdicts, outline.changes),
            self._comparison(),
            self._sections(outline.agreements, outline.divergences, outline.lone_points),
            self._sections(outline.objections, outline.misreadings, outline.assumptions),
            self._path(),
        ]

    def _sections(self, *sections: Section) -> str:
        bodies = ((each.heading, _bullets(map(self._item, each.items)) or each.if_empty) for each in sections)
        return _paragraphs(*(self._headed(heading, body) for heading, body in bodies if body))

    def _headed(self, english: str, *paragraphs: str) -> str:
        return _paragraphs(self.style.heading(self._title(english)), *paragraphs)

    def _title(self, english: str) -> str:
        return self.style.inline(_(self.synthesis.heading(english)))

    def _path(self) -> str:
        advice = self._host(self.synthesis.recommendation) or _("The Host gave none.")
        doubt = self._titled(N_("Main uncertainty"), self.synthesis.uncertainty)
        return self._headed("Recommended Decision Path", advice, doubt)

    def _titled(self, english: str, words: HostText) -> str:
        return f"*{with_colon(self._title(english))}* {self._host(words)}" if words else ""

    def _prose(self, prose: HostText) -> str:
        warning = _(
            "**Unchecked.** The Host did not keep the form. This is its own reading, and none of it was checked."
        )
        text = self._blinded(prose.text)
        warning += self._remarks(prose, *prose.omissions)
        return _paragraphs(warning, self.style.block(text) if text else _("The Host gave none."))

    def _comparison(self) -> str:
        """Code knows who chose what, so that is shown even if the Host compared nothing."""
        if not (considered := considered_options(self.table, self.synthesis)):
            return ""
        choices = options.choice_lines(self.table, with_options=not self.synthesis.comparison)
        lines = [labelled(f"**{self._text(choice)}**", self._text(seats)) for choice, seats in choices]
        grid = self._grid(considered) if self.synthesis.comparison else ""
        return self._headed(options.heading(self.table), grid, _bullets([*lines, *self._below_grid()]))

    def _grid(self, considered: list[Option]) -> str:
        return options.comparison_grid(self.table, considered, self._text, self._with_names)

    def _below_grid(self) -> list[str]:
        return [
            labelled(self._text(each.subject), self._support(each)) + self._remarks(each)
            for each in self.synthesis.comparison
        ]

    def statement(self, statement: Statement) -> str:
        """A statement outside its section."""
        if isinstance(statement, Verdict | Change):
            title = "Verdicts" if isinstance(statement, Verdict) else "Changed Positions"
            return labelled(self._title(title), self._item(statement))
        if isinstance(statement, Assessment):
            return labelled(self._text(statement.subject), self._side(statement))
        assert isinstance(statement, Point | HostText)
        return self._side(statement) if isinstance(statement, Point) else self._host(statement)

    def _item(self, item: Item) -> str:
        return "\n  - ".join(filter(None, self._lines(item)))

    def _lines(self, item: Item) -> list[str]:
        """An item's own line, and those that stand under it."""
        match item:
            case Verdict():
                return self._verdict(item)
            case Position():
                return [self._position(item)]
            case Change():
                return [self._change(item)]
            case Point():
                return self._point(item)
            case Misreading(point=point, source=source):
                words = quoted_words(source.text, self.style.inline)
                return [*self._point(point), labelled(self.style.inline(str(source.source)), words)]
            case Divergence():
                topic = self._host(item.topic) or _("They differ")
                dropped = f"*{dropped_sides(item.sides_dropped)}*" if item.sides_dropped else ""
                test = self._titled("What would settle it", item.settle)
                return [f"**{topic}**", *map(self._side, item.sides), dropped, test]
        return [self._credit(item) if isinstance(item, Quotation) else self._host(item)]

    def _position(self, position: Position) -> str:
        line = _("**{name}** (team): {view}")
        if remark := reveal_remark(self.table, position):
            line = _("**{name}** (team, {remark}): {view}")
        name, view = self._text(position.by.name), self.style.typed(stance(position))
        return line.format(name=name, remark=remark, view=view)

    def _verdict(self, verdict: Verdict) -> list[str]:
        said, remarks = verdict.said, [verdict.origin_remark]
        words = self._paraphrase(verdict.paraphrase) + self._quote(said)
        line = labelled(self._seat(said), _("no verdict found") if verdict.origin == "none" else words)
        if any(turn.label == said.label and turn.round > said.round for turn in self.table.answered):
            remarks.append(_("from round {round}, not its latest reply").format(round=said.round))
        lines = [line + self._remarks(verdict, *remarks)]
        if (first := verdict.first) and not any(each.before == first for each in self.synthesis.changes):
            lines.append(self._introduced(_("In round {round}").format(round=first.round), first))
        return lines if self.blind else [*lines, *map(self._unseen, verdict.unseen_rounds)]

    def _unseen(self, number: int) -> str:
        later = self.table.rounds[number - 1]
        name = self._text((later.by or self.table.asker).name)
        if len(later.words) > MAX_REPEATED_WORDS_CHARS:
            return _("It never saw what {name} wrote in round {round}.").format(name=name, round=number)
        sentence = _("It never saw what {name} wrote in round {round}: {words}")
        return sentence.format(name=name, round=number, words=self.style.typed(later.words))

    def _change(self, change: Change) -> str:
        seat, after = self._seat(change.after), self._quote(change.after)
        if change.before is None:
            return labelled(seat, self._paraphrase(change.paraphrase) + after) + self._remarks(change)
        line = _("{seat}: before, {before} In round {round}, {after}").format(
            seat=seat, before=self._quote(change.before), round=change.after.round, after=after
        )
        if change.reason:
            line += " " + _("Its reason: {words}").format(words=self._quote(change.reason))
        return line + self._remarks(change)

    def _paraphrase(self, text: str) -> str:
        return _("in the Host's words, {text}").format(text=self._text(text)) + " " if text else ""

    def _point(self, point: Point) -> list[str]:
        remarks = self._remarks(point, *remarks_on(point, self.synthesis))
        return [self._host(point.text) + remarks, *map(self._credit, point.support)]

    def _with_names(self, point: Point) -> str:
        """A point with a linked name in place of each quotation."""
        remarks = self._remarks(point, *remarks_on(point, self.synthesis))
        return f"{self._host(point.text)} ({self._credited(point)}){remarks}"

    def _side(self, side: Point) -> str:
        line = self._host(side.text)
        if side.evidence:
            line = with_full_stop(line) if side.text.text[-1:].isalnum() else line
            line += " " + _("*Evidence:* {text}").format(text=self._host(side.evidence))
        return f"{line} ({self._support(side)}){self._remarks(side)}"

    def _support(self, point: Point) -> str:
        return clauses(map(self._credit, point.support))

    def _credited(self, point: Point) -> str:
        """The credited seats, each linked to the message that holds its quotation."""
        by_round: dict[int, dict[str, str]] = {}  # Round 0 holds those that no later verdict overtook.
        for each in point.support:
            names = by_round.setdefault(each.round if self._predates_verdict(each) else 0, {})
            names.setdefault(each.label, self.style.linked(self._text(f"@{each.label}"), each))
        groups = ((number, ", ".join(names.values())) for number, names in sorted(by_round.items()))
        return clauses(
            _("round {round}: {seats}").format(round=number, seats=seats) if number else seats
            for number, seats in groups
        )

    def _credit(self, quotation: Quotation) -> str:
        """A quotation under its seat's name, and its round if it is from before the seat's latest verdict."""
        seat = self._text(f"@{quotation.label}")
        if self._predates_verdict(quotation):
            seat = _("{seat}, in round {round}").format(seat=seat, round=quotation.round)
        return self._introduced(seat, quotation)

    def _predates_verdict(self, quotation: Quotation) -> bool:
        changed = (each.said for each in self.synthesis.verdicts if each.first)
        return any(said.label == quotation.label and said.round > quotation.round for said in changed)

    def _introduced(self, label: str, quotation: Quotation) -> str:
        return labelled(self._label(label, quotation), self._quote(quotation))

    def _seat(self, said: Quotation) -> str:
        return f"**{self._label(self._text(f'@{said.label}'), said)}**"

    def _label(self, markdown: str, quotation: Quotation) -> str:
        return self.style.linked(markdown, quotation) if self.links_labels else markdown

    def _quote(self, quotation: Quotation) -> str:
        text, remark = quotation.text, quotation_remark(self.view, quotation) if self.view else ""
        if self.blind:
            text = blinding.masked(self.table, self.table.turns[quotation.turn], text)
        words = quoted_words(text, self.style.inline)
        if not (self.links_labels and text):
            words = self.style.linked(words, quotation)
        return with_remarks(words, self.style.inline(remark))

    def _remarks(self, statement: Statement, *others: str) -> str:
        dispute = dispute_remark(statement.disputed_by)
        mark = f" **({self._text(dispute)})**" if dispute else ""
        return mark + self.style.remarks(*map(self._blinded, others))

    def _host(self, words: HostText) -> str:
        if self.blind and words.letters:
            words = words.model_copy(update={"letters": {}})
        return self._text(str(words))

    def _text(self, text: str) -> str:
        return self.style.inline(self._blinded(text))

    def _blinded(self, text: str) -> str:
        return blinding.with_letters(self.table, text) if self.blind else text


def short_synthesis_markdown(view: PublicView, draft: Draft, style: Style) -> str:
    """The fullest form that keeps within `MAX_WORDS`, or else the shortest.

    It is for skimming: the result first, and a linked name in place of each supporting quotation. A long one
    leaves details out, and says which. It never leaves out what is missing, a verdict, a side of a divergence,
    a point that one seat raised, an objection or anything that a seat disputes.
    """
    table, missing = view.table.as_shown(draft), missing_list(missing_from(view, draft), style.inline)
    whole = shorter = view.synthesis(draft)
    for cut in ({}, *_cuts(whole)):
        shorter = shorter.model_copy(update=cut)
        parts = _ShortWriter(table, shorter, style, view).parts()
        if omitted := _omitted(whole, shorter):
            parts.append(f"*{_('Show quotations adds {details}.').format(details=omitted)}*")
        if _word_count(text := _paragraphs(missing, *parts)) <= MAX_WORDS:
            break
    return text


def _word_count(text: str) -> int:
    """A table is looked at more than read, so it takes no room from the other parts."""
    text = "\n".join(line for line in text.split("\n") if not line.startswith("|"))
    rest = _UNSPACED.sub("", text)
    return len(rest.split()) + (len(text) - len(rest)) // CHARS_PER_WORD


def _cuts(synthesis: Synthesis) -> Iterator[dict[str, Sequence[object]]]:
    """Each kind of detail that may be left out, in turn, as the field that is left without it."""
    divergences = [_without_evidence(each) for each in synthesis.divergences]
    yield {"divergences": divergences}
    later = [each.model_copy(update={"settle": _if_disputed(each.settle)}) for each in divergences[1:]]
    yield {"divergences": [*divergences[:1], *later]}
    main = next((each for each in synthesis.agreements if each.is_agreed), None)
    yield {"agreements": _only(main, synthesis.agreements)}
    if not synthesis.needs_answers:
        yield {"open_questions": [each for each in synthesis.open_questions if each.disputed_by]}
    main = synthesis.shared_premise or next(iter(synthesis.assumptions), None)
    yield {"assumptions": _only(main, synthesis.assumptions)}


def _only(main: Point | None, points: Sequence[Point]) -> list[Point]:
    """The main point, and any that a seat disputes."""
    return [each for each in points if each is main or each.disputed_by or each.text.disputed_by]


def _without_evidence(divergence: Divergence) -> Divergence:
    sides = (side.model_copy(update={"evidence": _if_disputed(side.evidence)}) for side in divergence.sides)
    return divergence.model_copy(update={"sides": tuple(sides)})


def _if_disputed(words: HostText) -> HostText:
    return words if words.disputed_by else HostText()


def _omitted(whole: Synthesis, shorter: Synthesis) -> str:
    pairs = list(zip(whole.divergences, shorter.divergences, strict=True))
    tests = sum(long.settle != short.settle for long, short in pairs)
    agreements = len(whole.agreements) - len(shorter.agreements)
    assumptions = len(whole.assumptions) - len(shorter.assumptions)
    questions = len(whole.open_questions) - len(shorter.open_questions)
    counts = {
        _("the evidence"): sum(long.sides != short.sides for long, short in pairs),
        ngettext("{number} more test", "{number} more tests", tests): tests,
        ngettext("{number} more agreement", "{number} more agreements", agreements): agreements,
        ngettext("{number} more assumption", "{number} more assumptions", assumptions): assumptions,
        ngettext("{number} open question", "{number} open questions", questions): questions,
    }
    return listing(detail.format(number=number) for detail, number in counts.items() if number)


class _ShortWriter(_Writer):
    links_labels = True  # A sentence reads better in black than as one long link.

    def _title(self, english: str) -> str:
        """The same short titles as in the channel message, unless the Host had to translate the headings."""
        short = {
            "Recommended Decision Path": _("Recommendation"),
            "Points of Divergence": _("Divergence"),
            "Points of Agreement": _("Agreement"),
        }
        is_translated = english in self.synthesis.headings
        return short[english] if english in short and not is_translated else super()._title(english)

    def _arranged(self, outline: Outline) -> list[str]:
        other_changes = [each for each in self.synthesis.changes if each not in self._changes_of_verdict]
        changes = replace(outline.changes, items=other_changes)
        return [
            self._path(),
            self._sections(outline.verdicts),
            self._comparison(),
            self._sections(outline.divergences, changes, outline.objections, outline.agreements),
            self._sections(outline.lone_points, outline.misreadings, outline.assumptions),
        ]

    def _grid(self, considered: list[Option]) -> str:
        """Nobody asked for a table of the Host's own options, so the thread only names them."""
        if self.table.options or self.table.criteria:
            return super()._grid(considered)
        return self._text(options.BETWEEN.join(each.name for each in considered))

    def _below_grid(self) -> list[str]:
        disputed = (self.statement(each) for each in self.synthesis.comparison if each.disputed_by)
        return [] if self.table.options or self.table.criteria else list(disputed)

    @property
    def _changes_of_verdict(self) -> list[Change]:
        """The changes that led to a present verdict, and so are shown under it."""
        present = [verdict.said for verdict in self.synthesis.verdicts]
        return [each for each in self.synthesis.changes if each.before and each.after in present]

    def _verdict(self, verdict: Verdict) -> list[str]:
        lines = super()._verdict(verdict)
        for change in self._changes_of_verdict:
            if change.before and change.after == verdict.said:
                line = self._introduced(_("Changed from"), change.before)
                reason = self.style.linked(_("why"), change.reason) if change.reason else ""
                lines.append(with_remarks(line, reason) + self._remarks(change))
        return lines

    def _point(self, point: Point) -> list[str]:
        return [self._with_names(point)]

    def _support(self, point: Point) -> str:
        return self._credited(point)
