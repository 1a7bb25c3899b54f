"""How every format writes what plain text would lose: struck-out and raised text, ticks, links, notes and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable

TICKED, UNTICKED = "☑", "☐"
UNKNOWN_SYMBOL = "[symbol]"

Position = Literal["normal", "raised", "lowered"]
OFFICE_POSITIONS: dict[str, Position] = {"superscript": "raised", "subscript": "lowered"}

# What each symbol font draws for a character code. A name has no spaces or capitals.
_SYMBOL_FONTS = {
    "wingdings": dict(zip(
        b"\x43\x44\x4a\x4b\x4c\x6c\x6d\x6e\x6f\x70\x71\x72\x75\x76\x78\x9f\xa1\xa4\xa7\xa8\xab\xd8"
        b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf1\xf2\xfb\xfc\xfd\xfe",
        "👍👎☺😐☹●○■☐☐☐☐◆❖☒•○◉▪☐★➢←→↑↓←→↑↓⇦⇨⇧⇩✗✓☒☑",
        strict=True,
    )),
    "wingdings2": dict(zip(b"\x2a\x4f\x50\x51\x52\x53\x54\x97\x98\x99\xa2\xa3", "☐✗✓☒☑☒☒•●○■☐", strict=True)),
    "wingdings3": dict(zip(b"\x70\x71\x72\x73\x74\x75", "▲▼△▽◀▶", strict=True)),
    "webdings": dict(zip(b"\x33\x34\x35\x36\x61\x63\x67\x6e\x72", "◀▶▲▼✓☐■●✗", strict=True)),
    "marlett": dict(zip(b"\x61\x62\x72", "✓✓✗", strict=True)),
    "dingbats": dict(zip(b"\x33\x34\x35\x36\x37\x38\x48\x6c\x6d\x6e\x6f\x70\x71\x72", "✓✓✗✗✗✗★●○■☐☐☐☐", strict=True)),
    "symbol": {code: chr(code) for code in b"!#%&()+,./0123456789:;<=>?[]_{|}"}
    | dict(zip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
    | dict(zip(b"abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
    | dict(zip(
        b"\x22\x24\x2a\x2d\x40\x7e\xa2\xa3\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb5\xb6\xb7\xb8\xb9\xba\xbb"
        b"\xbc\xc6\xc7\xc8\xce\xcf\xd2\xd3\xd4\xd5\xd6\xd7\xd8\xd9\xda\xdb\xdc\xde\xe5\xf2",
        "∀∃∗−≅∼′≤∞↔←↑→↓°±≥×∝∂•÷≠≡≈…∅∩∪∈∉®©™∏√⋅¬∧∨⇔⇐⇒∑∫",
        strict=True,
    )),
}  # fmt: skip
_ALREADY_RAISED = re.compile(r"[®™©°*†‡]+|\[.*\]")

MAX_SPELLED = 4000  # Letters and Roman numerals grow with the number, so larger ones are written in digits.

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"} | {
    10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i",
}  # fmt: skip


@dataclass(frozen=True)
class Span:
    """A stretch of text in one style."""

    text: str
    struck: bool = False
    position: Position = "normal"
    target: str = ""  # Where it links to.


@dataclass(frozen=True)
class Font:
    """What matters to the meaning in a font."""

    name: str = ""
    struck: bool = False
    position: Position = "normal"
    hidden: bool = False
    illegible: bool = False  # Too small or too pale to read. A picture or a text box in it still shows.

    @cached_property
    def is_plain(self) -> bool:
        return not self.struck and self.position == "normal" and not is_symbol_font(self.name)

    def span(self, text: str, target: str = "") -> Span:
        return Span(symbols(text, self.name), self.struck, self.position, target)


class TableCell(NamedTuple):
    """A cell, and how many columns and rows it covers."""

    text: str
    width: int
    height: int


def spans(pieces: Iterable[Span]) -> str:
    """Join styled text. Editors split a word at will, so neighbours in one style share one pair of marks."""
    groups = groupby((piece for piece in pieces if piece.text), lambda piece: piece.target)
    return "".join(link("".join(_struck_or_not(group)), target) for target, group in groups)


def struck(text: str) -> str:
    """`~~90~~`. Each line gets its own marks, since they do not reach across lines."""
    return "\n".join(_marked(line, f"~~{line.strip().replace('~~', '')}~~") for line in text.split("\n"))


def positioned(text: str, position: Position, following: str = "") -> str:
    """`^6` or `_2`. Brackets show the end where it would be unclear: in `^(n+1)`, or before a `following` digit."""
    core = text.strip()
    if position == "normal" or (position == "raised" and _ALREADY_RAISED.fullmatch(core)):
        return text
    mark = "^" if position == "raised" else "_"
    runs_on = following[:1].isalnum() and not text[-1:].isspace()
    is_simple = re.fullmatch(r"[-−]?\d+|[^\W\d_]+", core) and not runs_on
    return _marked(text, f"{mark}{core}" if is_simple else f"{mark}({core})")


def tick(ticked: bool) -> str:
    return TICKED if ticked else UNTICKED


def link(text: str, target: str) -> str:
    """`[text](target)`, or the text alone if it already shows the target."""
    label = text.strip()
    if not label or not target or target.rstrip("/") in {label.rstrip("/"), f"mailto:{label}"}:
        return text
    return _marked(text, f"[{label}]({target.replace(' ', '%20')})")


def image(description: str) -> str:
    """`[image: a bar chart]` for a picture that its author described, and nothing for any other."""
    return f" [image: {words}] " if (words := " ".join(description.split())) else ""


def note(label: str, text: str, author: str | None = None) -> str:
    """`[comment 1 by Ada]: Too dear.` for what stands outside the body, such as a footnote or a page header."""
    return f"[{label} by {author}]: {text}" if author else f"[{label}]: {text}"


def text_box(text: str) -> str:
    return f" [text box: {text}] "


def slide(number: int, blocks: Iterable[str]) -> str:
    return f"[Slide {number}]\n" + "\n\n".join(blocks)


def chart_title(title: str) -> str:
    return f"[chart: {title}]" if title else "[chart]"


def bullet(character: str, font: str = "") -> str:
    """A list item's dash, followed by the bullet itself if that says something, as a tick or a cross does."""
    drawn = symbols(character, font).strip()
    return f"- {drawn}" if drawn and drawn in "☐☑☒✓✔✅✗✘✕❌👍👎" else "-"


