"""Turns text that has only a position on a page, as in a PDF or a scan, back into lines and tables.

Neighbouring runs of text form phrases, and phrases form blocks, which are put in reading order.
A table is known by its rules, or by phrases that line up in columns.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self, TypeVar

from bot.documents import notation

# Distances are in ems: multiples of the font size.
COLUMN_GAP = 0.9  # The narrowest gap that separates two cells, not two words.
_WORD_GAP = 0.17
_MARK_GAP = 0.5  # A raised mark this near belongs to the word before it.
_SAME_LINE = 0.6
_SCRIPT_SIZE = 0.9
_WIDE_SPACE = 0.42
_PROSE_WIDTH = 11
_MAX_ROW_DISTANCE = 3.5  # From one baseline of a table to the next.
_MAX_LEADING = 1.8  # From one baseline of a paragraph to the next.
_SECTION_GAP = 2.5  # So much space across the page ends its columns.

_MAX_LONE_LINES = 2  # More lines in a row than this, with nothing beside them, are a paragraph.
_PROSE_LINES = 4
_MAX_RULES = 6000  # More than this is a drawing, and would take long to search.
_TOLERANCE = 3  # Rules that come within this many points of each other meet.
_OPEN_COLUMN = 20  # In points. Rules that reach so far past a grid hold another column.
RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_WORD = re.compile(r"[^\W\d]{3}")
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_LIST_MARK = re.compile(r"[•◦▪●○■–*·-]|\(?(?:\d{1,2}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\[\d+\]")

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
                if self._position(following) == "raised" and position != "raised" and gap < _MARK_GAP:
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


@dataclass(eq=False)
class Table:
    """Two tables with the same cells are still two."""

    rows: list[list[str]]


def page_text(runs: Sequence[Run], rules: Sequence[Box] = ()) -> str:
    """The text of runs that are given in the order of drawing. `rules` are the straight lines on the page."""
    dividers = [rule for rule in rules if rule.height > rule.width]
    phrases = _phrases_of(_rejoined(_phrases_of(runs, dividers)), dividers)
    table_of = _ruled_tables(phrases, rules)
    upright = [phrase for phrase in phrases if phrase.main.upright]
    parts = list(_in_reading_order(_blocks(upright, table_of), _direction(upright)))
    for part in parts:
        for stretch in _stretches(_lines_of(phrase for phrase in part if phrase not in table_of)):
            table_of |= _as_table(stretch)
    ordered = [*chain(*parts), *(phrase for phrase in phrases if not phrase.main.upright)]

    lines: list[str] = []
    written: set[Table] = set()
    previous: Phrase | None = None
    for phrase in ordered:
        if table := table_of.get(phrase):
            if table not in written:
                written.add(table)
                lines.append(notation.table(table.rows))
        elif previous and previous.main.shares_line_with(phrase.main):
            lines[-1] += f" {phrase.text}"
        else:
            lines.append(phrase.text)
        previous = None if table else phrase
    return "\n".join(lines)


def _phrases_of(runs: Iterable[Run], dividers: Sequence[Box] = ()) -> list[Phrase]:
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


def _lines_of(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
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


# Tables with rules.


def _ruled_tables(phrases: Sequence[Phrase], rules: Sequence[Box]) -> dict[Phrase, Table]:
    """The table of each phrase that lies in one. The smallest grid around a phrase takes it."""
    vertical = sum(rule.height > rule.width for rule in rules)
    if min(vertical, len(rules) - vertical) < 3 or len(rules) > _MAX_RULES:
        return {}
    table_of: dict[Phrase, Table] = {}
    for cells in sorted(_grids(rules), key=lambda cells: Box.around(cells).area):
        table_of |= _filled(cells, [phrase for phrase in phrases if phrase not in table_of])
    return table_of


def _grids(rules: Sequence[Box]) -> Iterator[list[Box]]:
    # Imported here because it loads a second PDF parser, which pages without rules should not wait for.
    from pdfplumber import table

    edges = table.merge_edges([_edge(rule) for rule in rules], *[_TOLERANCE] * 4)
    cells = table.intersections_to_cells(table.edges_to_intersections(edges, _TOLERANCE, _TOLERANCE))
    lines = [Box(edge["x0"], -edge["bottom"], edge["x1"], -edge["top"]) for edge in edges]
    for found in table.cells_to_tables(cells):
        grid = [Box(left, -bottom, right, -top) for left, top, right, bottom in found]
        area = Box.around(grid).grown(_TOLERANCE)
        # A table with open sides has cells only for its inner columns. Its text shows all of them.
        if sum(line.overlaps(area) and line.width > area.width + _OPEN_COLUMN for line in lines) < 3:
            yield grid


def _edge(rule: Box) -> dict[str, Any]:
    """A rule as pdfplumber describes one, with y growing downward."""
    x, y = rule.centre
    is_vertical = rule.height > rule.width
    line = Box(x, rule.bottom, x, rule.top) if is_vertical else Box(rule.left, y, rule.right, y)
    return {
        "object_type": "line",
        "orientation": "v" if is_vertical else "h",
        "x0": line.left,
        "x1": line.right,
        "top": -line.top,
        "doctop": -line.top,
        "bottom": -line.bottom,
        "width": line.width,
        "height": line.height,
    }


def _filled(cells: list[Box], phrases: Sequence[Phrase]) -> dict[Phrase, Table]:
    """The grid as the table of the phrases in it, unless it is only a frame or the background of a chart."""
    lefts = sorted({cell.left for cell in cells})
    tops = sorted({cell.top for cell in cells}, reverse=True)
    if len(lefts) < 2 or len(tops) < 2:
        return {}
    centres = [(phrase, *phrase.centre) for phrase in phrases]
    contents: dict[Box, list[Phrase]] = {}
    rows: list[list[str]] = []
    for top in tops:
        crossed = [cell for cell in cells if cell.bottom < top <= cell.top]
        for cell in crossed:
            if cell not in contents:
                left, bottom, right, _top = cell
                contents[cell] = [p for p, x, y in centres if bottom < y <= top and left <= x < right]
        # A merged cell appears in every place that it covers.
        places = (next((cell for cell in crossed if cell.left <= x < cell.right), None) for x in lefts)
        rows += _rows([contents[cell] if cell else [] for cell in places])
    if sum(map(bool, contents.values())) < max(3, len(cells) / 10) or any(map(_is_table, contents.values())):
        return {}
    return dict.fromkeys(chain(*contents.values()), Table(rows))


def _is_table(cell: list[Phrase]) -> bool:
    """Whether one ruled box holds several rows, each with numbers beside a label."""
    return sum(_has_number(line[1:]) for line in _lines_of(cell)) > 2


def _has_number(phrases: Iterable[Phrase]) -> bool:
    return any(_NUMBER.fullmatch(phrase.text) for phrase in phrases)


def _rows(cells: list[list[Phrase]]) -> list[list[str]]:
    """One row of the grid. An invoice rules only its columns, so stacked numbers mean several rows."""
    stacked = [cell for cell in cells if len(cell) > 1 and len(_lines_of(cell)) > 1]
    if len(stacked) < 2 or not any(all(_NUMBER.fullmatch(each.text) for each in cell) for cell in stacked):
        return [[" ".join(phrase.text for phrase in cell) for cell in cells]]
    lines = _lines_of({phrase: None for cell in cells for phrase in cell})
    return [[" ".join(phrase.text for phrase in line if phrase in cell) for cell in cells] for line in lines]


# Tables without rules, which show only in how their phrases line up.

Line = list[Phrase]
Column = tuple[float, float]  # Its left and right edge.


def _stretches(lines: list[Line]) -> Iterator[list[Line]]:
    """Each stretch of lines that starts with several phrases and keeps to the same columns."""
    block: list[Line] = []
    columns: list[Column] = []
    for line, following in pairwise([*lines, []]):
        cells = _cells(line)
        if block and not _belongs(cells, block, columns):
            if len(line) == 1 and _is_next_row(_cells(following), block, columns):
                block.append(line)  # A remark between two rows, which sets no column.
                continue
            yield block
            block, columns = [], []
        if block or len(line) > 1:
            block.append(line)
            columns = _merged([*columns, *((phrase.left, phrase.right) for phrase in cells)])
    if block:
        yield block


def _belongs(line: Line, block: list[Line], columns: list[Column]) -> bool:
    if _distance(block[-1], line) > _MAX_ROW_DISTANCE:
        return _is_next_row(line, block, columns)
    if all(_is_lone_at_left(each, block) for each in (line, *block[-_MAX_LONE_LINES:])):
        return False
    covered = [_covered(phrase, columns) for phrase in line]
    for places in covered:
        # A long value may reach under its own heading, but not under two cells of one row.
        if len(places) > 1 and any(sum(bool(_covered(c, places)) for c in _cells(row)) > 1 for row in block):
            return False
    # Two phrases under one heading show that the heading spans columns. The table starts below it.
    places = [place for each in covered for place in each]
    return len(places) == len(set(places)) or len(block) > 1


def _is_next_row(line: Line, block: list[Line], columns: list[Column]) -> bool:
    """Whether a line of values fits the columns so well that the table goes on after an interruption."""
    covered = [_covered(cell, columns) for cell in line]
    fits = all(len(places) == 1 for places in covered) and len(set(chain(*covered))) > 2
    return fits and _has_number(line) and _distance(block[-1], line) < 2 * _MAX_ROW_DISTANCE


def _distance(above: Line, below: Line) -> float:
    return (above[0].main.baseline - below[0].main.baseline) / max(above[0].main.size, below[0].main.size)


def _is_lone_at_left(line: Line, block: list[Line]) -> bool:
    return len(line) == 1 and line[0].left < block[0][0].right


def _as_table(block: list[Line]) -> dict[Phrase, Table]:
    """The lines as the table of their phrases, unless they are a list or prose."""
    while _is_lone_at_left(block[-1], block):  # Prose that follows the table.
        block = block[:-1]
    full = [line for line in block if len(line) > 1]
    if len(full) < 2 or all(len(line) == 2 and _LIST_MARK.fullmatch(line[0].text) for line in full):
        return {}
    lines = [_cells(line) for line in block]
    columns = _paired(_columns_of(lines), lines)
    # Wide spaces in justified prose look like gaps, but they do not line up.
    if len(columns) < 2 or len(columns) >= sum(map(len, lines)):
        return {}
    place = {cell: _covered(cell, columns)[0] for cell in chain(*lines)}
    rows = [
        [" ".join(cell.text for cell in line if place[cell] == each) for each in columns] for line in lines
    ]
    return dict.fromkeys(chain(*block), Table(rows))


def _columns_of(lines: list[Line]) -> list[Column]:
    """The fullest lines set the columns. A heading that spans several of them does not join them."""
    columns: list[Column] = []
    for line in sorted(lines, key=len, reverse=True):
        narrow = [(cell.left, cell.right) for cell in line if len(_covered(cell, columns)) < 2]
        columns = _merged(columns + narrow)
    return columns


def _cells(line: Line) -> Line:
    """A row's phrases, split again where a cell that is set right comes close to the next one."""
    if len(line) < 2:
        return line
    cells = []
    for phrase in line:
        ends = [index for index, pair in enumerate(pairwise(phrase.runs), 1) if _ends_cell(*pair)]
        for start, end in pairwise([0, *ends, len(phrase.runs)]):
            cells += _phrases_of(phrase.runs[start:end])
    return cells


