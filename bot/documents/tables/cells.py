"""What a cell holds once its file's format no longer matters."""

from typing import NamedTuple

from bot.documents.notation import table


class Quantity(NamedTuple):
    """A number that is shown with more than its digits, such as "500 loss" for -500."""

    text: str
    value: float
    unit: str = ""
    repeated: bool = False  # It is a copy, in the second or a later place of a merged cell.


# A number in the General format stays a bare float, which keeps a large sheet quick and small.
Cell = str | float | Quantity


class Row(NamedTuple):
    """A row that holds something. An empty cell is an empty string."""

    number: int  # The row's place in its sheet, or its line in its file, from 1.
    cells: list[Cell]


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return digits(cell) if isinstance(cell, float) else cell.text


def line(cells: list[Cell]) -> str:
    """A row as `table` writes it, but quicker where no cell has a bar or a line break to take care of."""
    texts = [
        f"{cell:.15g}" if isinstance(cell, float) else cell if isinstance(cell, str) else cell.text
        for cell in cells
    ]
    joined = " | ".join(texts)
    return f"| {joined} |" if joined.isprintable() and joined.count("|") < len(texts) else table([texts])


def digits(value: float) -> str:
    """A number to the 15 digits that spreadsheets keep, so that 0.1 + 0.2 reads as 0.3."""
    return f"{value:.15g}"


def with_text(cell: Cell, text: str) -> Cell:
    """The same cell under another text. A number keeps its value for the statistics."""
    if isinstance(cell, str):
        return text
    return Quantity(text, cell) if isinstance(cell, float) else cell._replace(text=text)
