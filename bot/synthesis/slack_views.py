"""A synthesis in Slack: its message in the thread, the form for its questions, and the window behind Show quotations."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.errors import Stale
from bot.core.formatting import labelled
from bot.core.i18n import _
from bot.core.value import fingerprint
from bot.options.models import Assessment
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, actions, button, context, header, link, mention, modal, plain_context
from bot.slack.views.post import Message, host_says, long_text
from bot.slack.views.text import (
    ELLIPSIS,
    bold,
    fallback,
    inline,
    link_element,
    rich_line,
    rich_text,
    warnings,
)
from bot.synthesis.gaps import changing_gaps, missing_from
from bot.synthesis.markdown import Style, short_synthesis_markdown
from bot.synthesis.models import Change, Divergence, Draft, Misreading, Synthesis, Verdict
from bot.synthesis.outline import Item, Outline, dropped_sides, quoted_words, remarks_on
from bot.synthesis.rules import MAX_FACT_CHARS
from bot.synthesis.wording import small_print
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address, Point, Quotation, dispute_remark, with_remarks
from bot.table.wording import OUTDATED, quotation_remark

SHOW_QUOTATIONS = "quotations"  # The button's action id.

MAX_WINDOW_BLOCKS = 97  # Of a window's 100. The rest are for the notes above and below.
MAX_WINDOW_CHARS = 60_000  # The longest JSON for a view's blocks. Slack refuses a view that is too large.

Lines = list[Json]  # The parts of one rich text block.


def synthesis(view: PublicView, draft: Draft, address: Address) -> list[Message]:
    table, asker = view.table, mention(view.table.responsible)
    style = Style(inline=inline, heading=lambda text: f"**{text}**", address=address)
    title = _("The synthesis for {asker}").format(asker=asker)
    if table.is_outdated(draft):
        title += f" · :warning: *{_('written before the latest answers')}*"
    notes = " · ".join(small_print(view, draft))
    foot = [plain_context(notes)] if notes else []
    quotations = button(_("Show quotations"), SHOW_QUOTATIONS, Ref(id=table.id, item=draft.id))
    return long_text(
        short_synthesis_markdown(view, draft, style),
        [context(title)],
        context(_("The synthesis, continued")),
        [*foot, actions(quotations)],
        notification=f"{asker} {_notification(draft)}",
    )


def _notification(draft: Draft) -> str:
    """A notification gives the recommendation only if it fits whole, because a cut could drop its "not"."""
    ready = _("The synthesis is ready.")
    whole = fallback(f"{ready} {draft.headline.recommendation}")
    return fallback(ready) if whole.endswith(ELLIPSIS) else whole


def revision(table: PublicRoundtable, draft: Draft) -> str:
    """A synthesis is amended when the seats have had their say, after a later answer, and for a late source."""
    confirmation = "" if draft.confirmation in ("off", "pending") else draft.confirmation
    if table.is_outdated(draft):
        return f"{confirmation}:outdated"
    gaps = changing_gaps(table)
    return f"{confirmation}:{fingerprint(gaps)}" if gaps else confirmation


def replaced(table: PublicRoundtable, draft: Draft, newer_url: str) -> list[Message]:
    """The one line that a synthesis shrinks to once there is a newer one."""
    number = max(turn.round for turn in table.as_shown(draft).turns)
    sentence = _("The synthesis for round {round} is replaced by {newer}. The record keeps both.")
    line = sentence.format(round=number, newer=link(newer_url, _("a newer one")))
    return host_says(context(line))


def questions_form(table: PublicRoundtable, user_id: str) -> Json:
    """Each field is named after its question's place in the synthesis."""
    if not (table.synthesis and table.unanswered_questions):
        raise Stale(_("No question is open any more."))
    note = _("Answer what you can. The seats get your answers as facts under your name, and answer afresh.")
    inputs = [
        fields.text(str(place), question, limit=MAX_FACT_CHARS)
        for place, question in enumerate(table.synthesis.questions)
        if question in table.unanswered_questions
    ]
    ref = Ref(id=table.id, item=table.synthesis.id)
    return modal(_("Answer questions"), [context(note), *inputs], submit=_("Send"), form="facts", ref=ref)


