import socket

import pytest

from bot.config import Config
from bot.documents.model import TIME_LIMIT_S, Unreadable
from bot.sources.connectors import github as github_links
from bot.sources.connectors import google as google_links
from bot.sources.reader import Reader
from bot.table.models import Channel
from tests.support.services.confluence import Confluence
from tests.support.services.github import GitHub
from tests.support.services.google import Google
from tests.support.services.notion import Notion

CHANNEL = "C0123456"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """These tests use the services' real links, so no name but loopback's is ever looked up."""
    look_up = socket.getaddrinfo

    def guarded(host, *args, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Only loopback exists in tests")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
async def github(monkeypatch):
    async with GitHub() as service:
        monkeypatch.setattr(github_links, "PUBLIC_API", service.url)
        monkeypatch.setattr(github_links, "PUBLIC_FILES", f"{service.url}/raw")
        yield service


@pytest.fixture
async def google(monkeypatch):
    async with Google() as service:
        monkeypatch.setattr(google_links, "PUBLIC_DOCS", service.url)
        yield service


@pytest.fixture
async def confluence():
    async with Confluence() as service:
        yield service


@pytest.fixture
async def notion():
    async with Notion() as service:
        yield service


class Bot:
    """A reader with one connector, or with none, that reads links as if they were given in a channel."""

    def __init__(
        self, token=None, *, allow_hosts=(), in_terminal=False, time_limit_s=TIME_LIMIT_S, **connector
    ):
        connectors = [{"token_env": "TOKEN", "channels": [CHANNEL], **connector}] if connector else []
        connectors = Config.model_validate({"sources": {"connectors": connectors}}).sources.connectors
        environ = {"TOKEN": token} if token else {}
        self.reader = Reader(
            allow_hosts,
            connectors=connectors,
            environ=environ,
            in_terminal=in_terminal,
            time_limit_s=time_limit_s,
        )

    async def read(self, url, channel=CHANNEL):
        return await self.reader.read_link(url, channel and Channel(id=channel))

    async def refusal(self, url, channel=CHANNEL):
        with pytest.raises(Unreadable) as error:
            await self.read(url, channel)
        return str(error.value.notice)


@pytest.fixture
def bot():
    return Bot
