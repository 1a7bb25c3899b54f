"""The outline of a roundtable's result, in markdown. The record opens with one page of it, and an ADR has it whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from bot.core.formatting import calendar_day, clauses, labelled, listing, with_colon
from bot.core.i18n import _, ngettext
from bot.decisions.rules import standing_or_blank
from bot.decisions.wording import link_facts, rating_label
from bot.objections.models import Objection
from bot.objections.wording import item_markdown
from bot.options.choices import considered_options
from bot.options.wording import BETWEEN
from bot.positions.wording import everyones_choices, holder, stance
from bot.sources.models import Source
from bot.synthesis.gaps import gaps, missing_from
from bot.synthesis.markdown import Style, missing_list
from bot.synthesis.outline import quoted_words
from bot.synthesis.wording import Standing, standings
from bot.table.public_view import PublicView
from bot.table.quotations import with_remarks
from bot.table.wording import OUTDATED, panel_kind, right_of_reply
from bot.text.markdown import fact_lines, inline, link
from bot.text.plain_text import one_line
from bot.text.quotes import word_count
from bot.text.sentences import sentence_spans
from bot.text.typed import typed_block, typed_line

PAGE_WORDS = 400
OPENING_CHARS = 300
LEFT_OUT = "(…)"  # Square brackets are markup, and would put the words around them into a code span.


@dataclass(frozen=True, eq=False)
class Passage:
    """A paragraph or a list item. `short` is what stands in its place on a full page, and may be nothing."""

    whole: str
    short: str


@dataclass(frozen=True, eq=False)
class Part:
    """A part with no text is not shown."""

    title: str = ""
    passages: Sequence[Passage] = ()
    section: str = ""  # The section of the record that has it whole, by its English name.
    is_list: bool = False

    def body(self, texts: Iterable[str] | None = None) -> str:
        """Its passages, or these texts in their place."""
        texts = (each.whole for each in self.passages) if texts is None else texts
        return ("\n" if self.is_list else "\n\n").join(filter(None, texts))

    def titled(self, body: str) -> str:
        return after(f"**{with_colon(self.title)}**", body) if self.title and body else body

    def __str__(self) -> str:
        return self.titled(self.body())

    def fitting(self, room: float) -> Iterator[Passage]:
        """The passages that can stand whole, if the part may grow by this many words."""
        for passage in self.passages:
            if (cost := word_count(passage.whole) - word_count(passage.short)) <= room:
                room -= cost
                yield passage

    def shortened(self, whole: list[Passage], link_to: Callable[[str], str]) -> str:
        """With these passages whole and the others short, and a note that links to the section with the rest."""
        body = self.body(each.whole if each in whole else each.short for each in self.passages)
        lacking = [each for each in self.passages if each not in whole and each.short != each.whole]
        if not lacking:
            return self.titled(body)
        dropped = sum(not each.short for each in lacking)
        if dropped and self.is_list:
            note = _("{count} more in {section}.") if body else _("{count} left out here: see {section}.")
        else:
            note = _("Shortened here: see {section}.") if body else _("Left out here: see {section}.")
        note = f"*{note.format(count=dropped, section=link_to(self.section))}*"
        separator = "\n\n" if "\n" in body or body.startswith((">", "- ")) else " "
        return self.titled(separator.join(filter(None, [body, note])))


class Outline:
    """What someone who never saw the thread needs to know. Nothing in it is written for the purpose by a model."""

    def __init__(self, view: PublicView, style: Style, present: PublicView | None = None) -> None:
        """If `view` is an earlier state, the objections are still those of the `present` one."""
        self.view, self.table, self._style = view, view.table, style
        self._present = present or view
        self.synthesis = view.synthesis(view.table.synthesis) if view.table.synthesis else None
        self.options = considered_options(view.table, self.synthesis)
        self._made = standing_or_blank(view.table)  # A blank one leaves its parts empty.

    @cached_property
    def question(self) -> Part:
        return Part(_("Question"), [_shortenable(self.table.question)], "Brief")

    @cached_property
    def byline(self) -> str:
        """Who asked, and who the seats and the Host are."""
        table = self.table
        day = calendar_day(table.created_at)
        asked = _("Asked by {name} on {day}.").format(name=table.asker.name, day=day)
        who = _("Names with @ are AI models, which first answered without seeing each other.")
        if table.is_panel:
            who = _("Names with @ are AI models in a {panel}.").format(panel=panel_kind(table))
        host = _("The Host, also a model, compared their answers.") if self.synthesis else ""
        return f"*{inline(' '.join(filter(None, [asked, who, host])))}*"

    @cached_property
    def missing(self) -> str:
        table = self.table
        missing = [*gaps(table)]
        if table.synthesis and not table.is_outdated(table.synthesis):
            missing += missing_from(self.view, table.synthesis)
        return missing_list({str(each): each for each in missing}.values(), inline)

    @cached_property
    def documents(self) -> Part:
        lines = (f"- {_document(each)}" for each in self.table.admitted_sources)
        return Part(_("Documents reviewed"), _essential(*lines), is_list=True)

    @cached_property
    def context(self) -> Part:
        table = self.table
        said = [(table.asker.name, table.context)]
        if standing := table.standing_context:
            said.append((standing.title, standing.text))
        for facts in table.facts_for(len(table.rounds)):
            said += [(facts.by.name, f"{question} → {answer}") for question, answer in facts.answers.items()]
        passages = [Passage(_item(name, text), _item(name, _opening(text))) for name, text in said if text]
        return Part(_("Facts that people added"), passages, "Brief", is_list=True)

    @cached_property
    def interjections(self) -> Part:
        """Words that a person took out again are not among them."""
        rounds = self.table.rounds
        kept = (each for each in rounds if each.words and each.number not in rounds[-1].without_words)
        passages = [Passage(_item((each.by or self.table.asker).name, each.words), "") for each in kept]
        return Part(_("Put to the models later"), passages, "Transcript", is_list=True)

    @cached_property
    def choices(self) -> Part:
        if not self.table.options:
            names = inline(BETWEEN.join(each.name for each in self.options))
            return Part(_("Options, in the Host's own reading"), _essential(names))
        nobody = _("still sealed") if self.table.sealed else _("nobody")
        lines = [
            f"- **{with_colon(inline(str(choice)))}** {inline(names) or nobody}"
            for choice, names in everyones_choices(self.table).items()
            if names or choice.option
        ]
        return Part(_("Options, and who chose each"), _essential(*lines), is_list=True)

    @cached_property
    def verdicts(self) -> Part:
        """Where the seats chose among options, a full page can do without their sentences."""
        found = standings(self.view)
        lines = [self._verdict(found[who.label]) for who in self.table.participants if who.label in found]
        if not lines:
            nothing = _("Still sealed.") if self.table.sealed else _("No seat has answered.")
            return Part(_("Verdicts"), _essential(nothing))
        together = "\n".join(lines)  # All or none, so that no seat is favoured.
        return Part(_("Verdicts"), [Passage(together, "" if self.table.options else together)], "Transcript")

    def _verdict(self, standing: Standing) -> str:
        said = standing.said
        words = quoted_words(said.text, inline) if standing.has_verdict else _("answered")
        line = labelled(f"- **{inline(f'@{said.label}')}**", self._style.linked(words, said))
        return line + self._style.remarks(*standing.remarks)

    @cached_property
    def positions(self) -> Part:
        """A bare choice is not repeated, since it stands with its option."""
        stated = [] if self.table.sealed else self.table.latest_positions
        lines = (
            _item(holder(self.table, each), stance(each, with_reason=True))
            for each in stated
            if each.view or each.reason
        )
        return Part(_("Team positions"), [Passage(line, "") for line in lines], "Transcript", is_list=True)

    @cached_property
    def recommendation(self) -> Part:
        title, synthesis = _("The Host's recommendation"), self.synthesis
        if not (synthesis and self.table.synthesis):
            return Part(title, _essential(_("None, as there is no synthesis.")))
        if synthesis.prose is not None:
            whole = short = _("The Host did not keep the form. The record has its unchecked prose.")
        elif synthesis.recommendation:
            whole = inline(str(synthesis.recommendation))
            short = inline(str(synthesis.headline.recommendation))
        else:
            whole = short = _("The Host gave none.")
        outdated = _(OUTDATED) if self.table.is_outdated(self.table.synthesis) else ""
        caveat = inline(" ".join(filter(None, [outdated, right_of_reply(synthesis.headline)])))
        return Part(title, [Passage(whole, short), *_essential(caveat and f"*{caveat}*")], "Host Synthesis")

    @cached_property
    def doubts(self) -> Part:
        """The questions on which the advice depends are as essential as the advice."""
        if self.synthesis and self.synthesis.headline.questions:
            lines = (f"- {inline(str(each))}" for each in self.synthesis.open_questions)
            return Part(_("The advice depends on"), _essential(*lines), is_list=True)
        doubt = inline(str(self.synthesis.main_uncertainty)) if self.synthesis else ""
        return Part(_("Main uncertainty"), [Passage(doubt, "")], "Host Synthesis")

    @cached_property
    def _risks(self) -> list[Objection]:
        accepted = [self.table.objection(risk.number) for risk in self._made.accepted_risks]
        return [each for each in self.table.objections if each in accepted]

    @cached_property
    def accepted_risks(self) -> Part:
        passages = [self._objection(each) for each in self._risks]
        return Part(_("Objections that the team accepted as risks"), passages, "Objections", is_list=True)

    @cached_property
    def objections(self) -> Part:
        passages = [self._objection(each) for each in self.table.open_objections if each not in self._risks]
        title = _("Other open objections") if self._risks else _("Open objections")
        return Part(title, passages, "Objections", is_list=True)

    def _objection(self, objection: Objection) -> Passage:
        """Even its short form has the words of every blocking duplicate, since the Host may have merged wrongly."""
        blocking = tuple(each for each in objection.standing if each.blocking)
        short = item_markdown(self._present, Objection(blocking), self._style) if blocking else ""
        return Passage(item_markdown(self._present, objection, self._style), short)

    @cached_property
    def closed_objections(self) -> str:
        statuses = [each.status for each in self.table.objections]
        fixed, withdrawn = statuses.count("fixed"), statuses.count("withdrawn")
        counts = {
            ngettext("{count} objection was fixed.", "{count} objections were fixed.", fixed): fixed,
            ngettext(
                "{count} objection was withdrawn.", "{count} objections were withdrawn.", withdrawn
            ): withdrawn,
        }
        return " ".join(sentence.format(count=count) for sentence, count in counts.items() if count)

    @cached_property
    def decision(self) -> Part:
        title = _("Decision, since superseded") if self._made.superseded_by else _("Decision")
        return Part(title, _essential(typed(self._made.what) or _("None recorded.")))

    @cached_property
    def terms(self) -> str:
        if not (made := self.table.decision):
            return ""
        line = _("Recorded by {name} on {day}. Owner: {owner}.")
        if made.awaits_revisit:
            line = _("Recorded by {name} on {day}. Owner: {owner}. To be revisited on {revisit}.")
        line = line.format(
            name=made.by.name,
            day=calendar_day(made.at),
            owner=made.owner.name,
            revisit=calendar_day(made.revisit_on or ""),
        )
        return "\n\n".join(filter(None, [f"*{inline(line)}*", "\n".join(fact_lines(link_facts(made)))]))

    @cached_property
    def why(self) -> Part:
        return Part(_("Why"), [_shortenable(self._made.why)], "Decision")

    @cached_property
    def dissent(self) -> Part:
        names = inline(listing(each.name for each in self._made.dissenters))
        if not self._made.dissent:
            return Part(_("Dissent"), _essential(names))
        return Part(with_remarks(_("Dissent"), names), _essential(typed(self._made.dissent)))

    @cached_property
    def reversal(self) -> Part:
        return Part(_("What would reverse it"), _essential(typed(self._made.reversal)))

    @cached_property
    def outcome(self) -> Part:
        if not (outcome := self._made.outcome):
            return Part()
        title = with_remarks(_("Outcome"), rating_label(outcome.rating) if outcome.rating else "")
        return Part(title, [_shortenable(outcome.text)], "Decision")


def summary_section(outline: Outline, link_to: Callable[[str], str]) -> str:
    """One page that stands alone. It starts from what is essential, and takes more while there is room."""
    page: list[Part | str] = [
        outline.question,
        outline.byline,
        outline.documents,
        outline.missing,
        outline.decision,
        outline.terms,
        outline.why,
        outline.dissent,
        outline.reversal,
        outline.outcome,
        outline.choices,
        outline.recommendation,
        outline.doubts,
        outline.verdicts,
        outline.positions,
        outline.accepted_risks,
        outline.objections,
        outline.closed_objections,
        outline.context,
        outline.interjections,
    ]
    by_importance = [
        outline.recommendation,
        outline.why,
        outline.outcome,
        outline.question,
        outline.positions,
        outline.doubts,
        outline.context,
        outline.interjections,
        outline.objections,
        outline.accepted_risks,
        outline.verdicts,
    ]
    texts = {each: each if isinstance(each, str) else each.shortened([], link_to) for each in page}
    room = PAGE_WORDS - sum(word_count(texts[each]) for each in page)
    for part in by_importance:
        before = word_count(texts[part])
        fits = word_count(str(part)) - before <= max(room, 0)
        texts[part] = str(part) if fits else part.shortened(list(part.fitting(room)), link_to)
        room -= word_count(texts[part]) - before
    return "\n\n".join(filter(None, map(texts.get, page)))


def _essential(*texts: str) -> list[Passage]:
    return [Passage(text, text) for text in texts if text]


def typed(text: str) -> str:
    """A person's words. A code block does not wrap when it is rendered, so only what needs its layout gets one."""
    lines = [line.rstrip() for line in text.strip().splitlines() if line.strip()]
    if any(line != one_line(line) for line in lines):
        return typed_block(text)
    return "\n>\n".join(f"> {typed_line(line)}" for line in lines) if len(lines) > 1 else typed_line(text)


