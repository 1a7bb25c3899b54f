"""What Word, PowerPoint and Excel draw alike: charts, SmartArt diagrams, pictures, and the text in shapes."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.equations import from_office_math
from bot.documents.model import Embedded, Omissions, Unreadable
from bot.documents.notation import Span
from bot.documents.notices import DamagedPicture
from bot.documents.package import (
    NOT_SHOWN,
    Package,
    XmlPart,
    all_text,
    attribute,
    is_on,
    is_switched_on,
    outermost,
    whole_number,
)
from bot.documents.sheets.number_formats import number_format

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_UNREADABLE_SIZE = 100  # In hundredths of a point.

SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "cxnSp")
_AXES = {"catAx", "dateAx", "valAx", "serAx"}

_SIDES = {"l": "cropleft", "t": "croptop", "r": "cropright", "b": "cropbottom"}

Crop = tuple[float, ...]  # The share that is cut from the left, the top, the right and the bottom.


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


def off_slide(slide: XmlPart, deck: XmlPart) -> set[Element]:
    """The shapes that were parked beside a slide, where no audience sees them."""
    size = {axis: whole_number(attribute(deck.root, "sldSz", f"c{axis}")) for axis in "xy"}
    parked = set()
    for shape in outermost(slide.root, *SHAPES) if all(size.values()) else ():
        frames = shape.findall("xfrm") or shape.findall("*/xfrm")
        if frames and not whole_number(frames[0].get("rot")):
            for axis, limit in size.items():
                start = whole_number(attribute(frames[0], "off", axis))
                if start >= limit or start + whole_number(attribute(frames[0], "ext", f"c{axis}")) < 0:
                    parked.add(shape)
    return parked


def office_pictures(package: Package) -> list[Embedded]:
    """Each picture of a document or a deck once, in order. Hidden and deleted ones are left out."""
    package.check_size()
    main = package.main
    slides = enumerate(main.root.iterfind("sldIdLst/sldId"), 1)
    parts = {main.follow(slide.get("r:id")): f"slide {number}" for number, slide in slides} or {main: ""}
    found: dict[tuple[str, Crop], str] = {}
    for part, place in parts.items():
        if is_on(part.root.get("show", "1")):
            for element, crop in _shown_pictures(part.root, off_slide(part, main)):
                if name := part.follow(element.get("r:embed") or element.get("r:id")).name:
                    found.setdefault((name, crop), place)
    return [Embedded(place, partial(_load, package, *picture)) for picture, place in found.items()]


def _shown_pictures(parent: Element, parked: set[Element]) -> Iterator[tuple[Element, Crop]]:
    for element in parent:
        if element.tag in {"blip", "imagedata"}:
            yield element, _crop(element, parent)
        elif element not in parked and not _hides(element):
            yield from _shown_pictures(element, parked)


def _hides(element: Element) -> bool:
    is_hidden_text = is_switched_on(element, "rPr/vanish") or is_switched_on(element, "trPr/hidden")
    is_hidden_shape = any(is_on(attribute(element, path, "hidden")) for path in ("docPr", "*/cNvPr"))
    return element.tag in NOT_SHOWN or is_hidden_text or is_hidden_shape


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
