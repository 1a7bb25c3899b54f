"""What Word, PowerPoint and Excel draw alike: charts, SmartArt diagrams, pictures, and the text in shapes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.equations import from_office_math
from bot.documents.model import Omissions, Unreadable
from bot.documents.notation import Span
from bot.documents.notices import DamagedPicture
from bot.documents.package import (
    NOT_SHOWN,
    Package,
    XmlPart,
    all_text,
    attribute,
    is_on,
    outermost,
    whole_number,
)
from bot.documents.sheets.number_formats import number_format

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_UNREADABLE_SIZE = 100  # In hundredths of a point.

_AXES = {"catAx", "dateAx", "valAx", "serAx"}

_HIDING_STYLE = re.compile(r"visibility\s*:\s*hidden")  # For the shapes of older versions.
_SIDES = {"l": "cropleft", "t": "croptop", "r": "cropright", "b": "cropbottom"}


def paragraph_text(
    paragraph: Element, part: XmlPart, omissions: Omissions, inherited: Element | None = None
) -> str:
    """A paragraph in a shape. `inherited` holds the settings that its shape hands down."""
    runs = outermost(paragraph, "r", "fld", "br", "oMath")
    return notation.spans(_span(run, inherited, part, omissions) for run in runs)


def _span(run: Element, inherited: Element | None, part: XmlPart, omissions: Omissions) -> Span:
    if run.tag in {"br", "oMath"}:
        return Span("\n" if run.tag == "br" else from_office_math(run))
    settings: dict[str, str] = {}
    for properties in (inherited, run.find("rPr")):
        settings |= {} if properties is None else properties.attrib
    text = notation.symbols(run.findtext("t", ""), attribute(run, "rPr/latin", "typeface"))
    # The symbol font applies only to characters in its private range.
    font = attribute(run, "rPr/sym", "typeface")
    text = "".join(notation.symbols(char, font) if "\uf000" <= char <= "\uf0ff" else char for char in text)
    unfilled = run.find("rPr/noFill") is not None and run.find("rPr/ln/solidFill") is None
    transparent = unfilled or attribute(run, "rPr/solidFill/*/alpha") == "0"
    if transparent or 0 < whole_number(settings.get("sz")) <= MAX_UNREADABLE_SIZE:
        omissions.hide(text)
        return Span("")
    offset = whole_number(settings.get("baseline", "").rstrip("%"))
    return Span(
        text,
        struck=settings.get("strike", "noStrike") != "noStrike",
        position="raised" if offset > 0 else "lowered" if offset < 0 else "normal",
        target=part.link_target(attribute(run, "rPr/hlinkClick", "r:id")),
    )


def chart(part: XmlPart, omissions: Omissions) -> str:
    """A chart as a table of the values that were saved with it. One without values is counted as left out."""
    date_1904 = is_on(attribute(part.root, "date1904"))
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    plotted = (
        (plot, series) for plot in part.root.iterfind("chart/plotArea/*") for series in plot.iterfind("ser")
    )
    for number, (plot, series) in enumerate(plotted, 1):
        name = _text_of(series.find("tx")) or f"Series {number}"
        categories = _points(series, ("cat", "xVal"), date_1904)
        values = _points(series, ("val", "yVal"), date_1904, _own_format(part.root, plot, series))
        sizes = _points(series, ("bubbleSize",), date_1904)
        # Series share a table only if they share their categories, which those of a scatter chart may not.
        columns = [(name, values), (f"{name} (size)", sizes)]
        tables.setdefault(tuple(categories.items()), []).extend(each for each in columns if each[1])
    written = [_table(dict(categories), columns) for categories, columns in tables.items() if columns]
    if not written:
        omissions.parts["chart"] += 1
        return ""
    title = _text_of(part.root.find("chart/title"))
    axes = [_text_of(axis.find("title")) for axis in part.root.iter() if axis.tag in _AXES]
    labels = [notation.chart_title(title), *(f"[axis: {name}]" for name in axes if name)]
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
                yield from outline(child, depth + 1 if words else depth)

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
    return notation.table([["", *(name for name, _ in columns)], *rows])


def _own_format(chart: Element, plot: Element, series: Element) -> str:
    """The number format that a chart's labels or its axis give to a series, in place of that of its cells."""
    labels = [*series.findall("dLbls"), *plot.findall("dLbls")][:1]
    places = [
        each
        for each in labels
        if is_on(attribute(each, "showVal")) and not is_on(attribute(each, "showPercent"))
    ]
    if attribute(plot, "grouping") != "percentStacked":  # Such an axis shows shares, and not the values.
        axis_ids = [each.get("val") for each in plot.findall("axId")[1:2]]
        places += [axis for axis in chart.iter("valAx") if attribute(axis, "axId") in axis_ids]
    own = (
        each for place in places for each in place.iterfind("numFmt") if not is_on(each.get("sourceLinked"))
    )
    return next((code for each in own if (code := each.get("formatCode", "General")) != "General"), "")


