"""The inline markup of a paragraph, heading or table cell, with its offsets.

This is the one-pass algorithm from the appendix of the CommonMark specification. markdown-it's inline parser gives
no offsets, and takes seconds on a long run of brackets. The tests compare the two.

It differs from CommonMark in four ways. Only web and mail addresses make links. Raw HTML, images and references
are text. Bold may touch Chinese, Japanese and Korean punctuation, as models in those languages expect. Signs inside
a word, a number, a formula or a path are not emphasis.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from markdown_it.common.entities import entities
from markdown_it.common.utils import unescapeAll

from bot.text.cache import cached_by_text

MAX_NESTED_PARENTHESES = 32
MARK_BYTES = 200

MarkKind = Literal["code", "link", "escape", "entity", "emphasis", "literal"]

# `re` skips ahead at full speed only if every alternative of a pattern starts with one literal character.
MAY_HOLD_MARKS = re.compile(r"`|\\|&|\*|_|~|\]\(")
CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)

_BACKTICKS = re.compile("``*")
# Latin, Greek and Cyrillic. Many other scripts join words to one another, so bold has to start between two letters.
_SPACED_LETTER = r"[0-9A-Za-z\u00c0-\u052f\u1e00-\u1fff]"
_LITERAL = re.compile(
    rf"""(?<=[^\W_]|[)\]%]) \* (?=[^\W_]|[($])  # 5*x, (a+b)*(c+d)
      | (?<={_SPACED_LETTER}|[)\]]) (?:\*\*+|~~) (?={_SPACED_LETTER}|\()  # 2**10
      | (?<=\() \* (?=\))  # COUNT(*)
      | (?<=/) \*\*? (?=/|\.\w)  # src/**/*.py
      | __[a-z]\w{{0,40}}__ (?!\w)  # __init__
    """,
    re.VERBOSE,
)
_SIGN = re.compile(
    r"\\[!-/:-@\[-`{-~\n]|``*|\*\**|__*|~~+|\[|\]|&(?i:#x[\da-f]{1,6}|#[0-9]{1,7}|[a-z][a-z0-9]{1,31});"
)


def _balanced(depth: int) -> str:
    """A pattern for a link's address, in which parentheses may nest this deep."""
    nested = rf"|\({_balanced(depth - 1)}\)" if depth else ""
    return rf"(?:[^\x00-\x20\x7f()\\]++|\\[^\x00-\x20]{nested})*+"


_SCHEME = r"(?=(?ai:https?://|mailto:))"  # Anything else, such as `handlers[0](event)` or a script, is text.
_TITLE = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\((?:[^()\\]|\\.)*+\)"""
_TARGET = re.compile(
    rf"\([ \t\n]*+(?:<{_SCHEME}(?P<enclosed>(?:[^\n<>\\]|\\[^\n])*+)>"
    rf"|{_SCHEME}(?P<bare>{_balanced(MAX_NESTED_PARENTHESES)}))"
    rf"(?:[ \t\n]++(?P<title>{_TITLE}))?[ \t\n]*+\)",
    re.DOTALL,
)


class Mark(NamedTuple):
    """A piece of inline markup. For emphasis, the opening and the closing delimiter are a mark each.

    A literal is text that a stock renderer could take for emphasis.
    """

    kind: MarkKind
    start: int
    end: int
    label_end: int = 0  # Of a link: where the bracket that closes its label stands.
    url: str = ""
    title: str = ""


def marks(prose: str) -> tuple[Mark, ...]:
    """The inline markup of one stretch of prose, in order. A link comes before the marks in its label."""
    return _scanned(prose) if MAY_HOLD_MARKS.search(prose) else ()


@cached_by_text(lambda found: MARK_BYTES * len(found))
def _scanned(prose: str) -> tuple[Mark, ...]:
    return tuple(sorted(_Scan(prose).marks, key=attrgetter("start")))


def blocked_bold(prose: str) -> set[int]:
    """Each offset at which punctuation keeps CommonMark from reading a delimiter that `marks` does read."""
    return _Scan(prose).blocked


@dataclass(slots=True)
class _Run:
    """A run of `*`, `_` or `~`. `start` and `end` move inwards as its characters find partners."""

    sign: str
    start: int
    end: int
    length: int
    can_open: bool
    can_close: bool
    blocked_at: int | None  # Where CommonMark would need something other than punctuation.


class _Scan:
    """One pass over a stretch of prose."""

    def __init__(self, prose: str) -> None:
        self.marks: list[Mark] = []
        self.blocked: set[int] = set()
        self._prose = prose
        self._runs: list[_Run] = []
        # Where each open bracket stands, and how many runs precede it.
        self._brackets: list[tuple[int, int]] = []
        self._backticks = _backtick_runs(prose)
        position = 0
        while sign := _SIGN.search(prose, position):
            position = self._read(sign[0], *sign.span())
        self._pair(self._runs)

    def _read(self, sign: str, start: int, end: int) -> int:
        """Take in one sign, and return where to go on."""
        match sign[0]:
            case "[":
                self._brackets.append((start, len(self._runs)))
            case "]":
                return self._link(start) or end
            case "`":
                return self._code(start, end) or end
            case "\\":
                self.marks.append(Mark("escape", start, end))
            case "&":
                if sign[1] == "#" or sign[1:-1] in entities:
                    self.marks.append(Mark("entity", start, end))
            case _ if literal := _LITERAL.match(self._prose, start):
                self.marks.append(Mark("literal", *literal.span()))
                return literal.end()
            case _:
                self._runs.append(_run(self._prose, start, end))
        return end

    def _link(self, label_end: int) -> int | None:
        if not self._brackets:
            return None
        start, earlier_runs = self._brackets.pop()
        if not (target := _TARGET.match(self._prose, label_end + 1)):
            return None
        url, title = target["enclosed"] or target["bare"], (target["title"] or "")[1:-1]
        self.marks.append(Mark("link", start, target.end(), label_end, unescapeAll(url), unescapeAll(title)))
        self._pair(self._runs[earlier_runs:])
        del self._runs[earlier_runs:]
        self._brackets.clear()  # A link cannot hold another.
        return target.end()

    def _code(self, start: int, opened: int) -> int | None:
        candidates = self._backticks[opened - start]
        if (closing := bisect_left(candidates, opened)) == len(candidates):
            return None
        end = candidates[closing] + opened - start
        self.marks.append(Mark("code", start, end))
        return end

    def _pair(self, runs: list[_Run]) -> None:
        openers: list[_Run] = []
        # For each kind of closer, the offset before which no opener fits. It keeps the search linear.
        floors: dict[tuple[str, bool, int], int] = {}
        for run in runs:
            kind = (run.sign, run.can_open, run.length % 3)
            while run.can_close and _has_more(run):
                at = _nearest_opener(openers, run, floors.get(kind, 0))
                if at is None:
                    floors[kind] = run.start
                    break
                self._emphasize(openers[at], run)
                del openers[at + _has_more(openers[at]) :]
            if run.can_open and _has_more(run):
                openers.append(run)

    def _emphasize(self, opener: _Run, closer: _Run) -> None:
        if opener.blocked_at == opener.end:
            self.blocked.add(opener.end)
        if closer.blocked_at == closer.start:
            self.blocked.add(closer.start)
        width = min(2, opener.end - opener.start, closer.end - closer.start)
        opener.end -= width
        closer.start += width
        self.marks.append(Mark("emphasis", opener.end, opener.end + width))
        self.marks.append(Mark("emphasis", closer.start - width, closer.start))


def _backtick_runs(prose: str) -> dict[int, list[int]]:
    """Where each run of backticks starts, by its length."""
    starts = defaultdict(list)
    for run in _BACKTICKS.finditer(prose):
        starts[len(run[0])].append(run.start())
    return starts


def _run(prose: str, start: int, end: int) -> _Run:
    """Apply CommonMark's flanking rules, which say whether a run may open or close emphasis."""
    sign, before, after = prose[start], prose[start - 1 : start] or " ", prose[end : end + 1] or " "
    left, right = _character_class(before), _character_class(after)
    opens = right == "word" or (right == "punctuation" and left != "word")
    closes = left == "word" or (left == "punctuation" and right != "word")
    blocked_at = None
    if sign == "_":
        opens, closes = opens and left != "word", closes and right != "word"
    # A single asterisk is left alone, because beside a bracket it is likely to mean "times".
    elif end - start > 1 and {left, right} == {"word", "punctuation"} and CJK.search(before + after):
        opens, closes, blocked_at = True, True, start if left == "punctuation" else end
    return _Run(sign, start, end, end - start, opens, closes, blocked_at)


@lru_cache(maxsize=1024)
def _character_class(character: str) -> Literal["space", "punctuation", "word"]:
    category = unicodedata.category(character)
    if category == "Zs" or character in "\t\n\v\f\r":
        return "space"
    return "punctuation" if category[0] in "PS" else "word"


def _has_more(run: _Run) -> bool:
    return run.end - run.start >= (2 if run.sign == "~" else 1)


def _nearest_opener(openers: list[_Run], closer: _Run, floor: int) -> int | None:
    for at in reversed(range(len(openers))):
        opener = openers[at]
        if opener.start < floor:
            break
        if opener.sign == closer.sign and not _breaks_rule_of_three(opener, closer):
            return at
    return None


def _breaks_rule_of_three(opener: _Run, closer: _Run) -> bool:
    """CommonMark's rule that keeps the inner delimiters of `*a**b**c*` together."""
    if opener.sign == "~" or not (opener.can_close or closer.can_open):
        return False
    return (opener.length + closer.length) % 3 == 0 and closer.length % 3 != 0
