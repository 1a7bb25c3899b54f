"""Text on its way into and out of Slack: its encoding, its limits, and blocks that show it as written."""

import re
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

from bot.core.formatting import fitting, in_pieces, with_colon
from bot.text import markdown
from bot.text.markdown import bare_urls
from bot.text.plain_text import one_line

# How much of other people's text one message may carry.
# Slack takes 12,000 characters of markdown, 10,000 in tables, and 50 blocks. The rest is left for the label,
# the small print and the buttons around the text.
MAX_CHARACTERS = 10_000
MAX_BLOCKS = 45
MAX_GRIDS = 1
MAX_GRID_ROWS = 100
MAX_GRID_COLUMNS = 20
MAX_TEXT_ELEMENT = 3_000

MAX_FALLBACK_BYTES = 300
ELLIPSIS = "…"

_TOKEN = re.compile(r"<([@#!][^\s<>|]+|[A-Za-z][\w+.-]*:[^\s<>|]+)(?:\|([^<>]*))?>")
_CUT_TOKEN = re.compile(r"(<[^<>]*|&[a-z]*)\Z")
_ENTITY = re.compile("&(amp|lt|gt);")
_SIGNS = {"amp": "&", "lt": "<", "gt": ">"}
_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
WORD_JOINER = "\u2060"

MAX_LINKS = 20  # In one run of text. Later addresses still show, but cannot be clicked.
MAX_CODE_BLOCKS = 10
MAX_URL = 2_000

_FENCED = r"```(?:(?!```).)*+```"
# Fenced blocks on lines of their own. Slack draws the line break before them and after them by itself.
_CODE = re.compile(rf"(?:\A|(?<=.)\n)({_FENCED}(?:\n+{_FENCED})*)(?:\Z|\n(?=.))", re.DOTALL)


def size(text: str) -> int:
    """Length in UTF-16 units, where an emoji counts twice: the stricter way to count characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def chunks(text: str, limit: int) -> Iterator[str]:
    """`text` in parts of at most `limit`, each ending with a line or else a word where it can."""
    return in_pieces(text, limit, size=size, min_share=0)


# Slack's transport encoding: undone for what people type, applied to what the bot says.


def decode(text: str, names: Mapping[str, str] = MappingProxyType({})) -> str:
    """What the person typed. `names` gives the names of users and channels that arrive as bare ids."""
    parts = []
    position = 0
    for token in _TOKEN.finditer(text):
        parts.append(_unescape(text[position : token.start()]))
        parts.append(_read_token(_unescape(token[1]), _unescape(token[2] or ""), names))
        position = token.end()
    return "".join(parts) + _unescape(text[position:])


def escape(text: str) -> str:
    """Text for a mrkdwn field, in which it can ping nobody and disguise no link."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Unless a text object is marked verbatim, Slack also makes a mention of a bare "@here".
    return _BROADCAST.sub("@" + WORD_JOINER, text)


def clip(text: str, limit: int) -> str:
    """`text` in at most `limit` characters, ending in an ellipsis if some are missing."""
    if size(text) <= limit:
        return text
    return fitting(text, limit - 1, size).rstrip() + ELLIPSIS if limit > 0 else ""


