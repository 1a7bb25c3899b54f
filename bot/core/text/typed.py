"""What a person typed, as it stands in a markdown file. It is not markdown, so no character of it is markup.

The text reads the same in the raw file as in a rendered one. Escapes would spoil the raw file, so whatever a
renderer could misread stands in a code block or a code span.
"""

import re

from bot.core.text.plain_text import one_line
from bot.core.text.syntax import fenced

# Control characters but for tab and line feed, and the marks that make text read in another order.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_ENDING = re.compile(r"\r\n|[\u2028\u2029]")
# What some renderer would change: markup, entities, emoji codes, formulas, and white space but for single spaces.
_MISREADABLE = re.compile(r"[\\`*_~\[\]<>|]|&#?\w+;|:[\w+-]+:|\$[^$]*\$|[^\S ]|  |^ |[ #]$")
_OPENS_A_BLOCK = re.compile(r"[-+#=:]|\d+[.)]")


def printable(text: str) -> str:
    """`text` with a visible stand-in for each character that could drive a terminal or reorder a line."""
    return _ACTIVE.sub("\ufffd", _LINE_ENDING.sub("\n", text))


def excerpt(text: str, characters: int, lines: int) -> str:
    """The start of `text` with its own line breaks and indentation, and an ellipsis if there is more."""
    start = "\n".join(text[:characters].split("\n")[:lines])
    return text if start == text else f"{start.rstrip()}…"


def typed_block(text: str) -> str:
    """`text` as a blockquote. It never starts a line of the file, so it cannot pose as a heading."""
    text = printable(text)
    lines = [text] if _is_plain(text) else fenced(text + "\n", "text").split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def typed_line(text: str) -> str:
    """`text` on one line, for the end of a heading or a list item. It does not suit a table cell."""
    line = one_line(printable(text))
    if _is_plain(line):
        return line
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    space = " " if line.startswith("`") or line.endswith("`") else ""
    return f"{ticks}{space}{line}{space}{ticks}"


def _is_plain(text: str) -> bool:
    return not (_MISREADABLE.search(text) or _OPENS_A_BLOCK.match(text))
