"""Read a large XML part without holding all of it."""

from collections.abc import Iterable, Iterator
from zipfile import ZipFile

from lxml import etree

CHUNK_BYTES = 64 * 1024

Element = etree._Element


def chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        while chunk := member.read(CHUNK_BYTES):
            yield chunk


def stream(xml: Iterable[bytes], *tags: str) -> Iterator[Element]:
    """Each complete element with one of these tags, in any namespace. It is emptied when the next is taken."""
    patterns = [f"{{*}}{tag}" for tag in tags]
    parser = etree.XMLPullParser(tag=patterns, resolve_entities=False, remove_comments=True, remove_pis=True)
    for chunk in xml:
        parser.feed(chunk)
        for _, element in parser.read_events():
            assert isinstance(element, Element)
            yield element
            element.clear()
    parser.close()  # Raises an error if the XML broke off.


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
