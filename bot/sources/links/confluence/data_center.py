"""Confluence Data Center, through version 1 of the REST API."""

from contextlib import suppress

from bot.config import ConnectorConfig
from bot.core.notices.connectors import ListCut, ReadDifferently, ServiceRefused
from bot.sources.connectors.access import NotAllowed
from bot.sources.connectors.client import ApiClient, Json, NotFound, Refused
from bot.sources.links.confluence.page import Comment, Page, PageAddress

MAX_NAMES = 25  # Each takes a request.

_PAGE = {"expand": "body.storage,space"}
_COMMENTS = {
    "expand": "body.storage,history,ancestors,extensions.inlineProperties,extensions.resolution",
    "depth": "all",
    "limit": "100",
}


async def fetch(api: ApiClient, address: PageAddress, connector: ConnectorConfig) -> Page:
    if address.id:
        content = await api.get(f"/content/{address.id}", _PAGE)
    else:
        found = (await api.get("/content", _PAGE | {"spaceKey": address.space, "title": address.title}))[
            "results"
        ]
        if not found:
            raise NotFound(ServiceRefused(service="Confluence", problem="not_found"))
        content = found[0]
    if not connector.allows(content["space"]["key"]):
        raise NotAllowed
    page = Page(content["title"], content["body"]["storage"]["value"])
    try:
        listing = await api.pages(f"/content/{content['id']}/child/comment", _COMMENTS, "results")
    except Refused:
        page.notes.append(ReadDifferently(gap="comments"))
    else:
        page.comments = [_comment(item) for item in listing.items]
        page.names = {comment.author: comment.author for comment in page.comments}
        if not listing.is_whole:
            page.notes.append(ListCut(of="comments", count=len(page.comments)))
    for key in page.unnamed_people[:MAX_NAMES]:
        with suppress(Refused):
            page.names[key] = (await api.get("/user", {"key": key}))["displayName"]
    return page


def _comment(item: Json) -> Comment:
    extensions = item.get("extensions", {})
    return Comment(
        author=item["history"].get("createdBy", {}).get("displayName", "Someone"),
        created=item["history"]["createdDate"],
        body=item["body"]["storage"]["value"],
        selection=extensions.get("inlineProperties", {}).get("originalSelection", ""),
        is_reply=bool(item.get("ancestors")),
        resolved=extensions.get("resolution", {}).get("status") == "resolved",
    )