def clip_bytes(text: str, max_bytes: int) -> str:
    """Like `clip`, for encoded text: no entity, link or mention is left half."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= max_bytes:
        return encoded.decode()
    kept = encoded[: max_bytes - len(ELLIPSIS.encode())].decode(errors="ignore")
    return _CUT_TOKEN.sub("", kept).rstrip() + ELLIPSIS


def fallback(text: str) -> str:
    """One short, escaped line, for a notification or a message without blocks."""
    return clip_bytes(escape(one_line(text)), MAX_FALLBACK_BYTES)


def inline(text: str) -> str:
    """One line of inert text for a markdown block. Addresses become code, which Slack does not link."""
    return markdown.inline(text, _unlinked)


def _unlinked(prose: str) -> str:
    parts = []
    position = 0
    for start, url in markdown.bare_urls(prose):
        parts += [markdown.inert(prose[position:start]), f"`{url}`"]
        position = start + len(url)
    return "".join(parts) + markdown.inert(prose[position:])


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _SIGNS[entity[1]], text)


def _read_token(target: str, label: str, names: Mapping[str, str]) -> str:
    sign, name = target[0], target[1:]
    if sign in "@#":
        return sign + (label or names.get(name, name)).removeprefix(sign)
    if target.startswith("!date^"):
        return label or target
    if sign == "!":
        name = name.removeprefix("subteam^")
        return "@" + (label or names.get(name, name)).removeprefix("@")
    if not label or label == target:
        return target
    # Slack adds the scheme to what it links by itself, such as "example.com" or an email address.
    if re.sub(r"^[a-z]+:(//)?", "", target).rstrip("/") == label.rstrip("/"):
        return label
    return f"{label} ({target})"


# Rich text blocks, in which Slack interprets nothing: no markup, no mention, no entity.

Block = dict[str, Any]


def literal(text: str) -> list[list[Block]]:
    """`text` exactly as typed and easy to copy, as the blocks of one or more messages."""
    return [[rich_text([preformatted(part)])] for part in chunks(text, MAX_CHARACTERS)]


def texts(text: str) -> list[Block]:
    return [{"type": "text", "text": part} for part in chunks(text, MAX_TEXT_ELEMENT)]


def preformatted(text: str) -> Block:
    return {"type": "rich_text_preformatted", "elements": texts(text)}


def rich_text(elements: list[Block]) -> Block:
    return {"type": "rich_text", "elements": elements}


# What a person typed, as Slack blocks that show it character for character.
#
# Neither mrkdwn nor a markdown block can do that, because both read signs such as `*` and `_` as markup. Rich
# text is never interpreted, and Slack takes it in messages, forms and App Home.


def typed_block(text: str, *, label: str = "") -> Block:
    """One block for a text that fits a message, after a bold `label` if there is one."""
    return rich_text(_parts(text, label))


def labelled_block(lines: Iterable[tuple[str, str]]) -> list[Block]:
    """Texts below one another, each after its bold label. Empty texts are left out, so there may be no block."""
    parts = [part for label, text in lines if text for part in _parts(text, with_colon(label))]
    return [rich_text(parts)] if parts else []


def rich_line(*elements: Block | str) -> Block:
    """One line of a rich text block, from plain strings and elements such as links."""
    leaves = [leaf for each in elements for leaf in (texts(each) if isinstance(each, str) else [each])]
    return {"type": "rich_text_section", "elements": leaves}


def bold(text: str) -> Block:
    return {"type": "text", "text": text, "style": {"bold": True}}


def emoji(name: str) -> Block:
    return {"type": "emoji", "name": name}


def warnings(lines: Iterable[object]) -> list[Block]:
    """Lines that each begin with a warning sign. Without any, there is no block."""
    shown = [rich_line(emoji("warning"), f" {line}") for line in lines]
    return [rich_text(shown)] if shown else []


def link_element(text: str, url: str) -> Block:
    return {"type": "link", "url": url, "text": text}


def typed_blocks(text: str) -> list[Block]:
    """A text of any length, as one block for each message that it needs."""
    return [typed_block(part) for part in chunks(text, MAX_CHARACTERS)]


def _parts(text: str, label: str) -> list[Block]:
    parts = []
    for number, part in enumerate(_CODE.split(text, MAX_CODE_BLOCKS)):
        if number % 2:
            parts.append(preformatted(part))
        elif number == 0 and label:
            parts.append(rich_line(bold(label), " ", *_with_links(part)))
        elif part:
            parts.append(rich_line(*_with_links(part)))
    return parts


def _with_links(text: str) -> Iterator[Block | str]:
    """Slack links no address in rich text by itself."""
    position = 0
    urls = [
        (start, url)
        for start, url in bare_urls(text)
        # An address before an ellipsis may have been cut, and would lead elsewhere.
        if url.isprintable() and len(url) <= MAX_URL and not text.startswith("…", start + len(url))
    ]
    for start, url in urls[:MAX_LINKS]:
        yield from (text[position:start], link_element(url, url))
        position = start + len(url)
    yield text[position:]
