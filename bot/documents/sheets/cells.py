"""What a cell holds once its file's format no longer matters, and the numbers that are written as text.

"1,234" alone may be a thousand or a little over one. Another value in its column often settles that, and
failing that the other columns do. A column that nothing settles is reported as ambiguous, never guessed.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from bot.documents.notation import table
from bot.documents.notices import Doubt

Mark = Literal[".", ","]

DASHES = {"-", "--", "–", "—"}
MISSING = {"", *DASHES, "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nil", "\\n"}
MIN_NUMERIC_SHARE = 0.8

_SPACES = " \u00a0\u202f\u2009'’"
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?", re.A)
_DECORATED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<before>[A-Z]{{0,2}}[$€£¥₹₩₽₺]|[A-Z]{{3}}(?=\s))?\s?(?P<inner>[-−(])?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_SPACES}]*[0-9])?(?:[eE][-+]?[0-9]{{1,3}})?)(?P<minus>-)?"
    r"\s?(?P<after>[%‰$€£¥₹₩₽₺]|°?[^\W\d_]{1,7}(?:/[^\W\d_]{1,7})?\.?)?(?P<close>\))?"
)
_VALID = [
    re.compile(
        rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:,\d\d|[{group}]\d{{3}})*[{group}]\d{{3}}|(?=[{mark}]))"
        rf"(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in ((".", "," + _SPACES), (",", "." + _SPACES))
]
_TO_PYTHON: dict[Mark, dict[int, int | None]] = {
    ".": str.maketrans(".", ".", "," + _SPACES),
    ",": str.maketrans(",", ".", "." + _SPACES),
}
_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％￥", "0123456789.,-%¥")
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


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
    """A row of a table. Its cells keep their spaces, unless one has a bar or a line break to take care of."""
    texts = list(map(text_of, cells))
    joined = " | ".join(texts)
    return f"| {joined} |" if joined.isprintable() and joined.count("|") < len(texts) else table([texts])


def digits(value: float) -> str:
    """A number to the 15 digits that spreadsheets keep, so that 0.1 + 0.2 reads as 0.3."""
    return f"{value:.15g}"


@dataclass(frozen=True)
class Column:
    """One column of a table's body, and what its cells give if they are read as numbers."""

    name: str
    cells: Sequence[Cell]
    values: Sequence[float | None] = ()  # One for each cell, or none at all in a column of text.
    unit: str = ""
    mark: Mark | None = None  # The decimal mark, if text had to be read by one.
    doubt: Doubt | None = None  # Why the values cannot be trusted.
    examples: Sequence[str] = ()  # Cells that show the doubt.


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or _split(cell) is not None


def is_word(cell: Cell) -> bool:
    """Whether a cell holds text that is neither a number nor a sign for a missing one."""
    return isinstance(cell, str) and cell.lower() not in MISSING and _split(cell) is None


def read_numbers(columns: Iterable[Column], usual_mark: Mark | None) -> list[Column]:
    """The columns, each with its values if it holds numbers. `usual_mark` is trusted to be a decimal mark."""
    read = [_read(each.name, each.cells) for each in columns]
    marks = {each.mark for each in read if each.mark and not each.doubt}
    for index, each in enumerate(read):
        if each.doubt == "decimal mark" and len(marks) == 1:
            read[index] = _read(each.name, each.cells, assumed=next(iter(marks)))
        elif each.doubt == "decimal mark" and not marks and usual_mark and usual_mark in each.examples[0]:
            read[index] = _read(each.name, each.cells, assumed=usual_mark)
    return read


