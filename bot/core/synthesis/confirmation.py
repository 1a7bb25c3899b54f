"""The seats' right of reply: reading what a seat says about the statements that are credited to it."""

from bot.core.domain.draft import Confirmation
from bot.core.domain.quotations import Quotation
from bot.core.notices.synthesis import NoUsableReply
from bot.core.synthesis.citations import check_citations
from bot.core.synthesis.material import Material
from bot.core.synthesis.parse import SeatReply, parse_reply
from bot.core.synthesis.schema import Synthesis
from bot.core.synthesis.statements import quotations_in, statements_about


def confirmation_from(material: Material, synthesis: Synthesis, label: str, reply_text: str) -> Confirmation:
    """What a seat's reply amounts to. It confirms only if it marks every one of its statements as fair."""
    reply = parse_reply(reply_text, SeatReply) or SeatReply()
    marks = {each.number.strip(". "): each.fair for each in reply.statements}
    fair = [marks.get(str(number + 1)) for number in range(len(statements_about(synthesis, label)))]
    disputes = tuple(number for number, is_fair in enumerate(fair) if is_fair is False)
    found = check_citations(material, reply.objection[:1])
    objection = next(iter(found.quotations), None)
    return Confirmation(
        label=label,
        disputes=disputes,
        problem=None if disputes or all(fair) else NoUsableReply(),
        objection=None if objection is None or _is_quoted(synthesis, objection) else objection,
        objection_failed=bool(found.failed),
    )


def _is_quoted(synthesis: Synthesis, objection: Quotation) -> bool:
    return any(
        each.turn == objection.turn and (each.offset == objection.offset or each.text == objection.text)
        for each in quotations_in(synthesis)
    )
