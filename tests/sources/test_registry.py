"""A new kind of source is one new file, and a source that is too long can offer a shorter form."""

import sys
from contextlib import aclosing

import pytest

from bot.core.domain.models import Channel
from bot.documents import formats
from bot.documents import registry as file_registry
from bot.documents.extraction import extract
from bot.documents.model import Hints
from bot.documents.wire import decode_outcome, encode_extract
from bot.sources import Reader, links, registry

FILE_READER = """
from bot.documents.model import Shortened, Shortener
from bot.documents.model import Extract
from bot.documents.registry import FileReader

class LastLines(Shortener):
    heading: str

    def shorten(self, text, max_bytes):
        return Shortened(self.heading + text[len(self.heading) - max_bytes :])

def _read(file):
    return Extract(file.data[4:].decode(), shortener=LastLines(heading="End: "))

READER = FileReader(lambda file: file.data.startswith(b"LOG1"), _read)
"""
LINK_READER = """
from bot.sources.reading import Reading
from bot.sources.registry import LinkReader

async def _read(link):
    return Reading("Ticket", f"Asked in {link.channel.id} with {link.environ['TICKET_TOKEN']}", private=True)

READER = LinkReader(lambda link: link.url.endswith("/ticket/7"), _read)
"""


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    def add(package, code):
        (tmp_path / "added.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        registry._readers.cache_clear()
        file_registry._readers.cache_clear()

    yield add
    registry._readers.cache_clear()
    file_registry._readers.cache_clear()
    for package in (formats, links):
        sys.modules.pop(f"{package.__name__}.added", None)


def test_a_file_reader_is_found_and_its_shortener_survives_the_way_from_the_child(add_module):
    add_module(formats, FILE_READER)

    found = decode_outcome(encode_extract(extract(b"LOG1one two three", Hints("upload"))))

    assert found.text == "one two three"
    assert found.shortener.shorten(found.text, 10).text == "End: three"


async def test_a_link_reader_is_found_and_given_the_channel_and_the_environment(add_module, site):
    add_module(links, LINK_READER)

    async with aclosing(Reader(environ={"TICKET_TOKEN": "a token"})) as reader:
        reading = await reader.read_link(site.url("/ticket/7"), Channel(id="C1"))

    assert (reading.text, reading.private, site.requests) == ("Asked in C1 with a token", True, [])
