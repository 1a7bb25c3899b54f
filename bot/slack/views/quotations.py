"""The window behind Show quotations: each claim of a synthesis, with the whole sentences that back it."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.domain.quotations import Quotation, Statement, dispute_remark, letter_key
from bot.core.i18n import N_, _, ngettext
from bot.core.punctuation import in_quotes, labelled
from bot.core.render.phrases import sentences
from bot.core.render.synthesis import point_remarks
from bot.core.stored_text import source_name
from bot.core.synthesis.schema import Change, Divergence, Misreading, Point, Synthesis, Verdict
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, modal, plain_text
from bot.slack.views.messages.verdicts import Address
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, link_element, rich_line

MAX_BLOCKS = 97  # Of a window's 100. The rest are for the notes above and below.
MAX_CHARS = 60_000  # The longest JSON for a view's blocks. Slack refuses a view that is too large.

Lines = list[Json]  # The parts of one rich text block.


def quotations_window(synthesis: Synthesis, address: Address) -> Json:
    note = _("Only you see this. The claims are the Host's. Each quoted seat's name links to its message.")
    missing = [rich_text([rich_line(bold(sentences(synthesis.absences)))])] if synthesis.absences else []
    blocks, size = [context(note), *missing], 0
    for number, block in enumerate(_Quoter(address).blocks(synthesis)):
        size += len(str(block))
        if number == MAX_BLOCKS or size > MAX_CHARS:
            blocks.append(context(_("The rest is too long for this window, and stands in the record.")))
            break
        blocks.append(block)
    return modal(_("Quotations"), blocks)


@dataclass(frozen=True)
class _Quoter:
    """Draws a synthesis as rich text, because a window takes no markdown."""

    address: Address

    def blocks(self, synthesis: Synthesis) -> Iterator[Json]:
        objections = (each.objection for each in synthesis.confirmations if each.objection)
        parts: dict[str, list[Lines]] = {
            "Points of Divergence": [
                lines for each in synthesis.divergences for lines in self._divergence(each)
            ],
            "Points of Agreement": [self._point(each, is_agreement=True) for each in synthesis.agreements],
            "Raised by One Seat": [*map(self._point, synthesis.lone_points)],
            N_("Objections That the Host Left Out"): [[self._quote(each)] for each in objections],
            N_("Where a Seat May Have Misread a Source"): [*map(self._misreading, synthesis.misreadings)],
            "Changed Positions": [*map(self._change, synthesis.changes)],
            "Verdicts": [*map(self._verdict, synthesis.verdicts)],
            "Open Questions": [[rich_line(str(each))] for each in synthesis.open_questions if each],
        }
        for heading, items in parts.items():
            if items:
                yield {"type": "header", "text": plain_text(_(synthesis.heading(heading)))}
                yield from map(rich_text, items)

    def _divergence(self, divergence: Divergence) -> Iterator[Lines]:
        yield [rich_line(bold(str(divergence.topic) or _("They differ")))]
        yield from map(self._point, divergence.sides)
        if number := divergence.sides_dropped:
            sentence = ngettext(
                "{number} side not shown: no quotation bore the Host out.",
                "{number} sides not shown: no quotation bore the Host out.",
                number,
            )
            yield [rich_line(sentence.format(number=number))]
        if divergence.settle:
            yield [rich_line(bold(_("What would settle it:")), f" {divergence.settle}")]

    def _point(self, point: Point, *, is_agreement: bool = False) -> Lines:
        remarks = "".join(f" ({each})" for each in point_remarks(point, is_agreement=is_agreement))
        claim = f"{point.text}{_dispute(point)}{remarks}"
        lines = [claim, _("Evidence: {text}").format(text=point.evidence) if point.evidence else ""]
        return [*(rich_line(line) for line in lines if line), *map(self._quote, point.support)]

    def _misreading(self, misreading: Misreading) -> Lines:
        source = misreading.source
        return [
            *self._point(misreading.point),
            _blockquote(labelled(source_name(source.source), in_quotes(source.text))),
        ]

    def _change(self, change: Change) -> Lines:
        lines = [self._quote(change.before)] if change.before else []
        lines.append(self._quote(change.after, _dispute(change)))
        return [*lines, rich_line(_("Its reason:")), self._quote(change.reason)] if change.reason else lines

    def _verdict(self, verdict: Verdict) -> Lines:
        first = [self._quote(verdict.first)] if verdict.first else []
        return [*first, self._quote(verdict.said, _dispute(verdict))]

    def _quote(self, quotation: Quotation, remark: str = "") -> Json:
        speaker = _("@{label}, round {round}").format(label=quotation.label, round=quotation.round)
        words = in_quotes(quotation.text) if quotation.text else _("a passage too long to repeat here")
        if key := letter_key(quotation.letters):
            words += f" ({key})"
        url = self.address(quotation)
        return _blockquote(link_element(speaker, url) if url else speaker, labelled("", words + remark))


def _blockquote(*elements: Json | str) -> Json:
    return rich_line(*elements) | {"type": "rich_text_quote"}


def _dispute(statement: Statement) -> str:
    return f" ({dispute_remark(statement.disputed_by)})" if statement.disputed_by else ""
