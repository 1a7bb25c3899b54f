"""What a PDF page draws besides text: rules, filled shapes, pictures and other drawings."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bot.documents.formats.pdf.characters import address_of
from bot.documents.formats.pdf.frame import Frame
from bot.documents.layout.runs import Box

MAX_PATHS = 8000  # A map or a plot can have millions. The first ones are enough to know it for a drawing.
MAX_DEPTH = 10
_RULE_THICKNESS = 2.5  # In points.
_MAX_SEGMENTS = 600

Point = tuple[float, float]
Colour = tuple[int, int, int, int]  # Red, green, blue and opacity, each up to 255.


@dataclass(frozen=True, slots=True)
class Shape:
    """A picture, or a path that is more than a rule."""

    box: Box
    order: int  # What is drawn later covers what was drawn earlier.
    is_picture: bool = False
    fill: Colour | None = None
    outline: tuple[Point, ...] = ()  # Its corners, if it is a single line of straight segments.


@dataclass
class Graphics:
    """All that one page draws besides text."""

    rules: list[Box] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    text_order: dict[int, int] = field(default_factory=dict)  # By the address of each text object.


def graphics_of(page: pdfium.PdfPage, frame: Frame) -> Graphics:
    found = Graphics()
    paths = 0
    handles = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page)))
    for order, (handle, kind, matrix) in enumerate(_objects(handles, pdfium.PdfMatrix(), MAX_DEPTH)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.text_order[address_of(handle)] = order
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            _add(found, frame, Shape(_bounds(handle, matrix, frame), order, is_picture=True))
        elif kind == raw.FPDF_PAGEOBJ_PATH and (paths := paths + 1) <= MAX_PATHS:
            _add_path(found, frame, handle, matrix, order)
    return found


def fill_colour(handle: Any) -> Colour:
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw.FPDFPageObj_GetFillColor(handle, red, green, blue, opacity)
    return red.value, green.value, blue.value, opacity.value


def _objects(handles: Iterator[Any], matrix: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    """Every object in drawing order, with its kind and the matrix of the groups that it is nested in."""
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, matrix
        elif depth:
            count = raw.FPDFFormObj_CountObjects(handle)
            inner = (raw.FPDFFormObj_GetObject(handle, index) for index in range(count))
            yield from _objects(inner, _matrix(handle).multiply(matrix), depth - 1)


def _add(found: Graphics, frame: Frame, shape: Shape) -> None:
    if shape.box.overlaps(frame.bounds):
        found.shapes.append(shape)


def _add_path(found: Graphics, frame: Frame, handle: Any, matrix: Any, order: int) -> None:
    filled, stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(handle, filled, stroked)
    box = _bounds(handle, matrix, frame)
    if min(box.width, box.height) <= _RULE_THICKNESS:
        if max(box.width, box.height) > _RULE_THICKNESS:
            found.rules.append(box)
        return
    outlines = _outlines(handle, _matrix(handle).multiply(matrix), frame)
    if stroked.value:
        pieces = [_around(pair) for outline in outlines for pair in pairwise(outline)]
    else:
        pieces = [_around(outline) for outline in outlines]
    rules = [piece for piece in pieces if min(piece.width, piece.height) <= _RULE_THICKNESS]
    only_rules = bool(rules) and len(rules) == len(pieces)
    if only_rules:
        found.rules += [rule for rule in rules if max(rule.width, rule.height) > _RULE_THICKNESS]
    is_rectangle = len(outlines) == 1 and len(outlines[0]) > 3
    if not only_rules or is_rectangle or (stroked.value and filled.value):
        fill = fill_colour(handle) if filled.value else None
        outline = outlines[0] if len(outlines) == 1 else ()
        _add(found, frame, Shape(box, order, fill=fill, outline=outline))


def _outlines(handle: Any, matrix: Any, frame: Frame) -> list[tuple[Point, ...]]:
    """The corners of each part of a path. A path with a curve in it has none."""
    count = raw.FPDFPath_CountSegments(handle)
    if count > _MAX_SEGMENTS:
        return []
    outlines: list[list[Point]] = []
    x, y = c_float(), c_float()
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(handle, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append(frame.point(*matrix.on_point(x.value, y.value)))
    return [tuple(outline) for outline in outlines]


def _around(points: tuple[Point, ...]) -> Box:
    return Box.around(Box(x, y, x, y) for x, y in points)


def _matrix(handle: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _bounds(handle: Any, matrix: Any, frame: Frame) -> Box:
    edges = c_float(), c_float(), c_float(), c_float()
    raw.FPDFPageObj_GetBounds(handle, *edges)
    return frame.box(*matrix.on_rect(*(edge.value for edge in edges)))
