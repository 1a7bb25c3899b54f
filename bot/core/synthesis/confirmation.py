"""The seats' right of reply: reading what a seat says about the statements that are credited to it."""

from bot.core.domain.draft import Confirmation
from bot.core.domain.models import Turn
from bot.core.domain.quotations import Quotation
from bot.core.domain.state import RoundtableState
from bot.core.notices.synthesis import NoUsableReply
from bot.core.synthesis.citations import check_citations, cited_verdict
from bot.core.synthesis.material import Material
from bot.core.synthesis.parse import SeatReply, parse_reply
from bot.core.synthesis.schema import Synthesis, Verdict
from bot.core.synthesis.statements import quotations_in, statements_about


def turn_with_open_verdict(table: RoundtableState, synthesis: Synthesis, label: str) -> Turn | None:
    """The answer in which a seat may name its verdict, because code found none there and the Host had to choose."""
    verdict = next(each for each in synthesis.verdicts if each.said.label == label)
    return None if verdict.origin in ("label", "seat") else table.turns[verdict.said.turn]


def confirmation_from(material: Material, synthesis: Synthesis, label: str, reply_text: str) -> Confirmation:
    """What a seat's reply amounts to. It confirms only if it marks every one of its statements as fair."""
    reply = parse_reply(reply_text, SeatReply) or SeatReply()
    open_turn = turn_with_open_verdict(material.view.table, synthesis, label)
    verdict = cited_verdict(material, open_turn, reply.verdict) if open_turn else None
    if any(each.said == verdict and each.origin == "host" for each in synthesis.verdicts):
        verdict = None
    marks = {each.number.strip(". "): each.fair for each in reply.statements}
    fair = [
        # A verdict that the seat has replaced is no longer shown, so nothing is left to dispute.
        True if verdict and isinstance(statement, Verdict) else marks.get(str(number))
        for number, statement in enumerate(statements_about(synthesis, label), 1)
    ]
    disputes = tuple(number for number, is_fair in enumerate(fair) if is_fair is False)
    found = check_citations(material, reply.objection[:1])
    objection = next(iter(found.quotations), None)
    return Confirmation(
        label=label,
        disputes=disputes,
        problem=None if disputes or all(fair) else NoUsableReply(),
        verdict=verdict,
        objection=None if objection is None or _is_quoted(synthesis, objection) else objection,
        objection_failed=bool(found.failed),
    )


def _is_quoted(synthesis: Synthesis, objection: Quotation) -> bool:
    return any(
        each.turn == objection.turn and (each.offset == objection.offset or each.text == objection.text)
        for each in quotations_in(synthesis)
    )
