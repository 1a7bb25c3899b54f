"""Where the seats and the Host stand now, for the channel message and the record's summary."""

from dataclasses import dataclass

from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import Quotation, dispute_remark, letter_key
from bot.core.i18n import _
from bot.core.prompts.blinding import quotation_from
from bot.core.synthesis.verdicts import standing_verdicts, verdict_in


@dataclass(frozen=True)
class Standing:
    """A seat's latest verdict, and what a reader must know beside it."""

    said: Quotation
    remarks: tuple[str, ...]  # Plain text.


def standings(view: PublicView) -> dict[str, Standing]:
    """Each seat that has a verdict, by its label. Under a seal there is none."""
    verdicts = standing_verdicts(view.table)
    verdicts |= _verdicts_of_format_1(view, known=set(verdicts))
    return {label: Standing(said, _remarks(view, said)) for label, said in verdicts.items()}


def _verdicts_of_format_1(view: PublicView, known: set[str]) -> dict[str, Quotation]:
    """Format 1 stored no verdicts with its turns, so they are taken from the answers."""
    return {
        turn.label: quotation_from(view.table, turn, verdict.text, verdict.offset)
        for turn, answer in view.answers
        if turn.label not in known
        and (verdict := verdict_in(view.table, turn, answer.text, truncated=answer.truncated))
    }


def _remarks(view: PublicView, said: Quotation) -> tuple[str, ...]:
    table = view.table
    reported = view.synthesis(table.synthesis).verdicts if table.synthesis else ()
    remarks = [
        _("from round {round}").format(round=said.round) if said.round < len(table.rounds) else "",
        letter_key(said.letters),
        *(dispute_remark(each.disputed_by) for each in reported if each.said.turn == said.turn),
    ]
    return tuple(filter(None, remarks))
