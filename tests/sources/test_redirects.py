"""What holds on every hop of a request that is signed in, whether a connector makes it or it fetches a Slack file."""

import asyncio
import gzip
import socket
from contextlib import aclosing

import pytest

from bot.documents.model import MAX_BYTES, Unreadable
from bot.sources.allowance import time_limit
from bot.sources.connectors.client import ApiClient
from bot.sources.reader import Reader

HOME, SIBLING, SUBDOMAIN, UNLISTED = "wiki.acme.test", "blog.acme.test", "cdn.wiki.acme.test", "db.acme.test"
TOKEN = "Bearer secret"


@pytest.fixture(autouse=True)
def every_name_is_loopback(monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *args: look_up("127.0.0.1", *args))


@pytest.fixture(params=["connector", "download"])
async def signed_in(request, site):
    """Gets a path from the site, under the name that the token is for."""

    async def get(path):
        base = site.url("", HOME)
        if request.param == "connector":
            return (await ApiClient(reader, "Confluence", base, TOKEN).request(path)).content
        hosts = [f"{HOME}:{site.port}"]
        return await reader.download(base + path, headers={"Authorization": TOKEN}, trusted_hosts=hosts)

    async with aclosing(Reader([HOME, SIBLING, SUBDOMAIN])) as reader:
        yield get


def secrets_in(request):
    return request.headers.get("Authorization"), request.headers.get("Cookie")


@pytest.mark.parametrize("cookie", ["session=1", "session=1; Domain=acme.test"])
@pytest.mark.parametrize("host", [HOME, SIBLING, SUBDOMAIN])
async def test_neither_a_token_nor_its_session_leaves_its_server(signed_in, site, open_site, host, cookie):
    other = await open_site()
    site.serve("/start", status=302, location=other.url("/away", host), set_cookie=cookie)
    other.redirect("/away", site.url("/back", HOME))
    site.serve("/back", b"Plan")

    assert await signed_in("/start") == b"Plan"
    assert list(map(secrets_in, other.requests)) == [(None, None)]
    assert list(map(secrets_in, site.requests)) == [(TOKEN, None), (TOKEN, "session=1")]


async def test_a_later_hop_may_not_be_private(signed_in, site, open_site):
    other = await open_site()
    site.redirect("/start", other.url("/away", SIBLING))
    other.redirect("/away", other.url("/private", UNLISTED))

    with pytest.raises(Unreadable, match="private address"):
        await signed_in("/start")
    assert [request.path for request in other.requests] == ["/away"]


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
async def test_the_last_hop_is_held_to_the_size_limit(signed_in, site, encoding):
    body = bytes(MAX_BYTES + 1)
    site.serve("/large", gzip.compress(body, 1) if encoding == "gzip" else body, content_encoding=encoding)
    site.redirect("/start", site.url("/large", SIBLING))

    with pytest.raises(Unreadable, match="20 MB"):
        await signed_in("/start")


async def test_a_silent_hop_is_held_to_the_time_limit(signed_in, site):
    site.handle("/silent", lambda request: asyncio.Event().wait())
    site.redirect("/start", site.url("/silent", SIBLING))

    with pytest.raises(Unreadable, match="took more than"):
        async with time_limit(0.2):
            await signed_in("/start")


async def test_a_loop_ends(signed_in, site):
    site.redirect("/start", site.url("/start", SIBLING))

    with pytest.raises(Unreadable, match="redirects more than 10"):
        await signed_in("/start")
    assert [secrets_in(request)[0] for request in site.requests] == [TOKEN, *[None] * 10]
