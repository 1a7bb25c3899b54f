"""Notion's enhanced markdown as ordinary markdown.

Its tags are Notion's own, since a "<" that a person typed arrives escaped. Only code is not escaped.
"""

import re

from bot.core.notices import Notice
from bot.documents import notation
from bot.documents.model import Omissions
from bot.documents.notices import EmbedsNotRead, Part

UNKNOWN_BLOCK = re.compile(r'<unknown url="[^"]*?(?P<id>[0-9a-f]{32})"(?: alt="(?P<type>[^"]*)")?\s*/>')

_CODE = r"^[ \t]*(?P<fence>`{3,}+).*?^[ \t]*(?P=fence)|`[^`\n]++`"
_TOKEN = re.compile(
    rf"(?P<code>{_CODE})"
    r"|\\(?P<escaped>[\\*~`$\[\]<>{}|^])"
    r"|(?P<equation>\$\$[^$]++\$\$|\$[^$\n]++\$)"
    r"|(?P<table><table\b[^<>]*+>.*?</table>)"
    r"|!\[(?P<caption>(?:\\.|[^\[\]\\])*+)\]\([^()]*+\)"
    r"|<(?P<tag>[a-z][\w-]*+)(?P<attributes>[^<>]*+)>(?:(?<!/>)(?P<inner>(?:\\.|[^<\\\n])*+)</(?P=tag)>)?"
    r"|</[a-z][\w-]*+>"
    r'| ?\{(?:color|toggle)="[^{}]*+\}',
    re.S | re.M,
)
_FILES: dict[str, Part] = {
    "image": "picture",
    "audio": "recording",
    "video": "recording",
    "file": "attached file",
    "pdf": "attached file",
}
_KEPT_ESCAPES = "~"  # Without its backslash, a typed "~~" would read as struck-out text.


def simplify(markdown: str) -> tuple[str, list[Notice]]:
    """The text, and notes on what it lacks. Addresses of files are dropped: they are signed, and grant access."""
    page = _Page()
    text = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", page.convert(markdown)).strip()
    embeds = [EmbedsNotRead(count=page.embeds)] if page.embeds else []
    return text, [*page.omissions.notes(), *embeds]


class _Page:
    """Converts one page, and counts what it leaves out."""

    def __init__(self) -> None:
        self.omissions = Omissions()
        self.embeds = 0

    def convert(self, markdown: str) -> str:
        return _TOKEN.sub(self._token, markdown)

    def _token(self, found: re.Match[str]) -> str:
        if found["code"] or found["equation"]:
            return found[0]
        if found["escaped"]:
            return found[0] if found["escaped"] in _KEPT_ESCAPES else found["escaped"]
        if found["table"]:
            rows = re.findall(r"<tr\b[^<>]*>(.*?)</tr>", found[0], re.S)
            cells = (re.findall(r"<td\b[^<>]*?(?:/>|>(.*?)</td>)", row, re.S) for row in rows)
            return notation.table([self.convert(cell) for cell in row] for row in cells)
        if found["caption"] is not None:
            return self._tag("image", {}, self.convert(found["caption"]))
        if found["tag"]:
            attributes = dict(re.findall(r'([\w-]+)="([^"]*)"', found["attributes"]))
            return self._tag(found["tag"], attributes, self.convert(found["inner"] or ""))
        return ""

    def _tag(self, tag: str, attributes: dict[str, str], inner: str) -> str:
        url = attributes.get("url", "").strip("{}")
        if tag in _FILES:
            self.omissions.parts[_FILES[tag]] += 1
            return f"[{tag}: {inner}]" if inner else f"[{tag}]"
        match tag:
            case "br":
                return "\n"
            case "callout":
                return f"{attributes.get('icon', '')} {inner}".strip()
            case "mention-user":
                return f"@{inner or 'someone'}"
            case "mention-date":
                start = " ".join(filter(None, map(attributes.get, ("start", "startTime", "timeZone"))))
                end = " ".join(filter(None, map(attributes.get, ("end", "endTime"))))
                return f"{start} to {end}" if end else start
            case "page" | "database" | "unknown":
                self.embeds += 1
                return f"[{attributes.get('alt') or tag}, not read: {notation.link(inner, url) or url}]"
        return (notation.link(inner, url) or url) if tag.startswith("mention-") else inner
