"""What a PDF page draws besides text, and which of its text a person cannot see."""

from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_float, c_int, c_uint, c_ulong, c_ushort
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bot.documents.layout import COLUMN_GAP, Box, Run
from bot.documents.pdf.characters import Characters, Frame, address_of

MAX_PATHS = 8000  # A map or a plot can have millions. The first ones are enough to know it for a drawing.
MAX_DEPTH = 10
_RULE_THICKNESS = 2.5  # In points.
_BAR_THICKNESS = 3.5  # A thicker line is a bar of colour, which highlights text or covers it.
_MAX_SEGMENTS = 600

Point = tuple[float, float]
Colour = tuple[int, int, int, int]  # Red, green, blue and opacity, each up to 255.

_SMALLEST_LEGIBLE = 1.5  # In points.
_NOT_PAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_WHITE: Colour = (255, 255, 255, 255)
_SIMILAR_COLOUR = 40
_PALE = 170  # The brightness, out of 255, from which a colour is a highlighter's and not a pen's.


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
    strokes: dict[Box, Colour] = field(default_factory=dict)  # The rules and bars that could strike out text.

    def strokes_through(self, run: Run, handle: Any) -> Iterator[Box]:
        """The thin lines at the height of a strike-out, in a pen's colour or in that of the text object."""
        low, high = run.baseline + 0.12 * run.size, run.baseline + 0.55 * run.size
        for box, ink in self.strokes.items():
            if low < box.centre[1] < high and box.height <= max(_RULE_THICKNESS, 0.15 * run.size):
                red, green, blue, opacity = ink
                is_pen = 0.3 * red + 0.59 * green + 0.11 * blue < _PALE or _is_similar(ink, _colour(handle))
                if is_pen and opacity > _SIMILAR_COLOUR:
                    yield box


