"""Confluence Cloud and Data Center: a page or a blog post, with its comments."""

import base64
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
from bot.sources.links.confluence import cloud, data_center
from bot.sources.links.confluence.page import page_address, read_page
from bot.sources.reading import Reading
from bot.sources.registry import Link, LinkReader

# A link like this on an unknown host is read as any other, but its failure can name the connector.
_DATA_CENTER_PATH = re.compile(r"/pages/viewpage\.action$|/spaces/[^/]+/pages/\d|/display/[A-Z0-9]+/")


def _takes(link: Link) -> bool:
    url = address_of(link)
    is_confluence = _is_cloud_site(url) or _DATA_CENTER_PATH.search(url.path) or _connectors(link)
    return page_address(url) is not None and bool(is_confluence)


async def _read(link: Link) -> Reading:
    url = address_of(link)
    address = page_address(url)
    assert address

    async def signed_in(account: Account) -> Reading:
        base = account.config.api_base or f"https://{url.host}"
        authorization = _authorization(account.token)
        if _is_cloud(account.config) or _is_cloud_token(account.token):
            api = ApiClient(link, "Confluence", _cloud_api(base), authorization)
            page = await cloud.fetch(api, address, account.config)
        else:
            api = ApiClient(link, "Confluence", f"{base.removesuffix('/rest/api')}/rest/api", authorization)
            page = await data_center.fetch(api, address, account.config)
        return await read_page(link, page)

    return await read_with_connector(
        link, "Confluence", _connectors(link), signed_in, lambda: link.reader.read_public_link(link.url)
    )


def _connectors(link: Link) -> list[ConnectorConfig]:
    """A connector serves the site that its `api_base` names. One that names none serves any Cloud site."""
    url = address_of(link)

    def serves(connector: ConnectorConfig) -> bool:
        if is_at_api_host(url, connector):
            return True
        names_a_site = connector.api_base is not None and _is_cloud_site(httpx.URL(connector.api_base))
        is_cloud = _is_cloud(connector) or _is_cloud_token(link.environ.get(connector.token_env, ""))
        return _is_cloud_site(url) and is_cloud and not names_a_site

    return list(filter(serves, connectors_of(link, "Confluence")))


def _is_cloud_site(url: httpx.URL) -> bool:
    return url.host.endswith(".atlassian.net")


def _is_cloud(connector: ConnectorConfig) -> bool:
    """A token with scopes works only through the gateway at api.atlassian.com/ex/confluence/CLOUD_ID."""
    base = connector.api_base
    return base is None or _is_cloud_site(httpx.URL(base)) or "/ex/confluence/" in base


def _is_cloud_token(token: str) -> bool:
    """Only Cloud signs in with `email:token`, which tells a Cloud site under a custom domain from Data Center."""
    return "@" in token.partition(":")[0]


def _cloud_api(base: str) -> str:
    return f"{base.removesuffix('/api/v2').removesuffix('/rest/api').removesuffix('/wiki')}/wiki/api/v2"


def _authorization(token: str) -> str:
    return f"Basic {base64.b64encode(token.encode()).decode()}" if ":" in token else f"Bearer {token}"


READER = LinkReader(_takes, _read)
