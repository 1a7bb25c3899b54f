"""Applying the Host's one round of repairs to its first reply."""

from copy import deepcopy

from bot.core.domain.model_call import Answer
from bot.core.synthesis.citations import check_citations
from bot.core.synthesis.material import Material
from bot.core.synthesis.parse import HostReply, Repair, parse_reply
from bot.core.synthesis.verify import Checked, FailedClaim, check, check_reply


def repaired(material: Material, first: Checked, answer: Answer) -> Checked:
    """The first reply with the repairs in `answer`. If the Host sent a whole form again, the better of the two."""
    second = parse_reply(answer.text, HostReply) or HostReply()
    asked_for = {"repairs", *first.synthesis.missing}
    if first.synthesis.prose is not None or not (second.repairs or second.model_fields_set <= asked_for):
        return max(first, check(material, first.synthesis.host, answer), key=lambda each: each.merit)

    reply, failures = deepcopy(
        (first.reply, first.failures)
    )  # The copied failures point into the copied reply.
    repairs = {each.number.strip(". "): each for each in second.repairs}
    for number, failure in enumerate(failures, 1):
        if repair := repairs.get(str(number)):
            _apply(material, failure, repair)
    for name in second.model_fields_set.intersection(first.synthesis.missing):
        setattr(reply, name, getattr(second, name))
    return check_reply(material, first.synthesis, reply)


def _apply(material: Material, failure: FailedClaim, repair: Repair) -> None:
    claim = failure.claim
    if repair.holds is False:  # The Host takes the claim back, so no seat is credited with it any longer.
        claim.cites = list(failure.cites)
    if not repair.holds:
        return
    standing = [cite for cite in claim.cites if check_citations(material, [cite]).quotations]
    new = [cite for cite in repair.cites if check_citations(material, [cite]).quotations]
    gained = check_citations(material, new).seats - check_citations(material, standing).seats
    # A failed cite still counts as dropped, unless the repair brings a seat to take its place.
    claim.cites = [*(standing if len(gained) >= len(failure.cites) else claim.cites), *new]
    claim.source_quote = repair.source_quote or claim.source_quote
