"""What the Host, and a seat in its right of reply, may say about the list, and the check of what they said.

They only point: to sentences that state an objection, and to numbers that are duplicates. So a reply that is
missing or garbled leaves the list as the seats wrote it.
"""

import re
from collections.abc import Iterable
from typing import Literal

from bot.objections.models import Entry, HostNotes
from bot.revisions.replies import is_among, marks_of
from bot.synthesis import form
from bot.synthesis.citations import Passage, passages
from bot.synthesis.form import Cite, Claim, HostReply
from bot.synthesis.material import Material
from bot.table.roundtable import RoundtableState

MAX_POINTED = 20  # On a server of one's own, this stops a weak model that would go on for ever.

_NAME = re.compile(r"[A-Z]?\d{1,6}")


def seats_without_list(table: RoundtableState) -> list[str]:
    """The seats whose first answer has no list. A later list does not make up for that, as it has only new ones."""
    first_answers: dict[str, int] = {}
    for turn in table.answered:
        first_answers.setdefault(turn.label, turn.id)
    return [label for label, turn_id in first_answers.items() if turn_id not in table.turns_with_list]


def pointing_part(material: Material, name: str) -> dict[str, form.Schema]:
    """The part of a form that points to the objections of the seats without a list, if there are any."""
    numbers = _sentences_to_point_to(material)
    return {name: form.list_of(form.sentence_number(numbers), most=MAX_POINTED)} if numbers else {}


def host_parts(material: Material) -> dict[str, form.Schema]:
    listed = [str(each.number) for each in material.view.table.open_objections]
    parts = pointing_part(material, "unlisted_objections")
    if len(listed) > 1 or parts:
        names = [*listed, *_sentences_to_point_to(material)]
        name = {"type": "string", "pattern": "^[A-Z]?[0-9]+$", "enum": names}
        parts["duplicates"] = form.list_of(form.list_of(name, least=2), most=MAX_POINTED)
    return parts


def host_notes(material: Material, reply: HostReply) -> HostNotes:
    """The Host may point only into the answers of a seat without a list. One that wrote a list chose for itself."""
    table = material.view.table
    pointed = pointed_to(material, reply.unlisted_objections, "host")
    found = [each for each in pointed if each.raised_by in seats_without_list(table)]

    def entry_named(name: str) -> Entry | None:
        if name.isdigit():
            return next((each for each in table.objection_entries if each.number == int(name)), None)
        cited = passages(material, [Cite(number=name)])
        return _entry_holding(cited[0], [*table.objection_entries, *found]) if cited else None

    duplicates = []
    for group in reply.duplicates:
        entries = [entry_named(name) for name in _NAME.findall(group)]
        if len(entries) > 1 and all(entries):
            duplicates.append(list(filter(None, entries)))
    return HostNotes(found=found, duplicates=duplicates)


def pointed_to(material: Material, cites: Iterable[Cite], chosen_by: Literal["host", "seat"]) -> list[Entry]:
    """An entry for each cited sentence that is not on the list yet. A sentence of a list item brings the item."""
    table = material.view.table
    found: list[Entry] = []
    for cited in passages(material, cites):
        turn, sentences, sentence = cited.answer.turn, cited.answer.sentences, cited.first
        is_verdict = turn.verdict is not None and sentence.start <= turn.verdict.offset < sentence.end
        is_own = sentence.kind not in ("quote", "code")
        if is_verdict or not is_own or _entry_holding(cited, [*table.objection_entries, *found]):
            continue
        if is_among(marks_of(table, turn, cited.answer.original), (sentence.start, sentence.end)):
            continue
        span = sentence.block if sentence.in_list else (sentence.start, sentence.end)
        indices = sentences.covering(span)
        text = sentences.quotation(indices) or " ".join(map(sentences.as_line, indices))
        found.append(Entry(text=text, raised_by=turn.label, turn=turn.id, span=span, chosen_by=chosen_by))
    return found


def without_repeats(material: Material, claims: list[Claim], notes: HostNotes) -> list[Claim]:
    """The claims that cite anything besides open objections. The list already shows those, in the seats' words."""
    entries = (*material.view.table.objection_entries, *notes.found)
    listed = [each for each in entries if each.status == "open"]

    def repeats(claim: Claim) -> bool:
        cited = passages(material, claim.cites)
        return bool(cited) and all(_entry_holding(each, listed) for each in cited)

    return [claim for claim in claims if not (listed and repeats(claim))]


def _sentences_to_point_to(material: Material) -> list[str]:
    silent = seats_without_list(material.view.table)
    return [number for number, answer in material.citable.items() if answer.turn.label in silent]


def _entry_holding(cited: Passage, entries: Iterable[Entry]) -> Entry | None:
    span = cited.first.start, cited.first.end
    return next((each for each in entries if each.overlaps(cited.answer.turn.id, span)), None)
