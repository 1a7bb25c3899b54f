"""Compare our reading of markdown with that of markdown-it as it ships."""

import re

from markdown_it import MarkdownIt

from bot.text.inline_marks import CJK, marks
from bot.text.syntax import Document

_STOCK = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STOCK.disable(["reference", "image", "autolink"])
_STOCK.validateLink = lambda url: url.lower().startswith(("http://", "https://", "mailto:"))
_STOCK.normalizeLink = str
_LEAVES = ("fence", "code_block", "paragraph_open", "heading_open", "table_open", "hr")
_WIDTHS = {"em": 1, "strong": 2, "s": 2}
_EMPTY_TARGET = re.compile(r"\]\(\s*\)")


def assert_same_blocks(markdown):
    document = Document(markdown)
    if not document.too_deep:
        stock = _STOCK.parse(markdown.removesuffix("\n") + "\n")
        expected = [(token.type, token.map, token.level) for token in stock if token.type in _LEAVES]
        assert [(leaf.token.type, leaf.token.map, leaf.token.level) for leaf in document.leaves] == expected


def assert_same_inline_markup(prose):
    """Bold beside CJK text, signs inside a word, and links that lead nowhere are read differently on purpose."""
    if CJK.search(prose) or _EMPTY_TARGET.search(prose):
        return
    literals = [mark for mark in marks(prose) if mark.kind == "literal"]
    for mark in reversed(literals):
        escaped = re.sub("([*_~])", r"\\\1", prose[mark.start : mark.end])
        prose = prose[: mark.start] + escaped + prose[mark.end :]
    stock, ours = _STOCK.parseInline(prose)[0].children, marks(prose)
    links = [
        (token.attrs["href"], token.attrs.get("title", "")) for token in stock if token.type == "link_open"
    ]
    assert [(mark.url, mark.title) for mark in ours if mark.kind == "link"] == links
    assert sum(mark.kind == "code" for mark in ours) == sum(token.type == "code_inline" for token in stock)
    delimiters = sum(_WIDTHS.get(token.tag, 0) for token in stock)
    assert sum(mark.end - mark.start for mark in ours if mark.kind == "emphasis") == delimiters
