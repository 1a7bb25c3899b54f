"""GitHub and GitHub Enterprise: a pull request, an issue or a file."""

import re
from urllib.parse import quote

import httpx

from bot.config import ConnectorConfig
from bot.sources.connectors.access import (
    Account,
    NotAllowed,
    address_of,
    connectors_of,
    is_at_api_host,
    read_with_connector,
)
from bot.sources.connectors.client import ApiClient
from bot.sources.links.github.discussion import read_discussion
from bot.sources.links.github.files import download, read_file
from bot.sources.reading import Reading
from bot.sources.registry import Link, LinkReader

PUBLIC_API = "https://api.github.com"
PUBLIC_FILES = "https://raw.githubusercontent.com"

_FILES_HOST = "raw.githubusercontent.com"
_PUBLIC_HOSTS = ("github.com", "www.github.com", _FILES_HOST)
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_REPOSITORY = r"/(?P<repository>[\w-][\w.-]*/[\w.-]+)"
_PAGE = re.compile(
    rf"{_REPOSITORY}/(?:(?:pull|issues)/(?P<number>\d+)(?:[/.].*)?|(?:blob|raw|blame)/(?P<file>[^/]+/.+))",
    re.A,
)
_RAW_FILE = re.compile(rf"{_REPOSITORY}/(?P<file>[^/]+/.+)", re.A)


def _takes(link: Link) -> bool:
    url = address_of(link)
    # An Enterprise host with no connector is read as any other link, but its failure can name the setting.
    seems_enterprise = bool({"github", "ghe"} & set(url.host.split(".")[:-2])) or url.host.endswith(
        ".ghe.com"
    )
    return bool(_target(url)) and (url.host in _PUBLIC_HOSTS or seems_enterprise or bool(_connectors(link)))


async def _read(link: Link) -> Reading:
    url = address_of(link)
    target = _target(url)
    repository = target["repository"]

    async def signed_in(account: Account) -> Reading:
        def check(name: str) -> None:
            if not account.config.allows(name):
                raise NotAllowed

        check(repository)
        base = account.config.api_base or PUBLIC_API
        api = ApiClient(link, "GitHub", base, f"Bearer {account.token}", _HEADERS)
        # GitHub redirects from the old name of a repository or an issue, perhaps to another owner.
        current = (await api.get(f"/repos/{repository}"))["full_name"]
        check(current)
        if target.get("file"):
            return await read_file(
                link, current, target["file"], await download(api, current, target["file"])
            )
        return await read_discussion(api, current, target["number"], check)

    async def public() -> Reading:
        # An Enterprise host is reached only as any other link is. A raw link may bring a token of its own.
        if url.host not in _PUBLIC_HOSTS or "token" in url.params:
            return await link.reader.read_public_link(link.url)
        if target.get("file"):
            files = ApiClient(link, "GitHub", PUBLIC_FILES)
            response = await files.request(quote(f"/{repository}/{target['file']}"), accept="*/*")
            return await read_file(link, repository, target["file"], response.content)
        api = ApiClient(link, "GitHub", PUBLIC_API, headers=_HEADERS)
        return await read_discussion(api, repository, target["number"])

    return await read_with_connector(link, "GitHub", _connectors(link), signed_in, public)


def _target(url: httpx.URL) -> dict[str, str]:
    """The link's `repository`, with its `number` or its `file` (a ref and a path). Empty for another page."""
    found = (_RAW_FILE if url.host == _FILES_HOST else _PAGE).fullmatch(url.path)
    # An encoded ".." would lead the API's address out of the repository that was checked.
    return found.groupdict("") if found and not {".", ".."} & set(url.path.split("/")) else {}


def _connectors(link: Link) -> list[ConnectorConfig]:
    return [each for each in connectors_of(link, "GitHub") if _serves(each, address_of(link))]


def _serves(connector: ConnectorConfig, url: httpx.URL) -> bool:
    """An Enterprise Server's API is at HOST/api/v3, and that of NAME.ghe.com is at api.NAME.ghe.com."""
    api = httpx.URL(connector.api_base or PUBLIC_API)
    if api.host.endswith(".ghe.com"):
        return url.host == api.host.removeprefix("api.")
    is_enterprise = api.path.endswith("/api/v3")
    return is_at_api_host(url, connector) or (url.host in _PUBLIC_HOSTS and not is_enterprise)


READER = LinkReader(_takes, _read)
