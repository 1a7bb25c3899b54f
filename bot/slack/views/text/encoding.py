"""Slack's transport encoding: undone for what people type, applied to what the bot says."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from bot.core.text import markdown
from bot.core.text.plain_text import one_line
from bot.slack.views.text.limits import fitting, size

MAX_FALLBACK_BYTES = 300
ELLIPSIS = "…"

_TOKEN = re.compile(r"<([@#!][^\s<>|]+|[A-Za-z][\w+.-]*:[^\s<>|]+)(?:\|([^<>]*))?>")
_ENTITY = re.compile("&(amp|lt|gt);")
_SIGNS = {"amp": "&", "lt": "<", "gt": ">"}
_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
WORD_JOINER = "\u2060"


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
    return text[: fitting(text, limit - 1)].rstrip() + ELLIPSIS if limit > 0 else ""


def fallback(text: str) -> str:
    """The short line that notifications show in place of a message's blocks."""
    line = escape(one_line(text)).encode(errors="replace")
    if len(line) <= MAX_FALLBACK_BYTES:
        return line.decode()
    kept = line[: MAX_FALLBACK_BYTES - len(ELLIPSIS.encode())].decode(errors="ignore")
    return re.sub(r"&[a-z]*$", "", kept).rstrip() + ELLIPSIS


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
