"""Tables from any format, written one way."""

from collections.abc import Iterable, Sequence


def table(rows: Iterable[Sequence[str]]) -> str:
    """A line for each row that holds anything. An empty cell keeps its place, so columns stay aligned."""
    cleaned = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cleaned if any(row))
