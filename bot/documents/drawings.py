"""What Word, PowerPoint and Excel draw alike: charts, SmartArt diagrams, pictures, and the text in shapes."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from bot.documents.model import Embedded, Omissions, Unreadable
from bot.documents.notation import table
from bot.documents.notices import DamagedPicture
from bot.documents.package import NOT_SHOWN, Package, XmlPart, attribute, is_on, whole_number

if TYPE_CHECKING:
    from PIL.Image import Image

_AXES = {"catAx", "dateAx", "valAx", "serAx"}

_SIDES = {"l": "cropleft", "t": "croptop", "r": "cropright", "b": "cropbottom"}

Crop = tuple[float, ...]  # The share that is cut from the left, the top, the right and the bottom.


def chart(part: XmlPart, omissions: Omissions) -> str:
    """A chart as a table of the values that were saved with it. One without values is counted as left out."""
    first_day = date(1904, 1, 1) if is_on(attribute(part.root, "date1904")) else date(1899, 12, 30)
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for number, series in enumerate(part.root.iterfind("chart/plotArea/*/ser"), 1):
        name = _text_of(series.find("tx")) or f"Series {number}"
        categories, values, sizes = (
            _points(next((child for child in series if child.tag in tags), Element("absent")), first_day)
            for tags in (("cat", "xVal"), ("val", "yVal"), ("bubbleSize",))
        )
        # Series share a table only if they share their categories, which those of a scatter chart may not.
        columns = [(name, values), (f"{name} (size)", sizes)]
        tables.setdefault(tuple(categories.items()), []).extend(each for each in columns if each[1])
    written = [_table(dict(categories), columns) for categories, columns in tables.items() if columns]
    if not written:
        omissions.parts["chart"] += 1
        return ""
    title = _text_of(part.root.find("chart/title"))
    axes = [_text_of(axis.find("title")) for axis in part.root.iter() if axis.tag in _AXES]
    labels = [f"[chart: {title}]" if title else "[chart]", *(f"[axis: {name}]" for name in axes if name)]
    return " ".join(labels) + "\n" + "\n\n".join(written)


def diagram(part: XmlPart, omissions: Omissions) -> str:
    """A diagram's words as a nested list. One without words is counted as left out."""
    points = {point.get("modelId", ""): point for point in part.root.iterfind("ptLst/pt")}
    children: dict[str, list[str]] = {}
    for edge in sorted(part.root.iterfind("cxnLst/cxn"), key=lambda edge: whole_number(edge.get("srcOrd"))):
        if edge.get("type", "parOf") == "parOf":
            children.setdefault(edge.get("srcId", ""), []).append(edge.get("destId", ""))

    def outline(key: str, depth: int) -> Iterator[str]:
        if (point := points.pop(key, None)) is not None:
            if words := _text_of(point.find("t")):
                yield f"{'  ' * depth}- {words}"
            for child in children.get(key, []):
                yield from outline(child, depth + bool(words))

    tops_first = sorted(points, key=lambda key: points[key].get("type") != "doc")
    if not (lines := [line for key in tops_first for line in outline(key, 0)]):
        omissions.parts["diagram"] += 1
        return ""
    return "\n".join(["[diagram]", *lines])


def _table(categories: dict[int, str], columns: list[tuple[str, dict[int, str]]]) -> str:
    places = sorted({place for _, values in columns for place in values} | set(categories))
    rows = (
        [categories.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)] for at in places
    )
    return table([["", *(name for name, _ in columns)], *rows])


def _points(data: Element, first_day: date) -> dict[int, str]:
    """The saved values by their place. A category's outer labels, such as the year of a quarter, go first."""
    number_format = data.findtext(".//formatCode", "")
    inner, *outer = (
        {
            whole_number(point.get("idx")): _shown(point.findtext("v", ""), number_format, first_day)
            for point in level.iter("pt")
        }
        for level in data.findall(".//lvl") or [data]
    )
    for level in outer:
        label = ""
        for place in sorted(inner):
            label = level.get(place, label)
            inner[place] = f"{label} {inner[place]}"
    return inner


def _shown(value: str, number_format: str, first_day: date) -> str:
    """A number unrounded, but as the percentage or date that the chart shows."""
    code = re.sub(r'"[^"]*"|\\.|\[[^]]*]', "", number_format).lower()
    try:
        if "%" in code:
            return f"{float(value) * 100:.15g}%"
        if re.search("yy|d|mmm", code):
            return (first_day + timedelta(float(value))).isoformat()
        currency = re.search(r"[€£¥₹]|(?<!\[)\$", number_format)
        return f"{float(value):.15g} {currency[0] if currency else ''}".strip() if code else value
    except (ValueError, OverflowError):
        return value


def _text_of(element: Element | None) -> str:
    if element is None:
        return ""
    paragraphs = ("".join(run.text or "" for run in each.iter("t")) for each in element.iter("p"))
    return " ".join([*paragraphs, *(value.text or "" for value in element.iter("v"))]).strip()


def office_pictures(package: Package) -> list[Embedded]:
    """Each picture of a document or a deck once, in order. Hidden and deleted ones are left out."""
    package.check_size()
    main = package.main
    slides = enumerate(main.root.iterfind("sldIdLst/sldId"), 1)
    parts = {main.follow(slide.get("r:id")): f"slide {number}" for number, slide in slides} or {main: ""}
    found: dict[tuple[str, Crop], str] = {}
    for part, place in parts.items():
        if is_on(part.root.get("show", "1")):
            for element, crop in _shown_pictures(part.root):
                if name := part.follow(element.get("r:embed") or element.get("r:id")).name:
                    found.setdefault((name, crop), place)
    return [Embedded(place, partial(_load, package, *picture)) for picture, place in found.items()]


def _shown_pictures(parent: Element) -> Iterator[tuple[Element, Crop]]:
    for element in parent:
        if element.tag in {"blip", "imagedata"}:
            yield element, _crop(element, parent)
        elif not _hides(element):
            yield from _shown_pictures(element)


def _hides(element: Element) -> bool:
    if element.tag in NOT_SHOWN:
        return True
    if (vanish := element.find("rPr/vanish")) is not None:
        return is_on(vanish.get("val", "1"))
    return any(is_on(attribute(element, path, "hidden")) for path in ("docPr", "*/cNvPr"))


def _crop(element: Element, parent: Element) -> Crop:
    if (area := parent.find("srcRect")) is not None:
        return tuple(_share(area.get(side, "0"), 100_000) for side in _SIDES)
    return tuple(_share(element.get(side, "0"), 1) for side in _SIDES.values())


def _share(value: str, whole: int) -> float:
    """Office writes a share as a plain number, as a percentage, or in 65,536ths with an "f"."""
    return max(0, float(value.rstrip("%f")) / {"%": 100, "f": 65_536}.get(value[-1], whole))


def _load(package: Package, name: str, crop: Crop) -> "Image":
    from bot.documents.pictures import open_picture  # Reading only the text needs no picture library.

    image, _frames = open_picture(package.read(name))
    left, top, right, bottom = crop
    width, height = image.size
    area = round(left * width), round(top * height), round((1 - right) * width), round((1 - bottom) * height)
    if area[0] >= area[2] or area[1] >= area[3]:
        raise Unreadable(DamagedPicture())
    return image.crop(area)
