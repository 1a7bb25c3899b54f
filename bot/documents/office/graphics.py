"""The data behind a chart, and the words in a SmartArt diagram, in Word and PowerPoint."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from xml.etree.ElementTree import Element

from bot.documents.model import Omissions
from bot.documents.notation import table
from bot.documents.office.package import XmlPart, attribute, is_on, whole_number

_AXES = {"catAx", "dateAx", "valAx", "serAx"}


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
