"""A reader for a service's links is one new file."""

import sys
from contextlib import aclosing

import pytest

from bot.sources import connectors
from bot.sources.reader import Reader, _readers
from bot.table.models import Channel

LINK_READER = """
from bot.sources.models import Evidence
from bot.sources.reader import LinkReader, _readers, _readers

async def _read(link):
    return Evidence(name="Ticket", text=f"Asked in {link.channel.id} with {link.environ['TICKET_TOKEN']}", private=True)

READER = LinkReader(lambda link: link.url.endswith("/ticket/7"), _read)
"""


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    def add(package, code):
        (tmp_path / "added.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        _readers.cache_clear()

    yield add
    _readers.cache_clear()
    sys.modules.pop(f"{connectors.__name__}.added", None)


async def test_a_link_reader_is_found_and_given_the_channel_and_the_environment(add_module, site):
    add_module(connectors, LINK_READER)

    async with aclosing(Reader(environ={"TICKET_TOKEN": "a token"})) as reader:
        reading = await reader.read_link(site.url("/ticket/7"), Channel(id="C1"))

    assert (reading.text, reading.private, site.requests) == ("Asked in C1 with a token", True, [])
