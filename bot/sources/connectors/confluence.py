"""Confluence Cloud and Data Center: a page or a blog post, with its comments."""

import asyncio
import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote, unquote, unquote_plus

import httpx

from bot.config import ConnectorConfig
from bot.core.notice import Notice
from bot.core.tasks import cancel_and_wait
from bot.documents.model import CONFLUENCE_STORAGE, Hints
from bot.documents.notation import moment
from bot.sources.connectors.access import Account, Link, read_with_connector
from bot.sources.connectors.client import ApiClient, Json, Refused, look_up, name_or_number, refused
from bot.sources.models import Evidence
from bot.sources.notices import ListCut, ReadDifferently

_ID = re.compile(r"[0-9]{1,20}")
_BY_ID = re.compile(
    r"/spaces/[^/]+/(?P<kind>pages|blog)/(?:edit(?:-v2)?/|\d{4}/\d\d/\d\d/)?(?P<id>\d+)(?:/|$)", re.A
)
_BY_TITLE = re.compile(r"/display/(?P<space>[^/]+)/(?P<title>[^/]+)$")
_HOME = re.compile(r"/(?:spaces|display)/(?P<space>[^/]+)(?:/overview)?/?$")
_SHARED = re.compile(r"/l/cp?/\w+/?$", re.A)
_TINY = re.compile(r"/x/(?P<code>[\w-]{1,11})/?$", re.A)
_MENTION = re.compile(r'<ri:user\b[^<>]*?ri:(?:account-id|userkey)="(?P<id>[^"]+)"[^<>]*>')

MAX_REPLY_LOOKUPS = 60  # Replies take a request for each comment.
MAX_CLOUD_NAMES = 250
MAX_DATA_CENTER_NAMES = 25  # Each takes a request.

_STORAGE = {"body-format": "storage"}
_PAGE = {"expand": "body.storage,space"}
_COMMENTS = {
    "expand": "body.storage,history,ancestors,extensions.inlineProperties,extensions.resolution",
    "depth": "all",
    "limit": "100",
}

# A link like this on an unknown host is read as any other, but its failure can name the connector.
_DATA_CENTER_PATH = re.compile(r"/pages/viewpage\.action$|/spaces/[^/]+/pages/\d|/display/[A-Z0-9]+/")


@dataclass(frozen=True)
class PageAddress:
    """What a link says: a page's id, or else its space and, unless it is the home page, its title."""

    id: str = ""
    is_blog: bool = False
    space: str = ""
    title: str = ""


@dataclass(frozen=True)
class Comment:
    author: str  # The key of `Page.names`.
    created: str
    body: str
    selection: str = ""  # The words that an inline comment is about.
    is_reply: bool = False
    resolved: bool = False


@dataclass
class Page:
    """A page as its API gave it. Bodies are in Confluence's storage format."""

    title: str
    body: str
    comments: list[Comment] = field(default_factory=list)
    has_all_comments: bool = True
    names: dict[str, str] = field(default_factory=dict)
    notes: list[Notice] = field(default_factory=list)

    @property
    def unnamed_people(self) -> list[str]:
        bodies = "".join([self.body, *(comment.body for comment in self.comments)])
        people = [*(comment.author for comment in self.comments), *_MENTION.findall(bodies)]
        return [person for person in dict.fromkeys(people) if person and person not in self.names]


def page_address(url: httpx.URL) -> PageAddress | None:
    if found := _ID.fullmatch(url.params.get("pageId") or url.params.get("homepageId", "")):
        return PageAddress(str(int(found[0])))
    if found := _BY_ID.search(url.path):
        return PageAddress(found["id"], is_blog=found["kind"] == "blog")
    if found := _TINY.search(url.path):
        # A short link is the id's bytes, lowest first, in a base64 that has "-" for "/" and "_" for "+".
        packed = base64.b64decode(found["code"].ljust(11, "A") + "=", altchars=b"_-")
        return PageAddress(str(int.from_bytes(packed, "little")))
    if found := _BY_TITLE.search(url.raw_path.decode().partition("?")[0]):
        return PageAddress(space=unquote(found["space"]), title=unquote_plus(found["title"]))
    if "spaceKey" in url.params and "title" in url.params:
        return PageAddress(space=url.params["spaceKey"], title=url.params["title"])
    if found := _HOME.search(url.path):
        return PageAddress(space=found["space"])
    return PageAddress() if _SHARED.search(url.path) else None


