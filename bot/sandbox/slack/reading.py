"""How Slack reads text and blocks: its `<...>` tokens, its markdown, its controls, and whom it notifies."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.sandbox.slack.errors import Rejection

TOKEN = re.compile(r"<(?P<target>[@#!][^<>|\n]+|[a-zA-Z][\w+.-]*:[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>")
BROADCASTS = ("channel", "here", "everyone")

_TYPED = (
    r"(?P<url>https?://[^\s<>|`]*[^\s<>|`.,;:!?)\]'\"*])"
    r"|(?P<email>\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    r"|(?<![\w@#./-])(?P<domain>(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai)\b(?:/[\w/-]*)?)"
    r"|(?<![\w`])(?P<name>{names})(?![\w`-])"
    r"|[&<>]"
)

MAX_GRID_ROWS = 100
MAX_GRID_COLUMNS = 20

# Only the outline is needed, and parsing inline markup would take most of the time.
_OUTLINE = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ESCAPE_OR_CODE = re.compile(r"\\[\\`]|(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)", re.DOTALL)

Json = dict[str, Any]

UNSEEN = {"confirm", "placeholder", "initial_option", "initial_options"}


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


def bare_broadcasts(text: str) -> set[str]:
    """`@here` and its like, which Slack makes live in a mrkdwn object that is not `verbatim`."""
    return set(re.findall(rf"(?<!\w)@({'|'.join(BROADCASTS)})\b", text))


class Markdown:
    """The text of one `markdown` block, parsed as Slack would parse it."""

    def __init__(self, source: str) -> None:
        self._lines = _LINE.findall(source)
        self._tokens = _OUTLINE.parse(source)

    def expand(self) -> list[dict[str, Any]]:
        """Each heading, rule and table is a block, and so is each run of text between them."""
        blocks: list[dict[str, Any]] = []
        in_run = False
        for index, token in enumerate(self._tokens):
            if token.type == "heading_open":
                text = self._tokens[index + 1].content
                blocks.append({"type": "header", "text": {"type": "plain_text", "text": text}})
            elif token.type == "hr":
                blocks.append({"type": "divider"})
            elif token.type == "table_open":
                blocks.append(_grid(self._tokens[index:]))
            elif token.level == 0 and token.map:
                if not in_run:
                    blocks.append({"type": "rich_text", "elements": []})
                text = "".join(self._lines[slice(*token.map)])
                section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
                blocks[-1]["elements"].append(section)
            in_run = bool(blocks) and blocks[-1]["type"] == "rich_text"
        return blocks

    def prose(self) -> Iterator[str]:
        """The text outside code, where a mention pings."""
        for token in self._tokens:
            if token.type == "inline":
                yield from (text for text, is_code in spans(token.content) if not is_code)


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a paragraph, each with whether it is code."""
    position = 0
    for match in _ESCAPE_OR_CODE.finditer(text):
        if match["ticks"]:
            yield text[position : match.start()], False
            yield match[0], True
            position = match.end()
    yield text[position:], False


def _grid(tokens: list[Token]) -> dict[str, Any]:
    rows: list[list[dict[str, str]]] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            if not token.content:
                raise Rejection("invalid_blocks", f"row {len(rows)} of a table has an empty cell")
            rows[-1].append({"type": "raw_text", "text": token.content})
    if len(rows) > MAX_GRID_ROWS or len(rows[0]) > MAX_GRID_COLUMNS:
        raise Rejection("invalid_blocks", f"a table is over {MAX_GRID_ROWS} by {MAX_GRID_COLUMNS} cells")
    return {"type": "table", "rows": rows}


def nodes(value: Any) -> Iterator[Json]:
    """Every object that is on show, in reading order."""
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)
    elif isinstance(value, dict):
        yield value
        for key, item in value.items():
            if key not in UNSEEN and not isinstance(item, str):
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
    return unescape(text["text"]) if text else ""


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
    found = mentions(text)
    for node in nodes(blocks):
        match node.get("type"):
            case "mrkdwn":
                found |= mentions(node["text"])
                if not node.get("verbatim"):
                    found |= bare_broadcasts(node["text"])
            case "markdown" if "<@" in node["text"] or "<!" in node["text"]:
                found = found.union(*map(mentions, Markdown(node["text"]).prose()))
            case "user":
                found.add(node["user_id"])
            case "broadcast":
                found.add(node["range"])
    return found
