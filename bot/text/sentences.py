"""An answer as a list of sentences, and quoting them with the context that their meaning depends on."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from bot.text.cache import cached_by_text
from bot.text.labels import (
    MAX_LABEL_CHARS,
    after_choice_label,
    is_label,
    opens_with_label,
    verdict_label,
    without_verdict_label,
)
from bot.text.plain_text import hide_inline_markup, one_line
from bot.text.syntax import CODE, Leaf, Span, parse
from bot.text.unicode_pattern import Match, UnicodePattern

MAX_TITLE_LINE_CHARS = 300

CLOSERS = r"""[*_~"'’”»)\]）」』]*+"""
_BOUNDARY = UnicodePattern(
    rf"""
    # No sentence ends inside code, brackets or quotation marks.
    `[^`]{{1,400}}+` | \([^()]{{0,400}}+\) | \[[^\[\]]{{0,400}}+\] | "[^"]{{0,400}}+" | ~~[^~]{{1,400}}+~~
    | “[^“”]{{0,400}}+” | „[^„“]{{0,400}}+“ | «[^«»]{{0,400}}+» | 「[^「」]{{0,400}}+」 | （[^（）]{{0,400}}+）
    | (?P<spaced>[.!?]++){CLOSERS}
    | (?P<unspaced>[\p{{Sentence_Terminal}}--[.!?]]++)(?:[’”»）」』]|\*\*(?=\s|$))*+
    | (?P<line>\n)
    """,
    regex.VERBOSE | regex.V1,
)
_NEXT_SENTENCE = UnicodePattern(r"""\s[\s>]*+(?=[*_"'“„«(\[¿¡]{0,6}+(?P<first>[\p{Lu}\p{Lo}\p{N}`@]))""")
_MARGIN = UnicodePattern(r"[\s>]*+")
_LAST_WORD = UnicodePattern(r"[\p{L}\p{N}.]{0,20}", regex.REVERSE)
_ABBREVIATION = UnicodePattern(
    r"""
    \p{L} | \d\d? | (?:\p{L}{1,2}\.)+\p{L}{1,2}     # An initial, a German ordinal, "e.g" or "z.B"
    | (?!ms$)\p{L}[b-df-hj-np-tv-xz]{1,3}(?<![AEIOUaeiou]\p{L}*|[^\p{ASCII}]\p{L}*)  # "vs", "Dr", "bzw"
    | (?i: etc|approx|incl|excl|esp|est|inc|corp|co|prof|fig|eq|sec|ref|vol|dept|gov|gen|rev|al|viz|resp|ca
      | min|max|avg|ver|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ex|env|mme|sra|ej|aprox|ecc|sig|ing
      | inkl|exkl|evtl|usw|sog|bspw|abs|abb|mio|zzgl|bijv|напр|см|ср|др|им|рис|стр|тыс|млн|руб|डॉ )
    """,
    regex.VERBOSE,
)
_NAMED_BY_LETTER = UnicodePattern(r"\b(?i:seat|plan|option|answer) \p{Lu}", regex.REVERSE)
_BOLD_LINE = UnicodePattern(r"\*\*[^*\n]{1,100}\*\*[:：]?\s*")
_BOLD_LABEL = UnicodePattern(r"[ \t>]*+\*\*[^*\n:：]{1,40}(?:[:：]\*\*|\*\*[:：])")

MAX_QUOTATION_CHARS = 1200  # A longer passage is linked to, because a shortened one could mislead.
MAX_INTRODUCED_CHARS = 300  # Of a list that is quoted together with the sentence that introduces it.
MAX_PARSED_CHARS = 4000  # Parsing inline markup is not linear, so it is only done on short stretches.
SENTENCE_BYTES = 200
GAP = "…"

Kind = Literal["prose", "heading", "row", "code", "quote"]

_ENDING = UnicodePattern(rf"(?P<sign>[\p{{Sentence_Terminal}}:：;,…]){CLOSERS}\s*", regex.REVERSE)
_MEANINGFUL_MARKUP = UnicodePattern(r"~~|\*(?<=\d\*)\**+(?=\d)")  # Struck-out words, and 2*3*4.
_BOLD_TITLE = UnicodePattern(r"\*\*[^*\n]{1,80}(?<!\p{Sentence_Terminal})\*\*[:：]?")
_LINE_BREAK = re.compile(r"\n[ \t>]*+")


def sentence_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences of the paragraph between two offsets.

    It reads any script. A missed boundary only makes a quotation longer, while a false one can cut off a "not".
    So in every doubtful case the text is left whole. The work is linear in the length of the text.
    """
    for found in _BOUNDARY.finditer(text, start, end):
        if found.lastgroup and found.start() >= start and _ends_sentence(text, found, start, end):
            yield start, found.end()
            margin = _MARGIN.match(text, found.end(), end)
            start = margin.end() if margin else found.end()
    yield start, end


def _ends_sentence(text: str, found: Match, start: int, end: int) -> bool:
    if found.lastgroup == "unspaced":
        return not (found[0] == "．" and text[found.end() : found.end() + 1].isdigit())
    if found.lastgroup == "line":
        return _ends_line_of_its_own(text, start, found.start(), end)
    following = _NEXT_SENTENCE.match(text, found.end(), end)
    if not following or ".." in found["spaced"]:
        return False
    if found["spaced"] != "." or _NAMED_BY_LETTER.match(text, start, found.start()):
        return True
    last_word = _LAST_WORD.match(text, start, found.start())
    word = last_word[0] if last_word else ""
    before_number = following["first"].isdigit() and 0 < len(word) <= 4  # "No. 5", "Art. 12"
    return not (before_number or _ABBREVIATION.fullmatch(word))


def _ends_line_of_its_own(text: str, start: int, line_end: int, end: int) -> bool:
    """Most line breaks only wrap a sentence. One after a title, or before a label, ends it."""
    if line_end - start > MAX_TITLE_LINE_CHARS:
        return False
    line = text[start:line_end].rstrip()
    if is_label(line):
        return True
    if line.rstrip("*").endswith((":", "：")):
        return False
    if opens_with_label(text[line_end + 1 : min(end, line_end + MAX_LABEL_CHARS)]):
        return True
    is_title = _BOLD_LINE.fullmatch(line) or _BOLD_LABEL.match(line)
    starts_anew = _BOLD_LINE.fullmatch(line) and _NEXT_SENTENCE.match(text, line_end, end)
    return bool(starts_anew or (is_title and _BOLD_LABEL.match(text, line_end + 1, end)))


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, or what stands for one: a heading, a list item, a table row or a block of code."""

    start: int
    end: int
    kind: Kind
    block: Span  # The paragraph that it is part of. For a table row, the table's header.
    lead_in: int | None  # The sentence that introduces it, as "I advise against:" introduces a list item.
    in_list: bool = False


class Sentences:
    """The sentences of one markdown text. They are referred to by their index."""

    def __init__(self, markdown: str, *, truncated: bool = False) -> None:
        """A `truncated` text hit a length limit, so its last sentence may be unfinished."""
        self._truncated = truncated
        self.document = parse(markdown.replace("\r\n", " \n").replace("\r", "\n"))  # Offsets stay.
        self._text = self.document.text
        self.items: list[Sentence] = []
        if not self.document.too_deep:
            self._read_blocks()
        if not self.items and self._text.strip():
            whole = self._trimmed((0, len(self._text)))
            self.items.append(Sentence(*whole, "code", whole, None))

    @property
    def memory_bytes(self) -> int:
        return self.document.memory_bytes + SENTENCE_BYTES * len(self.items)

    @property
    def has_main_title(self) -> bool:
        """Whether it opens with a heading that stands above all the others."""
        levels = [leaf.token.tag for leaf in self.document.leaves if leaf.kind == "heading"]
        return len(levels) > 1 and self.items[0].kind == "heading" and levels[0] < min(levels[1:])

    def source(self, index: int) -> str:
        """The sentence as it was written, with its markup."""
        return self._text[self.items[index].start : self.items[index].end]

    def ending(self, index: int) -> str:
        """The punctuation that ends the sentence, or an empty string."""
        sentence = self.items[index]
        found = _ENDING.match(self._text, sentence.start, sentence.end)
        return found["sign"] if found else ""

    def is_title(self, index: int) -> bool:
        """Whether it is a heading, a label, or a line in bold that stands for one. A verdict is none of these."""
        sentence, source = self.items[index], self.source(index)
        if is_label(source):
            return True
        is_bold_title = sentence.kind == "prose" and bool(_BOLD_TITLE.fullmatch(source))
        return (sentence.kind == "heading" or is_bold_title) and not verdict_label(source)

    def start_after_label(self, index: int) -> int:
        """Where a sentence starts, past any verdict label."""
        return self.items[index].end - len(without_verdict_label(self.source(index)))

    def on_line_of(self, index: int) -> list[int]:
        """A sentence and those that follow it before a line break."""
        indices = [index]
        while (following := indices[-1] + 1) < len(self.items):
            if "\n" in self._text[self.items[following - 1].end : self.items[following].start]:
                break
            indices.append(following)
        return indices

    def covering(self, span: Span) -> range:
        """The sentences that overlap a stretch of the text."""
        first = bisect_right(self.items, span[0], key=lambda sentence: sentence.end)
        return range(first, bisect_left(self.items, span[1], key=lambda sentence: sentence.start))

    def as_line(self, index: int) -> str:
        """The sentence on one line and without markup. A table row names the column of each cell."""
        sentence = self.items[index]
        span = sentence.start, sentence.end
        if sentence.kind == "code" or sentence.end - sentence.start > MAX_PARSED_CHARS:
            return one_line(self.source(index))
        if sentence.kind == "row":
            return self.row(span, header=sentence.block)
        words = self.visible(span, within=sentence.block)
        return f"‘{words}’" if sentence.kind == "quote" else words

    def quotation(self, indices: Iterable[int], *, with_lead_in: bool = True) -> str:
        """These sentences and their context on one line, or an empty string if that is too long to quote."""
        cited = set(indices)
        chosen = cited.union(*map(self._continuation, cited))
        if with_lead_in:
            chosen = chosen.union(*map(self._lead_ins, cited))
        text, previous = "", None
        for index in sorted(chosen):
            text += self._joint(previous, index) + self.as_line(index)
            previous = index
            if len(text) > MAX_QUOTATION_CHARS:
                return ""
        return f"{text} {GAP}" if previous is not None and self._breaks_off(previous) else text

    def _read_blocks(self) -> None:
        parents: list[tuple[int, int | None]] = []  # Nesting levels, each with the lead-in of what it holds.
        for leaf in self.document.leaves:
            level, before = leaf.token.level, len(self.items)
            sibling = None
            while parents and parents[-1][0] >= level:
                sibling = parents.pop()
            lead_in = parents[-1][1] if parents else None
            follows_sibling = sibling is not None and sibling[0] == level and leaf.kind != "heading"
            if follows_sibling and before and self._ends_with_colon(before - 1) and not level:
                lead_in = before - 1
            self._read_block(leaf, lead_in)
            last = len(self.items) - 1
            introduces = last >= before and self.items[last].kind in ("prose", "heading")
            introduces = introduces and (leaf.kind == "heading" or self.ending(last) in ("", ":", "：", ","))
            parents.append((level, last if introduces else lead_in))

    def _read_block(self, leaf: Leaf, lead_in: int | None) -> None:
        block = leaf.start, leaf.end
        spans: Iterable[Span] = ()
        kind: Kind = "quote" if leaf.quoted else "prose"
        in_list = leaf.token.level > 0 and not leaf.quoted
        if leaf.kind == "paragraph":
            spans = sentence_spans(self._text, *block)
        elif leaf.kind == "table":
            block, _rule, *spans = self.document.rows(leaf)
            kind = "row"
        elif leaf.kind == "heading":
            rows = self.document.rows(leaf)
            block = (leaf.start, rows[-2][1]) if rows[1:] else (leaf.start + len(leaf.token.markup), leaf.end)
            spans, kind = [block], "heading"
        elif leaf.kind in CODE:
            first = leaf.first_code_line
            last = min(first + leaf.token.content.count("\n"), leaf.lines.stop)
            starts = self.document.line_starts
            spans, kind = [(starts[first], starts[last] - 1)], "code"
        for start, end in map(self._trimmed, spans):
            if start < end:
                self.items.append(Sentence(start, end, kind, block, lead_in, in_list))

    def _trimmed(self, span: Span) -> Span:
        words = self._text[slice(*span)]
        return span[0] + len(words) - len(words.lstrip()), span[0] + len(words.rstrip())

    def _ends_with_colon(self, index: int) -> bool:
        return self.items[index].kind != "code" and self.ending(index) in (":", "：")

    def _breaks_off(self, index: int) -> bool:
        is_unfinished = (
            self._truncated and index == len(self.items) - 1 and self.ending(index) in ("", ",", ";")
        )
        return is_unfinished or self._ends_with_colon(index)

    def _lead_ins(self, index: int) -> Iterator[int]:
        while (lead_in := self.items[index].lead_in) is not None:
            if not is_label(self.source(lead_in)) and not after_choice_label(self.source(lead_in)):
                yield lead_in
            index = lead_in

    def _continuation(self, index: int) -> range:
        """What completes a sentence: the answer to a question, or the list after a colon."""
        sentence, stop = self.items[index], index + 1
        if stop == len(self.items):
            return range(0)
        if self.ending(index) in ("?", "？", "؟") and self.items[stop].block == sentence.block:
            return range(stop, stop + 1)
        if not self._ends_with_colon(index):
            return range(0)
        while (
            stop < len(self.items) and (lead_in := self.items[stop].lead_in) is not None and lead_in >= index
        ):
            if self.items[stop].end - sentence.end > MAX_INTRODUCED_CHARS:
                return range(0)
            stop += 1
        return range(index + 1, stop)

    def _joint(self, previous: int | None, index: int) -> str:
        if previous is None:
            return ""
        stop = "" if self.ending(previous) else ":" if self.items[index].lead_in == previous else ";"
        if index > previous + 1:
            return f"{stop} {GAP} "
        return "" if self.items[previous].end == self.items[index].start else f"{stop} "

    def row(self, row: Span, header: Span) -> str:
        """A table row on one line, with the name of its column before each cell."""
        named = header[1] - header[0] <= MAX_PARSED_CHARS
        titles = [self.visible(cell, cell) for cell in self.document.cells(header)] if named else []
        cells = [self.visible(cell, cell) for cell in self.document.cells(row)]
        titles += [""] * len(cells)
        return "; ".join(
            f"{title}: {cell}" if title else cell for title, cell in zip(titles, cells, strict=False) if cell
        )

    def visible(self, span: Span, within: Span) -> str:
        """A stretch without markup. Emphasis can run over sentences, so a short paragraph is parsed whole."""
        if span[1] - span[0] > MAX_PARSED_CHARS:
            return one_line(self._text[slice(*span)])
        start, end = within if within[1] - within[0] <= MAX_PARSED_CHARS else span
        return one_line(_without_inline_markup(self._text[start:end])[span[0] - start : span[1] - start])


@cached_by_text(lambda sentences: sentences.memory_bytes)
def sentences_of(markdown: str, *, truncated: bool) -> Sentences:
    """The sentences of an answer, which its verdict and every prompt that numbers it share."""
    return Sentences(markdown, truncated=truncated)


@cached_by_text(len)
def _without_inline_markup(prose: str) -> str:
    line = _LINE_BREAK.sub(lambda found: " " * len(found[0]), prose)
    # The space in front keeps an opening "**" that closes nowhere from being hidden.
    shown = list(hide_inline_markup(f" {line}")[1:])
    for kept in _MEANINGFUL_MARKUP.finditer(line):
        shown[kept.start() : kept.end()] = kept[0]
    return "".join(shown)
