"""Notion: a page with its properties and comments, or a database as a table.

A page comes as Notion's enhanced markdown, which becomes ordinary markdown.
Its tags are Notion's own, since a "<" that a person typed arrives escaped. Only code is not escaped.
"""

import asyncio
import re
from contextlib import suppress
from typing import Any

from bot.core.notice import Notice
from bot.documents import notation
from bot.documents.model import Omissions
from bot.documents.notation import moment, quoted
from bot.documents.notices import EmbedsNotRead, Part
from bot.sources.connectors.access import Account, Link, read_with_connector
from bot.sources.connectors.client import ApiClient, Json, Refused, look_up, name_or_number, refused
from bot.sources.models import Evidence
from bot.sources.notices import ListCut, ReadDifferently

UNKNOWN_BLOCK = re.compile(r'<unknown url="[^"]*?(?P<id>[0-9a-f]{32})"(?: alt="(?P<type>[^"]*)")?\s*/>')

_UNNAMED_PERSON = re.compile(r'<mention-user url="\{*user://([\w-]+)\}*"\s*(?:/>|></)', re.A)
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

# Notion takes about three requests a second, so these keep a source within its time limit.
MAX_EXTRA_BLOCKS = 15
MAX_NAMES = 15
MAX_ROW_PAGES = 15

_PER_PAGE = {"page_size": 100}
_LINK_BLOCKS = ("bookmark", "embed", "link_preview")

API = "https://api.notion.com"
VERSION = "2025-09-03"

_HOST = re.compile(r"(?:.+\.)?notion\.(?:so|site)|(?:app\.|www\.)?notion\.com")
_ID = re.compile(r"(?:^|[/-])([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?$", re.I)


async def read_link(link: Link) -> Evidence | None:
    """There is no public way: Notion shows even a published page only to a browser with JavaScript."""
    is_notion = bool(_HOST.fullmatch(link.url.host))
    connectors = link.connectors("Notion", at_any_host=is_notion)
    # A page that is open in a panel above its database is in the parameter `p`.
    found = _ID.search(link.url.params.get("p", "")) or _ID.search(link.url.path)
    if not (found and (is_notion or connectors)):
        return None
    object_id, view = found[1].replace("-", "").lower(), _ID.search(link.url.params.get("v", ""))

    async def signed_in(account: Account) -> Evidence:
        """A link does not say which it is. Asked for a database as a page, Notion answers 400 or 404."""
        api = _api(account)
        try:
            page = await api.get(f"/pages/{object_id}")
        except Refused as error:
            if not error.is_for("not_found", "bad_request"):
                raise
            return await _read_database(api, await _database(api, object_id, view[1] if view else None))
        return await _read_page(api, page)

    return await read_with_connector(link, "Notion", connectors, signed_in)


async def account_name(account: Account) -> str:
    return str((await _api(account).get("/users/me"))["name"])


def _api(account: Account) -> ApiClient:
    base = f"{(account.config.api_base or API).removesuffix('/v1')}/v1"
    return ApiClient(account.reader, "Notion", base, f"Bearer {account.token}", {"Notion-Version": VERSION})


def rich_text(pieces: list[Json]) -> str:
    return notation.spans(
        notation.Span(_piece(piece), struck=piece.get("annotations", {}).get("strikethrough", False))
        for piece in pieces
    )


def property_text(value: Json) -> str:
    """A property's value. A formula and a rollup hold another such value."""
    kind = value["type"]
    content: Any = value.get(kind)
    if content is None:
        return ""
    match kind:
        case "title" | "rich_text":
            return rich_text(content)
        case "checkbox" | "boolean":
            return notation.tick(content)
        case "formula" | "rollup":
            return property_text(content)
        case "array":
            return ", ".join(filter(None, map(property_text, content)))
        case "date":
            return " to ".join(filter(None, (content["start"], content.get("end"))))
        case "unique_id":
            parts = content.get("prefix"), content["number"]
            return "-".join(str(part) for part in parts if part is not None)
        case "relation":
            more = " or more" if value.get("has_more") else ""
            return f"[links to other pages, not read: {len(content)}{more}]" if content else ""
        case "verification":
            return str(content["state"])
        case "button":
            return ""
    if isinstance(content, list | dict):  # Options, people, files and places all have a name.
        named = content if isinstance(content, list) else [content]
        return ", ".join(each.get("name") or "[not read]" for each in named)
    return str(content)


def _piece(piece: Json) -> str:
    if piece["type"] == "equation":
        return f"${piece['equation']['expression']}$"
    return notation.link(piece["plain_text"], piece.get("href") or "")


class _Page:
    """Converts one page, and counts what it leaves out. Addresses of files are dropped: they grant access."""

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names  # Of the people whom it mentions, by id.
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
                return f"@{inner or name_or_number(url.removeprefix('user://'), self.names)}"
            case "mention-date":
                start = " ".join(filter(None, map(attributes.get, ("start", "startTime", "timeZone"))))
                end = " ".join(filter(None, map(attributes.get, ("end", "endTime"))))
                return f"{start} to {end}" if end else start
            case "page" | "database" | "unknown":
                self.embeds += 1
                return f"[{attributes.get('alt') or tag}, not read: {notation.link(inner, url) or url}]"
        return (notation.link(inner, url) or url) if tag.startswith("mention-") else inner