def _ends_cell(run: Run, following: Run) -> bool:
    is_number = run.text.rstrip(" %€$£)")[-1:].isdigit()
    stands_apart = is_number or run.gap_to(following) > _WIDE_SPACE
    return run.may_end_cell and run.baseline == following.baseline and stands_apart


def _paired(columns: list[Column], lines: list[Line]) -> list[Column]:
    """Join each heading with values that are aligned differently, and so stand beside it and not under it.

    If they do not pair off exactly, all keep their own columns: a guess could put a value under a wrong heading.
    """
    start = next((index for index in (1, 2, 3) if _has_number(chain(*lines[index : index + 1]))), 1)
    headed = {column for cell in chain(*lines[:start]) for column in _covered(cell, columns)}
    filled = {_covered(cell, columns)[0] for cell in chain(*lines[start:])}
    lone = headed ^ filled
    paired, waiting = [], list(columns)
    while waiting:
        column = waiting.pop(0)
        if column in lone:
            if not waiting or waiting[0] not in lone or (column in headed) == (waiting[0] in headed):
                return columns
            column = (column[0], waiting.pop(0)[1])
        paired.append(column)
    return paired if len(lines) > 2 else columns


def _covered(phrase: Phrase, columns: list[Column]) -> list[Column]:
    return [(left, right) for left, right in columns if phrase.left <= right and left <= phrase.right]


