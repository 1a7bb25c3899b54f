"""The paragraphs and table rows of an RTF document, put together as its control words arrive."""

from dataclasses import dataclass

from bot.documents import notation
from bot.documents.notation import Span
from bot.documents.office.tables import merged_table


@dataclass
class _Cell:
    right_edge: int = 0
    continues_above: bool = False
    continues_left: bool = False


class Layout:
    """One flow of text: the body, or a footnote, a comment or a text box."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.in_table = False
        self._blocks: list[str] = []
        self._texts: list[str] = []  # The finished cells of the current row.
        self._cells = [_Cell()]  # The current row's definition. The last entry is still being defined.
        self._rows: list[list[tuple[_Cell, str]]] = []

    def control(self, name: str, number: int | None) -> None:
        match name:
            case "pard" | "intbl":
                self.in_table = name == "intbl"
            case "par" | "\n" | "\r" | "nestrow" if self.in_table:
                self.spans.append(Span("\n"))
            case "par" | "\n" | "\r" | "sect" | "page":
                self._end_paragraph()
            case "nestcell":
                self.spans.append(Span(" | "))
            case "cell":
                self._texts.append(self._take_text())
            case "row":
                self._end_row()
            case "trowd":
                self._cells = [_Cell()]
            case "clvmrg":
                self._cells[-1].continues_above = True
            case "clmrg":
                self._cells[-1].continues_left = True
            case "cellx":
                self._cells[-1].right_edge = number or 0
                self._cells.append(_Cell())

    def blocks(self) -> list[str]:
        self._end_paragraph()
        return self._blocks

    def _take_text(self) -> str:
        text, self.spans = notation.spans(self.spans).strip(), []
        # A character beyond 16 bits arrives as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _end_paragraph(self) -> None:
        if self._texts:
            self._end_row()
        self._blocks += filter(None, [self._take_table(), self._take_text()])

    def _end_row(self) -> None:
        cells = self._cells[:-1]
        if len(cells) < len(
            self._texts
        ):  # The row has no usable definition, so its cells are simply counted.
            cells = [_Cell(right_edge) for right_edge in range(len(self._texts))]
        self._rows.append(list(zip(cells, self._texts, strict=False)))
        self._texts = []

    def _take_table(self) -> str:
        """RTF has no columns, only the right edge of each cell. The row with the most cells gives the columns."""
        edges = [cell.right_edge for cell, _ in max(self._rows, key=len, default=[])]
        rows: list[list[str]] = [[]]
        for row in self._rows:
            texts: list[str] = []
            for index, (cell, text) in enumerate(row):
                if cell.continues_above and len(texts) < len(rows[-1]):
                    text = rows[-1][len(texts)]
                elif cell.continues_left and texts:
                    text = texts[-1]
                texts.append(text)
                last_column = len(edges) - (len(row) - index)
                while len(texts) <= last_column and _reaches(cell.right_edge, edges, len(texts)):
                    texts.append(text)
            rows.append(texts)
        self._rows = []
        return merged_table(rows)


def _reaches(right_edge: int, edges: list[int], column: int) -> bool:
    """Whether a cell reaches past the middle of a column."""
    return right_edge * 2 > edges[column - 1] + edges[column]
