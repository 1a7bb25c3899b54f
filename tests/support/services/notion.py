"""Notion's API (version 2025-09-03). It holds only what has been shared with the integration."""

import asyncio
import uuid

from aiohttp import web

from tests.support.services.server import StandIn

TOKEN = "notion-stand-in-token"


def text(words, href=None, struck=False):
    return {"type": "text", "plain_text": words, "href": href, "annotations": {"strikethrough": struck}}


def value(kind, content):
    return {"type": kind, kind: content}


class Notion(StandIn):
    def __init__(self):
        super().__init__()
        self.pages, self.markdown, self.blocks, self.comments, self.databases = {}, {}, {}, {}, {}
        self.cut_off = {}  # For a page past the limit of blocks, the ids of those that were not sent.
        self.may_read_comments = True
        self.people, self.views, self.transcripts = {}, {}, {}
        self.linked = {}  # For a linked database, the status with which Notion answers: 200 or 400.
        self.later_rows = asyncio.Event()  # While it is clear, only the first page of rows arrives.
        self.later_rows.set()

    def add_page(self, title, markdown, **properties):
        id = uuid.uuid4().hex
        self.pages[id] = {"Name": value("title", [text(title)]), **properties}
        self.markdown[id] = markdown
        return id

    def add_database(self, title, rows):
        id = uuid.uuid4().hex
        self.databases[id] = title, rows
        return id

    def routes(self):
        return [
            web.get("/v1/pages/{id}", self._page),
            web.get("/v1/pages/{id}/markdown", self._markdown),
            web.get("/v1/blocks/{id}", self._block),
            web.get("/v1/users/{id}", self._user),
            web.get("/v1/views/{id}", self._view),
            web.get("/v1/comments", self._comments),
            web.get("/v1/databases/{id}", self._database),
            web.post("/v1/data_sources/{id}/query", self._query),
        ]

    def _find(self, request, among, id=None):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized(text='{"code": "unauthorized"}')
        if "Notion-Version" not in request.headers:
            raise web.HTTPBadRequest(text='{"code": "missing_version"}')
        id = (id or request.match_info["id"]).replace("-", "")
        if among is self.pages and id in self.databases | self.linked:
            raise web.HTTPBadRequest(text='{"code": "validation_error"}')
        if id not in among:
            raise web.HTTPNotFound(text='{"code": "object_not_found"}')
        return id, among[id]

    async def _page(self, request):
        id, properties = self._find(request, self.pages)
        return {"object": "page", "id": str(uuid.UUID(id)), "properties": properties}

    async def _markdown(self, request):
        id, markdown = self._find(request, self.markdown)
        if id in self.transcripts:
            is_wanted = request.query.get("include_transcript") == "true"
            transcript = (
                self.transcripts[id] if is_wanted else "Transcript omitted. Use the view tool to see it."
            )
            markdown += f"\n<meeting-notes>\n<transcript>\n{transcript}\n</transcript>\n</meeting-notes>"
        unknown = [str(uuid.UUID(each)) for each in self.cut_off.get(id, ())]
        return {"markdown": markdown, "truncated": bool(unknown), "unknown_block_ids": unknown}

    async def _user(self, request):
        return {"object": "user", "name": self._find(request, self.people | {"me": "Acme Bot"})[1]}

    async def _view(self, request):
        return {"object": "view", "name": "Open", "data_source_id": self._find(request, self.views)[1]}

    async def _block(self, request):
        return self._find(request, self.blocks)[1]

    async def _comments(self, request):
        id, _ = self._find(request, self.pages, request.query["block_id"])
        if not self.may_read_comments:
            raise web.HTTPForbidden(text='{"code": "restricted_resource"}')
        return _paged(self.comments.get(id, []), request.query)

    async def _database(self, request):
        if (status := self.linked.get(request.match_info["id"])) == 400:
            raise web.HTTPBadRequest(text='{"message": "Database with ID is a linked database."}')
        if status:
            return {"object": "database", "title": [], "data_sources": []}
        id, (title, _) = self._find(request, self.databases)
        return {"object": "database", "title": [text(title)], "data_sources": [{"id": id, "name": title}]}

    async def _query(self, request):
        _, (_, rows) = self._find(request, self.databases)
        if "start_cursor" in await request.json():
            await self.later_rows.wait()
        return _paged([{"object": "page", "properties": row} for row in rows], await request.json())


def _paged(items, arguments):
    start = int(arguments.get("start_cursor", 0))
    end = start + min(int(arguments.get("page_size", 100)), 100)
    more = end < len(items)
    return {
        "object": "list",
        "results": items[start:end],
        "has_more": more,
        "next_cursor": str(end) if more else None,
    }
