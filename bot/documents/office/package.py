"""The XML parts of an Office or OpenDocument file, and the links between them."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

# Deleted and moved text is no longer there, and a Fallback repeats its sibling for older programs.
NOT_SHOWN = frozenset({"del", "moveFrom", "Fallback"})


@dataclass(frozen=True)
class XmlPart:
    """One XML file in the archive. A part that is missing reads as an empty one."""

    archive: ZipFile
    name: str

    @cached_property
    def root(self) -> Element:
        """The XML without its namespaces, which differ between Office's strict and usual formats.

        An attribute that refers to another part keeps the prefix `r:`, since it may stand beside an `id`.
        """
        try:
            size = self.archive.getinfo(self.name).file_size
        except KeyError:
            return Element("absent")
        with self.archive.open(self.name) as member:
            # A sized read stops inflating at once if the member is larger than it declares.
            root = fromstring(member.read(size) or b"<absent/>")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.keys():
                element.attrib = {_attribute_name(key): value for key, value in element.items()}
        return root

    def link_target(self, reference: str | None) -> str:
        """The address outside the file that a reference leads to, if it leads outside."""
        found = self._relationships.get(reference)
        return found.get("Target", "") if found is not None and found.get("TargetMode") == "External" else ""

    def follow(self, reference: str | None) -> "XmlPart":
        found = self._relationships.get(reference)
        target = "" if found is None else unquote(found.get("Target", ""))
        path = posixpath.normpath(posixpath.join("/", posixpath.dirname(self.name), target))
        return XmlPart(self.archive, path.lstrip("/") if target else "")

    def related(self, kind: str) -> list["XmlPart"]:
        """The parts of one kind that this part refers to, such as a slide's "notesSlide"."""
        found = self._relationships.items()
        return [self.follow(key) for key, each in found if each.get("Type", "").endswith(f"/{kind}")]

    @cached_property
    def _relationships(self) -> dict[str | None, Element]:
        folder, name = posixpath.split(self.name)
        return {each.get("Id"): each for each in XmlPart(self.archive, f"{folder}/_rels/{name}.rels").root}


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


def is_on(value: str | None) -> bool:
    return value in {"1", "true", "on"}


def whole_number(text: str | None, default: int = 0) -> int:
    """A number that only shapes the layout is not worth refusing a file for, if it is malformed."""
    try:
        return int(text or default)
    except ValueError:
        return default


def _attribute_name(key: str) -> str:
    namespace, _, name = key.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name
