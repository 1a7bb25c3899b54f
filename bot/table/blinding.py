"""Hiding who wrote what from the models, because they defer to names and to themselves.

Blinding must never change a meaning. So only a seat's identifying itself is masked, and only a token that no
ordinary text holds is turned back into a name.
"""

import random
import re
from collections.abc import Iterable
from functools import lru_cache

import regex

from bot.synthesis.models import TeamFacts
from bot.table.models import Participant, Round, Turn
from bot.table.quotations import HostText, Quotation
from bot.table.roundtable import RoundtableState
from bot.text.unicode_pattern import Match, UnicodePattern

# The ways in which a model says who it is. In each, NAME is one of its own names and nothing else is masked.
_SELF_INTRODUCTIONS = r"""
    (?<=(?:^|[\n.!?:;。！？])[\s*_>\#-]{0,8}NUMBER[*_]{0,3}) (?:
        (?:(?:Speaking|Answering|Writing)\sas|As)\s(?:the\s)?NAME
            (?=,?\s(?:I|[Mm]y)\b|,\san?\s(?:AI|assistant|(?:large\s)?language\smodel)\b)
      | As\s(?:the\s)?ROLE(?=,)
      | NAME(?=\shere[,.:])
      | Als\sNAME(?=\s\w+\sich\b) | En\stant\sque\sNAME(?=,\sj[e'’]) | Como\sNAME(?=,\s(?:yo|eu|\w+o)\b)
      | Как\sNAME(?=,\sя\b) | 作为\s?NAME(?=\s?[，,]\s?我) | NAME(?=として[、,]?私)
    )
  | (?:\b(?:I\sam|I['’]m|[Mm]y\sname\sis|[Ii]ch\sbin|[Jj]e\ssuis|[Ss]oy|[Ss]ou)\s(?:the\s)?|我是\s?|私は)
        NAME(?=\s?[,.;!，。]|\s?$|\s(?:and|from|by|und|et|y|e)\s|です)
  | \bI,\sNAME(?=,\s\p{Ll}(?<!\sa))
  | \A[\s*_\#]{0,8}NUMBER[*_]{0,3}LABEL(?=[*_]{0,2}(?::|[ ]*\n\s*\S))  # A heading with the label that it was given.
  | (?<=\n)NUMBER[—–]\s?NAME(?=[\s*_]{0,8}\Z)               # A signature.
"""
_TOKEN = UnicodePattern(r"(?:\b[Ss]eats? )?⟦\s?([A-Z])\s?\d*\s?⟧")
_SENTENCE_NUMBERS = UnicodePattern(r"\[([A-Z]\d{1,5}(?:, ?[A-Z]\d{1,5})*+)\]")
_LETTER = r"[A-Z](?![\p{Latin}\d+\#]|[.-]\p{Latin}{2}|\.[A-Z]|(?<=A)/B\stest)"
_AND = r"(?:,?\s(?:and|or|und|oder|et|ou|y|o|e|en|of|и|или)\s|,\s?|\s?[/&、和与と]\s?)"
# A letter alone may be an option, a plan or a grade. It is surely a seat only after the word for one.
_SEAT_LETTERS = UnicodePattern(
    rf"""
    \b(?i:seat|sitz|siège|asiento|assento|seggio|zetel|мест[оу])\s(?P<letter>{_LETTER})
  | (?: \b(?i:seats|sitzen?|sièges|asientos|assentos|seggi|zetels|места)\s | (?:席位|座位|席|シート|좌석)\s? )
    (?P<letter>{_LETTER}) (?:{_AND}(?P<letter>{_LETTER}))*
    """,
    regex.VERBOSE,
)


def token(participant: Participant) -> str:
    """How the Host names a seat. It reads the same in any language, and no ordinary text holds it."""
    return f"⟦{participant.letter}⟧"


def masked(table: RoundtableState, turn: Turn, text: str) -> str:
    """An answer in which its author no longer identifies itself. Any other mention of its name stays."""
    author = table.participant(turn.label)
    families = {author.family, turn.family or author.family}
    names = frozenset({author.label, author.seat, *families, *(f"Chat{family}" for family in families)})
    if not any(name in text for name in filter(None, (*names, author.role))):
        return text

    def mask(found: Match) -> str:
        start, end = found.span("name")
        return f"{text[found.start() : start]}Seat {author.letter}{text[end : found.end()]}"

    return _self_introductions(names, author.role).sub(mask, text)


def shuffled(table: RoundtableState, turns: Iterable[Turn], reader: str) -> list[Turn]:
    """Answers round by round, in an order of this reader's own that stays the same if the job runs again."""
    ordered = list(turns)
    random.Random(f"{table.id}/{reader}").shuffle(ordered)
    return sorted(ordered, key=lambda turn: turn.round)


