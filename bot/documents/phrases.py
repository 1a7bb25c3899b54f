"""Text that has only a position on a page, as in a PDF or a scan: runs, the phrases that they form, and lines."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

from bot.documents import notation

# Distances are in ems: multiples of the font size.
COLUMN_GAP = 0.9  # The narrowest gap that separates two cells, not two words.
_WORD_GAP = 0.17
MARK_GAP = 0.5  # A raised mark this near belongs to the word before it.
_SAME_LINE = 0.6
_SCRIPT_SIZE = 0.9
_PROSE_WIDTH = 11

RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_WORD = re.compile(r"[^\W\d]{3}")

T = TypeVar("T")


class Box(NamedTuple):
    """A rectangle on a page. As in a PDF, y grows upward."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> Self:
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def overlaps(self, other: "Box") -> bool:
        is_level = self.bottom < other.top and other.bottom < self.top
        return is_level and self.left < other.right and other.left < self.right

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def within(self, other: "Box") -> "Box":
        """The part of this box that lies inside another, which it must overlap."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


@dataclass(slots=True)
class Run:
    """A stretch of text on one line, in one style."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    start: int = -1  # The index of its first character in a PDF page's text, if it comes from there.
    upright: bool = True  # False if it runs across the page's other text, as the label of an axis does.
    exact: bool = True  # False if its baseline and size are estimates, which cannot show raised text.
    may_end_cell: bool = False  # No space was typed after it, so what follows may be another cell.
    struck: bool = False
    link: str = ""

    @property
    def box(self) -> Box:
        """From the baseline to about the top of a small letter."""
        return Box(self.left, self.baseline, self.right, self.baseline + 0.6 * self.size)

    def shares_line_with(self, other: "Run") -> bool:
        """A subscript reaches up to its line. A label under a large figure does not."""
        lower = self if self.baseline < other.baseline else other
        reach = min(_SAME_LINE * max(self.size, other.size), 0.7 * lower.size)
        return abs(self.baseline - other.baseline) < reach and self.upright and other.upright

    def is_level_with(self, box: Box) -> bool:
        return self.upright and self.baseline < box.top and box.bottom < self.baseline + 0.6 * self.size

    def gap_to(self, other: "Run") -> float:
        """The space between the two in ems, whichever of them is on the left."""
        return max(other.left - self.right, self.left - other.right) / max(self.size, other.size)


@dataclass(slots=True, eq=False)
class Phrase:
    """Runs that follow each other on a line with no wide gap: a line of prose, or a line of one cell."""

    runs: list[Run]
    main: Run  # The run in the largest type, against which the others are raised or lowered.
    left: float
    right: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.main.baseline + 0.3 * self.main.size

    @property
    def is_long(self) -> bool:
        return self.right - self.left >= _PROSE_WIDTH * self.main.size

    @property
    def text(self) -> str:
        if len(self.runs) == 1 and not (self.main.struck or self.main.link):
            return self.main.text.strip()
        return notation.spans(self._spans()).strip()

    def _spans(self) -> Iterable[notation.Span]:
        for run, following in zip(self.runs, [*self.runs[1:], None], strict=True):
            text, position = run.text, self._position(run)
            if following and text:
                gap = run.gap_to(following)
                if self._position(following) == "raised" and position != "raised" and gap < MARK_GAP:
                    text = text.rstrip()
                elif (gap > _WORD_GAP or _is_label(following, run)) and not text.endswith(" "):
                    text += " "
            yield notation.Span(text, run.struck, position, run.link)

    def _position(self, run: Run) -> notation.Position:
        rise = (run.baseline - self.main.baseline) / self.main.size
        is_small = run.size < _SCRIPT_SIZE * self.main.size
        if _is_label(run, self.main) or not run.exact:
            return "normal"
        if rise > (0.15 if is_small else 0.25):
            return "raised"
        return "lowered" if is_small and rise < -0.08 else "normal"


def _is_label(run: Run, figure: Run) -> bool:
    """A word in small type beside a large figure is neither its exponent nor its index."""
    return run.size < figure.size / 2 and bool(_WORD.search(run.text))


def phrases_of(runs: Iterable[Run], dividers: Sequence[Box] = ()) -> list[Phrase]:
    """Join neighbouring runs, in the order given. No phrase reaches across one of the vertical `dividers`."""
    phrases: list[Phrase] = []
    for run in runs:
        last = phrases[-1] if phrases else None
        if last and _continues(last, run, dividers):
            last.runs.append(run)
            last.left, last.right = min(last.left, run.left), max(last.right, run.right)
            if run.size * _SCRIPT_SIZE > last.main.size:
                last.main = run
        else:
            phrases.append(Phrase([run], run, run.left, run.right))
    return phrases


def place_for(runs: Sequence[Run], box: Box) -> tuple[int, Run | None]:
    """Where something at this box comes in the reading order, and the nearest run on its line, if any."""
    x, y = box.centre
    beside = [index for index, run in enumerate(runs) if run.is_level_with(box)]
    if not beside:
        return next((index for index, run in enumerate(runs) if run.baseline < y), len(runs)), None
    nearest = min(beside, key=lambda i: max(runs[i].left - box.right, box.left - runs[i].right))
    is_after_it = runs[nearest].box.centre[0] < x
    return (nearest + 1 if is_after_it else nearest), runs[nearest]


def lines_of(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """The phrases as the eye groups them: lines from top to bottom, each from left to right."""
    lines: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda each: -each.main.baseline):
        if lines and lines[-1][0].main.shares_line_with(phrase.main):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda each: each.left) for line in lines]


def _continues(phrase: Phrase, run: Run, dividers: Sequence[Box]) -> bool:
    previous = phrase.runs[-1]
    if not phrase.main.shares_line_with(run) or previous.gap_to(run) >= COLUMN_GAP:
        return False
    (x1, y), (x2, _y) = previous.box.centre, run.box.centre
    return not any(min(x1, x2) < rule.left < max(x1, x2) and rule.bottom < y < rule.top for rule in dividers)


def overlapping(items: list[T], extent: Callable[[T], tuple[float, float]]) -> list[list[T]]:
    """Group the items whose extents along one axis overlap, in the order of that axis."""
    groups: list[list[T]] = []
    reach = -math.inf
    for item in sorted(items, key=extent):
        start, end = extent(item)
        if start > reach:
            groups.append([])
        groups[-1].append(item)
        reach = max(reach, end)
    return groups
