"""A Confluence page in either edition: how a link names it, and how it becomes text."""

import base64
import re
from dataclasses import dataclass, field, replace
from html import escape
from urllib.parse import unquote, unquote_plus

import httpx

from bot.core.notices import Notice
from bot.documents.model import CONFLUENCE_STORAGE, Hints
from bot.sources.connectors.writing import moment
from bot.sources.reading import Reading
from bot.sources.registry import Link

_BY_ID = re.compile(
    r"/spaces/[^/]+/(?P<kind>pages|blog)/(?:edit(?:-v2)?/|\d{4}/\d\d/\d\d/)?(?P<id>\d+)(?:/|$)", re.A
)
_BY_TITLE = re.compile(r"/display/(?P<space>[^/]+)/(?P<title>[^/]+)$")
_TINY = re.compile(r"/x/(?P<code>[\w-]{1,11})/?$", re.A)
_MENTION = re.compile(r'<ri:user\b[^<>]*?ri:(?:account-id|userkey)="(?P<id>[^"]+)"[^<>]*>')


@dataclass(frozen=True)
class PageAddress:
    """What a link says: a page's id, or else its space and title."""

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
    if url.params.get("pageId", "").isdecimal():
        return PageAddress(url.host, str(int(url.params["pageId"])))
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
    return None


async def read_page(link: Link, page: Page) -> Reading:
    parts = [f"<h1>{escape(page.title)}</h1>", page.body]
    if page.comments:
        parts += ["<h2>Comments</h2>", *(_comment(comment, page.names) for comment in page.comments)]
    markup = _MENTION.sub(
        lambda found: f"<span>@{escape(page.names.get(found['id'], 'someone'))}</span>", "".join(parts)
    )
    found = await link.reader.extract(
        markup.encode(errors="replace"), Hints(page.title, CONFLUENCE_STORAGE, "utf-8")
    )
    return Reading.of(replace(found, notes=(*found.notes, *page.notes)), page.title)


def _comment(comment: Comment, names: dict[str, str]) -> str:
    heading = f"{names.get(comment.author, 'Someone')} ({moment(comment.created)})"
    heading += (
        ", replying" if comment.is_reply else f", on “{comment.selection}”" if comment.selection else ""
    )
    heading += " (resolved)" if comment.resolved else ""
    return f"<h3>{escape(heading)}</h3><blockquote>{comment.body}</blockquote>"
