"""A seat's verdict. Code takes one only where a label announces it, and otherwise a model has to name one."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import takewhile

from bot.synthesis.models import Synthesis, Verdict
from bot.table.blinding import quotation_from
from bot.table.models import Turn
from bot.table.public_view import PublicView
from bot.table.quotations import Quotation, VerdictSentence
from bot.table.roundtable import RoundtableState
from bot.text.cache import cached_by_text
from bot.text.labels import is_label, verdict_label, without_verdict_label
from bot.text.sentences import GAP, Sentences, sentences_of

LINE_CHARS = 300  # What a seat's line in the channel message has room for.
MAX_VERDICT_CHARS = 600  # Every verdict is kept in the state, which has to stay small.

_SUMS_UP = ("conclusion", "bottom line")  # These often close one part of a long answer.
_OTHER_SEAT = re.compile(r"\bSeat [A-Z]\b")


@cached_by_text(lambda verdict: len(verdict.text) if verdict else 0)
def announced_verdict(answer: str, *, truncated: bool = False) -> VerdictSentence | None:
    """The line that the first verdict label introduces, outside quotations, tables and code."""
    sentences = sentences_of(answer, truncated=truncated)
    for index in _labels_for_the_whole(sentences):
        stated = _introduced_by(sentences, index)
        if any(without_verdict_label(sentences.as_line(each)).strip(f" .{GAP}") for each in stated):
            text = _as_much_as_fits(sentences, stated)
            return VerdictSentence(text=text, offset=sentences.start_after_label(stated[0]))
    return None


def verdicts_of(view: PublicView, label: str, named: Iterable[Verdict] = ()) -> list[Verdict]:
    """A seat's verdicts, oldest first. `named` adds to those that the syntheses in the view have named."""
    table = view.table
    shown = (verdict for each in view.texts_of(Synthesis).values() for verdict in each.verdicts)
    named_in = {each.said.turn: each for each in (*shown, *named) if each.is_named}
    verdicts: list[Verdict] = []
    for turn in (turn for turn in table.visible_turns if turn.label == label):
        if found := named_in.get(turn.id):
            verdicts.append(Verdict(said=found.said, origin=found.origin))
        elif given := turn.verdict:
            said = quotation_from(table, turn, given.text, given.offset)
            verdicts.append(Verdict(said=said, origin=given.origin))
        elif not verdicts or gives_verdict_anew(table, turn):
            verdicts.append(Verdict(said=quotation_from(table, turn, "", 0), origin="none"))
    return verdicts


def latest_verdicts(view: PublicView, named: Sequence[Verdict] = ()) -> tuple[Verdict, ...]:
    """Each seat's verdict as a synthesis shows it: with its first one, and the rounds that it missed."""
    verdicts = []
    for turn in view.table.latest_answers:
        given = verdicts_of(view, turn.label, named)
        said = given[-1].said
        first = next((each.said for each in given if each.origin != "none"), said)
        earlier, unseen = None if first.text == said.text else first, _unseen(view.table, said)
        verdicts.append(Verdict(said=said, origin=given[-1].origin, first=earlier, unseen_rounds=unseen))
    return tuple(verdicts)


def _unseen(table: RoundtableState, said: Quotation) -> tuple[int, ...]:
    """The rounds since these words in which a person spoke, and their seat gave no reply."""
    replies = (turn for turn in table.answered if turn.label == said.label and not turn.is_independent)
    seen = {number for turn in replies for number in (turn.round, *table.rounds[turn.round - 1].recalls)}
    since = said.round - 1 if table.turns[said.turn].joins_late else said.round
    return tuple(each.number for each in table.rounds[since:] if each.words and each.number not in seen)


def gives_verdict_anew(table: RoundtableState, turn: Turn) -> bool:
    """Whether an answer ends the seat's earlier verdict. One that announces none may still have withdrawn it.

    A person's words may be a narrow question, so there the seats are told that their verdict stands unless
    they announce another.
    """
    return turn.verdict is not None or turn.is_independent or not table.rounds[turn.round - 1].words


