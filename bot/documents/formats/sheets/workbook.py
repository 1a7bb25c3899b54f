"""A workbook in any format, written as text with notes on what was left out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from bot.core.notices import Notice
from bot.documents.formats.sheets.sheet import Sheet
from bot.documents.model import MAX_BYTES, TOO_LARGE, Extract, Omissions, Unreadable
from bot.documents.notices import (
    ConditionalFormatsIgnored,
    ControlsLeftOut,
    FormulasWithoutResult,
    HiddenCells,
    PlaceholderResults,
)
from bot.documents.tables import shortener
from bot.documents.tables.cells import Row, line
from bot.documents.tables.digest import digest
from bot.documents.tables.layout import split_tables

ROWS_PER_SIZE_CHECK = 20


@dataclass
class Workbook:
    """The visible sheets of a file, and counts of what the file holds besides."""

    sheets: list[Sheet] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)
    controls: int = 0
    formulas_without_result: int = 0
    placeholder_results: int = 0
    has_meaningful_rules: bool = False  # Sparklines, or conditional formats that do more than add colour.
    _written: int = 0

    def extract(self) -> Extract:
        blocks, parts, start = [], [], 0
        for sheet in self.sheets:
            for text, found in self._blocks(sheet):
                blocks.append(text)
                parts.append(
                    shortener.Part(start=start, end=start + len(text), sheet=sheet.name, digest=found)
                )
                start += len(text) + len(shortener.GAP)
        return Extract(
            shortener.GAP.join(blocks), tuple(self._notes()), shortener=shortener.TableShortener(parts=parts)
        )

    def _blocks(self, sheet: Sheet) -> Iterator[tuple[str, shortener.Digest | None]]:
        titles, rows = sheet.visible_rows()
        heading = "\n".join([f"## Sheet: {sheet.name}", "", *titles, ""])
        commented = {row for (row, _column), _author, _text in sheet.comments}
        for each in split_tables(rows) if rows else []:
            yield heading + self._table(each), digest(each, heading=heading, commented=commented)
            heading = ""
        if sheet.text_boxes:
            yield (
                heading + "\n".join(f"[Text box: {' '.join(text.split())}]" for text in sheet.text_boxes),
                None,
            )

    def _table(self, rows: list[Row]) -> str:
        """A string is stored once however many cells show it, so the text can be far larger than the file."""
        pieces, remaining = [], iter(rows)
        while batch := list(islice(remaining, ROWS_PER_SIZE_CHECK)):
            pieces.append("\n".join([line(row.cells) for row in batch]))
            self._written += len(pieces[-1])
            if self._written > MAX_BYTES:
                raise Unreadable(TOO_LARGE)
        return "\n".join(pieces)

    def _notes(self) -> Iterator[Notice]:
        yield from self.omissions.notes(to_confirm=("hidden sheet", "chart", "picture"))
        for hidden in ("row", "column", "cell"):
            if count := sum(sheet.left_out[hidden] for sheet in self.sheets):
                yield HiddenCells(part=hidden, count=count)
        if self.controls:
            yield ControlsLeftOut(count=self.controls)
        if self.formulas_without_result:
            yield FormulasWithoutResult(count=self.formulas_without_result)
        if self.placeholder_results:
            yield PlaceholderResults(count=self.placeholder_results)
        if self.has_meaningful_rules:
            yield ConditionalFormatsIgnored()
