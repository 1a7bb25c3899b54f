"""Reading a seat's `Choice:` line, and who chooses what. Code reads a choice exactly, and never guesses one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from bot.options.models import NO_CHOICE, NONE_FITS, Assessment, Choice
from bot.options.names import NONE_FITS_WORDS, PLAIN_SIGNS, name_key
from bot.synthesis.models import Synthesis
from bot.synthesis.verdicts import gives_verdict_anew, is_of_another_seat
from bot.table.model_call import Answer
from bot.table.models import Status, Turn
from bot.table.roundtable import RoundtableState
from bot.text.labels import after_choice_label, is_label, verdict_label
from bot.text.plain_text import hide_markup, one_line
from bot.text.sentences import MAX_TITLE_LINE_CHARS, sentences_of

_COLONS = (":", "：")


def choice_after(table: RoundtableState, turn: Turn, answer: Answer) -> Choice | None:
    """The choice that an answer makes. None if it leaves the earlier one standing, as it does its verdict."""
    if not table.options:
        return None
    stated = stated_choice(answer.text, table.options, truncated=answer.truncated)
    return stated or (NO_CHOICE if gives_verdict_anew(table, turn) else None)


def stated_choice(answer: str, options: Sequence[str], *, truncated: bool = False) -> Choice | None:
    """What an answer's own `Choice:` lines say, or None if it has none. Lines that differ make no choice."""
    known = {name_key(each): Choice(option=each) for each in options} | {NONE_FITS_WORDS: NONE_FITS}
    lines = list(_lines(answer, truncated))

    def named(line: _Line, words: str) -> Choice:
        return known.get(name_key(words), NO_CHOICE) if line.is_exact else NO_CHOICE

    stated = set()
    for index, line in enumerate(lines):
        if not line.may_announce or (words := after_choice_label(line.words)) is None:
            continue
        below = [named(each, each.words) for each in lines[index + 1 : index + 3]]
        if words:
            stated.add(named(line, words))
        elif below and below[0] != NO_CHOICE:  # Below a bare label stands one option, and not a list of them.
            stated.add(below[0] if below[1:] in ([], [NO_CHOICE]) else NO_CHOICE)
        elif line.words.endswith(_COLONS):  # Without a colon, it is only the title of some reasons.
            stated.add(NO_CHOICE)
    return NO_CHOICE if len(stated) > 1 else next(iter(stated), None)


class _Line(NamedTuple):
    """From the start of a line, or of a sentence in it, to the end of that line."""

    words: str  # Without markup.
    may_announce: bool  # It is no quotation, table or code, and does not report another seat.
    is_exact: bool  # The words are all of it: none is struck out, lost to a length limit, or in a lead-in.


def _lines(answer: str, truncated: bool) -> Iterator[_Line]:
    sentences, shown = sentences_of(answer, truncated=truncated), hide_markup(answer)
    for index, sentence in enumerate(sentences.items):
        follows_verdict = index > 0 and bool(verdict_label(sentences.source(index - 1)))
        is_reported = is_of_another_seat(sentences, index - 1 if follows_verdict else index)
        is_own = sentence.kind in ("prose", "heading") and not is_reported
        start, in_quotes = sentence.start, False
        for part in sentences.source(index).split("\n"):
            source, line_break, _rest = answer[start : start + MAX_TITLE_LINE_CHARS].partition("\n")
            end = start + len(source)
            is_whole = bool(line_break) or (end == len(answer) and not truncated)
            yield _Line(
                words=one_line(shown[start:end]),
                may_announce=is_own and not in_quotes and not source.lstrip().startswith("`"),
                is_exact=is_own and is_whole and "~~" not in source and not _has_lead_in(shown, start),
            )
            start += len(part) + 1
            if part.translate(PLAIN_SIGNS).count('"') % 2:
                in_quotes = not in_quotes


def _has_lead_in(text: str, start: int) -> bool:
    """Whether the line right above leads up to this one, as "If the tests pass:" or "The file says:" does."""
    before = text[max(start - MAX_TITLE_LINE_CHARS, 0) : start].rpartition("\n")[0]
    above = one_line(before.rpartition("\n")[2])
    return above.endswith(_COLONS) and not is_label(above) and after_choice_label(above) is None


def choices_of(table: RoundtableState, label: str) -> list[Choice]:
    """A seat's first choice and each change, so the last is what it chooses now. Empty until an answer is seen."""
    made = (turn.choice for turn in table.answered if turn.label == label and turn.choice)
    return [choice for choice, _repeats in groupby(made)]


def choosers(table: RoundtableState) -> dict[Choice, list[str]]:
    """Each option in the asker's order, then `NONE_FITS` and `NO_CHOICE`, with the seats that stand there now.

    A seat that has not answered is in no list, and nor is any seat in a public roundtable that is sealed.
    """
    found: dict[Choice, list[str]] = {Choice(option=each): [] for each in table.options}
    found |= {NONE_FITS: [], NO_CHOICE: []}
    for who in table.participants:
        if made := choices_of(table, who.label):
            found[made[-1]].append(who.label)
    return found


def present_choice(table: RoundtableState, label: str) -> Choice:
    """What a program may rely on: only what the seat's latest turn states, since it may have changed its mind."""
    turn = table.latest_turn(label)
    return turn.choice if turn and turn.status is Status.OK and turn.choice else NO_CHOICE


@dataclass(frozen=True)
class Option:
    """An option with the seats that choose it now, and what the seats say about it."""

    name: str
    seats: list[str]  # Empty for the Host's options, since the seats were not asked to choose.
    assessments: list[Assessment]

    @property
    def pros(self) -> list[Assessment]:
        return [each for each in self.assessments if each.is_for]

    @property
    def cons(self) -> list[Assessment]:
        return [each for each in self.assessments if not each.is_for]

    @property
    def seats_differ(self) -> bool:
        """Whether some seats speak for it, and not the very same seats against it."""
        pros = {label for each in self.pros for label in each.holders}
        cons = {label for each in self.cons for label in each.holders}
        return bool(pros and cons) and pros != cons

    def by(self, criterion: str | None) -> "Option":
        """One cell of the comparison: the option with only what is said about this criterion."""
        return replace(self, assessments=[each for each in self.assessments if each.criterion == criterion])


def considered_options(table: RoundtableState, synthesis: Synthesis | None) -> list[Option]:
    """The asker's options. If `table.options` is empty they are the Host's own reading, and must be marked so."""
    comparison, seats = synthesis.comparison if synthesis else (), choosers(table)
    names = table.options or dict.fromkeys(each.option for each in comparison)
    return [
        Option(name, seats.get(Choice(option=name), []), [each for each in comparison if each.option == name])
        for name in names
    ]
