"""Tables without rules, which are known only by text that lines up in columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.documents.layout.grids import Table
from bot.documents.layout.runs import Phrase, Run, lines_of, phrases_of

_MAX_ROW_DISTANCE = 3.5  # In ems, from one baseline to the next.
_MAX_LONE_LINES = 2  # More lines in a row than this, with nothing beside them, are a paragraph.
_WIDE_SPACE = 0.42  # In ems.
_PROSE_CHARS = 28
_PROSE_LINES = 4
_LIST_MARK = re.compile(r"[•◦▪●○■–*·-]|\(?(?:\d{1,2}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\[\d+\]")

Line = list[Phrase]
Column = tuple[float, float]  # Its left and right edge.


def aligned_tables(phrases: Sequence[Phrase]) -> Iterator[Table]:
    for flow in _flows([phrase for phrase in phrases if phrase.main.upright]):
        for lines in _blocks(lines_of(flow)):
            if table := _as_table(lines):
                yield table


def _flows(phrases: Sequence[Phrase]) -> Iterator[list[Phrase]]:
    """Split a page where a column of prose ends and the next begins, so that the two are not taken for cells."""
    flow: list[Phrase] = []
    long_lines = 0
    for phrase in phrases:
        if flow and phrase.main.baseline > flow[-1].main.baseline + 2 * phrase.main.size:
            if long_lines >= _PROSE_LINES:
                yield flow
                flow = []
            long_lines = 0
        long_lines += sum(len(run.text) for run in phrase.runs) >= _PROSE_CHARS
        flow.append(phrase)
    yield flow


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Each stretch of lines that starts with several phrases and keeps to the same columns."""
    block: list[Line] = []
    columns: list[Column] = []
    for line in lines:
        cells = _cells(line)
        if block and not _belongs(cells, block, columns):
            yield block
            block, columns = [], []
        if block or len(line) > 1:
            block.append(line)
            columns = _merged([*columns, *((phrase.left, phrase.right) for phrase in cells)])
    if block:
        yield block


def _belongs(line: Line, block: list[Line], columns: list[Column]) -> bool:
    above, here = block[-1][0].main, line[0].main
    if above.baseline - here.baseline > _MAX_ROW_DISTANCE * max(above.size, here.size):
        return False
    if all(_is_lone_at_left(each, block) for each in (line, *block[-_MAX_LONE_LINES:])):
        return False
    covered = [_covered(phrase, columns) for phrase in line]
    if any(len(places) > 1 for places in covered):
        return False
    # Two phrases under one heading show that the heading spans columns. The table starts below it.
    places = [place for each in covered for place in each]
    return len(places) == len(set(places)) or len(block) > 1


def _is_lone_at_left(line: Line, block: list[Line]) -> bool:
    return len(line) == 1 and line[0].left < block[0][0].right


def _as_table(block: list[Line]) -> Table | None:
    while _is_lone_at_left(block[-1], block):  # Prose that follows the table.
        block = block[:-1]
    full = [line for line in block if len(line) > 1]
    if len(full) < 2 or all(len(line) == 2 and _LIST_MARK.fullmatch(line[0].text) for line in full):
        return None
    lines = [_cells(line) for line in block]
    columns = _paired(_merged([(cell.left, cell.right) for line in lines for cell in line]), lines)
    # Wide spaces in justified prose look like gaps, but they do not line up.
    if len(columns) < 2 or len(columns) >= sum(map(len, lines)):
        return None
    rows = [
        [" ".join(cell.text for cell in line if left <= cell.left <= right) for left, right in columns]
        for line in lines
    ]
    return Table(rows, [phrase for line in block for phrase in line])


def _cells(line: Line) -> Line:
    """A row's phrases, split again where a cell that is set right comes close to the next one."""
    if len(line) < 2:
        return line
    cells = []
    for phrase in line:
        ends = [index for index, pair in enumerate(pairwise(phrase.runs), 1) if _ends_cell(*pair)]
        for start, end in pairwise([0, *ends, len(phrase.runs)]):
            cells += phrases_of(phrase.runs[start:end])
    return cells


def _ends_cell(run: Run, following: Run) -> bool:
    is_number = run.text.rstrip(" %€$£)")[-1:].isdigit()
    return (
        run.may_end_cell
        and run.baseline == following.baseline
        and (is_number or run.gap_to(following) > _WIDE_SPACE)
    )


def _paired(columns: list[Column], lines: list[Line]) -> list[Column]:
    """Join each heading with values that are aligned differently, and so stand beside it and not under it.

    If they do not pair off exactly, all keep their own columns: a guess could put a value under a wrong heading.
    """
    headed = {column for cell in lines[0] for column in _covered(cell, columns)}
    filled = {column for line in lines[1:] for cell in line for column in _covered(cell, columns)}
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
    return [(left, right) for left, right in columns if phrase.left < right and left < phrase.right]


def _merged(spans: list[Column]) -> list[Column]:
    columns: list[Column] = []
    for left, right in sorted(spans):
        if columns and left <= columns[-1][1]:
            columns[-1] = (columns[-1][0], max(right, columns[-1][1]))
        else:
            columns.append((left, right))
    return columns