def _merged(spans: list[Column]) -> list[Column]:
    groups = _overlapping(spans, lambda span: span)
    return [(group[0][0], max(right for _left, right in group)) for group in groups]


# The reading order.


class Block(NamedTuple):
    """A ruled table, or phrases that were drawn one under the other, as the lines of a paragraph are."""

    phrases: list[Phrase]
    box: Box
    drawn: int  # Its place in the order of drawing, which is a hint and no more.


def _direction(phrases: Sequence[Phrase]) -> int:
    """1 if most of the text is read from left to right, or else -1."""
    text = "".join(run.text for phrase in phrases for run in phrase.runs)
    return -1 if sum(map(len, RIGHT_TO_LEFT.findall(text))) > len(text) / 2 else 1


def _rejoined(phrases: Sequence[Phrase]) -> list[Run]:
    """Put words that were drawn apart from their line, such as a blank that was filled in, back into it."""
    drawn = {phrase: index for index, phrase in enumerate(phrases)}
    chains: list[list[Phrase]] = []
    for line in _lines_of(phrases):
        chains.append(line[:1])
        for before, phrase in pairwise(line):
            if abs(phrase.left - before.right) < _MARK_GAP * min(before.main.size, phrase.main.size):
                chains[-1].append(phrase)
            else:
                chains.append([phrase])
    chains.sort(key=lambda pieces: drawn[max(pieces, key=lambda each: each.right - each.left)])
    ordered = (pieces[:: _direction(pieces)] if len(pieces) > 1 else pieces for pieces in chains)
    return [run for phrase in chain(*ordered) for run in phrase.runs]


