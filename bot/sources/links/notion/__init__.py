"""Notion: a page with its properties and comments, or a database as a table."""

import re

import httpx

from bot.config import ConnectorConfig
from bot.sources.connectors.access import (
    Account,
    address_of,
    connectors_of,
    is_at_api_host,
    read_with_connector,
)
from bot.sources.connectors.client import ApiClient
from bot.sources.links.notion.pages import read_page_or_database
from bot.sources.reading import Reading
from bot.sources.registry import Link, LinkReader

API = "https://api.notion.com"
VERSION = "2025-09-03"

_HOST = re.compile(r"(?:.+\.)?notion\.(?:so|site)|(?:app\.|www\.)?notion\.com")
_ID = re.compile(r"(?:^|[/-])([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?$", re.I)


def _takes(link: Link) -> bool:
    url = address_of(link)
    return _page_id(url) is not None and bool(_HOST.fullmatch(url.host) or _connectors(link))


async def _read(link: Link) -> Reading:
    """There is no public way: Notion shows even a published page only to a browser with JavaScript."""
    page_id = _page_id(address_of(link))
    assert page_id

    async def signed_in(account: Account) -> Reading:
        base = f"{(account.config.api_base or API).removesuffix('/v1')}/v1"
        api = ApiClient(link, "Notion", base, f"Bearer {account.token}", {"Notion-Version": VERSION})
        return await read_page_or_database(api, page_id)

    return await read_with_connector(link, "Notion", _connectors(link), signed_in)


def _page_id(url: httpx.URL) -> str | None:
    """A page that is open in a panel above its database is in the parameter `p`."""
    found = _ID.search(url.params.get("p", "")) or _ID.search(url.path)
    return found[1].replace("-", "").lower() if found else None


def _connectors(link: Link) -> list[ConnectorConfig]:
    url = address_of(link)
    is_notion = _HOST.fullmatch(url.host)
    return [each for each in connectors_of(link, "Notion") if is_notion or is_at_api_host(url, each)]


READER = LinkReader(_takes, _read)
