"""How Slack reads text and blocks: its `<...>` tokens, and its controls."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

TOKEN = re.compile(r"<(?P<target>[@#!][^<>|\n]+|[a-zA-Z][\w+.-]*:[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>")
BROADCASTS = ("channel", "here", "everyone")

_TYPED = (
    r"(?P<url>https?://[^\s<>|`]*[^\s<>|`.,;:!?)\]'\"*])"
    r"|(?P<email>\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    r"|(?<![\w@#./-])(?P<domain>(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai)\b(?:/[\w/-]*)?)"
    r"|(?<![\w`])(?P<name>{names})(?![\w`-])"
    r"|[&<>]"
)

Json = dict[str, Any]


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def encode(typed: str, names: Mapping[str, str], *, in_command: bool = False) -> str:
    """What an app receives when a person types this. `names` maps ids to `@name` and `#name`."""
    tokens = {f"@{word}": f"<!{word}>" for word in BROADCASTS}
    for id_, name in names.items():
        # Only a person in a command comes with a name. A channel there has the bar, and nothing after it.
        label = f"|{escape(name[1:].lower()) if id_[0] == 'U' else ''}" if in_command else ""
        tokens[name.lower()] = f"<!subteam^{id_}>" if id_[0] == "S" else f"<{name[0]}{id_}{label}>"

    def replace(match: re.Match[str]) -> str:
        text = escape(match[0])
        if match["url"]:
            return f"<{text}>"
        if match["email"]:
            return f"<mailto:{text}|{text}>"
        if match["domain"]:
            return f"<http://{text}|{text}>"
        return tokens.get(match[0].lower(), text)

    longest_first = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    return re.sub(_TYPED.format(names=longest_first), replace, typed, flags=re.IGNORECASE)


def token_text(target: str, label: str | None, names: Mapping[str, str]) -> str:
    """What a reader sees in place of a token."""
    if target[0] in "@#":
        return names.get(target[1:], f"{target[0]}{label or 'unknown'}")
    if target.startswith("!subteam^"):
        return names.get(target.removeprefix("!subteam^"), label or "@unknown")
    if target[0] == "!" and target[1:] in BROADCASTS:
        return f"@{target[1:]}"
    return label or target


def resolve(text: str, names: Mapping[str, str]) -> str:
    return TOKEN.sub(lambda match: token_text(match["target"], match["label"], names), text)


def mentions(text: str) -> set[str]:
    """The user ids, and words such as `channel`, that the text's tokens notify."""
    targets = (match["target"] for match in TOKEN.finditer(text))
    return {t[1:] for t in targets if t[0] == "@" or (t[0] == "!" and t[1:] in BROADCASTS)}


def controls(blocks: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each button and field, after the block that holds it."""
    for block in blocks:
        elements = block["elements"] if block["type"] == "actions" else []
        for element in (*elements, block.get("accessory"), block.get("element")):
            if element and element["type"] != "image":
                yield block, element


def label(block: Json, element: Json) -> str:
    text = element.get("text") or block.get("label") or element.get("placeholder") or block.get("text")
    return unescape(text["text"]) if text else ""
