"""Blocks that people and apps have posted, as text that says what a reader sees."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count

from bot.documents import notation
from bot.documents.notation import fenced, quoted
from bot.slack.client.api import Json
from bot.slack.views.text import decode

# Slack strikes text between single tildes, except in code or inside a word. So "~5 to ~9 ms" is not struck.
_STRUCK = re.compile(
    r"```.*?```|`[^`\n]++`|<[^<>]++>|(?<![\w~])~(?P<text>[^\s~][^~\n]*+)(?<!\s)~(?![\w~])", re.S
)
# The fields that hold what any other kind of block shows, in the order in which Slack shows them.
_SHOWN_FIELDS = (
    "hero_image", "title", "subtitle", "label", "text", "description", "body", "fields", "details", "output",
    "subtext", "accessory", "element", "elements", "child_blocks", "blocks", "tasks", "sources", "actions", "status",
)  # fmt: skip
_SHOW_NOTHING = {"divider", "overflow", "context_actions", "workflow_button", "plain_text_input"}


class BlockText:
    """Writes blocks as text, and counts what has none. `names` holds the names for the ids in them."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names
        self.pictures = 0
        self.unread = 0

    def mrkdwn(self, text: str) -> str:
        marked = _STRUCK.sub(lambda found: f"~{found[0]}~" if found["text"] else found[0], text)
        return decode(marked, self.names)

    def blocks(self, blocks: list[Json]) -> str:
        return "\n".join(filter(None, map(self._block, blocks)))

    def picture(self, description: str = "") -> str:
        self.pictures += 1
        return f"[image: {description}]" if description else "[image]"

    def _block(self, block: Json) -> str:
        text = self._node(block)
        if text or block.get("type") in (*_SHOW_NOTHING, "actions", "rich_text", "section", "context"):
            return text
        self.unread += 1
        return f"[{block.get('type', 'unknown')} block, not read]"

    def _node(self, node: object) -> str:
        if isinstance(node, list):
            return "\n".join(filter(None, map(self._node, node)))
        if not isinstance(node, dict):
            return "" if node is None else str(node)
        match kind := node.get("type", ""):
            case "mrkdwn":
                return self.mrkdwn(node.get("text", ""))
            case "plain_text" | "markdown":
                return decode(node.get("text", ""), self.names)
            case "raw_text" | "raw_number":
                return str(node.get("text", node.get("value", "")))
            case "rich_text_section":
                return self._inline(node).removesuffix("\n")
            case "rich_text_quote":
                return quoted(self._inline(node))
            case "rich_text_preformatted":
                return fenced(self._inline(node))
            case "rich_text_list":
                return self._list(node)
            case "table" | "data_table":
                table = notation.table([self._node(cell) for cell in row] for row in node.get("rows", ()))
                return self._node([node.get("caption"), table])
            case "data_visualization":
                return self._node([node.get("title"), json.dumps(node.get("chart"), ensure_ascii=False)])
            case "image":
                return self._node([node.get("title"), self.picture(node.get("alt_text", ""))])
            case "button" | "url" | "video":
                label, url = (
                    self._node(node.get("text") or node.get("title")),
                    node.get("url") or node.get("title_url"),
                )
                return notation.link(label, url) if url else label if kind == "video" else ""
            case "checkboxes" | "radio_buttons":
                chosen = [
                    each.get("value")
                    for each in node.get("initial_options") or [node.get("initial_option", {})]
                ]
                options = node.get("options", ())
                return "\n".join(
                    f"{notation.tick(each.get('value') in chosen)} {self._node(each)}" for each in options
                )
        if kind in _SHOW_NOTHING:
            return ""
        return self._node([node.get(name) for name in (*_SHOWN_FIELDS, "initial_option", "initial_date")])

    def _list(self, node: Json) -> str:
        indent, numbers = "  " * node.get("indent", 0), count(node.get("offset", 0) + 1)
        return "\n".join(
            f"{indent}{f'{next(numbers)}.' if node.get('style') == 'ordered' else '-'} {self._node(item)}"
            for item in node.get("elements", ())
        )

    def _inline(self, node: Json) -> str:
        return notation.spans(
            notation.Span(self._element(each), struck=bool((each.get("style") or {}).get("strike")))
            for each in node.get("elements", ())
        )

    def _element(self, element: Json) -> str:
        """One piece of rich text. Unlike mrkdwn, its text is not encoded."""
        text, url = element.get("text") or "", element.get("url") or ""
        match element.get("type"):
            case "user" | "channel" | "usergroup" as kind:
                id_ = element.get(f"{kind}_id", "")
                return ("#" if kind == "channel" else "@") + self.names.get(id_, id_)
            case "broadcast":
                return f"@{element.get('range')}"
            case "emoji":
                return f":{element.get('name')}:"
            case "date":
                return str(element.get("fallback") or unix_time(element.get("timestamp", 0)))
        if (element.get("style") or {}).get("code"):
            text = f"`{text}`"
        if shown := notation.link(text, url) or url or element.get("label") or element.get("value"):
            return str(shown)
        if element.get("type") == "text":
            return ""
        self.unread += 1
        return f"[{element.get('type')}, not read]"


def unix_time(seconds: str | float) -> str:
    return f"{datetime.fromtimestamp(float(seconds), UTC):%Y-%m-%d %H:%M} UTC"
