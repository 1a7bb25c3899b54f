"""The top-level `text` of a message. Notifications and screen readers use it, and never the blocks."""

import re
from typing import Any

from bot.slack.views.text import WORD_JOINER, clip_bytes, escape
from bot.text.plain_text import hide_markup, one_line

MAX_TEXT_BYTES = 4_000  # Slack refuses an edit whose text is longer, and may split or double such a post.

_RUNS_ON = {"rich_text_section", "rich_text_quote", "rich_text_preformatted"}
_CONTROLS = {"actions", "context_actions", "input"}  # A screen reader reaches these by themselves.
_CHILDREN = ("title", "text", "fields", "elements", "rows", "child_blocks")
_LINK = re.compile(r"<(\w+:[^<>|]*)(?:\|([^<>]*))?>")
_IN_ADDRESS = re.compile(r"(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d_]{2})")


def with_full_text(message: dict[str, Any], *, is_edit: bool = False) -> dict[str, Any]:
    """The message with what its blocks say in `text`, escaped, as far as it fits.

    If the `text` that it came with mentions someone, that stays in front, since it is what their notification
    should say. Otherwise it would only make a screen reader say the same thing twice.
    """
    given, shown = message.get("text") or "", _text_of(message.get("blocks"))
    if shown and "<@" in given and not shown.startswith(given):
        shown = f"{given}\n{shown}"
    if not (text := shown or given):
        return message
    return message | {"text": clip_bytes(_without_links(text) if is_edit else text, MAX_TEXT_BYTES)}


def _without_links(text: str) -> str:
    """A message's `text` with nothing that Slack could unfurl, since an edit has no way to turn that off."""
    return _IN_ADDRESS.sub(WORD_JOINER, _LINK.sub(lambda link: link[2] or link[1], text))


def _text_of(node: Any, separator: str = "\n") -> str:
    if isinstance(node, list | tuple):
        return separator.join(filter(None, map(_text_of, node)))
    if not isinstance(node, dict):
        return escape(node) if isinstance(node, str) else ""
    match node.get("type"):
        case "mrkdwn":
            return str(node["text"])  # It is escaped already, and its mentions and links are meant.
        case "markdown":
            return escape("\n".join(filter(None, map(one_line, hide_markup(node["text"]).split("\n")))))
        case "image":
            return escape(node.get("alt_text", ""))
        case "link":
            return escape(node.get("text") or node["url"])
        case "user":
            return f"<@{node['user_id']}>"
        case "context":
            return _text_of(node["elements"], " · ")
        case kind if kind in _RUNS_ON:
            return _text_of(node["elements"], "")
        case kind if kind in _CONTROLS:
            return ""
    return _text_of([node.get(name) for name in _CHILDREN])
