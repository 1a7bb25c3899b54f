"""The window behind Show quotations: each claim of a synthesis, with the whole sentences that back it."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import Quotation, dispute_remark, with_remarks
from bot.core.i18n import _
from bot.core.punctuation import labelled
from bot.core.render.outline import Claim, Item, Outline, dropped_sides, quoted_words
from bot.core.render.phrases import OUTDATED, quotation_remark, sentences
from bot.core.stored_text import source_name
from bot.core.synthesis.gaps import missing_from
from bot.core.synthesis.schema import Change, Divergence, Synthesis, Verdict
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, modal, plain_text
from bot.slack.views.messages.verdicts import Address
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, link_element, rich_line

MAX_BLOCKS = 97  # Of a window's 100. The rest are for the notes above and below.
MAX_CHARS = 60_000  # The longest JSON for a view's blocks. Slack refuses a view that is too large.

Lines = list[Json]  # The parts of one rich text block.


def quotations_window(view: PublicView, draft: Draft, address: Address) -> Json:
    note = _("Only you see this. The claims are the Host's. Each quoted seat's name links to its message.")
    caveats = [_(OUTDATED) if view.table.is_outdated(draft) else "", sentences(missing_from(view, draft))]
    blocks, size = [context(note)], 0
    if any(caveats):
        blocks.append(rich_text([rich_line(bold(each)) for each in caveats if each]))
    for number, block in enumerate(_Quoter(view, address).blocks(view.synthesis(draft))):
        size += len(str(block))
        if number == MAX_BLOCKS or size > MAX_CHARS:
            blocks.append(context(_("The rest is too long for this window, and stands in the record.")))
            break
        blocks.append(block)
    return modal(_("Quotations"), blocks)


@dataclass(frozen=True)
class _Quoter:
    """Draws a synthesis as rich text, because a window takes no markdown."""

    view: PublicView
    address: Address

    def blocks(self, synthesis: Synthesis) -> Iterator[Json]:
        outline = Outline(synthesis)
        points = (outline.divergences, outline.agreements, outline.lone_points, outline.objections)
        for section in (*points, outline.misreadings, outline.changes, outline.verdicts, outline.questions):
            if section.items:
                yield {"type": "header", "text": plain_text(_(synthesis.heading(section.heading)))}
                yield from (rich_text(lines) for item in section.items for lines in self._item(item))

    def _item(self, item: Item) -> list[Lines]:
        match item:
            case Verdict():
                first = [self._quote(item.first)] if item.first else []
                if item.origin == "none":
                    return [[*first, rich_line(labelled(f"@{item.said.label}", _("no verdict found")))]]
                return [[*first, self._quote(item.said, item.disputed_by, item.origin_remark)]]
            case Change():
                before = [self._quote(item.before)] if item.before else []
                reason = [rich_line(_("Its reason:")), self._quote(item.reason)] if item.reason else []
                return [[*before, self._quote(item.after, item.disputed_by), *reason]]
            case Claim():
                return [self._claim(item)]
            case Divergence():
                return list(self._divergence(item))
        return [[self._quote(item) if isinstance(item, Quotation) else rich_line(str(item))]]

    def _divergence(self, divergence: Divergence) -> Iterator[Lines]:
        yield [rich_line(bold(str(divergence.topic) or _("They differ")))]
        yield from (self._claim(Claim(side)) for side in divergence.sides)
        if divergence.sides_dropped:
            yield [rich_line(dropped_sides(divergence.sides_dropped))]
        if divergence.settle:
            yield [rich_line(bold(_("What would settle it:")), f" {divergence.settle}")]

    def _claim(self, claim: Claim) -> Lines:
        point, source = claim.point, claim.source
        text = with_remarks(str(point.text), dispute_remark(point.disputed_by), *claim.remarks)
        evidence = _("Evidence: {text}").format(text=point.evidence) if point.evidence else ""
        lines = [*(rich_line(line) for line in (text, evidence) if line), *map(self._quote, point.support)]
        if source:
            lines.append(_blockquote(labelled(source_name(source.source), quoted_words(source.text))))
        return lines

    def _quote(self, quotation: Quotation, disputed_by: tuple[str, ...] = (), remark: str = "") -> Json:
        speaker = _("@{label}, round {round}").format(label=quotation.label, round=quotation.round)
        words = quoted_words(quotation.text)
        words = with_remarks(
            words, remark, quotation_remark(self.view, quotation), dispute_remark(disputed_by)
        )
        url = self.address(quotation)
        return _blockquote(link_element(speaker, url) if url else speaker, labelled("", words))


def _blockquote(*elements: Json | str) -> Json:
    return rich_line(*elements) | {"type": "rich_text_quote"}