def _points(series: Element, tags: tuple[str, ...], date_1904: bool, own_format: str = "") -> dict[int, str]:
    """The saved values by their place. A category's outer labels, such as the year of a quarter, go first."""
    data = next((child for child in series if child.tag in tags), Element("absent"))

    def shown(point: Element) -> str:
        value = point.findtext("v", "")
        code = own_format or point.get("formatCode") or data.findtext(".//formatCode")
        return number_format(code, date_1904).show_saved(value) if code else value

    inner, *outer = (
        {whole_number(point.get("idx")): shown(point) for point in level.iter("pt")}
        for level in data.findall(".//lvl") or [data]
    )
    for level in outer:
        label = ""
        for place in sorted(inner):
            label = level.get(place, label)
            inner[place] = f"{label} {inner[place]}"
    return inner


def _text_of(element: Element | None) -> str:
    if element is None:
        return ""
    paragraphs = (all_text(each) for each in element.iter("p"))
    return " ".join([*paragraphs, *(value.text or "" for value in element.iter("v"))]).strip()


def is_hidden(shape: Element) -> bool:
    """The switch stands in the shape itself, or in its non-visual properties, such as `nvPicPr`."""
    places = [shape, *(child for child in shape if child.tag.startswith("nv"))]
    is_switched_off = any(
        is_on(attribute(place, tag, "hidden")) for place in places for tag in ("docPr", "cNvPr")
    )
    return is_switched_off or bool(_HIDING_STYLE.search(shape.get("style", "")))


@dataclass(frozen=True)
class Picture:
    """The part of a stored picture that a document shows."""

    package: Package
    name: str
    crop: tuple[float, ...]  # The share that is cut from the left, the top, the right and the bottom.

    def load(self) -> "Image":
        from bot.documents.pictures import open_picture  # Reading only the text needs no picture library.

        image, _frames = open_picture(self.package.read(self.name))
        left, top, right, bottom = self.crop
        start = round(left * image.width), round(top * image.height)
        end = round((1 - right) * image.width), round((1 - bottom) * image.height)
        if start[0] >= end[0] or start[1] >= end[1]:
            raise Unreadable(DamagedPicture())
        return image.crop((*start, *end))


def pictures(elements: Iterable[Element], part: XmlPart) -> Iterator[Picture]:
    """The pictures in these elements, except those that are hidden or wholly transparent."""
    for element in elements:
        if element.tag in {"blipFill", "imagedata"}:
            name = part.follow(attribute(element, "blip", "r:embed") or element.get("r:id")).name
            if name and attribute(element, "blip/alphaModFix", "amt") not in {"0", "0%"}:
                yield Picture(part.package, name, _crop(element))
        elif element.tag not in NOT_SHOWN and not is_hidden(element):
            yield from pictures(element, part)


def _crop(picture: Element) -> tuple[float, ...]:
    if (area := picture.find("srcRect")) is not None:
        return tuple(_share(area.get(side, "0"), 100_000) for side in _SIDES)
    return tuple(_share(picture.get(side, "0"), 1) for side in _SIDES.values())


def _share(value: str, whole: int) -> float:
    """Office writes a share as a plain number, as a percentage, or in 65,536ths with an "f"."""
    return max(0, float(value.rstrip("%f")) / {"%": 100, "f": 65_536}.get(value[-1], whole))