def _read(name: str, cells: Sequence[Cell], assumed: Mark | None = None) -> Column:
    if uniform := _read_uniform(name, cells):
        return uniform
    texts = Counter(cell for cell in cells if isinstance(cell, str))  # Each distinct one is parsed once.
    parsed = {text: parts for text in texts if (parts := _split(text))}
    words = [text for text in texts if text not in parsed and text.lower() not in MISSING]
    wordy = sum(texts[text] for text in words)
    numeric = len(cells) - sum(texts[text] for text in texts if text not in parsed)
    if numeric <= wordy:
        return Column(name, cells)

    mark, doubt, examples = _decimal_mark(parsed, assumed)
    to_python = _TO_PYTHON[mark or "."]
    floats = {text: _float(number.translate(to_python)) for text, (number, _) in parsed.items()}
    values = [
        floats.get(cell) if isinstance(cell, str) else cell if isinstance(cell, float) else cell.value
        for cell in cells
    ]
    # Zero is the same in every unit. Any other bare number beside "5%" or "5 ms" is not.
    units = {unit: text for text, (_, unit) in parsed.items() if floats[text]}
    units |= {cell.unit: cell.text for cell in cells if isinstance(cell, Quantity) and cell.value}
    if units and (bare := next((cell for cell in cells if isinstance(cell, float) and cell), None)):
        units[""] = f"{bare:g}"
    if len(units) > 1:
        doubt, examples = "mixed units", list(units.values())[:3]
    elif numeric < MIN_NUMERIC_SHARE * (numeric + wordy):
        doubt, examples = "mixed values", words[:3]
    return Column(name, cells, values, next(iter(units), ""), mark, doubt, examples)


def _read_uniform(name: str, cells: Sequence[Any]) -> Column | None:
    """The short way for a column without gaps or surprises. It saves a third of the time for a million rows."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        return Column(name, cells, cells)
    if kinds == {Quantity} and len({cell.unit for cell in cells}) == 1:
        return Column(name, cells, [cell.value for cell in cells], cells[0].unit)
    if kinds != {str} or not all(map(_PLAIN.fullmatch, cells)):
        return None
    joined = " ".join(cells)
    marks = [mark for mark in _TO_PYTHON if mark in joined]
    if not marks:
        return Column(name, cells, list(map(float, cells)))
    if len(marks) == 1 and any(marks[0] in text and not _EITHER_WAY.fullmatch(text) for text in cells):
        return Column(name, cells, list(map(float, joined.replace(",", ".").split())), mark=marks[0])
    return None


def _split(text: str) -> tuple[str, str] | None:
    """A number's signed digits and its unit. Codes such as 007 or 1.2.3 are not numbers."""
    if _PLAIN.fullmatch(text):
        return text, ""
    found = _DECORATED.fullmatch(text if text.isascii() else text.translate(_FROM_FULL_WIDTH))
    if found is None or bool(found["close"]) != bool(found["open"] or found["inner"] == "("):
        return None
    if not any(valid.fullmatch(found["digits"]) for valid in _VALID):
        return None
    is_negative = found["close"] or found["inner"] or found["minus"] or found["sign"] not in (None, "+")
    unit = f"{found['before'] or ''} {found['after'] or ''}".strip()
    return ("-" if is_negative else "") + found["digits"], unit


def _decimal_mark(
    parsed: dict[str, tuple[str, str]], assumed: Mark | None
) -> tuple[Mark | None, Doubt | None, list[str]]:
    proofs: dict[Mark, str] = {}
    unsettled = ""
    for text, (number, _) in parsed.items():
        if "." not in number and "," not in number:
            continue
        last: Mark = "." if number.rfind(".") > number.rfind(",") else ","
        other: Mark = "," if last == "." else "."
        if _EITHER_WAY.fullmatch(number):
            unsettled = unsettled or text
        else:  # A mark that comes twice separates thousands.
            proofs[last if other in number or number.count(last) == 1 else other] = text
    if len(proofs) > 1:
        return None, "mixed marks", list(proofs.values())
    if proofs:
        return next(iter(proofs)), None, []
    if unsettled and not assumed:
        return None, "decimal mark", [unsettled]
    return assumed, None, []


def _float(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:  # Only in a column that mixes decimal marks.
        return None
    return value if math.isfinite(value) else None