def is_symbol_font(font: str) -> bool:
    return _signs_of(font) is not None


def symbols(text: str, font: str) -> str:
    """What a font draws for this text: in Wingdings, "ü" is a tick. Text in an ordinary font is unchanged."""
    signs = _signs_of(font)
    return "".join(_symbol(char, signs) for char in text) if signs else text


def table(rows: Iterable[Sequence[str]]) -> str:
    """A line for each row that holds anything. An empty cell keeps its place, so columns stay aligned.

    A merged cell's text stands in every place that it covers. Tables within merged cells so multiply their text
    at each level, which is why the size is checked before a row is built.
    """
    lines, size = [], 0
    for row in rows:
        size += sum(map(len, row)) + len(row)
        if size > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        cells = [" ".join(cell.split()).replace("|", "\\|") for cell in row]
        if any(cells):
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def spread(rows: Iterable[Iterable[TableCell]]) -> Iterator[list[str]]:
    """The rows for `table`, in a format whose merged cells say how far they reach."""
    # By column: the last row that a cell covers, and its text.
    reaching_down: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(rows):
        texts = {column: text for column, (last, text) in reaching_down.items() if last >= index}
        column = 0
        for text, width, height in row:
            while column in texts:
                column += 1
            for covered in range(column, column + width):
                texts[covered], reaching_down[covered] = text, (index + height - 1, text)
        yield [texts.get(at, "") for at in range(max(texts, default=-1) + 1)]


def continued(row: list[str], above: list[str], *, from_above: bool, from_left: bool) -> str | None:
    """The text for a row's next place, in a format where a place says which merged cell it continues, if any."""
    if from_above and len(row) < len(above):
        return above[len(row)]
    return row[-1] if from_left and row else None


def spell(number: int, first: str) -> str:
    """Spell a number in the style whose first item is `first`: "a", "A", "i", "I", or else digits."""
    if first not in {"a", "A", "i", "I"} or not 0 < number < MAX_SPELLED:
        return str(number)
    if first in "aA":
        laps, letter = divmod(number - 1, 26)
        return chr(ord(first) + letter) * (laps + 1)
    spelled = ""
    for value, numeral in _ROMAN.items():
        times, number = divmod(number, value)
        spelled += numeral * times
    return spelled.upper() if first == "I" else spelled


def quoted(text: str) -> str:
    """Someone's words as a quotation, inside which they cannot pose as the next person's."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def fenced(code: str, language: str = "") -> str:
    """A code block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def moment(iso_time: str) -> str:
    """When a comment was written."""
    return f"{datetime.fromisoformat(iso_time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _struck_or_not(pieces: Iterable[Span]) -> Iterator[str]:
    for is_struck, group in groupby(pieces, lambda piece: piece.struck):
        levels = groupby(group, lambda piece: piece.position)
        runs = [Span("".join(piece.text for piece in level), position=position) for position, level in levels]
        pairs = pairwise([*runs, Span("")])
        text = "".join(positioned(run.text, run.position, following.text) for run, following in pairs)
        yield struck(text) if is_struck else text


def _marked(text: str, written: str) -> str:
    """Put `written` in the place of the text, and keep the white space around it outside the marks."""
    core = text.strip()
    return text.replace(core, written, 1) if core else text


@lru_cache
def _signs_of(font: str) -> dict[int, str] | None:
    """A PDF names a font as in "ABCDEF+Wingdings-Regular", "SymbolMT" or "ZapfDingbatsITC"."""
    return _SYMBOL_FONTS.get(re.sub(r"^.*\+|-regular$|mt$|itc|zapf|[\s'\"]", "", font.lower()))


def _symbol(char: str, drawn: dict[int, str]) -> str:
    code = ord(char)
    if 0xF000 <= code <= 0xF0FF:  # Office moves a symbol font's codes into this private range.
        code -= 0xF000
    if code > 0xFF or code <= 0x20 or char.isspace():
        return chr(code)
    return drawn.get(code, UNKNOWN_SYMBOL)
