"""The plainer forms of a message, so that one which Slack refuses never holds up the rest of its thread."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, safe
from bot.slack.views.post import Message
from bot.slack.views.text import link_element, preformatted, rich_text, texts
from bot.text.inline_marks import marks
from bot.text.plain_text import HIDDEN, hide_markup
from bot.text.syntax import CODE, Document, Leaf, parse

TRIES_PER_FORM = 3  # Slack can answer content that it dislikes with an `internal_error` that never passes.
MAX_CONTEXT_ELEMENTS = 10

# An admin can bar links to Slack's files, canvases and lists from Slack Connect channels.
_FILE_URL = r"https?://[^\s<>|/]+/(?:files|docs|lists)/[A-Z0-9]+/F[A-Z0-9]+[^\s<>|)`]*"
_FILE_LINK = re.compile(rf"<{_FILE_URL}(?:\|[^<>]*)?>|{_FILE_URL}")


def _complete_forms(message: Message) -> Iterator[Json]:
    """The `text` and `blocks` of each form that shows all of the message's words, best first."""
    best = {"text": message.notification, "blocks": message.blocks}
    yield best
    plain = best | {"blocks": [plain for block in message.blocks for plain in _without_markdown(block)]}
    if plain != best:
        yield plain
    if (unlinked := _without_file_links(plain)) != plain:
        yield unlinked


def _placeholders(message: Message) -> Iterator[Json]:
    """A note in place of the message: first with its buttons, then without."""
    if not message.is_in_record:
        return
    note = context(_("Slack would not show this message. It stands whole in the record."))
    if buttons := [block for block in message.blocks if block["type"] == "actions"]:
        yield {"blocks": [note, *buttons]}
    yield {"blocks": [note]}


def forms_to_post(message: Message, failures: int) -> Iterable[Json]:
    """Every form, less those that have had their tries without a clear answer."""
    forms = chain(_complete_forms(message), _placeholders(message))
    if not (skipped := failures // TRIES_PER_FORM):
        return forms
    *better, last = forms
    return [*better[skipped:], last]


def forms_to_edit(message: Message, failures: int = 0) -> Iterator[Json]:
    """Like `forms_to_post`, but only a clear refusal leads to a placeholder, since it would replace real words."""
    forms: Iterable[Json] = _complete_forms(_signed(message))
    if skipped := failures // TRIES_PER_FORM:
        forms = list(forms)
        forms = forms[skipped % len(forms) :]
    return chain(forms, _placeholders(message))


def _without_markdown(block: Json) -> list[Json]:
    return plain_blocks(block["text"]) if block["type"] == "markdown" else [block]


def plain_blocks(markdown: str) -> list[Json]:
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


def _prose(document: Document, shown: str, leaves: list[Leaf]) -> Iterator[Json]:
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
                yield link_element(label, link.url)
                words, position = "", end
        words += shown[position : leaf.end].replace(HIDDEN, "")
    yield from texts(words)


def _without_file_links(node: Any) -> Any:
    if isinstance(node, str):
        return _FILE_LINK.sub(lambda _link: _("[a link that this channel does not allow]"), node)
    if isinstance(node, list):
        return [_without_file_links(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "link" and _FILE_LINK.match(node["url"]):
        label = node.get("text", node["url"])
        node = {"type": "text", "text": label if label == node["url"] else f"{label} {node['url']}"}
    return {name: _without_file_links(value) for name, value in node.items()}


def _signed(message: Message) -> Message:
    """The message with its sender's name in its first line, since an edit can reset a custom name."""
    if message.sender is None:
        return message
    first, *rest = message.blocks
    elements = first["elements"] if first["type"] == "context" else []
    name = safe(message.sender)
    if elements and elements[0].get("text", "").startswith((f"*{name}*", f"*@{name}*")):
        return message
    label = context(f"*{name}*")
    if 0 < len(elements) < MAX_CONTEXT_ELEMENTS:  # A block of its own might be one too many.
        return replace(message, blocks=[first | {"elements": label["elements"] + elements}, *rest])
    return replace(message, blocks=[label, first, *rest])
