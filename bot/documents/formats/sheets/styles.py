"""The parts of a cell's style that change what it means."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from bot.documents import notation
from bot.documents.formats.sheets.number_formats import NumberFormat
from bot.documents.tables.cells import Cell, text_of

WHITE = "FFFFFF"


@dataclass(frozen=True)
class Font:
    name: str = ""
    struck: bool = False
    position: notation.Position = "normal"

    @cached_property
    def is_plain(self) -> bool:
        return not self.struck and self.position == "normal" and not notation.is_symbol_font(self.name)

    def apply(self, cell: Cell) -> Cell:
        """A struck-out number becomes text, and so stays out of the statistics."""
        return cell if self.is_plain else rich_text([(text_of(cell), self)])


# Text whose stretches have fonts of their own. A stretch without one is in its cell's font.
Runs = list[tuple[str, Font | None]]


@dataclass(frozen=True)
class CellStyle:
    """How a cell shows its value."""

    font: Font
    number_format: NumberFormat
    is_invisible: bool = False  # Its text has the colour of its background.

    @cached_property
    def has_plain_font(self) -> bool:
        return self.font.is_plain and not self.is_invisible

    @cached_property
    def is_plain(self) -> bool:
        """Whether values are shown as they are stored, as most are."""
        return self.has_plain_font and self.number_format.is_general

    def show_number(self, value: float) -> Cell:
        cell = self.number_format.show(value)
        return cell if self.font.is_plain else self.font.apply(cell)

    def show_text(self, text: str | Runs) -> Cell:
        if isinstance(text, str):
            return self.font.apply(self.number_format.show_text(text).strip() if text else "")
        return self.number_format.show_text(rich_text((run, font or self.font) for run, font in text)).strip()


def rich_text(runs: Iterable[tuple[str, Font]]) -> str:
    return notation.spans(
        notation.Span(notation.symbols(text, font.name), font.struck, font.position) for text, font in runs
    )


def plain_text(text: str | Runs) -> str:
    return text if isinstance(text, str) else "".join(run for run, _font in text)
