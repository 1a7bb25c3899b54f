"""Confluence Cloud and Data Center: a page or a blog post, with its comments."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape
from urllib.parse import quote, unquote, unquote_plus

import httpx

from bot.config import ConnectorConfig
from bot.core.notice import Notice
from bot.documents.model import CONFLUENCE_STORAGE, Hints
from bot.documents.notation import moment
from bot.sources.allowance import while_time_remains
from bot.sources.connectors import access
from bot.sources.connectors.client import ApiClient, Json, Refused, name_or_number, refused, together
from bot.sources.models import Evidence
from bot.sources.notices import ListCut, ReadDifferently
from bot.sources.reader import Link, LinkReader, Reader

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

_STORAGE = {"body-format": "storage"}
_LISTING = _STORAGE | {"limit": "250"}

MAX_DATA_CENTER_NAMES = 25  # Each takes a request.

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

    host: str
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
    names: dict[str, str] = field(default_factory=dict)
    notes: list[Notice] = field(default_factory=list)

    @property
    def unnamed_people(self) -> list[str]:
        bodies = "".join([self.body, *(comment.body for comment in self.comments)])
        people = [*(comment.author for comment in self.comments), *_MENTION.findall(bodies)]
        return [person for person in dict.fromkeys(people) if person and person not in self.names]


def page_address(url: httpx.URL) -> PageAddress | None:
    if (page_id := url.params.get("pageId") or url.params.get("homepageId", "")).isdecimal():
        return PageAddress(url.host, str(int(page_id)))
    if found := _BY_ID.search(url.path):
        return PageAddress(url.host, found["id"], is_blog=found["kind"] == "blog")
    if found := _TINY.search(url.path):
        # A short link is the id's bytes, lowest first, in a base64 that has "-" for "/" and "_" for "+".
        packed = base64.b64decode(found["code"].ljust(11, "A") + "=", altchars=b"_-")
        return PageAddress(url.host, str(int.from_bytes(packed, "little")))
    if found := _BY_TITLE.search(url.raw_path.decode().partition("?")[0]):
        return PageAddress(url.host, space=unquote(found["space"]), title=unquote_plus(found["title"]))
    if "spaceKey" in url.params and "title" in url.params:
        return PageAddress(url.host, space=url.params["spaceKey"], title=url.params["title"])
    if found := _HOME.search(url.path):
        return PageAddress(url.host, space=found["space"])
    return PageAddress(url.host) if _SHARED.search(url.path) else None


async def read_page(link: Link, page: Page) -> Evidence:
    parts = [f"<h1>{escape(page.title)}</h1>", page.body]
    if page.comments:
        parts += ["<h2>Comments</h2>", *(_comment(comment, page.names) for comment in page.comments)]
    markup = _MENTION.sub(
        lambda found: f"<span>@{escape(name_or_number(found['id'], page.names))}</span>", "".join(parts)
    )
    found = await link.reader.extract(
        markup.encode(errors="replace"), Hints(page.title, CONFLUENCE_STORAGE, "utf-8")
    )
    return Evidence.of(replace(found, notes=(*found.notes, *page.notes)), page.title)


def _comment(comment: Comment, names: dict[str, str]) -> str:
    heading = f"{name_or_number(comment.author, names) if comment.author else 'Someone'} ({moment(comment.created)})"
    heading += (
        ", replying" if comment.is_reply else f", on “{comment.selection}”" if comment.selection else ""
    )
    heading += " (resolved)" if comment.resolved else ""
    return f"<h3>{escape(heading)}</h3><blockquote>{comment.body}</blockquote>"


async def _fetch_from_cloud(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> Page:
    """Through version 2 of the REST API."""
    page_id = address.id or await _find(api, address, connector)
    try:
        content = await api.get(path := f"/{'blogposts' if address.is_blog else 'pages'}/{page_id}", _STORAGE)
    except Refused as error:
        if address.is_blog or not error.is_for("not_found"):
            raise
        content = await api.get(
            path := f"/blogposts/{page_id}", _STORAGE
        )  # A short link does not say which it is.
    site = httpx.URL(content.get("_links", {}).get("base", "")).host
    if site != address.host and all(host.endswith(".atlassian.net") for host in (site, address.host)):
        raise refused(
            "Confluence", "not_found"
        )  # The gateway serves another site, where this id is some other page.
    # Confluence ignores the space in a link, so only the page itself can say which one it is in.
    if not _allows(connector, await api.get(f"/spaces/{content['spaceId']}")):
        raise access.NotAllowed
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        await _add_comments(api, path, page)
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    if people := page.unnamed_people[:MAX_CLOUD_NAMES]:
        with suppress(Refused):  # The account may not be allowed to see profiles.
            users = (await api.post("/users-bulk", {"accountIds": people}))["results"]
            page.names = {user["accountId"]: user["displayName"] for user in users}
    return page


async def _find(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> str:
    spaces = (await api.get("/spaces", {"keys": address.space}))["results"]
    if not connector.allows(address.space) and not any(_allows(connector, space) for space in spaces):
        raise access.NotAllowed
    for space in spaces:
        if not address.title:
            return str(space["homepageId"])
        for page in (await api.get("/pages", {"space-id": space["id"], "title": address.title}))["results"]:
            return str(page["id"])
    raise refused("Confluence", "not_found")


def _allows(connector: ConnectorConfig, space: Json) -> bool:
    """A space that was renamed keeps its key, and people see only the alias."""
    return any(connector.allows(space.get(name) or space["key"]) for name in ("key", "currentActiveAlias"))


async def _add_comments(api: ApiClient, path: str, page: Page) -> None:
    lookups_left, is_whole = MAX_REPLY_LOOKUPS, True

    async def listed(kind: str, list_path: str, *, are_replies: bool) -> list[Comment]:
        nonlocal is_whole
        listing = await api.pages(list_path, _LISTING, "results")
        is_whole &= listing.is_whole
        threads = await together(with_replies(kind, item, are_replies) for item in listing.items)
        return [comment for thread in threads for comment in thread]

    async def with_replies(kind: str, item: Json, is_reply: bool) -> list[Comment]:
        nonlocal lookups_left, is_whole
        comment = _cloud_comment(item, is_reply)
        if is_reply and kind == "inline-comments":  # Only footer comments nest further.
            return [comment]
        if not lookups_left:
            is_whole = False
            return [comment]
        lookups_left -= 1
        return [comment, *await listed(kind, f"/{kind}/{item['id']}/children", are_replies=True)]

    for kind in ("inline-comments", "footer-comments"):
        page.comments += await listed(kind, f"{path}/{kind}", are_replies=False)
    if not is_whole:
        page.notes.append(ListCut(of="comments", count=len(page.comments)))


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


async def _fetch_from_data_center(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> Page:
    """Through version 1 of the REST API."""
    if address.id:
        content = await api.get(f"/content/{address.id}", _PAGE)
    elif not address.title:
        home = (await api.get(f"/space/{quote(address.space, safe='')}", {"expand": "homepage"}))["homepage"]
        content = await api.get(f"/content/{home['id']}", _PAGE)
    else:
        found = (await api.get("/content", _PAGE | {"spaceKey": address.space, "title": address.title}))[
            "results"
        ]
        if not found:
            raise refused("Confluence", "not_found")
        content = found[0]
    if not connector.allows(content["space"]["key"]):
        raise access.NotAllowed
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        listing = await api.pages(f"/content/{content['id']}/child/comment", _COMMENTS, "results")
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    else:
        page.comments = [_data_center_comment(item) for item in listing.items]
        page.names = {comment.author: comment.author for comment in page.comments}
        if not listing.is_whole:
            page.notes.append(ListCut(of="comments", count=len(page.comments)))
    async with while_time_remains():
        for key in page.unnamed_people[:MAX_DATA_CENTER_NAMES]:
            with suppress(Refused):
                page.names[key] = (await api.get("/user", {"key": key}))["displayName"]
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


def _takes(link: Link) -> bool:
    url = access.address_of(link)
    is_confluence = _is_cloud_site(url) or _DATA_CENTER_PATH.search(url.path) or _connectors(link)
    return page_address(url) is not None and bool(is_confluence)


async def _read(link: Link) -> Evidence:
    url = access.address_of(link)
    address = page_address(url)
    assert address

    async def signed_in(account: access.Account) -> Evidence:
        if not (address.id or address.space):
            raise refused("Confluence", "share_link")
        try:
            if _uses_cloud(account):
                api = _api(link.reader, account, "api/v2", url.host)
                page = await _fetch_from_cloud(api, address, account.config)
            else:
                api = _api(link.reader, account, "rest/api", url.host)
                page = await _fetch_from_data_center(api, address, account.config)
        except Refused as error:
            if error.is_for("not_found"):  # Confluence answers a wrong token as it would a stranger.
                await _signed_in_as(_api(link.reader, account, "rest/api", url.host))
            raise
        return await read_page(link, page)

    return await access.read_with_connector(
        link, "Confluence", _connectors(link), signed_in, lambda: link.reader.read_public_link(link.url)
    )


async def account_name(reader: Reader, account: access.Account) -> str | None:
    """None if the connector serves any site, since there is then none to ask."""
    if not account.config.api_base:
        return None
    name = await _signed_in_as(_api(reader, account, "rest/api"))
    if name is None:
        await _api(reader, account, "api/v2").get("/spaces", {"limit": 1})
    return name or "a token with scopes"


async def _signed_in_as(api: ApiClient) -> str | None:
    """Raises if nobody is signed in. None if the token is good, but its scopes do not let it ask."""
    try:
        user = await api.get("/user/current")
    except Refused as error:
        if error.is_for("scope"):
            return None
        raise refused("Confluence", "not_signed_in") from None
    if user["type"] == "anonymous":
        raise refused("Confluence", "not_signed_in")
    return str(user["displayName"])


def _api(reader: Reader, account: access.Account, version: str, host: str = "") -> ApiClient:
    base, token = account.config.api_base or f"https://{host}", account.token
    base = base.removesuffix("/api/v2").removesuffix("/rest/api")
    if _uses_cloud(account):
        base = f"{base.removesuffix('/wiki')}/wiki"
    authorization = (
        f"Basic {base64.b64encode(token.encode()).decode()}" if ":" in token else f"Bearer {token}"
    )
    return ApiClient(reader, "Confluence", f"{base}/{version}", authorization)


def _connectors(link: Link) -> list[ConnectorConfig]:
    """A connector serves the site that its `api_base` names. One that names none serves any Cloud site."""
    url = access.address_of(link)

    def serves(connector: ConnectorConfig) -> bool:
        if access.is_at_api_host(url, connector):
            return True
        names_a_site = connector.api_base is not None and _is_cloud_site(httpx.URL(connector.api_base))
        is_cloud = _uses_cloud(access.Account(connector, link.environ.get(connector.token_env, "")))
        return _is_cloud_site(url) and is_cloud and not names_a_site

    return list(filter(serves, access.connectors_of(link, "Confluence")))


def _is_cloud_site(url: httpx.URL) -> bool:
    return url.host.endswith(".atlassian.net")


def _uses_cloud(account: access.Account) -> bool:
    """A token with scopes works only through the gateway at api.atlassian.com/ex/confluence/CLOUD_ID.

    Only Cloud signs in with `email:token`, which tells a Cloud site under a custom domain from Data Center.
    """
    base, has_email = account.config.api_base, "@" in account.token.partition(":")[0]
    return has_email or base is None or _is_cloud_site(httpx.URL(base)) or "/ex/confluence/" in base


READER = LinkReader(_takes, _read)
