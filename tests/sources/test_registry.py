"""A reader for a service's links is one new file."""

import sys
from contextlib import aclosing

import pytest

from bot.sources import connectors
from bot.sources.connectors.access import link_readers
from bot.sources.reader import Reader
from bot.table.models import Channel

LINK_READER = """
from bot.sources.models import Evidence

async def read_link(link):
    if link.url.path == "/ticket/7":
        text = f"Asked in {link.channel.id} with {link.reader.environ['TICKET_TOKEN']}"
        return Evidence(name="Ticket", text=text, private=True)
"""


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    def add(package, code):
        (tmp_path / "added.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        link_readers.cache_clear()

    yield add
    link_readers.cache_clear()
    sys.modules.pop(f"{connectors.__name__}.added", None)


async def test_a_link_reader_is_found_and_given_the_channel_and_the_environment(add_module, site):
    add_module(connectors, LINK_READER)

    async with aclosing(Reader(environ={"TICKET_TOKEN": "a token"})) as reader:
        reading = await reader.read_link(site.url("/ticket/7"), Channel(id="C1"))

    assert (reading.text, reading.private, site.requests) == ("Asked in C1 with a token", True, [])
