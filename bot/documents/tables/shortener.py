"""Fit a table, or a workbook of them, to the room that the seats have.

The main process imports this module. The work that grows with the table was done earlier, by `digest`.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from bot.core.notices import Notice
from bot.core.value import Value
from bot.documents.model import Shortened, Shortener
from bot.documents.notices import (
    Doubt,
    RowsMisaligned,
    SheetCut,
    StatisticAmbiguous,
    StatisticsWithoutRoom,
    TableMisaligned,
    TableSampled,
)

STATISTICS_SHARE = 0.7  # The rest of a table's room is kept for rows.
GAP = "\n\n"

_CUT = "\n[The rest of this sheet is cut for lack of room.]"
_NO_ROOM = "- The statistics of the last {count} columns are left out for lack of room."
_SAMPLE = (
    "Sample: {sent:,} of the {rows:,} rows, drawn evenly from the whole table, each after its row number:"
)
_T = TypeVar("_T")


class Digest(Value):
    """All that may be sent in place of one table."""

    introduction: str
    rows: int
    misaligned: int = 0
    columns: int  # How many could have statistics. None can, if too many rows are misaligned.
    statistics: list[str]  # A line for each column, from the first.
    doubts: list[tuple[str, Doubt]]  # By the column's name.
    extras: list[str]  # Blocks that are sent if there is room, the most useful first.
    header: str
    sample: list[str]

    def write(self, max_bytes: int, sheet: str) -> Shortened | None:
        fixed = [self.introduction, self.header, _SAMPLE.format(sent=self.rows, rows=self.rows), _NO_ROOM]
        free_bytes = max_bytes - _size(GAP.join(fixed)) - len(str(self.columns))
        if free_bytes <= 0:
            return None
        spare = int(free_bytes * STATISTICS_SHARE)
        lines = []
        for line in self.statistics:
            if (spare := spare - _size(line) - 1) < 0:
                break
            lines.append(line)
        if omitted := self.columns - len(lines):
            lines.append(_NO_ROOM.format(count=omitted))
        blocks = ["\n".join([self.introduction, *lines])]
        for extra in self.extras:
            if _size(extra + GAP) <= spare:
                spare -= _size(extra + GAP)
                blocks.append(extra)
        rows = self._rows_within(max_bytes - _size(GAP.join([*blocks, *fixed[1:3]])))
        blocks.append("\n".join([_SAMPLE.format(sent=len(rows), rows=self.rows), self.header, *rows]))
        return Shortened(GAP.join(blocks), self._notes(sheet, len(rows), omitted))

    def _rows_within(self, free_bytes: int) -> list[str]:
        count = min(len(self.sample), free_bytes * len(self.sample) // max(1, _size("\n".join(self.sample))))
        while count > 0:
            rows = draw_evenly(self.sample, count)
            if _size("\n".join(rows)) < free_bytes:
                return rows
            count = count * 49 // 50
        return []

    def _notes(self, sheet: str, sent: int, omitted: int) -> tuple[Notice, ...]:
        notes: list[Notice] = [TableSampled(sheet=sheet, rows=self.rows, sent=sent)]
        doubted = defaultdict(list)
        for name, doubt in self.doubts:
            doubted[doubt].append(name)
        notes += [StatisticAmbiguous(columns=tuple(names), doubt=doubt) for doubt, names in doubted.items()]
        if self.misaligned:
            notes.append(RowsMisaligned(count=self.misaligned) if self.columns else TableMisaligned())
        if omitted:
            notes.append(StatisticsWithoutRoom(count=omitted))
        return tuple(notes)


class Part(Value):
    """A stretch of the source's text that holds one table, or the text boxes of a sheet."""

    start: int
    end: int
    sheet: str = ""
    digest: Digest | None = None  # A table of a few rows has none.


class TableShortener(Shortener):
    """Sends the small tables of a source whole, and shares the room that is left among the large ones."""

    parts: list[Part]

    def shorten(self, text: str, max_bytes: int) -> Shortened | None:
        wholes = [text[part.start : part.end] for part in self.parts]
        free_bytes = max_bytes - len(GAP) * (len(wholes) - 1)
        written: dict[int, Shortened] = {}
        for done, index in enumerate(sorted(range(len(wholes)), key=lambda index: len(wholes[index]))):
            fitted = _fit(self.parts[index], wholes[index], free_bytes // (len(wholes) - done))
            if fitted is None:
                return None
            written[index] = fitted
            free_bytes -= _size(fitted.text)
        ordered = [written[index] for index in sorted(written)]
        notes = dict.fromkeys(note for each in ordered for note in each.notes)
        return Shortened(GAP.join(each.text for each in ordered), tuple(notes))


def draw_evenly(items: Sequence[_T], count: int) -> list[_T]:
    """The first item, the last, and one from each equal stretch between. The same input gives the same draw.

    A fixed step would take only Mongo's rows from a table in which Mongo and Postgres alternate.
    """
    if count >= len(items):
        return list(items)
    chance = random.Random(len(items))
    places = [chance.randrange(len(items) * n // count, len(items) * (n + 1) // count) for n in range(count)]
    places[-1], places[0] = len(items) - 1, 0
    return [items[place] for place in places]


def _fit(part: Part, whole: str, max_bytes: int) -> Shortened | None:
    if len(whole) <= max_bytes and _size(whole) <= max_bytes:
        return Shortened(whole)
    if part.digest and (shortened := part.digest.write(max_bytes, part.sheet)):
        return shortened
    if not part.sheet or max_bytes <= len(_CUT):
        return None
    kept = whole[:max_bytes].encode()[: max_bytes - len(_CUT)].decode(errors="ignore")
    return Shortened((kept.rpartition("\n")[0] or kept) + _CUT, (SheetCut(sheet=part.sheet),))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