def after(label: str, markdown: str) -> str:
    """A quotation or a list stands below its label, and a line beside it."""
    return f"{label}\n\n{markdown}" if markdown.startswith((">", "- ")) else f"{label} {markdown}"


def _item(author: str, text: str) -> str:
    return after(f"- **{with_colon(inline(author))}**", typed(text))


def _shortenable(text: str) -> Passage:
    return Passage(typed(text), typed(_opening(text)))


def _opening(text: str) -> str:
    """The first sentences that fit, and the first question wherever it is. None is cut, since its "not" may come last."""
    line = one_line(text)
    if len(line) <= OPENING_CHARS:
        return text
    spans = list(sentence_spans(line, 0, len(line)))
    questions = (
        (start, end) for start, end in spans if line[end - 1] in "?？" and end - start <= OPENING_CHARS
    )
    question = next(questions, None)
    pieces = (
        line[start:end] if end <= OPENING_CHARS or (start, end) == question else LEFT_OUT
        for start, end in spans
    )
    return " ".join(piece for previous, piece in pairwise(["", *pieces]) if not previous == piece == LEFT_OUT)


def source_link(source: Source) -> str:
    name = str(source.name)
    return link(name, source.location) if source.kind in ("link", "thread") else inline(name)


def _document(source: Source) -> str:
    is_late = (source.from_round or 1) > 1
    since = _("from round {round} on").format(round=source.from_round) if is_late else ""
    until = _("until round {round}").format(round=source.until_round) if source.until_round else ""
    return with_remarks(source_link(source), clauses([since, until]))
