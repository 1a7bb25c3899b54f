"""What a reader sees of a markdown text, with every character still at its own offset."""

import html
import re

from bot.text.inline_marks import MAY_HOLD_MARKS, Mark, marks
from bot.text.syntax import CODE, Document, Leaf, Span, parse

HIDDEN = "\0"  # Stands in for each character of markup.

# Markup that the parser leaves as text: models' line breaks in table cells, the brackets around an address,
# an image's sign, and bold that touches Chinese punctuation.
_LEFTOVER = re.compile(r"<(br ?/?>)|<(https?://[^\s<>]+)>|!(?=\[)|\*\*(?<![\w\s]\*\*)|\*\*(?=[^\w\s])")
_MAY_HOLD_MARKUP = re.compile(rf"{MAY_HOLD_MARKS.pattern}|<|!")


def hide_markup(markdown: str) -> str:
    """`markdown` with `HIDDEN` in place of its markup and link targets."""
    document = parse(markdown.replace("\r\n", " \n").replace("\r", "\n"))
    text = document.text
    if document.too_deep:
        return text
    read = list(text)
    for start, end in document.prose(_MAY_HOLD_MARKUP):
        read[start:end] = hide_inline_markup(text[start:end])
    shown = list("\n".join(HIDDEN * len(line) for line in text.split("\n")))
    for leaf in document.leaves:
        for start, end in _content(document, leaf):
            shown[start:end] = read[start:end]
    return "".join(shown)


def hide_inline_markup(prose: str) -> str:
    """The same for one stretch of prose, in which nothing starts a block."""
    shown = list(_LEFTOVER.sub(_hide_leftover, prose))
    for mark in marks(prose):
        if mark.kind == "link":
            shown[mark.start] = HIDDEN
            shown[mark.label_end : mark.end] = HIDDEN * (mark.end - mark.label_end)
        else:
            shown[mark.start : mark.end] = _reading(mark, prose[mark.start : mark.end])
    return "".join(shown)


def without_markup(markdown: str) -> str:
    """The words of `markdown` on one line, without markup."""
    return one_line(hide_markup(markdown))


def one_line(text: str) -> str:
    return " ".join(text.replace(HIDDEN, "").split())


def _content(document: Document, leaf: Leaf) -> list[Span]:
    if leaf.kind in CODE:
        first = leaf.first_code_line
        lines = enumerate(leaf.token.content.split("\n")[:-1], first)
        ends = [(document.line_starts[number + 1] - 1, len(code.lstrip())) for number, code in lines]
        return [(end - length, end) for end, length in ends]
    rows = document.rows(leaf)
    if leaf.kind == "table":
        return [rows[0], *rows[2:]]
    if leaf.kind == "heading" and len(rows) > 1:
        return rows[:-1]
    if leaf.kind == "heading":
        return [(leaf.start + len(leaf.token.markup), leaf.end)]
    return rows if leaf.kind == "paragraph" else []


def _hide_leftover(match: re.Match[str]) -> str:
    if match[2]:
        return HIDDEN + match[2] + HIDDEN
    return (" " if match[1] else HIDDEN) * len(match[0])


def _reading(mark: Mark, source: str) -> str:
    """How a mark reads, padded to the length of its source."""
    match mark.kind:
        case "code":
            return source.strip("`").center(len(source), HIDDEN)
        case "entity":
            return html.unescape(source).ljust(len(source), HIDDEN)
        case "escape":
            return HIDDEN + source[1:]
        case "literal":
            return source
    return HIDDEN * len(source)