async def read_link(link: Link) -> Evidence | None:
    connectors = [each for each in link.connectors("Confluence", at_any_host=True) if _serves(each, link)]
    is_confluence = _is_cloud_site(link.url) or _DATA_CENTER_PATH.search(link.url.path) or connectors
    if not (is_confluence and (address := page_address(link.url))):
        return None

    async def signed_in(account: Account) -> Evidence:
        if not (address.id or address.space):
            raise refused("Confluence", "share_link")
        host = link.url.host
        try:
            if _uses_cloud(account.config, account.token):
                page = await _fetch_from_cloud(account, host, address)
            else:
                page = await _fetch_from_data_center(account, address)
        except Refused as error:
            if error.is_for("not_found"):  # Confluence answers a wrong token as it would a stranger.
                await _signed_in_as(account, host)
            raise
        if not page.has_all_comments:
            page.notes.append(ListCut(of="comments", count=len(page.comments)))
        found = await link.reader.extract(_markup(page), Hints(page.title, CONFLUENCE_STORAGE, "utf-8"))
        return Evidence.of(found, page.title).noting(*page.notes)

    return await read_with_connector(link, "Confluence", connectors, signed_in, link.read_as_any_other)


def _markup(page: Page) -> bytes:
    parts = [f"<h1>{escape(page.title)}</h1>", page.body]
    if page.comments:
        parts += ["<h2>Comments</h2>", *(_comment(comment, page.names) for comment in page.comments)]
    markup = _MENTION.sub(
        lambda found: f"<span>@{escape(name_or_number(found['id'], page.names))}</span>", "".join(parts)
    )
    return markup.encode(errors="replace")


def _comment(comment: Comment, names: dict[str, str]) -> str:
    author = name_or_number(comment.author, names) if comment.author else "Someone"
    heading = f"{author} ({moment(comment.created)})"
    if comment.is_reply or comment.selection:
        heading += ", replying" if comment.is_reply else f", on “{comment.selection}”"
    heading += " (resolved)" if comment.resolved else ""
    return f"<h3>{escape(heading)}</h3><blockquote>{comment.body}</blockquote>"


async def _fetch_from_cloud(account: Account, host: str, address: PageAddress) -> Page:
    api = _api(account, "api/v2", host)
    page_id = address.id or await _find(api, account, address)
    path = f"/{'blogposts' if address.is_blog else 'pages'}/{page_id}"
    try:
        content = await api.get(path, _STORAGE)
    except Refused as error:
        if address.is_blog or not error.is_for("not_found"):
            raise
        path = f"/blogposts/{page_id}"  # A short link does not say which it is.
        content = await api.get(path, _STORAGE)
    # The gateway may serve another site, where this id is some other page.
    site = httpx.URL(content.get("_links", {}).get("base", "")).host
    if site != host and all(each.endswith(".atlassian.net") for each in (site, host)):
        raise refused("Confluence", "not_found")
    # Confluence ignores the space in a link, so only the page itself can say which one it is in.
    account.check_allowed(*_keys_of([await api.get(f"/spaces/{content['spaceId']}")]))
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        await _add_cloud_comments(api, path, page)
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    if people := page.unnamed_people[:MAX_CLOUD_NAMES]:
        with suppress(Refused):  # The account may not be allowed to see profiles.
            users = (await api.request("/users-bulk", body={"accountIds": people})).json()["results"]
            page.names = {user["accountId"]: user["displayName"] for user in users}
    return page


async def _find(api: ApiClient, account: Account, address: PageAddress) -> str:
    spaces = (await api.get("/spaces", {"keys": address.space}))["results"]
    account.check_allowed(address.space, *_keys_of(spaces))
    for space in spaces:
        if not address.title:
            return str(space["homepageId"])
        for page in (await api.get("/pages", {"space-id": space["id"], "title": address.title}))["results"]:
            return str(page["id"])
    raise refused("Confluence", "not_found")


def _keys_of(spaces: list[Json]) -> list[str]:
    """A space that was renamed keeps its key, and people see only the alias."""
    return [space.get(name) or space["key"] for space in spaces for name in ("key", "currentActiveAlias")]


async def _add_cloud_comments(api: ApiClient, path: str, page: Page) -> None:
    lookups_left = MAX_REPLY_LOOKUPS

    async def listed(kind: str, list_path: str, *, are_replies: bool) -> list[Comment]:
        items, is_whole = await api.pages(list_path, _STORAGE | {"limit": "250"})
        page.has_all_comments &= is_whole
        threads = [asyncio.create_task(with_replies(kind, item, are_replies)) for item in items]
        try:
            return [comment for thread in await asyncio.gather(*threads) for comment in thread]
        finally:
            await cancel_and_wait(*threads)

    async def with_replies(kind: str, item: Json, is_reply: bool) -> list[Comment]:
        nonlocal lookups_left
        comment = _cloud_comment(item, is_reply)
        if is_reply and kind == "inline-comments":  # Only footer comments nest further.
            return [comment]
        if not lookups_left:
            page.has_all_comments = False
            return [comment]
        lookups_left -= 1
        return [comment, *await listed(kind, f"/{kind}/{item['id']}/children", are_replies=True)]

    for kind in ("inline-comments", "footer-comments"):
        page.comments += await listed(kind, f"{path}/{kind}", are_replies=False)


