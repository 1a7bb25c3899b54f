"""Rich text blocks, in which Slack interprets nothing: no markup, no mention, no entity."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from bot.core.text.plain_text import HIDDEN, hide_markup
from bot.core.text.syntax import CODE, Document, Leaf, marks, parse
from bot.slack.views.text.limits import MAX_CHARACTERS, MAX_TEXT_ELEMENT, chunks

Block = dict[str, Any]


def literal(text: str) -> list[list[Block]]:
    """`text` exactly as typed and easy to copy, as the blocks of one or more messages."""
    return [[rich_text([preformatted(part)])] for part in chunks(text, MAX_CHARACTERS)]


def plain_blocks(markdown: str) -> list[Block]:
    """One message's sanitized markdown as words, links and code, for a workspace that rejects markdown."""
    document = parse(markdown)
    shown = hide_markup(markdown)
    parts = []
    for is_code, leaves in groupby(document.leaves, key=lambda leaf: leaf.kind in CODE):
        if is_code:
            parts += [preformatted(leaf.token.content.removesuffix("\n") or " ") for leaf in leaves]
        elif elements := list(_prose(document, shown, list(leaves))):
            parts.append({"type": "rich_text_section", "elements": elements})
    return [rich_text(parts or [preformatted(markdown)])]


def _prose(document: Document, shown: str, leaves: list[Leaf]) -> Iterator[Block]:
    words = ""
    for previous, leaf in zip([None, *leaves], leaves, strict=False):
        if previous:
            words += "\n" if previous.lines.stop == leaf.lines.start else "\n\n"
        words += document.prefix(leaf)
        if leaf.kind == "hr":
            words += "———"
            continue
        position = leaf.start + (len(leaf.token.markup) + 1 if leaf.token.markup.startswith("#") else 0)
        for link in marks(document.text[leaf.start : leaf.end]):
            start, end = leaf.start + link.start, leaf.start + link.end
            if link.kind == "link" and (label := shown[start:end].replace(HIDDEN, "")):
                yield from texts(words + shown[position:start].replace(HIDDEN, ""))
                yield {"type": "link", "url": link.url, "text": label}
                words, position = "", end
        words += shown[position : leaf.end].replace(HIDDEN, "")
    yield from texts(words)


def texts(text: str) -> list[Block]:
    return [{"type": "text", "text": part} for part in chunks(text, MAX_TEXT_ELEMENT)]


def preformatted(text: str) -> Block:
    return {"type": "rich_text_preformatted", "elements": texts(text)}


def rich_text(elements: list[Block]) -> Block:
    return {"type": "rich_text", "elements": elements}
