"""The pictures that a Word document or a slide deck shows, cropped as it shows them."""

import posixpath
from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

from lxml import etree
from PIL.Image import Image

from bot.documents.model import Embedded, Unreadable
from bot.documents.notices import DamagedPicture
from bot.documents.pictures import open_picture

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)
_OFF = ("0", "false", "off")
_SIDES = {"l": "cropleft", "t": "croptop", "r": "cropright", "b": "cropbottom"}

Crop = tuple[float, ...]  # The share that is cut from the left, the top, the right and the bottom.


def office_pictures(archive: ZipFile) -> list[Embedded]:
    """Each picture once, in the order of the document. Hidden and deleted ones are left out."""
    found: dict[tuple[str, Crop], str] = {}
    for part, place in _parts(archive):
        root, targets = _parse(archive, part), _targets(archive, part)
        if root.get("show") in _OFF:
            continue
        for element in root.iter("{*}blip", "{*}imagedata"):
            target = targets.get(_reference(element))
            if target and not any(_hides(ancestor) for ancestor in element.iterancestors()):
                found.setdefault((target, _crop(element)), place)
    return [Embedded(place, partial(_load, archive, *picture)) for picture, place in found.items()]


def _parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    """The parts that hold the content, each with the name of its place."""
    if (deck := "ppt/presentation.xml") in archive.namelist():
        targets = _targets(archive, deck)
        for number, slide in enumerate(_parse(archive, deck).iterfind("{*}sldIdLst/{*}sldId"), 1):
            yield targets[_reference(slide)], f"slide {number}"
    else:
        yield from ((name, "") for name in archive.namelist() if name.startswith("word/document"))


def _targets(archive: ZipFile, part: str) -> dict[str, str]:
    """The members of the archive that a part refers to, by the id of the reference."""
    folder, name = posixpath.split(part)
    if (relations := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    return {
        each.get("Id", ""): posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/")
        for each in _parse(archive, relations)
    }


def _reference(element: etree._Element) -> str:
    """The id in `r:embed` or `r:id`."""
    return next((value for key, value in element.items() if key.endswith(("}embed", "}id"))), "")


def _hides(element: etree._Element) -> bool:
    if etree.QName(element).localname in ("del", "moveFrom", "Fallback"):
        return True
    if (vanish := element.find("{*}rPr/{*}vanish")) is not None:
        return not set(vanish.values()) & set(_OFF)
    properties = (*element.iterfind("{*}docPr"), *element.iterfind("*/{*}cNvPr"))
    return any(each.get("hidden") in ("1", "true") for each in properties)


def _crop(element: etree._Element) -> Crop:
    parent = element.getparent()
    if parent is not None and (area := parent.find("{*}srcRect")) is not None:
        return tuple(_share(area.get(side, "0"), 100_000) for side in _SIDES)
    return tuple(_share(element.get(side, "0"), 1) for side in _SIDES.values())


def _share(value: str, whole: int) -> float:
    """Office writes a share as a plain number, as a percentage, or in 65,536ths with an "f"."""
    return max(0, float(value.rstrip("%f")) / {"%": 100, "f": 65_536}.get(value[-1], whole))


def _load(archive: ZipFile, name: str, crop: Crop) -> Image:
    if name not in archive.namelist():
        raise Unreadable(DamagedPicture())
    image, _frames = open_picture(archive.read(name))
    left, top, right, bottom = crop
    width, height = image.size
    area = round(left * width), round(top * height), round((1 - right) * width), round((1 - bottom) * height)
    if area[0] >= area[2] or area[1] >= area[3]:
        raise Unreadable(DamagedPicture())
    return image.crop(area)


def _parse(archive: ZipFile, name: str) -> etree._Element:
    return etree.fromstring(archive.read(name), _PARSER)
