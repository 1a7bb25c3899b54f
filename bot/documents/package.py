"""The XML parts of an Office or OpenDocument file, and the links between them."""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from lxml import etree

from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.documents.notices import CannotRead

# Deleted and moved text is no longer there, and a Fallback repeats its sibling for older programs.
NOT_SHOWN = frozenset({"del", "moveFrom", "Fallback"})
MANIFEST = "META-INF/manifest.xml"

# Word for the web calls its main part document2.xml.
_USUAL_MAIN_PART = r"(?:word/document\d*|ppt/presentation|xl/workbook)\.xml"

CHUNK_BYTES = 64 * 1024

# An element of a part that is too large to hold whole. It keeps its namespaces.
StreamedElement = etree._Element


class Package:
    """The members of a zip file. As in Office, a name is found whatever its slashes or its letter case."""

    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(io.BytesIO(data))
        self._members = {_normalised(unquote(member.filename)): member for member in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return _normalised(name) in self._members

    def check_size(self, max_bytes: int = MAX_BYTES) -> None:
        """Refuse a file that unpacks to too much. zipfile returns no more than a member declares."""
        if sum(member.file_size for member in self._members.values()) > max_bytes:
            raise Unreadable(TOO_LARGE)

    def check_not_encrypted(self) -> None:
        """OpenDocument's manifest is searched, not parsed: OpenOffice wrote ones that are not well-formed."""
        if b"encryption-data" in self.read(MANIFEST):
            raise Unreadable(CannotRead(reason="encrypted"))

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._zip.open(self._members[_normalised(name)]) as member:
            while chunk := member.read(CHUNK_BYTES):
                yield chunk

    def read(self, name: str) -> bytes:
        """A whole member. One that is missing reads as empty."""
        return b"".join(self.chunks(name)) if name in self else b""

    def part(self, name: str) -> "XmlPart":
        return XmlPart(self, name)

    def named_like(self, pattern: str) -> list["XmlPart"]:
        return [self.part(name) for name in sorted(self._members) if re.fullmatch(pattern, name)]

    @cached_property
    def main(self) -> "XmlPart":
        """The part of an Office file that leads to all others. A script may leave out the link to it."""
        parts = [*self.part("").related("officeDocument"), *self.named_like(_USUAL_MAIN_PART)]
        for part in parts:
            if part.name in self and not part.name.endswith(".bin"):
                if self._members[part.name].file_size > MAX_BYTES:
                    raise Unreadable(TOO_LARGE)
                return part
        return self.part("")

    @property
    def opendocument_type(self) -> str:
        """What an OpenDocument file says that it is, such as "text", "spreadsheet" or "presentation"."""
        if "mimetype" not in self:
            return ""
        media_type = next(self.chunks("mimetype"), b"").decode(errors="replace").strip()
        return media_type.partition("vnd.oasis.opendocument.")[2].removesuffix("-template")


@dataclass(frozen=True)
class XmlPart:
    """One XML file in a package. A part that is missing reads as an empty one."""

    package: Package
    name: str

    @cached_property
    def root(self) -> Element:
        """The XML without its namespaces, which differ between Office's strict and usual formats.

        An attribute that refers to another part keeps the prefix `r:`, since it may stand beside an `id`.
        """
        root = fromstring(self.package.read(self.name) or b"<absent/>")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.keys():
                element.attrib = {_attribute_name(key): value for key, value in element.items()}
        return root

    def link_target(self, reference: str | None) -> str:
        """The address outside the file that a reference leads to, if it leads outside."""
        found = self._relationships.get(reference, {})
        return found.get("Target", "") if found.get("TargetMode") == "External" else ""

    def follow(self, reference: str | None) -> "XmlPart":
        target = unquote(self._relationships.get(reference, {}).get("Target", "")).replace("\\", "/")
        path = posixpath.join("/", posixpath.dirname(self.name), target)
        return self.package.part(_normalised(path) if target else "")

    def related(self, kind: str) -> list["XmlPart"]:
        """The parts of one kind that this part refers to, such as a slide's "notesSlide"."""
        found = self._relationships.items()
        return [self.follow(key) for key, each in found if each.get("Type", "").endswith(f"/{kind}")]

    @cached_property
    def _relationships(self) -> dict[str | None, dict[str, str]]:
        folder, name = posixpath.split(self.name)
        return {each.get("Id"): each.attrib for each in self.package.part(f"{folder}/_rels/{name}.rels").root}


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """The elements with these tags, seen through wrappers such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in NOT_SHOWN:
            yield from outermost(child, *tags)


def attribute(parent: Element, path: str, name: str = "val") -> str:
    """An attribute of the first element at a path, or "" if there is none."""
    found = parent.find(path)
    return "" if found is None else found.get(name, "")


def all_text(element: Element) -> str:
    """The text of all the runs inside an element of an Office file."""
    return "".join(run.text or "" for run in element.iter("t"))


def is_on(value: str | None) -> bool:
    return value in {"1", "true", "on"}


def is_switched_on(parent: Element, path: str) -> bool:
    """A switch in Word is an element, which is on unless its value says otherwise."""
    found = parent.find(path)
    return found is not None and is_on(found.get("val", "1"))


def whole_number(text: str | None, default: int = 0) -> int:
    """A number that only shapes the layout is not worth refusing a file for, if it is malformed."""
    try:
        return int(text or default)
    except ValueError:
        return default


def number_within(text: str | None, least: int, most: int) -> int:
    """For a count or a depth that multiplies text, where an absurd one would fill the memory."""
    return min(max(whole_number(text), least), most)


def _attribute_name(key: str) -> str:
    namespace, _, name = key.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name


def _normalised(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/").lower()


def stream(xml: Iterable[bytes], *tags: str) -> Iterator[StreamedElement]:
    """Each complete element with one of these tags, in any namespace. It is emptied when the next is taken."""
    patterns = [f"{{*}}{tag}" for tag in tags]
    parser = etree.XMLPullParser(tag=patterns, resolve_entities=False, remove_comments=True, remove_pis=True)
    for chunk in xml:
        parser.feed(chunk)
        for _, element in parser.read_events():
            assert isinstance(element, StreamedElement)
            yield element
            element.clear()
    parser.close()  # Raises an error if the XML broke off.


def local_name(element: Element | StreamedElement) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: Element | StreamedElement) -> dict[str, str]:
    """An element's attributes without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}
