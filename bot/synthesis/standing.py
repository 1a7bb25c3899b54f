"""Where the seats stand now, for the channel message and the record's summary."""

from dataclasses import dataclass

from bot.core.i18n import _
from bot.synthesis.models import Verdict
from bot.synthesis.verdicts import verdicts_of
from bot.table.public_view import PublicView
from bot.table.quotations import Quotation, dispute_remark
from bot.table.wording import quotation_remark


@dataclass(frozen=True)
class Standing:
    """A seat's latest verdict, and what a reader must know beside it."""

    said: Quotation
    has_verdict: bool  # If not, `said` only points to the seat's answer.
    remarks: tuple[str, ...]  # Plain text.


def standings(view: PublicView) -> dict[str, Standing]:
    """Each seat that has answered, by its label. Under a seal there is none."""
    answered = dict.fromkeys(turn.label for turn in view.table.visible_turns)
    return {label: _standing(view, verdicts_of(view, label)[-1]) for label in answered}


def _standing(view: PublicView, verdict: Verdict) -> Standing:
    table, said = view.table, verdict.said
    reported = view.synthesis(table.synthesis).verdicts if table.synthesis else ()
    remarks = [
        verdict.origin_remark,
        _("from round {round}").format(round=said.round) if said.round < len(table.rounds) else "",
        quotation_remark(view, said),
        *(dispute_remark(each.disputed_by) for each in reported if each.said.turn == said.turn),
    ]
    return Standing(said, verdict.origin != "none", tuple(filter(None, remarks)))
