"""Reading how a seat marks its objections: in lines, lists, headings or a table, with or without emphasis."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

from bot.objections.models import ObjectionStatus
from bot.table.models import Turn
from bot.table.roundtable import RoundtableState
from bot.text.labels import verdict_label
from bot.text.plain_text import one_line
from bot.text.syntax import Span

_STATUS = r"""
    (?: (?P<open> (?:(?:still|remains?|stays)\s)?open | unresolved | unfixed | unaddressed | (?:still\s)?stands
        | (?:(?:still\s)?not|(?P<in_part>(?:only\s)?part(?:ial)?ly|mostly|largely|half))[\s-]
          (?:(?:yet|been|fully)\s)* (?:fixed|resolved|addressed) )
      | (?P<fixed> (?:now\s|fully\s)?(?:fixed|resolved|addressed) )
      | (?P<withdrawn> withdrawn | (?:I\s)?withdraw ) )
"""
# A status stands by itself, unlike the "fixed" of "a fixed schedule" or the "open" of "the open port".
_LABEL = re.compile(
    rf"""(?: ^ | [^\w\s'’](?<!\w-) | \bstatus\b ) \s* (?:(?:this|it)\s)? (?:(?:is|are|has(?:\sbeen)?)\s)? {_STATUS}
         (?= \s*(?:$|[^\w\s?]) (?<!\w-) | \s(?-i:[A-Z])
           | \s(?:by|in|with|because|as|since|for|now|it|this|but|and|the)\b )""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# What follows a status and takes it back.
_HEDGE = re.compile(
    r"""[^.\n]{0,20}\b(?:partly|partially|in\spart|in\s\w+\sonly|on\spaper)\b
      | [^\w\n§]*(?:no[.,;]|(?:but\s(?:not|only)|(?:only\s)?if|provided|assuming)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = r"(?:\#|No\.\s?)?\d{1,4}\b(?!['’]s)"  # "Objection 3's fix is slow" is a new objection.
# As in "2. Objection 3", "Fixed: #3" and "Objections 1 and 3".
_NAMED = re.compile(
    rf"""[^\w"“]*? (?:\d+[.)]\s\W*?)? (?:{_STATUS}\W+?)? (?:(?:my\s)?obj(?:ections?|\.)\s?|(?=\#\d))
         (?P<numbers> {_NUMBER} (?:(?:,\s|,?\sand\s|\s&\s){_NUMBER})* )""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE = re.compile(r"[^\w\"“>]*(?P<numbers>\d{1,4})(?![\w%]|[.,]\d|\s[a-z])")
_STATUS_HEADING = re.compile(rf"\W*{_STATUS}(?:\sobjections)?\W*", re.IGNORECASE | re.VERBOSE)
_OTHER_SUBJECT = re.compile(
    r"""\#+\s | \W*(?:objections?|new\s(?:objection|concern|issue|risk|problem)s?)\s*(?:\(new\))?\W*(?::|$)
      | blocking: | overall\b | what\swould\schange""",
    re.IGNORECASE | re.VERBOSE,
)
_EMPHASIS = re.compile(r"(?<!\w)[*_]++(?=\S)|(?<=\S)[*_]++(?!\w)")
_QUOTED_STATUS = re.compile(r"[\"“'‘](fixed|open|withdrawn)[\"”'’]", re.IGNORECASE)
# A line, or as much of it as comes before the next "Objection 3:".
_LINE = re.compile(r"[^\r\n]+?(?=[\r\n]|\Z|(?<=[.;\"”])(?<!\d\.) \**Objection \d+\**:)")
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d+[.)])\s")

_BLANK = "§"
_QUOTED = re.compile(r"[\"“„]([^\"“”„]+)[\"”“]|«([^«»]+)»|「([^「」]+)」|(?<!\w)['‘](.+?)['’](?!\w)")
_WITH_INNER_QUOTES = re.compile(r"[\"“„](.+)[\"”“]")
_BLOCK_QUOTE = re.compile(r"(?:^[ \t]*>.*\n?)+", re.MULTILINE)
_CLAUSE_END = re.compile(r"\n|:\s|\s[-–—]\s|[—|()]")
_SIDE = re.compile(r"\A(?:Added|Removed):\s")  # These head the passages under "What changed".


@dataclass(frozen=True)
class Marked:
    """What a seat wrote about one objection."""

    number: int
    claim: ObjectionStatus
    words: str  # All that follows the status.
    span: Span  # The line of the reply on which it starts.

    @property
    def reason(self) -> str:
        return one_line(self.words.replace("|", " ")).lstrip(".,:;)]-–— ，。：")

    @property
    def quotations(self) -> list[str]:
        """The passages that it marks as quoted."""
        line = one_line(self.words)
        quoted = [next(filter(None, groups)) for groups in _QUOTED.findall(line)]
        blocks = [re.sub(r"(?m)^[ \t>]+", "", block) for block in _BLOCK_QUOTE.findall(self.words)]
        passages = [*_WITH_INNER_QUOTES.findall(line), *quoted, *blocks]
        return [_SIDE.sub("", one_line(passage)) for passage in dict.fromkeys(passages)]

    @property
    def clauses(self) -> list[str]:
        """Where a passage may stand if the seat used no quotation marks."""
        return [one_line(each).lstrip(". ") for each in _CLAUSE_END.split(self.words) if each.strip()]


@dataclass
class _Passage:
    """The lines about one or more objections."""

    numbers: list[int]
    claim: ObjectionStatus | None  # What stands before its number, or in the heading above it.
    span: Span
    indent: int | None  # Set if it is a list item.
    lines: list[str]

    def ends_before(self, line: str) -> bool:
        if (item := _ITEM.match(line)) and self.indent is not None and len(item[1]) <= self.indent:
            return True
        if _STATUS_HEADING.fullmatch(line):  # It may be this passage's own status, on a line of its own.
            return self.claim is not None or _LABEL.search("\n".join(self.lines)) is not None
        return bool(_OTHER_SUBJECT.match(line) or verdict_label(line))


def read_marks(reply: str, objections: Mapping[int, str]) -> list[Marked]:
    """The marks in a reply, in order. `objections` has the words of those that the seat was given, by number."""
    if named := list(_marked(_passages(reply, _NAMED), objections)):
        return named
    bare = list(_marked(_passages(reply, _BARE), objections))
    # A number that is not among its objections shows that the seat has only numbered its own list.
    return bare if all(each.number in objections for each in bare) else []


def marks_of(table: RoundtableState, turn: Turn, reply: str) -> list[Marked]:
    """Only a turn in which a seat was asked about its objections has any."""
    asked = {entry.number: entry.text for entry in table.entries_to_mark(turn)}
    marks = read_marks(reply, asked) if asked else []
    # What it holds open under a number of its own choosing is a new objection.
    return [each for each in marks if each.number in asked or each.claim != "open"]


def is_among(marks: list[Marked], span: Span) -> bool:
    """Whether a stretch of the reply starts on the line of one of these marks."""
    return any(each.span[0] <= span[0] < each.span[1] for each in marks)


def _passages(reply: str, opening: re.Pattern[str]) -> list[_Passage]:
    passages: list[_Passage] = []
    is_in_passage, section = False, None
    for written in _LINE.finditer(reply):
        line = _QUOTED_STATUS.sub(r"\1,", _EMPHASIS.sub("", written[0]))
        if starts := opening.match(line):
            numbers = [int(number) for number in re.findall(r"\d+", starts["numbers"])]
            indent = len(item[1]) if (item := _ITEM.match(line)) else None
            claim = _claim_in(starts) or section
            passages.append(_Passage(numbers, claim, written.span(), indent, [line[starts.end() :]]))
            is_in_passage = True
        elif is_in_passage and not passages[-1].ends_before(line):
            passages[-1].lines.append(line)
        else:
            is_in_passage = False
            heading = _STATUS_HEADING.fullmatch(line)
            section = _claim_in(heading) if heading else None
    return passages


def _marked(passages: list[_Passage], objections: Mapping[int, str]) -> Iterator[Marked]:
    for passage in passages:
        for number in passage.numbers:
            claim, words = _claim_and_words("\n".join(passage.lines), objections.get(number, ""))
            if claim := claim or passage.claim:
                yield Marked(number, claim, words, passage.span)


def _claim_and_words(text: str, objection: str) -> tuple[ObjectionStatus | None, str]:
    """A status counts neither inside a quotation nor inside a repetition of the objection."""
    echo = objection.rstrip(".")
    own = _QUOTED.sub(_blanked, _BLOCK_QUOTE.sub(_blanked, text.replace(echo, _BLANK * len(echo))))
    if not (labels := list(_LABEL.finditer(own))):
        return None, text
    first = labels[0]
    if first["in_part"]:
        return "open", text[first.start("in_part") :]
    if not first["open"] and (_HEDGE.match(own, first.end()) or any(each["open"] for each in labels)):
        return "open", text
    after = text[first.end() :]
    return _claim_in(first), after if after.strip(" .|)]") else text[: first.start()]


def _blanked(found: re.Match[str]) -> str:
    return _BLANK * len(found[0])


def _claim_in(found: re.Match[str]) -> ObjectionStatus | None:
    return next((claim for claim in get_args(ObjectionStatus) if found.groupdict().get(claim)), None)
