"""Confluence Cloud, through version 2 of its REST API."""

from contextlib import suppress

import httpx

from bot.config import ConnectorConfig
from bot.core.notices.connectors import ListCut, ReadDifferently, ServiceRefused
from bot.sources.connectors.access import NotAllowed
from bot.sources.connectors.client import ApiClient, Json, NotFound, Refused, together
from bot.sources.links.confluence.page import Comment, Page, PageAddress

MAX_REPLY_LOOKUPS = 60  # Replies take a request for each comment.
MAX_NAMES = 250

_STORAGE = {"body-format": "storage"}
_LISTING = _STORAGE | {"limit": "250"}


async def fetch(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> Page:
    path = (
        f"/{'blogposts' if address.is_blog else 'pages'}/{address.id or await _find(api, address, connector)}"
    )
    content = await api.get(path, _STORAGE)
    site = httpx.URL(content.get("_links", {}).get("base", "")).host
    if site != address.host and all(host.endswith(".atlassian.net") for host in (site, address.host)):
        raise _not_found()  # The gateway serves another site, where this id is some other page.
    # Confluence ignores the space in a link, so only the page itself can say which one it is in.
    if not connector.allows((await api.get(f"/spaces/{content['spaceId']}"))["key"]):
        raise NotAllowed
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        await _add_comments(api, path, page)
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    if people := page.unnamed_people[:MAX_NAMES]:
        with suppress(Refused):  # The account may not be allowed to see profiles.
            users = (await api.post("/users-bulk", {"accountIds": people}))["results"]
            page.names = {user["accountId"]: user["displayName"] for user in users}
    return page


async def _find(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> str:
    if not connector.allows(address.space):
        raise NotAllowed
    for space in (await api.get("/spaces", {"keys": address.space}))["results"]:
        for page in (await api.get("/pages", {"space-id": space["id"], "title": address.title}))["results"]:
            return str(page["id"])
    raise _not_found()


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
        comment = _comment(item, is_reply)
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


def _comment(item: Json, is_reply: bool) -> Comment:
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


def _not_found() -> NotFound:
    return NotFound(ServiceRefused(service="Confluence", problem="not_found"))
