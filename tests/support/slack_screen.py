"""What a reader sees of a message or a view in the stand-in, as text that a test can compare."""

import html
import re
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from bot.sandbox.slack.reading import Json, controls, label, resolve, unescape
from tests.support.slack_reading import UNSEEN, Markdown, rich_text, spans

_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")


class _SeenMarkdown(Markdown):
    def with_prose(self, change: Callable[[str], str]) -> str:
        """The source with `change` applied to its prose. Code stays exact."""
        starts: dict[int, int] = {}
        for token in self._tokens:
            if token.map and token.type in ("inline", "tr_open"):
                starts |= dict.fromkeys(range(*token.map), token.map[0])
        parts = []
        for start, lines in groupby(enumerate(self._lines), lambda line: starts.get(line[0])):
            source = "".join(line for _, line in lines)
            pieces = [(source, True)] if start is None else spans(source)
            parts += [text if is_code else change(text) for text, is_code in pieces]
        return "".join(parts)


def buttons(blocks: list[Json]) -> list[str]:
    return [label(block, element) for block, element in controls(blocks) if element["type"] == "button"]


def menu_entries(blocks: list[Json]) -> list[str]:
    """The entries of the selects that stand among buttons."""
    menus = (element for block, element in controls(blocks) if block["type"] == "actions")
    return [unescape(option["text"]["text"]) for menu in menus for option in menu.get("options", ())]


def shown(blocks: list[Json], names: Mapping[str, str]) -> str:
    """The text, with tokens and escapes undone. Marks such as `*` and `#` stay."""
    return "\n".join(text for block in blocks if (text := _shown(block, names)))


def _shown(node: Json, names: Mapping[str, str]) -> str:
    match node.get("type"):
        case "markdown":
            return _SeenMarkdown(node["text"]).with_prose(
                lambda text: _unescape_markdown(resolve(text, names))
            )
        case "mrkdwn":
            return unescape(resolve(node["text"], names))
        case "plain_text":
            return unescape(node["text"])
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(_marked(leaf, names) for leaf in node["elements"])
        case "static_select" if "placeholder" in node and "initial_option" not in node:
            return _shown(node["placeholder"], names)  # Its entries show only once it is opened.
        case "raw_text":
            return str(node["text"])
    parts = [node["initial_value"]] if "initial_value" in node else []
    parts += [_shown(child, names) for key in node if key not in UNSEEN for child in _objects(node[key])]
    return "\n".join(filter(None, parts))


def _marked(leaf: Json, names: Mapping[str, str]) -> str:
    """Bold rich text reads as it would in mrkdwn. Every other character, white space too, is the leaf's own."""
    mark = "*" if leaf.get("style", {}).get("bold") else ""
    return f"{mark}{rich_text(leaf, names)}{mark}"


def _objects(value: Any) -> list[Json]:
    if isinstance(value, list):
        return [found for item in value for found in _objects(item)]
    return [value] if isinstance(value, dict) else []


def _unescape_markdown(prose: str) -> str:
    return _MARKDOWN_ESCAPE.sub(lambda match: match[1] or html.unescape(match[0]), prose)
