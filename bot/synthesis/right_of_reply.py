"""The seats' right of reply: the statements that credit a seat, how it is asked, and what its reply amounts to."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from bot.core.value import Value
from bot.objections.citing import pointed_to, pointing_part, seats_without_list
from bot.objections.rules import quotation_of
from bot.synthesis import form
from bot.synthesis.addresses import LEFT_OUT
from bot.synthesis.citations import check_citations, cited_verdict
from bot.synthesis.markdown import statement_under_letters
from bot.synthesis.material import Material, NumberedAnswer, fitted, numbered_answers, terms_of
from bot.synthesis.models import Confirmation, Draft, Synthesis, Verdict
from bot.synthesis.notices import NoUsableReply
from bot.synthesis.prompts import CitingPrompt, joined
from bot.table import blinding
from bot.table.fitting import room_in, size_of
from bot.table.model_call import Prompt
from bot.table.models import Turn
from bot.table.public_view import PublicView
from bot.table.quotations import HostText, Point, Statement
from bot.table.roundtable import RoundtableState
from bot.text.templates import prompt

EXCERPT_BYTES = 2200  # An answer of the length that seats are asked for goes whole.

# In other languages, a passage is chosen by its terms and its place alone.
_CONDITION = re.compile(
    r"\b(?:if|unless|assum\w+|provided|as long as|only when|except|however|caveats?|would change)\b", re.I
)


def statements_about(synthesis: Synthesis, label: str) -> list[Statement]:
    """What a synthesis credits to one seat. A seat's reply refers to each by its place in this list."""
    return [each for each in synthesis.statements if _credits(each, label)]


def statements_to_confirm(synthesis: Synthesis, label: str) -> dict[int, Statement]:
    """Those that the Host had a hand in, by their place. It cannot misreport a verdict that the seat announced."""
    return {
        place: each
        for place, each in enumerate(statements_about(synthesis, label))
        if not (isinstance(each, Verdict) and each.is_seats_own)
    }


def must_point(table: RoundtableState, synthesis: Synthesis, label: str) -> bool:
    """Whether a seat is asked for sentences of its own: its verdict, or objections for which it wrote no list."""
    return bool(_turn_with_open_verdict(table, synthesis, label)) or label in seats_without_list(table)


def _credits(statement: Statement, label: str) -> bool:
    """A bare name, as in "Buy Claude", may mean the product. Asking about it would also unblind the seat."""
    if isinstance(statement, HostText) and label in statement.credited:
        return f"@{label}" in statement.text or label in statement.letters.values()
    return label in statement.credited


def _turn_with_open_verdict(table: RoundtableState, synthesis: Synthesis, label: str) -> Turn | None:
    """The answer in which a seat may name its verdict, because code found none there and the Host had to choose."""
    verdict = next(each for each in synthesis.verdicts if each.said.label == label)
    return None if verdict.is_seats_own else table.turns[verdict.said.turn]


def confirmation_prompt(view: PublicView, draft: Draft, label: str, window: int | None) -> CitingPrompt:
    """What a seat is asked once a synthesis is shown. It gets only its own words, and what is credited to it."""
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    open_turn = _turn_with_open_verdict(table, synthesis, label)
    has_no_list = label in seats_without_list(table)
    more = f" {prompt('synthesis/confirm-objections')}" if has_no_list else ""
    more += f" {prompt('synthesis/confirm-verdict')}" if open_turn else ""
    system = prompt("synthesis/confirm", letter=table.participant(label).letter, more=more)
    statements = list(statements_to_confirm(synthesis, label).values())
    listed = "\n".join(
        f"{number}. {statement_under_letters(table, synthesis, each, label)}"
        for number, each in enumerate(statements, 1)
    )
    points = [each for each in statements if isinstance(each, Point)]

    own = numbered_answers(view, (turn for turn in table.answered if turn.label == label))
    if not must_point(table, synthesis, label):  # It cites nothing, so it needs no numbers.
        for place, answer in enumerate(own):
            # A statement without a quotation may rest on any passage.
            text = _excerpt(answer, points) if points == statements else answer.original
            own[place] = replace(answer, shown=blinding.masked(table, answer.turn, text))
    answers, _unread = fitted(own, room_in(window) - size_of(system, listed, table.question))
    parts = [("User Question", table.question)]
    parts += [(f"Your answer in round {each.turn.round}", each.shown) for each in answers.values()]
    parts.append(("Statements credited to you", listed or "None."))
    material = Material(view, parts, answers)
    most = len(statements) or 1  # A schema cannot offer a choice of nothing.
    mark = form.fields(number=form.item_number(most), fair=form.TRUTH)
    asked = {
        "statements": form.list_of(mark, least=len(statements), most=most),
        **pointing_part(material, "objections"),
    }
    if open_turn:
        asked["verdict"] = form.sentence_number([*material.numbers_in(open_turn.id), form.NO_SENTENCE])
    request = Prompt(system=system, user=joined(parts), schema=form.fields(**asked), is_simple=True)
    return CitingPrompt(request, material)