def _blocks(phrases: Sequence[Phrase], table_of: dict[Phrase, Table]) -> list[Block]:
    groups: dict[Table | Phrase, list[Phrase]] = {}  # By the table, or else by the first phrase.
    key: Table | Phrase
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        if phrase in table_of or not before or before in table_of or not _follows(before, phrase):
            key = table_of.get(phrase, phrase)
        groups.setdefault(key, []).append(phrase)
    return [
        Block(group, Box.around(run.box for phrase in group for run in phrase.runs), index)
        for index, group in enumerate(groups.values())
    ]


def _follows(before: Phrase, phrase: Phrase) -> bool:
    size = min(before.main.size, phrase.main.size)
    gap = max(phrase.left - before.right, before.left - phrase.right)
    drop = (before.main.baseline - phrase.main.baseline) / size
    return gap < COLUMN_GAP * size and -0.8 < drop < _MAX_LEADING


def _in_reading_order(blocks: list[Block], direction: int) -> Iterator[list[Phrase]]:
    """The page from top to bottom, in parts. Each column of text is a part, read before the next one."""
    sections: list[list[Block]] = []
    for band in _bands(blocks):
        while sections and _share_columns(sections[-1], band):
            band = sections.pop() + band
        sections.append(band)
    part: list[Phrase] = []
    for section in sections:
        if columns := _text_columns(section):
            yield part
            part = []
            for column in columns[::direction]:
                yield from _in_reading_order(column, direction)
            continue
        for band in _bands(section):
            if len(columns := _columns(band)) > 1 and _run_on(columns):
                yield from (part, *map(_in_rows, columns[::direction]))
                part = []
            elif all(len(_lines_of(block.phrases)) == 1 for block in band):
                part += _in_rows(band, direction)
            else:
                part += _phrases(sorted(band, key=lambda block: block.drawn))
    yield part


