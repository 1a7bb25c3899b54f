"""What blocks amount to for a reader: their text, their controls, and whom they notify."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.sandbox.slack import tokens
from bot.sandbox.slack.markdown import Markdown

Json = dict[str, Any]

_UNSEEN = {"confirm", "placeholder", "initial_option", "initial_options"}
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")


def nodes(value: Any) -> Iterator[Json]:
    """Every object that is on show, in reading order."""
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)
    elif isinstance(value, dict):
        yield value
        for key, item in value.items():
            if key not in _UNSEEN and not isinstance(item, str):
                yield from nodes(item)


def controls(blocks: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each interactive element, after the block that holds it."""
    for block in blocks:
        elements = block["elements"] if block["type"] == "actions" else []
        for element in (*elements, block.get("accessory"), block.get("element")):
            if element and element["type"] != "image":
                yield block, element


def label(block: Json, element: Json) -> str:
    text = element.get("text") or block.get("label") or element.get("placeholder") or block.get("text")
    return tokens.unescape(text["text"]) if text else ""


def buttons(blocks: list[Json]) -> list[str]:
    return [label(block, element) for block, element in controls(blocks) if element["type"] == "button"]


def shown(blocks: list[Json], names: Mapping[str, str]) -> str:
    """The text, with tokens and escapes undone. Marks such as `*` and `#` stay."""
    return "\n".join(text for block in blocks if (text := _shown(block, names)))


def _shown(node: Json, names: Mapping[str, str]) -> str:
    match node.get("type"):
        case "markdown":
            return Markdown(node["text"]).with_prose(lambda text: _unescape(tokens.resolve(text, names)))
        case "mrkdwn":
            return tokens.unescape(tokens.resolve(node["text"], names))
        case "plain_text":
            return tokens.unescape(node["text"])
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(_marked(leaf, names) for leaf in node["elements"])
        case "raw_text":
            return str(node["text"])
    parts = [node["initial_value"]] if "initial_value" in node else []
    parts += [_shown(child, names) for key in node if key not in _UNSEEN for child in _objects(node[key])]
    return "\n".join(filter(None, parts))


def _marked(leaf: Json, names: Mapping[str, str]) -> str:
    """Bold rich text reads as it would in mrkdwn. Every other character, white space too, is the leaf's own."""
    mark = "*" if leaf.get("style", {}).get("bold") else ""
    return f"{mark}{rich_text(leaf, names)}{mark}"


def _objects(value: Any) -> list[Json]:
    if isinstance(value, list):
        return [found for item in value for found in _objects(item)]
    return [value] if isinstance(value, dict) else []


def _unescape(prose: str) -> str:
    return _MARKDOWN_ESCAPE.sub(lambda match: match[1] or html.unescape(match[0]), prose)


def rich_text(leaf: Json, names: Mapping[str, str]) -> str:
    match leaf["type"]:
        case "user":
            return names.get(leaf["user_id"], "@unknown")
        case "channel":
            return names.get(leaf["channel_id"], "#unknown")
        case "broadcast":
            return f"@{leaf['range']}"
        case "emoji":
            return f":{leaf['name']}:"
    return str(leaf.get("text") or leaf.get("url") or leaf.get("fallback", ""))


def notified(text: str, blocks: list[Json]) -> set[str]:
    """The user ids, and words such as `channel`, that a new message notifies."""
    found = tokens.mentions(text)
    for node in nodes(blocks):
        match node.get("type"):
            case "mrkdwn":
                found |= tokens.mentions(node["text"])
                if not node.get("verbatim"):
                    found |= tokens.bare_broadcasts(node["text"])
            case "markdown" if "<@" in node["text"] or "<!" in node["text"]:
                found = found.union(*map(tokens.mentions, Markdown(node["text"]).prose()))
            case "user":
                found.add(node["user_id"])
            case "broadcast":
                found.add(node["range"])
    return found