def answers_without_verdict(view: PublicView) -> list[Turn]:
    """The seats' latest answers in which no label announces a verdict, and nobody has named one yet."""
    latest = ((turn, verdicts_of(view, turn.label)[-1]) for turn in view.table.latest_answers)
    return [turn for turn, last in latest if last.said.turn != turn.id or last.origin in ("none", "opening")]


def is_of_another_seat(sentences: Sentences, index: int) -> bool:
    """Whether a sentence follows "Seat A wrote:" or the like."""
    before = index - 1
    is_introduced = index > 0 and (sentences.is_title(before) or sentences.ending(before) == ":")
    return is_introduced and bool(_OTHER_SEAT.search(sentences.source(before)))


def _labels_for_the_whole(sentences: Sentences) -> list[int]:
    """The verdict labels in order, without those that are for one part of the answer.

    An answer that weighs options one by one gives each a verdict, and "Reject" for the first of them is not its
    verdict on the question. So once the answer has divided into parts, a label is passed over if it recurs in
    another part, only sums up its part, or gives way to a weightier label later on.
    """
    items, labels = sentences.items, _own_labels(sentences)
    body = range(1 if sentences.has_main_title else 0, len(items))
    titles = [index for index in body if sentences.is_title(index) and index not in labels]
    parts = sorted({*titles, *(index for index, sentence in enumerate(items) if sentence.in_list)})
    if not parts:
        return list(labels)
    places: dict[str, list[int]] = {}
    for index, label in labels.items():
        if index >= parts[0]:
            places.setdefault(label, []).append(index)
    once = {
        each[0]: label for label, each in places.items() if bisect(parts, each[0]) == bisect(parts, each[-1])
    }
    last_title = max(titles, default=0)
    later = [index for index, label in once.items() if index > last_title or not label.endswith(_SUMS_UP)]
    later.sort(key=lambda index: _weight(labels[index]), reverse=True)
    return [*(index for index in labels if index < parts[0]), *later]


def _own_labels(sentences: Sentences) -> dict[int, str]:
    """Each of the seat's own verdict labels, by the index of its sentence."""
    labels = {}
    for index, sentence in enumerate(sentences.items):
        label = verdict_label(sentences.source(index)) if sentence.kind in ("prose", "heading") else ""
        if label and not is_of_another_seat(sentences, index):
            labels[index] = label
    return labels


def _weight(label: str) -> tuple[bool, bool]:
    """A bare "Position" may be a job or a property in CSS, and "Final verdict" can be nothing else."""
    return "final" in label or "overall" in label, "verdict" in label


def _introduced_by(sentences: Sentences, index: int) -> list[int]:
    """The sentences of the line or the list that the label at `index` introduces."""
    items, first = sentences.items, index + 1
    if not is_label(sentences.source(index)):
        line = sentences.on_line_of(index)
    elif first == len(items) or items[first].kind != "prose" or is_label(sentences.source(first)):
        return []
    else:
        line = sentences.on_line_of(first)
    opens_list = items[line[0]].in_list or sentences.ending(line[-1]) in (":", "：")
    if items[index].in_list or not opens_list:
        return line
    return [*line, *takewhile(lambda each: items[each].in_list, range(line[-1] + 1, len(items)))]


def _as_much_as_fits(sentences: Sentences, stated: list[int]) -> str:
    """Whole sentences, with a mark if more follow. Empty if even the first is too long to keep."""
    text = ""
    for count in range(1, len(stated) + 1):
        longer = without_verdict_label(sentences.quotation(stated[:count], with_lead_in=False))
        if count < len(stated) and not longer.endswith(GAP):
            longer += f" {GAP}"
        if not 0 < len(longer.strip(f" {GAP}")) <= (LINE_CHARS - 2 if text else MAX_VERDICT_CHARS):
            break
        text = longer
    return text
