"""Confluence Cloud's REST API v2 under /wiki/api/v2, and Data Center's v1 under /confluence/rest/api."""

import base64
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.services.server import StandIn

CLOUD_TOKEN = "bot@acme.example:cloud-stand-in-token"
DATA_CENTER_TOKEN = "data-center-stand-in-token"
SITE = "https://acme.atlassian.net/wiki"
PEOPLE = {"id-ann": "Ann", "id-bob": "Bob"}
SPACES = ["ENG", "HR"]
HOME_PAGE = 98329
MAX_PAGE = 2  # A server may send fewer items than were asked for.
CREATED = "2026-03-01T09:00:00.000Z"


@dataclass
class Comment:
    id: str
    author: str
    body: str
    selection: str = ""  # A comment with one is an inline comment.
    resolved: bool = False
    replies: list = field(default_factory=list)


@dataclass
class Page:
    title: str
    body: str
    space: str = "ENG"
    comments: list = field(default_factory=list)
    kind: str = "pages"


def _storage(request, parameter, wanted, body):
    """A body is sent only if it is asked for."""
    asked = wanted in request.query.get(parameter, "")
    return {"storage": {"value": body, "representation": "storage"}} if asked else {}


def _flat(comments, is_reply=False):
    return [pair for each in comments for pair in [(each, is_reply), *_flat(each.replies, True)]]


class Confluence(StandIn):
    def __init__(self):
        super().__init__()
        self.pages = {}
        self.aliases = {}  # The keys that people see, of the spaces that were renamed.
        self.lacks_scope = ()  # The ends of the paths for which the gateway refuses a token with scopes.

    def routes(self):
        cloud, data_center = "/wiki/api/v2", "/confluence/rest/api"
        return [
            web.get(cloud + "/spaces", self._spaces),
            web.get(cloud + "/spaces/{id}", self._space),
            web.get(cloud + "/pages", self._pages),
            web.get(cloud + "/{kind:pages|blogposts}/{id}", self._page),
            web.get(cloud + "/{kind:pages|blogposts}/{id}/{place:inline|footer}-comments", self._comments),
            web.get(cloud + "/{place:inline|footer}-comments/{id}/children", self._replies),
            web.post(cloud + "/users-bulk", self._users),
            web.get("/{root:wiki|confluence}/rest/api/user/current", self._current_user),
            web.get(data_center + "/space/{key}", self._space_by_key),
            web.get(data_center + "/content", self._search),
            web.get(data_center + "/content/{id}", self._content),
            web.get(data_center + "/content/{id}/child/comment", self._child_comments),
            web.get(data_center + "/user", self._user),
        ]

    def _is_signed_in(self, request):
        if request.path.endswith(self.lacks_scope):
            raise web.HTTPUnauthorized(text='{"code": 401, "message": "Unauthorized; scope does not match"}')
        cloud = f"Basic {base64.b64encode(CLOUD_TOKEN.encode()).decode()}"
        expected = cloud if request.path.startswith("/wiki") else f"Bearer {DATA_CENTER_TOKEN}"
        return request.headers.get("Authorization") == expected

    def _sign_in(self, request):
        """A wrong token counts as no token, and to a stranger nothing exists."""
        if not self._is_signed_in(request):
            raise web.HTTPNotFound

    async def _current_user(self, request):
        if self._is_signed_in(request):
            return {"type": "known", "displayName": "Acme Bot"}
        if request.match_info["root"] == "wiki":
            raise web.HTTPForbidden(text='{"message": "Current user not permitted to use Confluence"}')
        return {"type": "anonymous", "displayName": "Anonymous"}

    def _as_space(self, id):
        key = SPACES[id]
        alias = self.aliases.get(key, key)
        return {"id": str(id), "key": key, "currentActiveAlias": alias, "homepageId": str(HOME_PAGE)}

    async def _space_by_key(self, request):
        self._sign_in(request)
        return {"homepage": {"id": str(HOME_PAGE)}} if request.query["expand"] == "homepage" else {}

    def _find(self, request):
        self._sign_in(request)
        page = self.pages.get(int(request.match_info["id"]))
        if not page or page.kind != request.match_info.get("kind", page.kind):
            raise web.HTTPNotFound
        return page

    def _paged(self, request, items, parameter):
        start = int(request.query.get(parameter, 0))
        following = {"next": str(request.rel_url.update_query({parameter: start + MAX_PAGE}))}
        return {
            "results": items[start : start + MAX_PAGE],
            "_links": following if start + MAX_PAGE < len(items) else {},
        }

    async def _spaces(self, request):
        self._sign_in(request)
        spaces = map(self._as_space, range(len(SPACES)))
        return {"results": [each for each in spaces if request.query.get("keys") in (None, each["key"])]}

    async def _space(self, request):
        self._sign_in(request)
        return self._as_space(int(request.match_info["id"]))

    async def _pages(self, request):
        self._sign_in(request)
        wanted = SPACES[int(request.query["space-id"])], request.query["title"]
        return {
            "results": [
                {"id": str(id)} for id, page in self.pages.items() if (page.space, page.title) == wanted
            ]
        }

    async def _page(self, request):
        page = self._find(request)
        body = _storage(request, "body-format", "storage", page.body)
        return {
            "title": page.title,
            "spaceId": str(SPACES.index(page.space)),
            "body": body,
            "_links": {"base": SITE},
        }

    async def _comments(self, request):
        inline = request.match_info["place"] == "inline"
        return self._listed(
            request, [each for each in self._find(request).comments if bool(each.selection) == inline]
        )

    async def _replies(self, request):
        self._sign_in(request)
        everywhere = {each.id: each for page in self.pages.values() for each, _ in _flat(page.comments)}
        return self._listed(request, everywhere[request.match_info["id"]].replies)

    def _listed(self, request, comments):
        items = [
            {
                "id": each.id,
                "version": {"authorId": each.author, "createdAt": CREATED},
                "body": _storage(request, "body-format", "storage", each.body),
                "resolutionStatus": "resolved" if each.resolved else "open",
                "properties": {"inlineOriginalSelection": each.selection},
            }
            for each in comments
        ]
        return self._paged(request, items, "cursor")

    async def _users(self, request):
        self._sign_in(request)
        return {
            "results": [
                {"accountId": id, "displayName": PEOPLE[id]} for id in (await request.json())["accountIds"]
            ]
        }

    def _as_content(self, request, id, page):
        body = _storage(request, "expand", "body.storage", page.body)
        return {"id": str(id), "title": page.title, "space": {"key": page.space}, "body": body}

    async def _search(self, request):
        self._sign_in(request)
        wanted = request.query["spaceKey"], request.query["title"]
        found = [(id, page) for id, page in self.pages.items() if (page.space, page.title) == wanted]
        return {"results": [self._as_content(request, *each) for each in found]}

    async def _content(self, request):
        return self._as_content(request, request.match_info["id"], self._find(request))

    async def _child_comments(self, request):
        items = [
            {
                "id": each.id,
                "history": {"createdBy": {"displayName": PEOPLE[each.author]}, "createdDate": CREATED},
                "body": _storage(request, "expand", "body.storage", each.body),
                "ancestors": [{"id": "parent"}] * is_reply,
                "extensions": {
                    "inlineProperties": {"originalSelection": each.selection},
                    "resolution": {"status": "resolved" if each.resolved else "open"},
                },
            }
            for each, is_reply in _flat(self._find(request).comments)
            if request.query.get("depth") == "all" or not is_reply
        ]
        return self._paged(request, items, "start")

    async def _user(self, request):
        self._sign_in(request)
        return {"displayName": PEOPLE[request.query["key"]]}
