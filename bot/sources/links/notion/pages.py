"""The calls that read a Notion page or database."""

import asyncio
from contextlib import suppress

from bot.core.notices import Notice
from bot.core.notices.connectors import ListCut, ReadDifferently
from bot.core.notices.unreadable import ErrorStatus
from bot.documents import notation
from bot.documents.model import Unreadable
from bot.documents.notation import quoted
from bot.sources.connectors.client import MAX_PAGES, ApiClient, Json, Listing, NotFound, Refused
from bot.sources.connectors.writing import moment
from bot.sources.links.notion.markdown import UNKNOWN_BLOCK, simplify
from bot.sources.links.notion.properties import property_text, rich_text
from bot.sources.reading import Reading

# Notion takes about three requests a second, so these keep a source within its time limit.
MAX_EXTRA_BLOCKS = 15
MAX_ROW_PAGES = 15
PAGE_SIZE = 100

_LINK_BLOCKS = ("bookmark", "embed", "link_preview")


async def read_page_or_database(api: ApiClient, object_id: str) -> Reading:
    """A link does not say which it is. Asked for a database as a page, Notion answers 400 or 404."""
    try:
        page = await api.get(f"/pages/{object_id}")
    except Unreadable as error:
        if not (isinstance(error, NotFound) or error.notice == ErrorStatus(status="400 Bad Request")):
            raise
        return await _read_database(api, await api.get(f"/databases/{object_id}"))
    return await _read_page(api, page)


async def _read_page(api: ApiClient, page: Json) -> Reading:
    title, facts = "Untitled", []
    for name, value in page["properties"].items():
        if text := property_text(value):
            if value["type"] == "title":
                title = text
            else:
                facts.append(f"{name}: {text}")
    body, notes = await asyncio.to_thread(simplify, await _markdown(api, page["id"]))
    comments, comment_notes = await _comments(api, page["id"])
    parts = [f"# {title}", "\n".join(facts), body, comments]
    return Reading(title, "\n\n".join(filter(None, parts)), notes=(*notes, *comment_notes))


async def _markdown(api: ApiClient, page_id: str) -> str:
    """The page's text. Notion puts a placeholder for a bookmark, and for what is past its limit of blocks."""
    page = await api.get(f"/pages/{page_id}/markdown")
    cut_off = {block_id.replace("-", "") for block_id in page.get("unknown_block_ids") or ()}
    text: str = page["markdown"]
    placeholders = [
        found
        for found in UNKNOWN_BLOCK.finditer(text)
        if found["id"] in cut_off or found["type"] in _LINK_BLOCKS
    ]
    for found in placeholders[:MAX_EXTRA_BLOCKS]:
        with suppress(Refused):  # The placeholder stays, and is counted as not read.
            if found["type"] in _LINK_BLOCKS:
                block = await api.get(f"/blocks/{found['id']}")
                target = block.get(block["type"], {})
                content = notation.link(rich_text(target.get("caption", [])), target.get("url", ""))
                content = content or target.get("url", "")
            else:
                content = (await api.get(f"/pages/{found['id']}/markdown"))["markdown"]
            text = text.replace(found[0], content or found[0], 1)
    is_cut_unmarked = page.get("truncated") and not UNKNOWN_BLOCK.search(page["markdown"])
    return f'{text}\n<unknown alt="the rest of the page"/>' if is_cut_unmarked else text


async def _comments(api: ApiClient, page_id: str) -> tuple[str, list[Notice]]:
    """The open comments on the page itself. Those on its blocks would take a request for every block."""
    try:
        listing = await _listing(api, "/comments", MAX_PAGES, {"block_id": page_id})
    except Refused:
        return "", [ReadDifferently(gap="comments")]
    written = [
        f"### {(each.get('display_name') or {}).get('resolved_name') or 'Someone'} "
        f"({moment(each['created_time'])})\n{quoted(rich_text(each['rich_text']))}"
        for each in listing.items
    ]
    notes: list[Notice] = [ReadDifferently(gap="inline_comments")]
    if not listing.is_whole:
        notes.append(ListCut(of="comments", count=len(written)))
    return "\n\n".join(["## Comments", *written]) if written else "", notes


async def _read_database(api: ApiClient, database: Json) -> Reading:
    title = rich_text(database["title"]) or "Untitled"
    parts = [f"# {title}", rich_text(database.get("description") or [])]
    notes: list[Notice] = [ReadDifferently(gap="view"), ReadDifferently(gap="database_pages")]
    for source in database["data_sources"]:
        listing = await _listing(api, f"/data_sources/{source['id']}/query", MAX_ROW_PAGES)
        rows = [row["properties"] for row in listing.items if row["object"] == "page"]
        if len(database["data_sources"]) > 1:
            parts.append(f"## {source['name']}")
        if rows:
            columns = sorted(rows[0], key=lambda name: rows[0][name]["type"] != "title")
            cells = ([property_text(row[name]) for name in columns] for row in rows)
            parts.append(notation.table([columns, *cells]))
        if not listing.is_whole:
            notes.append(ListCut(of="rows", count=len(rows)))
    return Reading(title, "\n\n".join(filter(None, parts)), notes=tuple(notes))


async def _listing(api: ApiClient, path: str, max_pages: int, params: Json | None = None) -> Listing:
    """A paged list: a GET with these parameters, or without any, a query by POST."""
    items: list[Json] = []
    paging: Json = {"page_size": PAGE_SIZE}
    for _ in range(max_pages):
        page = await (api.get(path, params | paging) if params else api.post(path, paging))
        items += page["results"]
        if not page["has_more"]:
            return Listing(items, is_whole=(page.get("request_status") or {}).get("type") != "incomplete")
        paging["start_cursor"] = page["next_cursor"]
    return Listing(items, is_whole=False)