async def _read_page(api: ApiClient, page: Json) -> Evidence:
    title, facts = "Untitled", []
    for name, value in page["properties"].items():
        if text := property_text(value):
            if value["type"] == "title":
                title = text
            else:
                facts.append(f"{name}: {text}")
    markdown = await _markdown(api, page["id"])
    comments, comment_notes = await _comments(api, page["id"])
    # Notion's markdown gives only the id of a mentioned person.
    people = list(dict.fromkeys(_UNNAMED_PERSON.findall(markdown)))[:MAX_NAMES]
    users = await look_up(people, lambda person: api.get(f"/users/{person}"))
    writer = _Page({person: user["name"] for person, user in users.items() if user.get("name")})
    body = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", await asyncio.to_thread(writer.convert, markdown)).strip()
    embeds = [EmbedsNotRead(count=writer.embeds)] if writer.embeds else []
    notes = [*writer.omissions.notes(), *embeds, *comment_notes]
    return Evidence.written(title, [f"# {title}", "\n".join(facts), body, *comments], notes)


async def _markdown(api: ApiClient, page_id: str) -> str:
    """The page's text. Notion puts a placeholder for a bookmark, and for what is past its limit of blocks."""
    page = await api.get(f"/pages/{page_id}/markdown", {"include_transcript": "true"})
    cut_off = {block_id.replace("-", "") for block_id in page.get("unknown_block_ids") or ()}
    placeholders = UNKNOWN_BLOCK.findall(page["markdown"])
    kinds = {block_id: kind for block_id, kind in placeholders if block_id in cut_off or kind in _LINK_BLOCKS}

    async def content(block_id: str) -> Any:
        if kinds[block_id] not in _LINK_BLOCKS:
            return (await api.get(f"/pages/{block_id}/markdown"))["markdown"]
        block = await api.get(f"/blocks/{block_id}")
        target = block.get(block["type"], {})
        url = target.get("url", "")
        return notation.link(rich_text(target.get("caption", [])), url) or url

    contents = await look_up(list(kinds)[:MAX_EXTRA_BLOCKS], content)
    # A placeholder that stays is counted as not read.
    text = UNKNOWN_BLOCK.sub(lambda found: contents.get(found["id"]) or found[0], page["markdown"])
    is_cut_unmarked = page.get("truncated") and not UNKNOWN_BLOCK.search(page["markdown"])
    return f'{text}\n<unknown alt="the rest of the page"/>' if is_cut_unmarked else text


async def _comments(api: ApiClient, page_id: str) -> tuple[list[str], list[Notice]]:
    """The open comments on the page itself. Those on its blocks would take a request for every block."""
    try:
        items, is_whole = await api.pages("/comments", {"block_id": page_id, **_PER_PAGE})
    except Refused:
        return [], [ReadDifferently(gap="comments")]
    written = [
        f"### {(each.get('display_name') or {}).get('resolved_name') or 'Someone'} "
        f"({moment(each['created_time'])})\n{quoted(rich_text(each['rich_text']))}"
        for each in items
    ]
    notes: list[Notice] = [ReadDifferently(gap="inline_comments")]
    if not is_whole:
        notes.append(ListCut(of="comments", count=len(written)))
    return ["## Comments", *written] if written else [], notes


async def _database(api: ApiClient, database_id: str, view_id: str | None) -> Json:
    """For a linked database, Notion answers 400 or lists no data source. Only its view names the original."""
    detail = ""
    try:
        database: Json = await api.get(f"/databases/{database_id}")
        if database["data_sources"]:
            return database
    except Refused as error:
        if not error.is_for("bad_request"):
            raise
        detail = getattr(error.notice, "detail", "")
    with suppress(Refused):
        if view_id and (view := await api.get(f"/views/{view_id}")).get("data_source_id"):
            title = [{"type": "text", "plain_text": view["name"]}]
            return {"title": title, "data_sources": [{"id": view["data_source_id"]}]}
    raise refused("Notion", "linked_database", detail)


async def _read_database(api: ApiClient, database: Json) -> Evidence:
    title = rich_text(database["title"]) or "Untitled"
    parts = [f"# {title}", rich_text(database.get("description") or [])]
    notes: list[Notice] = [ReadDifferently(gap="view"), ReadDifferently(gap="database_pages")]
    for source in database["data_sources"]:
        path = f"/data_sources/{source['id']}/query"
        items, is_whole = await api.pages(path, _PER_PAGE, by_post=True, max_pages=MAX_ROW_PAGES)
        rows = [row["properties"] for row in items if row["object"] == "page"]
        if len(database["data_sources"]) > 1:
            parts.append(f"## {source['name']}")
        if rows:
            columns = sorted(rows[0], key=lambda name: rows[0][name]["type"] != "title")
            cells = ([property_text(row[name]) for name in columns] for row in rows)
            parts.append(notation.table([columns, *cells]))
        if not is_whole:
            notes.append(ListCut(of="rows", count=len(rows)))
    return Evidence.written(title, parts, notes)