def named_in(table: RoundtableState, words: str) -> list[str]:
    """The labels of the participants that a person's words mention."""
    return [
        each.label
        for each in table.participants
        if regex.search(rf"(?i)(?<![A-Za-z0-9]){_any_of(each.seat, each.role)}(?![A-Za-z0-9])", words)
    ]


def with_keys(table: RoundtableState, title: str, labels: list[str]) -> str:
    """The title of a person's words, with the letters of the seats that they name."""
    keys = [f"{label} is Seat {table.participant(label).letter}" for label in labels]
    return f"{title} ({'; '.join(keys)})" if keys else title


def request_title(table: RoundtableState, of: Round) -> str:
    title = f"Request from {of.by.name if of.by else 'the team'} in round {of.number}"
    return with_keys(table, title, of.disclosed)


def quotation_from(table: RoundtableState, turn: Turn, text: str, offset: int) -> Quotation:
    """A seat's words as a quotation. If the seat had read lettered answers, it says who each letter is."""
    letters = seat_letters(table, text) if table.has_read_others(turn.id) else {}
    return Quotation(
        label=turn.label, turn=turn.id, round=turn.round, offset=offset, text=text, letters=letters
    )


def host_text(table: RoundtableState, written: str, quoted: Iterable[str] = ()) -> HostText:
    """The Host's words with a label for each token. `quoted` holds the seats whose quotations go with them."""
    names = {each.letter: f"@{each.label}" for each in table.participants}

    def authors(found: Match) -> str:
        letters = dict.fromkeys(re.findall("[A-Z]", found[1]))
        is_citation = letters.keys() <= names.keys() and found[0] not in table.question
        return f"[{', '.join(map(names.__getitem__, letters))}]" if is_citation else found[0]

    text = _TOKEN.sub(lambda found: names.get(found[1], found[0]), _SENTENCE_NUMBERS.sub(authors, written))
    letters = seat_letters(table, text)
    named = [each.label for each in table.participants if f"@{each.label}" in text]
    rest = with_letters(table, text)
    named += [
        each.label for each in table.participants if _mention(each.seat, each.role, each.family).search(rest)
    ]
    unquoted = (label for label in dict.fromkeys([*named, *letters.values()]) if label not in quoted)
    return HostText(text=text, names=tuple(unquoted), letters=letters)


def seat_letters(table: RoundtableState, text: str) -> dict[str, str]:
    """The label of each seat that a text surely names by its letter."""
    found = {each for match in _SEAT_LETTERS.finditer(text) for each in match.captures("letter")}
    if found and _SEAT_LETTERS.search("\n".join(table.asked_texts)):
        return {}  # The question has seats of its own, which the text may mean.
    return {each.letter: each.label for each in table.participants if each.letter in found}


def with_letters(table: RoundtableState, text: str) -> str:
    """The Host's words with a letter for each label again, for a synthesis that goes back to the seats."""
    for each in sorted(table.participants, key=lambda each: -len(each.label)):
        text = text.replace(f"@{each.label}", f"Seat {each.letter}")
    return text


def blind_facts(table: RoundtableState, facts: TeamFacts) -> str:
    """The team's answers as they were typed, each after its question, in which the Host may have named a seat."""
    answers = {with_letters(table, question): answer for question, answer in facts.answers.items()}
    return facts.model_copy(update={"answers": answers}).text


@lru_cache(maxsize=128)
def _mention(seat: str, role: str | None, family: str) -> UnicodePattern:
    name = _any_of(seat, role, family, f"Chat{family}")
    return UnicodePattern(rf"(?:(?<![A-Za-z0-9]){name}|@(?i:{name}))(?![A-Za-z0-9])")


@lru_cache(maxsize=128)
def _self_introductions(names: frozenset[str], role: str | None) -> UnicodePattern:
    version = r"(?:[- ]?\d(?:[\w.]{0,8}\w)?)?"
    parts = {
        "NAME": rf"(?P<name>@?{_any_of(*names, role)}{version})",
        "ROLE": rf"(?P<name>{_any_of(role) if role else '(?!)'})",
        "LABEL": rf"(?P<name>@{_any_of(*names)})",
        "NUMBER": r"(?:\[[A-Z]\d{1,6}\]\s)?",  # The Host reads a number before each sentence.
    }
    pattern = re.sub("|".join(parts), lambda found: parts[found[0]], _SELF_INTRODUCTIONS)
    return UnicodePattern(pattern, regex.VERBOSE)


def _any_of(*names: str | None) -> str:
    longest_first = sorted(set(filter(None, names)), key=len, reverse=True)
    return f"(?:{'|'.join(map(regex.escape, longest_first))})"
