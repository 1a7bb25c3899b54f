"""The seats' right of reply: the statements that credit a seat, and what its reply to them amounts to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.core.value import Value
from bot.objections.citing import pointed_to, seats_without_list
from bot.objections.rules import quotation_of
from bot.synthesis.citations import check_citations, cited_verdict
from bot.synthesis.form import SeatReply, parse_reply
from bot.synthesis.material import Material
from bot.synthesis.models import Confirmation, Misreading, Synthesis, Verdict
from bot.synthesis.notices import NoUsableReply
from bot.table.models import Turn
from bot.table.quotations import HostText, Statement
from bot.table.roundtable import RoundtableState


def statements_about(synthesis: Synthesis, label: str) -> list[Statement]:
    """What a synthesis credits to one seat. A seat's reply refers to each by its place in this list."""
    return [each for each in _statements(synthesis) if _credits(each, label)]


def statements_to_confirm(synthesis: Synthesis, label: str) -> dict[int, Statement]:
    """Those that the Host had a hand in, by their place. It cannot misreport a verdict that the seat announced."""
    return {
        place: each
        for place, each in enumerate(statements_about(synthesis, label))
        if not (isinstance(each, Verdict) and each.origin in ("label", "seat"))
    }


def must_point(table: RoundtableState, synthesis: Synthesis, label: str) -> bool:
    """Whether a seat is asked for sentences of its own: its verdict, or objections for which it wrote no list."""
    return bool(turn_with_open_verdict(table, synthesis, label)) or label in seats_without_list(table)


def disputed_statements(synthesis: Synthesis) -> list[Statement]:
    return [each for each in _statements(synthesis) if each.disputed_by]


def amended(synthesis: Synthesis, confirmations: Sequence[Confirmation]) -> Synthesis:
    """The synthesis with the seats' replies, and a mark on each statement that a seat disputes.

    A dispute only ever adds a mark. Nothing is removed, so a weak model cannot gut a synthesis.
    """
    disputers: dict[int, list[str]] = {}
    for each in confirmations:
        statements = statements_about(synthesis, each.label) if each.disputes else []
        for number in each.disputes:
            disputers.setdefault(id(statements[number]), []).append(each.label)
    marked: Synthesis = _marked(synthesis, disputers) if disputers else synthesis
    named = {each.label: {"said": each.verdict, "origin": "seat"} for each in confirmations if each.verdict}
    verdicts = tuple(each.model_copy(update=named.get(each.said.label)) for each in marked.verdicts)
    return marked.model_copy(update={"verdicts": verdicts, "confirmations": tuple(confirmations)})


def _credits(statement: Statement, label: str) -> bool:
    """A bare name, as in "Buy Claude", may mean the product. Asking about it would also unblind the seat."""
    if isinstance(statement, HostText) and label in statement.credited:
        return f"@{label}" in statement.text or label in statement.letters.values()
    return label in statement.credited


def _statements(value: object) -> Iterator[Statement]:
    """Every statement within a value. A misreading is left out, as a seat cannot judge it without the source."""
    if isinstance(value, Statement):
        yield value
    if isinstance(value, Value) and not isinstance(value, Misreading):
        value = vars(value)
    if isinstance(value, tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _statements(each)


def _marked(value: Any, disputers: dict[int, list[str]]) -> Any:
    if isinstance(value, Value):
        marks = {"disputed_by": tuple(disputers[id(value)])} if id(value) in disputers else {}
        return value.model_copy(update=_marked(dict(value), disputers) | marks)
    if isinstance(value, Mapping):
        return {key: _marked(each, disputers) for key, each in value.items()}
    return tuple(_marked(each, disputers) for each in value) if isinstance(value, tuple) else value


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
    fair = {
        # A verdict that the seat has replaced is no longer shown, so nothing is left to dispute.
        place: True if verdict and isinstance(statement, Verdict) else marks.get(str(number))
        for number, (place, statement) in enumerate(statements_to_confirm(synthesis, label).items(), 1)
    }
    disputes = tuple(place for place, is_fair in fair.items() if is_fair is False)
    missed = pointed_to(material, reply.objections, "seat")
    return Confirmation(
        label=label,
        disputes=disputes,
        problem=None if disputes or (reply.model_fields_set and all(fair.values())) else NoUsableReply(),
        verdict=verdict,
        missed=tuple(missed),
        objection=quotation_of(material.view.table, missed[0]) if missed else None,
        objection_failed=any(check_citations(material, [cite]).failed for cite in reply.objections),
    )
