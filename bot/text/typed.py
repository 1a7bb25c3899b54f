"""What a person typed. It is not markdown, so no character of it is markup.

In a markdown file it reads the same raw as rendered. Escapes would spoil the raw file, so whatever a renderer could
misread stands in a code block or a code span.
"""

import re

import regex

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.text.plain_text import one_line
from bot.text.syntax import fenced

# Control characters but for tab and line feed, and the marks that make text read in another order.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_ENDING = re.compile(r"\r\n|[\u2028\u2029]")
# What some renderer would change: markup, entities, emoji codes, formulas, and white space but for single spaces.
_MISREADABLE = re.compile(r"[\\`*_~\[\]<>|]|&#?\w+;|:[\w+-]+:|\$[^$]*\$|[^\S ]|  |^ |[ #]$")
_OPENS_A_BLOCK = re.compile(r"[-+#=:]|\d+[.)]")


def printable(text: str) -> str:
    """`text` with a visible stand-in for each character that could drive a terminal or reorder a line."""
    return _ACTIVE.sub("\ufffd", _LINE_ENDING.sub("\n", text))


def is_blank(text: str) -> bool:
    """Whether nothing of `text` can be seen."""
    return not regex.search(r"[^\s\p{Cc}\p{Cf}]", text)


def refuse_spaces(text: str) -> str:
    """`text` unchanged, unless it is spaces only. An empty text passes, since a field may be optional."""
    if text and is_blank(text):
        raise Refusal(_("A field holds only spaces. Write something in it, or clear it."))
    return text


def trimmed(text: str) -> str:
    """`text` without blank lines at its ends. The first line keeps its indentation."""
    text = text.rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def joined(fields: list[str], field_chars: int) -> str:
    """A text that was continued from one field in the next. Only a full field can end in the middle of a line."""
    text, separator = "", ""
    for field in filter(None, fields):
        text += separator + field
        is_full = len(field.encode("utf-16-le", "surrogatepass")) // 2 >= field_chars  # As Slack counts.
        separator = "" if is_full or field.endswith("\n") else "\n"
    return text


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