def graphics_of(page: pdfium.PdfPage, frame: Frame) -> Graphics:
    found = Graphics()
    paths = 0
    handles = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page)))
    for order, (handle, kind, matrix) in enumerate(_objects(handles, pdfium.PdfMatrix(), MAX_DEPTH)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.text_order[address_of(handle)] = order
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.shapes.append(Shape(_bounds(handle, matrix, frame), order, is_picture=True))
        elif kind == raw.FPDF_PAGEOBJ_PATH and (paths := paths + 1) <= MAX_PATHS:
            _add_path(found, frame, handle, matrix, order)
    found.shapes = [shape for shape in found.shapes if shape.box.overlaps(frame.bounds)]
    return found


def _colour(handle: Any, getter: Any = raw.FPDFPageObj_GetFillColor) -> Colour:
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    getter(handle, red, green, blue, opacity)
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


def _add_path(found: Graphics, frame: Frame, handle: Any, matrix: Any, order: int) -> None:
    filled, stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(handle, filled, stroked)
    box = _bounds(handle, matrix, frame)
    ink = _colour(handle) if filled.value else _colour(handle, raw.FPDFPageObj_GetStrokeColor)
    if filled.value or box.height <= _RULE_THICKNESS:
        found.strokes[box] = ink
    if min(box.width, box.height) <= _RULE_THICKNESS:
        if max(box.width, box.height) > _RULE_THICKNESS:
            found.rules.append(box)
        return
    matrix = _matrix(handle).multiply(matrix)
    outlines = _outlines(handle, matrix, frame)
    if stroked.value:
        pieces = [_around(pair) for outline in outlines for pair in pairwise(outline)]
    else:
        pieces = [_around(outline) for outline in outlines]
    rules = [piece for piece in pieces if min(piece.width, piece.height) <= _RULE_THICKNESS]
    pen = c_float()
    raw.FPDFPageObj_GetStrokeWidth(handle, pen)
    thickness = pen.value * abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
    if stroked.value and not filled.value and rules and thickness > _BAR_THICKNESS:
        for rule in rules:
            found.shapes.append(Shape(bar := rule.grown(thickness / 2), order, fill=ink))
            found.strokes[bar] = ink
        return
    only_rules = bool(rules) and len(rules) == len(pieces)
    if only_rules:
        found.rules += [rule for rule in rules if max(rule.width, rule.height) > _RULE_THICKNESS]
        found.strokes |= dict.fromkeys(rules, ink)
    is_rectangle = len(outlines) == 1 and len(outlines[0]) > 3
    if not only_rules or is_rectangle or (stroked.value and filled.value):
        outline = outlines[0] if len(outlines) == 1 else ()
        found.shapes.append(Shape(box, order, fill=ink if filled.value else None, outline=outline))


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


class Visibility:
    """Sorts the runs of one page into those that show and those that do not.

    Text is hidden in many ways: white on white, under a black bar, clipped, or on a layer that is switched off.
    Cheap tests pick the runs that might be hidden. Only then is the page drawn, and a word is hidden if its place
    is blank.
    """

    def __init__(self, characters: Characters, graphics: Graphics, covers: Sequence[Box]) -> None:
        """`covers` are the annotations that may lie on top of text."""
        self._characters = characters
        self._runs = characters.runs()
        self._bounds = characters.frame.bounds
        self._order = graphics.text_order
        self._shapes = [shape for shape in graphics.shapes if shape.fill or shape.is_picture]
        self._shapes += [Shape(box, order=2**31) for box in covers]

    def sort(self) -> tuple[list[Run], list[Run]]:
        """The visible runs and the hidden ones. A run that is partly hidden is split."""
        shown: list[Run] = []
        hidden: list[Run] = []
        for piece, is_hidden in (verdict for run in self._runs for verdict in self._verdicts(run)):
            if not is_hidden:
                shown.append(piece)
                continue
            hidden.append(piece)
            if shown and shown[-1].shares_line_with(piece) and shown[-1].gap_to(piece) < COLUMN_GAP:
                # An empty run keeps its place, or the hole in the sentence would pass for a gap between cells.
                shown.append(Run("", piece.left, piece.right, shown[-1].baseline, shown[-1].size))
        return shown, hidden

    def _verdicts(self, run: Run) -> Iterable[tuple[Run, bool]]:
        """The pieces of a run, each with whether it is hidden."""
        handle, box = self._characters.object_of(run).handle, run.box
        mode, colour = raw.FPDFTextObj_GetTextRenderMode(handle), _colour(handle)
        is_transparent = mode == raw.FPDF_TEXTRENDERMODE_FILL and not colour[3]
        if (
            run.size < _SMALLEST_LEGIBLE
            or mode in _NOT_PAINTED
            or is_transparent
            or not box.overlaps(self._bounds)
        ):
            return [(run, True)]
        if run.upright and self._may_be_hidden(handle, box, colour):
            return self._word_verdicts(run)
        return [(run, not run.upright and not self._shapes and _is_similar(colour, _WHITE))]

    def _may_be_hidden(self, handle: Any, box: Box, colour: Colour) -> bool:
        background: Colour | None = _WHITE
        for shape in self._shapes:
            if shape.box.overlaps(box):
                if shape.order > self._order.get(address_of(handle), 0):
                    return True
                if shape.fill and _is_similar(colour, shape.fill):
                    return True
                background = shape.fill if shape.box.holds(*box.centre) else background
        if background is _WHITE and _is_similar(colour, _WHITE):
            return True
        # PDFium has already dropped a clipping path that holds the whole object.
        is_clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(handle)) > 0
        return is_clipped or colour[3] < _SIMILAR_COLOUR or _is_on_a_layer(handle)

    def _word_verdicts(self, run: Run) -> Iterator[tuple[Run, bool]]:
        edges = [x for shape in self._shapes if shape.box.overlaps(run.box) for x in shape.box[::2]]
        for piece in self._characters.split_at(run, edges):
            words = self._characters.words(piece)
            # Punctuation can lie outside the area that is looked at, so it shares the fate of the words.
            blank = {w.start: self._is_blank(w) for w in words if any(char.isalnum() for char in w.text)}
            if len(set(blank.values())) < 2:
                yield piece, any(blank.values())
            else:
                yield from ((word, blank.get(word.start, False)) for word in words)

    def _is_blank(self, word: Run) -> bool:
        frame, inset = self._characters.frame, min(0.15 * word.size, word.box.width / 5)
        area = word.box._replace(left=word.left + inset, right=word.right - inset)
        if frame.is_blank(area):
            return True
        drawn = self._characters.object_of(word)
        near = (run for run in self._runs if run.left < area.right and area.left < run.right)
        others = (run for run in near if run.upright and word.text.strip() not in run.text)
        if not any(run.box.overlaps(area) for run in others) or not area.overlaps(self._bounds.grown(-1)):
            return False
        # The ink there may be another text's, so see whether the place looks the same without this one.
        area = area.grown(1).within(self._bounds)
        mode, before = raw.FPDFTextObj_GetTextRenderMode(drawn.handle), frame.render(area)
        raw.FPDFTextObj_SetTextRenderMode(drawn.handle, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        after = frame.render(area)
        raw.FPDFTextObj_SetTextRenderMode(drawn.handle, mode)
        colours: Any = after.getcolors(after.width * after.height)
        _count, ground = max(colours)
        return before == after or _is_similar(_colour(drawn.handle), ground)


def _is_similar(one: Colour, other: Colour) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]), abs(one[2] - other[2])) < _SIMILAR_COLOUR


def _is_on_a_layer(handle: Any) -> bool:
    """Whether an object is marked as optional content."""
    for index in range(raw.FPDFPageObj_CountMarks(handle)):
        name = (c_ushort * 3)()
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(handle, index), name, 6, c_ulong())
        if bytes(name) == "OC\0".encode("utf-16-le"):
            return True
    return False
