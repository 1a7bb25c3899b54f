"""Writes a page of a PDF or a scan as text, in the order in which a person reads it.

Neighbouring runs of text form phrases, and phrases form blocks, which are sorted into bands and columns.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from bot.documents import notation
from bot.documents.page_tables import Table, aligned_tables, ruled_tables
from bot.documents.phrases import (
    COLUMN_GAP,
    MARK_GAP,
    RIGHT_TO_LEFT,
    Box,
    Phrase,
    Run,
    lines_of,
    overlapping,
    phrases_of,
)

# Distances are in ems: multiples of the font size.
_MAX_LEADING = 1.8  # From one baseline of a paragraph to the next.
_SECTION_GAP = 2.5  # So much space across the page ends its columns.

_PROSE_LINES = 4


def page_text(runs: Sequence[Run], rules: Sequence[Box] = ()) -> str:
    """The text of runs that are given in the order of drawing. `rules` are the straight lines on the page."""
    dividers = [rule for rule in rules if rule.height > rule.width]
    phrases = phrases_of(_rejoined(phrases_of(runs, dividers)), dividers)
    table_of = ruled_tables(phrases, rules)
    upright = [phrase for phrase in phrases if phrase.main.upright]
    parts = list(_in_reading_order(_blocks(upright, table_of), _direction(upright)))
    for part in parts:
        table_of |= aligned_tables(phrase for phrase in part if phrase not in table_of)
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
    for line in lines_of(phrases):
        chains.append(line[:1])
        for before, phrase in pairwise(line):
            if abs(phrase.left - before.right) < MARK_GAP * min(before.main.size, phrase.main.size):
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
            elif all(len(lines_of(block.phrases)) == 1 for block in band):
                part += _in_rows(band, direction)
            else:
                part += _phrases(sorted(band, key=lambda block: block.drawn))
    yield part


def _bands(blocks: list[Block]) -> list[list[Block]]:
    """Cut wherever a blank strip runs all the way across."""
    return overlapping(blocks, lambda block: (-block.box.top, -block.box.bottom))


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return overlapping(blocks, lambda block: (block.box.left, block.box.right))


def _phrases(blocks: list[Block]) -> list[Phrase]:
    return [phrase for block in blocks for phrase in block.phrases]


def _in_rows(blocks: list[Block], direction: int = 1) -> list[Phrase]:
    return [phrase for line in lines_of(_phrases(blocks)) for phrase in line[::direction]]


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
    fewer, more = sorted(len(lines_of(_phrases(side))) for side in (left, right))
    is_row_for_row = len(lines_of(_phrases(left + right))) == more <= fewer + 2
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
