"""Reading the objections that an answer lists, and those that it withdraws, in whatever markup it uses.

Words in a quotation or in code are not the seat's own, so they never open a list or an item.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from bot.objections import vocabulary as words
from bot.text import labels, sentences
from bot.text.cache import cached_by_text
from bot.text.plain_text import one_line
from bot.text.syntax import CODE, Leaf, Span

MAX_TITLE_CHARS = 100
BELOW_HEADINGS = 7  # The rank of a title that is a line in bold, or a label with a colon.
ITEM_BYTES = 300

_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)+\1[:：]?")
_LABEL = re.compile(r"([^:：]{1,80})[:：](?:[*_]+(?=\s))?\s*")
_ONE_OBJECTION = re.compile(r"(?i)[.,\d]|\sobjection\b")  # Such a label opens a sentence, and no list.
_ASKED_TITLE = re.compile(r"^(?:#+ )?\**Objections[*:]*[ \r]*$", re.MULTILINE)
_NEXT_NUMBER = re.compile(r"\s(?=\(?\d\)\s)")
_ROW_NUMBER = re.compile(r"^(?:#|No\.?): \d+; ")
_ORDINAL = re.compile(r"\d{1,4}")
_DECORATION = re.compile(r"^[\W\d_]+|[\s:：.#]+$")
_PUNCTUATED = re.compile(r"[.!?:;,。！？：；…][\"'’”)）]*$")


@dataclass(frozen=True)
class Item:
    """An objection as an answer lists it."""

    text: str
    blocking: bool
    span: Span


@dataclass(frozen=True)
class Reading:
    """What an answer says about objections."""

    has_list: bool
    items: list[Item]
    withdrawals: dict[int, str]  # The reason for each, by the objection's number.


@dataclass
class _Line:
    """A heading, a table row, a line of a paragraph, or a whole block that is quoted or code."""

    span: Span
    text: str  # Without markup, list marker and severity.
    depth: int = 0  # How many list items it stands in.
    is_own: bool = True
    is_marked: bool = False  # It has a bullet or a number, or is a table row.
    is_indented: bool = False
    starts_block: bool = True
    starts_anew: bool = True  # It is not merely the rest of a wrapped sentence.
    rank: int | None = None  # Set if it looks like a title. A lower rank stands above a higher one.
    blocking: bool | None = None  # Set if it opens by saying so.
    ordinal: int = 0  # The number that it has in a numbered list.
    whole: str = ""  # With its severity.

    @property
    def title(self) -> str:
        return _DECORATION.sub("", self.whole) if len(self.whole) <= MAX_TITLE_CHARS else ""

    @property
    def subject(self) -> str:
        """Its title, or the label that it opens with."""
        label = _LABEL.match(self.whole)
        return self.title if self.rank else label[1] if label else ""

    @property
    def opens_item(self) -> bool:
        return self.is_marked or (self.blocking is not None and not (self.depth and self.is_indented))

    @property
    def says_none(self) -> bool:
        return bool(self.text and words.NOTHING.match(self.text))


@dataclass
class _Draft:
    """The lines of one item."""

    lines: list[_Line]
    group: _Line | None  # The sub-heading above it, such as "Blocking" or "Option A".

    @property
    def text(self) -> str:
        text = ""
        for line in (line for line in self.lines if line.text):
            if text and line.starts_anew and not _PUNCTUATED.search(text):
                text += ":" if text == self.lines[0].text else ";"
            text = f"{text} {line.whole or line.text}" if text else line.text
        return text

    def item(self) -> Item:
        text, group = self.text, self.group
        severities = [line for line in self.lines if line.blocking is not None]
        # A later line may be a field, as in "Blocking: no".
        said = [line.blocking and (line is self.lines[0] or not line.says_none) for line in severities]
        if not said and group and (severity := words.SEVERITY.fullmatch(group.title)):
            said = [not severity["no"]]
        said += [bool(words.CALLED_BLOCKING.search(each.text)) for each in self.lines if each.is_own]
        if group and not (_is_part_of_list(group.title) or words.INTRODUCTION.match(group.whole)):
            text = f"{group.title}: {text}"
        return Item(text, any(said), (self.lines[0].span[0], self.lines[-1].span[1]))


@dataclass
class _List:
    """A list of objections, which takes the lines after its title until one belongs to something else."""

    title: _Line
    group: _Line | None = None
    drafts: list[_Draft] = field(default_factory=list)
    strays: list[_Line] = field(default_factory=list)  # Prose after an item. It is the item's if more follow.
    is_interrupted: bool = False  # Something else has begun, but the next number would resume the list.

    def take(self, line: _Line, following: _Line | None) -> bool:
        """Returns False if the list ends before this line."""
        last = self.drafts[-1] if self.drafts and self.drafts[-1].group is self.group else None
        first = last.lines[0] if last else None
        opens_list = not self.drafts and (line.ordinal == 1 or self.title.rank == BELOW_HEADINGS)
        if opens_list and line.rank and 2 < line.rank < BELOW_HEADINGS:
            self.title.rank = line.rank - 1  # Whatever its own markup, the title stands above this heading.
        if self.is_interrupted or self._ends_at(line, first):
            if first is None or not first.ordinal:
                return False
            self.is_interrupted = (line.ordinal, line.depth) != (first.ordinal + 1, first.depth)
            if self.is_interrupted:
                self.strays.append(line)
                is_section = line.rank and (line.rank < BELOW_HEADINGS or _is_part_of_list(line.title))
                return not (line.ordinal or line.blocking or is_section)
        if last and first and _continues(first, line) and not self.strays:
            last.lines.append(line)
        elif not line.is_own:
            pass
        elif _heads_group(line, following):
            self.group, self.strays = line, []
        elif first and first.is_marked and not (line.opens_item or line.rank):
            self.strays.append(line)
        elif line.opens_item or not (
            following and following.opens_item and words.INTRODUCTION.match(line.text)
        ):
            if last:
                last.lines += self.strays
            if self.group and self.group.depth >= max(line.depth, 1):
                self.group = None
            self.strays = []
            self.drafts.append(_Draft([line], self.group))
        return True

    def _ends_at(self, line: _Line, first: _Line | None) -> bool:
        if not (line.is_own and line.starts_anew):
            return False
        if self.title.depth and line.depth <= self.title.depth and line.is_marked:
            return True  # The title was itself a list item, and this is the next one.
        is_in_list = (line.is_marked and not line.rank) or (first and line.depth > first.depth)
        if words.WHAT_WOULD_CHANGE.match(line.whole) and not is_in_list:
            return True
        if line.depth or line.blocking is not None or _is_part_of_list(line.title):
            return False
        if (
            labels.is_label(line.whole)
            or (words.OTHER_LABEL.match(line.whole) and not self._is_next_subject(line, first))
            or labels.verdict_label(line.whole) == "verdict"
            or (labels.opens_with_label(line.whole) and not (first and first.rank))
        ):
            return True
        if line.rank is None:  # A list that began on its title's line has no further paragraphs.
            began_there = first is not None and first.span[0] == self.title.span[1]
            return began_there and line.starts_block and not line.is_marked
        assert self.title.rank
        if line.rank < BELOW_HEADINGS:
            is_empty = first is not None and first.says_none and self.group is self.title
            return is_empty or line.rank <= self.title.rank
        # A lesser title is that of an item or a group only if those before it had such titles too.
        if first is None or line.is_marked or (self.group and self.group.rank == line.rank > self.title.rank):
            return False
        return first.is_marked or first.rank is None

    def _is_next_subject(self, line: _Line, first: _Line | None) -> bool:
        """Where each objection opens with its subject, such as "Cost", "Assumptions" is the next of them."""
        before = (
            each for each in (first, self.group) if each and each.rank == line.rank and not each.is_marked
        )
        return bool(words.SUBJECT_LABEL.fullmatch(line.subject)) and any(
            each.subject and not _is_part_of_list(each.subject) for each in before
        )


def _is_part_of_list(title: str) -> bool:
    titles = (words.SEVERITY, words.LESSER_TITLE, words.LIST_TITLE, words.WITHDRAWN_TITLE)
    return any(each.fullmatch(title) for each in titles)


def _heads_group(line: _Line, following: _Line | None) -> bool:
    if line.rank is None or following is None:
        return False
    if _is_part_of_list(line.title):
        return following.is_marked or not line.depth
    return following.is_marked and not line.opens_item


def _continues(first: _Line, line: _Line) -> bool:
    """Whether a line belongs to the item that opens with `first`."""
    if first.says_none and line.opens_item:
        return False
    is_nested = line.depth > first.depth and (first.opens_item or first.rank)
    if is_nested or not (line.starts_anew and line.is_own):
        return True
    if first.rank and not first.depth:  # A title holds all that stands before the next one.
        is_next = line.rank is not None and line.rank <= first.rank
        return not (is_next or (line.opens_item and first.rank == BELOW_HEADINGS))
    return 0 < first.depth == line.depth and not line.opens_item


@cached_by_text(lambda reading: sum(ITEM_BYTES + len(item.text) for item in reading.items))
def read_objections(answer: str, *, truncated: bool = False) -> Reading:
    """A `truncated` answer hit a length limit, so an item at its very end is marked as unfinished."""
    lines = list(_lines(_with_closing_list(sentences.sentences_of(answer, truncated=truncated))))
    if truncated and lines and lines[-1].text:
        lines[-1].text += f" {sentences.GAP}"
    drafts, has_list = _drafts(lines)
    withdrawals: dict[int, str] = {}
    for line, following in pairwise([*lines, _Line((0, 0), "")]):
        reason = following.text if line.text.endswith(":") and not following.rank else ""
        withdrawals |= _withdrawals(f"{line.text} {reason}".rstrip()) if line.is_own else ()
    items = []
    for draft in drafts:
        text = draft.text
        if draft.group and words.WITHDRAWN_TITLE.fullmatch(draft.group.title):
            withdrawals |= _withdrawals(f"Withdraw {text}")
        elif words.WITHDRAWAL.match(text):
            withdrawals |= _withdrawals(text)
        elif not (words.NOTHING.match(text) or words.REFERENCE.match(text)):
            item = draft.item()
            if item.blocking or not words.WHAT_WOULD_CHANGE.match(text):
                items.append(item)
    return Reading(has_list, items, withdrawals)


def _with_closing_list(answer: sentences.Sentences) -> sentences.Sentences:
    """A fence that is never closed, or that wraps the whole answer as markdown, does not make the list code."""
    text, leaves = answer.document.text, answer.document.leaves
    if not leaves or (last := leaves[-1]).kind != "fence":
        return answer
    is_wrapper = len(leaves) == 1 and last.token.info in ("markdown", "md")
    titles = list(_ASKED_TITLE.finditer(text, last.start)) if is_wrapper or last.is_unclosed else []
    if not titles:
        return answer
    blank = " " * (titles[-1].start() - last.start - 1)  # Offsets stay.
    return sentences.Sentences(f"{text[: last.start]}{blank}\n{text[titles[-1].start() :]}")


def _drafts(lines: list[_Line]) -> tuple[list[_Draft], bool]:
    """The items of every list, and whether one could be read. An item that says "Blocking:" needs no list."""
    lists: list[_List] = []
    current: _List | None = None
    outside: list[_Draft] = []
    is_reported = False  # The last title named another seat, whose words may follow.
    previous_end = 0
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if current and current.take(line, following):
            continue
        current = None
        is_title = words.LIST_TITLE.fullmatch(line.title) or words.WITHDRAWN_TITLE.fullmatch(line.title)
        last = outside[-1].lines if outside else []
        if line.rank and is_title and not (is_reported and line.rank == BELOW_HEADINGS):
            lists.append(current := _List(line, group=line))
        elif last and last[-1].span[1] == previous_end and _continues(last[0], line):
            last.append(line)
        elif line.blocking and line.text and not is_reported:
            outside.append(_Draft([line], None))
        if line.rank and (current or not is_title):
            is_reported = bool(words.REPORTING_TITLE.match(line.title))
        previous_end = line.span[1]
    listed = [draft for each in lists for draft in each.drafts]
    if len(listed) == 1 and words.NONE_AT_ALL.fullmatch(listed[0].text):
        # The seat has none, so an earlier "Blocking:" had another meaning.
        outside = [each for each in outside if each.lines[0].span > listed[0].lines[0].span]
    return sorted([*outside, *listed], key=lambda draft: draft.lines[0].span), bool(listed)


def _withdrawals(text: str) -> Iterator[tuple[int, str]]:
    """Each number that a sentence withdraws, with its reason. Without a reason, nothing is withdrawn."""
    for start, _end in sentences.sentence_spans(text, 0, len(text)) if "withdraw" in text.lower() else ():
        found = words.WITHDRAWAL.match(text, start)
        if found and any(map(str.isalpha, found["reason"])):
            yield from ((int(number), found["reason"]) for number in re.findall(r"\d+", found["numbers"]))


def _lines(answer: sentences.Sentences) -> Iterator[_Line]:
    document = answer.document
    for leaf in document.leaves:
        block, depth = (leaf.start, leaf.end), leaf.token.level // 2
        # A list that is pasted from a chat is often indented, which markdown takes for code.
        is_pasted = leaf.kind == "code_block" and not depth and words.MARKER.match(leaf.token.content)
        if leaf.kind in CODE and not (is_pasted and not leaf.quoted):
            yield _Line(block, one_line(leaf.token.content), depth, is_own=False)
        elif leaf.quoted:
            yield _Line(block, f"‘{answer.visible(block, block)}’", depth, is_own=False)
        elif leaf.kind == "table":
            header, _rule, *rows = document.rows(leaf)
            yield from (_table_line(answer, row, header, depth) for row in rows)
        elif leaf.kind != "hr":
            yield from _prose_lines(answer, leaf)


def _table_line(answer: sentences.Sentences, row: Span, header: Span, depth: int) -> _Line:
    cells = (answer.visible(cell, cell) for cell in answer.document.cells(row))
    severity = next(filter(None, map(words.OPENING_SEVERITY.match, cells)), None)
    text = _ROW_NUMBER.sub("", answer.row(row, header))
    return _Line(row, text, depth, is_marked=True, blocking=not severity["no"] if severity else None)


def _prose_lines(answer: sentences.Sentences, leaf: Leaf) -> Iterator[_Line]:
    document, block = answer.document, (leaf.start, leaf.end)
    rows, rank = document.rows(leaf), None
    if leaf.kind == "heading":
        rank = int(leaf.token.tag[1])
        rows = rows[:-1] or [(leaf.start + len(leaf.token.markup), leaf.end)]
    previous = None
    for start, end in (part for row in rows for part in _parts(answer, row)):
        source = document.text[start:end].strip()
        marker = words.MARKER.match(document.text, start, end)
        after_marker = marker.end() if marker else start
        is_unfinished = previous is not None and not _PUNCTUATED.search(previous.whole)
        is_wrapped = is_unfinished and not marker and source[:1].islower()
        severity = None if is_wrapped else words.OPENING_SEVERITY.match(document.text, after_marker, end)
        bullet = marker[0] if marker else document.prefix(leaf).strip() if start == leaf.start else ""
        ordinal = _ORDINAL.search(bullet)
        line = _Line(
            (start, end),
            answer.visible((severity.end() if severity else after_marker, end), block),
            leaf.token.level // 2,
            is_marked=bool(bullet),
            is_indented=document.text[start - 1 : start] in (" ", "\t"),
            starts_block=previous is None,
            ordinal=int(ordinal[0]) if ordinal else 0,
            blocking=not severity["no"] if severity else None,
            whole=answer.visible((after_marker, end), block),
        )
        if rank or _looks_like_title(line, source):
            line.rank = rank or BELOW_HEADINGS
        if previous and not (line.opens_item or line.rank or previous.rank or source.startswith("**")):
            line.starts_anew = not (is_unfinished or source[:1].islower())
        yield (previous := line)


def _looks_like_title(line: _Line, source: str) -> bool:
    """Without a colon or bold, only a few words are a title. More are a sentence that was wrapped."""
    if _BOLD_LINE.fullmatch(source) or (line.title and line.whole.endswith((":", "："))):
        return True
    return _is_part_of_list(line.title) and len(line.title.split()) <= 3 and not line.whole.endswith(".")


def _parts(answer: sentences.Sentences, row: Span) -> list[Span]:
    """A line, or its label and the rest if the list begins on its title's line, as in "Objections: None"."""
    text = answer.document.text
    label = _LABEL.match(text, *row)
    if not label or not answer.visible((label.end(), row[1]), row):
        return [row]
    title = _DECORATION.sub("", answer.visible(label.span(1), row))
    if not words.LIST_TITLE.fullmatch(title) or _ONE_OBJECTION.search(title):
        return [row]
    is_numbered = text.startswith(("(1)", "1)"), label.end())
    starts = [each.end() for each in _NEXT_NUMBER.finditer(text, label.end(), row[1])] if is_numbered else []
    return list(pairwise([row[0], label.end(), *starts, row[1]]))