def quotations_window(view: PublicView, draft: Draft, address: Address) -> Json:
    """Each claim of a synthesis, with the whole sentences that back it."""
    note = _("Only you see this. The claims are the Host's. Each quoted seat's name links to its message.")
    blocks, size = [context(note)], 0
    caveats = [_(OUTDATED)] if view.table.is_outdated(draft) else []
    blocks += warnings([*caveats, *missing_from(view, draft)])
    for number, block in enumerate(_Quoter(view, view.synthesis(draft), address).blocks()):
        size += len(str(block))
        if number == MAX_WINDOW_BLOCKS or size > MAX_WINDOW_CHARS:
            blocks.append(context(_("The rest is too long for this window, and stands in the record.")))
            break
        blocks.append(block)
    return modal(_("Quotations"), blocks)


@dataclass(frozen=True)
class _Quoter:
    """Draws a synthesis as rich text, because a window takes no markdown."""

    view: PublicView
    synthesis: Synthesis
    address: Address

    def blocks(self) -> Iterator[Json]:
        outline = Outline(self.synthesis)
        sections = [outline.divergences, outline.agreements, outline.lone_points, outline.objections]
        sections += [outline.misreadings, outline.assumptions, outline.changes, outline.verdicts]
        sections += [outline.questions, outline.comparison]  # It can fill the window, so it comes last.
        for section in (each for each in sections if each.items):
            yield header(_(self.synthesis.heading(section.heading)))
            yield from (rich_text(lines) for item in section.items for lines in self._item(item))

    def _item(self, item: Item) -> list[Lines]:
        match item:
            case Verdict():
                first = [self._quote(item.first)] if item.first else []
                if item.origin == "none":
                    line = labelled(f"@{item.said.label}", _("no verdict found"))
                    return [[*first, rich_line(with_remarks(line, dispute_remark(item.disputed_by)))]]
                return [[*first, self._quote(item.said, item.disputed_by, item.origin_remark)]]
            case Change():
                before = [self._quote(item.before)] if item.before else []
                reason = [rich_line(_("Its reason:")), self._quote(item.reason)] if item.reason else []
                return [[*before, self._quote(item.after, item.disputed_by), *reason]]
            case Point():
                return [self._point(item)]
            case Misreading(point=point, source=source):
                words = labelled(str(source.source), quoted_words(source.text))
                return [[*self._point(point), _blockquote(words)]]
            case Divergence():
                return list(self._divergence(item))
        return [[self._quote(item) if isinstance(item, Quotation) else rich_line(str(item))]]

    def _divergence(self, divergence: Divergence) -> Iterator[Lines]:
        yield [rich_line(bold(str(divergence.topic) or _("They differ")))]
        yield from map(self._point, divergence.sides)
        if divergence.sides_dropped:
            yield [rich_line(dropped_sides(divergence.sides_dropped))]
        if divergence.settle:
            yield [rich_line(bold(_("What would settle it:")), f" {divergence.settle}")]

    def _point(self, point: Point) -> Lines:
        subject = [rich_line(bold(point.subject))] if isinstance(point, Assessment) else []
        remarks = dispute_remark(point.disputed_by), *remarks_on(point, self.synthesis)
        evidence = _("Evidence: {text}").format(text=point.evidence) if point.evidence else ""
        lines = filter(None, (with_remarks(str(point.text), *remarks), evidence))
        return [*subject, *map(rich_line, lines), *map(self._quote, point.support)]

    def _quote(self, quotation: Quotation, disputed_by: tuple[str, ...] = (), remark: str = "") -> Json:
        speaker = _("@{label}, round {round}").format(label=quotation.label, round=quotation.round)
        remarks = remark, quotation_remark(self.view, quotation), dispute_remark(disputed_by)
        words = with_remarks(quoted_words(quotation.text), *remarks)
        url = self.address(quotation)
        return _blockquote(link_element(speaker, url) if url else speaker, labelled("", words))


def _blockquote(*elements: Json | str) -> Json:
    return rich_line(*elements) | {"type": "rich_text_quote"}