def _cloud_comment(item: Json, is_reply: bool) -> Comment:
    properties = item.get("properties") or {}
    return Comment(
        author=item["version"].get("authorId", ""),
        created=item["version"]["createdAt"],
        body=item["body"]["storage"]["value"],
        selection=properties.get("inlineOriginalSelection")
        or properties.get("inline-original-selection", ""),
        is_reply=is_reply,
        resolved=item.get("resolutionStatus") == "resolved",
    )


async def _fetch_from_data_center(account: Account, address: PageAddress) -> Page:
    api = _api(account, "rest/api")
    if address.id:
        content = await api.get(f"/content/{address.id}", _PAGE)
    elif not address.title:
        home = (await api.get(f"/space/{quote(address.space, safe='')}", {"expand": "homepage"}))["homepage"]
        content = await api.get(f"/content/{home['id']}", _PAGE)
    else:
        found = await api.get("/content", _PAGE | {"spaceKey": address.space, "title": address.title})
        if not found["results"]:
            raise refused("Confluence", "not_found")
        content = found["results"][0]
    account.check_allowed(content["space"]["key"])
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        items, page.has_all_comments = await api.pages(f"/content/{content['id']}/child/comment", _COMMENTS)
        page.comments = list(map(_data_center_comment, items))
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    page.names = {comment.author: comment.author for comment in page.comments}
    people = page.unnamed_people[:MAX_DATA_CENTER_NAMES]
    users = await look_up(people, lambda key: api.get("/user", {"key": key}))
    page.names |= {key: user["displayName"] for key, user in users.items()}
    return page


def _data_center_comment(item: Json) -> Comment:
    extensions = item.get("extensions", {})
    return Comment(
        author=item["history"].get("createdBy", {}).get("displayName", "Someone"),
        created=item["history"]["createdDate"],
        body=item["body"]["storage"]["value"],
        selection=extensions.get("inlineProperties", {}).get("originalSelection", ""),
        is_reply=bool(item.get("ancestors")),
        resolved=extensions.get("resolution", {}).get("status") == "resolved",
    )


async def account_name(account: Account) -> str | None:
    """None if the connector serves any site, since there is then none to ask."""
    if not account.config.api_base:
        return None
    name = await _signed_in_as(account)
    if name is None:
        await _api(account, "api/v2").get("/spaces", {"limit": 1})
    return name or "a token with scopes"


async def _signed_in_as(account: Account, host: str = "") -> str | None:
    """Raises if nobody is signed in. None if the token is good, but its scopes do not let it ask."""
    try:
        user = await _api(account, "rest/api", host).get("/user/current")
    except Refused as error:
        if error.is_for("scope"):
            return None
        raise refused("Confluence", "not_signed_in") from None
    if user["type"] == "anonymous":
        raise refused("Confluence", "not_signed_in")
    return str(user["displayName"])


def _api(account: Account, version: str, host: str = "") -> ApiClient:
    """Cloud's pages come through "api/v2", and Data Center has only "rest/api"."""
    base, token = account.config.api_base or f"https://{host}", account.token
    base = base.removesuffix("/api/v2").removesuffix("/rest/api")
    if _uses_cloud(account.config, token):
        base = f"{base.removesuffix('/wiki')}/wiki"
    basic = f"Basic {base64.b64encode(token.encode()).decode()}"
    authorization = basic if ":" in token else f"Bearer {token}"
    return ApiClient(account.reader, "Confluence", f"{base}/{version}", authorization)


def _serves(connector: ConnectorConfig, link: Link) -> bool:
    """A connector serves the site that its `api_base` names. One that names none serves any Cloud site."""
    names_a_site = connector.api_base is not None and _is_cloud_site(httpx.URL(connector.api_base))
    is_cloud = _uses_cloud(connector, link.reader.environ.get(connector.token_env, ""))
    return link.is_at_api_host(connector) or (_is_cloud_site(link.url) and is_cloud and not names_a_site)


def _is_cloud_site(url: httpx.URL) -> bool:
    return url.host.endswith(".atlassian.net")


def _uses_cloud(connector: ConnectorConfig, token: str) -> bool:
    """A token with scopes works only through the gateway at api.atlassian.com/ex/confluence/CLOUD_ID.

    Only Cloud signs in with `email:token`, which tells a Cloud site under a custom domain from Data Center.
    """
    base, has_email = connector.api_base, "@" in token.partition(":")[0]
    return has_email or base is None or _is_cloud_site(httpx.URL(base)) or "/ex/confluence/" in base
