"""Read a large XML part without holding all of it."""

from collections.abc import Iterator
from zipfile import ZipFile

from lxml import etree

Element = etree._Element


def stream(archive: ZipFile, name: str, *tags: str) -> Iterator[Element]:
    """Each complete element with one of these tags, in any namespace. It is emptied when the next is taken."""
    with archive.open(name) as member:
        patterns = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(
            member, tag=patterns, resolve_entities=False, remove_comments=True, remove_pis=True
        ):
            yield element
            element.clear()


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