def _bands(blocks: list[Block]) -> list[list[Block]]:
    """Cut wherever a blank strip runs all the way across."""
    return _overlapping(blocks, lambda block: (-block.box.top, -block.box.bottom))


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return _overlapping(blocks, lambda block: (block.box.left, block.box.right))


def _overlapping(items: list[T], extent: Callable[[T], tuple[float, float]]) -> list[list[T]]:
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


def _phrases(blocks: list[Block]) -> list[Phrase]:
    return [phrase for block in blocks for phrase in block.phrases]


def _in_rows(blocks: list[Block], direction: int = 1) -> list[Phrase]:
    return [phrase for line in _lines_of(_phrases(blocks)) for phrase in line[::direction]]


def _share_columns(above: list[Block], below: list[Block]) -> bool:
    gap = min(block.box.bottom for block in above) - max(block.box.top for block in below)
    drawn = [block.drawn for block in above]
    is_drawn_together = min(drawn) < min(block.drawn for block in below) < max(drawn)
    is_near = gap < _SECTION_GAP * below[0].phrases[0].main.size
    return (is_near or is_drawn_together) and len(_columns(above + below)) > 1


def _text_columns(section: list[Block]) -> list[list[Block]]:
    """The columns of a section from left to right, or none if it is to be read row by row, as a table is."""
    if len(columns := _columns(section)) < 2:
        return []
    for cut in range(1, len(columns)):
        left, right = list(chain(*columns[:cut])), list(chain(*columns[cut:]))
        beside = (sum(each.is_long for each in _phrases(column)) for column in columns[cut - 1 : cut + 1])
        if max(beside) >= _PROSE_LINES and _are_apart(left, right):
            return [left, right]
    # Cells that wrap look like prose too, but they start level with each other, row after row.
    tops = Counter(round(block.box.top) for block in section if len(block.phrases) > 1)
    has_rows = sum(count > 1 for count in tops.values()) > 1
    return columns if not has_rows and (all(map(_is_prose, columns)) or _run_on(columns)) else []


def _are_apart(left: list[Block], right: list[Block]) -> bool:
    """Whether two sides were drawn one after the other, and are not labels beside their values."""
    sides = sorted([(block.drawn, "left") for block in left] + [(block.drawn, "right") for block in right])
    crossings = sum(one != other for (_, one), (_, other) in pairwise(sides))
    fewer, more = sorted(len(_lines_of(_phrases(side))) for side in (left, right))
    is_row_for_row = len(_lines_of(_phrases(left + right))) == more <= fewer + 2
    has_values = not all(any(each.is_long for each in _phrases(side)) for side in (left, right))
    return crossings <= max(2, fewer / 3) and not (is_row_for_row and has_values)


def _run_on(columns: list[list[Block]]) -> bool:
    """Whether these are columns of prose, however short, of which one starts in the middle of a sentence."""
    texts = [_in_rows(column) for column in columns]
    are_paragraphs = all(len(lines) > 1 and all(line.is_long for line in lines[:-1]) for lines in texts)
    return are_paragraphs and any(_goes_on(lines[0]) for lines in texts) and any(map(_goes_on, texts[0][1:]))


def _goes_on(line: Phrase) -> bool:
    return line.text[:1].islower()


def _is_prose(column: list[Block]) -> bool:
    """Most lines of prose fill their column, and many go on with the sentence of the line above."""
    lines, width = _phrases(column), Box.around(block.box for block in column).width
    full = sum(line.is_long and line.right - line.left > 0.75 * width for line in lines)
    going_on = sum(line.text[:1].isalpha() and not line.text[0].isupper() for line in lines)
    return full >= max(2, len(lines) / 2) and going_on >= len(lines) / 3