def _excerpt(answer: NumberedAnswer, points: Collection[Point]) -> str:
    """What a seat needs of a long answer to judge these points, with a mark wherever something is left out.

    It takes whole paragraphs, list items and tables. The verdict, the quoted passages and whatever introduces a
    passage always stay. The room that is left goes to those most likely to hold a condition which the Host dropped.
    """
    if len(answer.original.encode()) <= EXCERPT_BYTES:
        return answer.original
    items = answer.sentences.items
    blocks = [list(each) for _, each in groupby(range(len(items)), key=lambda index: items[index].block)]
    ends = [*(items[block[-1]].end for block in blocks[:-1]), len(answer.original)]
    passages = [answer.original[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    quoted = _quoted_sentences(answer, points)
    titles = filter(answer.sentences.is_title, range(len(items)))
    essential = {*quoted, *titles, *(each.lead_in for each in items)}
    kept = {place for place, block in enumerate(blocks) if essential.intersection(block)}
    cited = {place for place, block in enumerate(blocks) if quoted.intersection(block)}
    claimed = terms_of(" ".join(point.text.text for point in points))

    def priority(place: int) -> tuple[bool, bool, int]:
        is_neighbour = place - 1 in cited or place + 1 in cited
        has_condition = bool(_CONDITION.search(passages[place]))
        return has_condition, is_neighbour, len(claimed & terms_of(passages[place]))

    free_bytes = EXCERPT_BYTES - sum(len(passages[place].encode()) for place in kept)
    for place in sorted(set(range(len(blocks))) - kept, key=priority, reverse=True):
        if (size := len(passages[place].encode())) <= free_bytes:
            kept.add(place)
            free_bytes -= size
    runs = groupby(range(len(blocks)), key=kept.__contains__)
    return "".join(
        "".join(passages[place] for place in run) if is_kept else f"\n{LEFT_OUT}" for is_kept, run in runs
    ).strip()


def _quoted_sentences(answer: NumberedAnswer, points: Collection[Point]) -> set[int]:
    """The verdict and the quoted sentences. A quotation may join several, and stores only where the first starts."""
    said = [each for point in points for each in point.support if each.turn == answer.turn.id]
    offsets = [each.offset for each in (*said, answer.turn.verdict) if each]
    first = {index for offset in offsets for index in answer.sentences.covering((offset, offset + 1))}
    quoted_terms = terms_of(" ".join(each.text for each in said))
    terms = {index: terms_of(answer.sentences.source(index)) for index in answer.numbers.values()}
    return first | {index for index, own in terms.items() if own and own <= quoted_terms}


def confirmation_from(material: Material, synthesis: Synthesis, label: str, reply_text: str) -> Confirmation:
    """What a seat's reply amounts to. It confirms only if it marks every one of its statements as fair."""
    reply = form.parse_reply(reply_text, form.SeatReply) or form.SeatReply()
    open_turn = _turn_with_open_verdict(material.view.table, synthesis, label)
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


def _marked(value: Any, disputers: dict[int, list[str]]) -> Any:
    if isinstance(value, Value):
        marks = {"disputed_by": tuple(disputers[id(value)])} if id(value) in disputers else {}
        return value.model_copy(update=_marked(dict(value), disputers) | marks)
    if isinstance(value, Mapping):
        return {key: _marked(each, disputers) for key, each in value.items()}
    return tuple(_marked(each, disputers) for each in value) if isinstance(value, tuple) else value
