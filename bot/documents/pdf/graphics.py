"""What a PDF page has besides text (paths, pictures and annotations), and which of its text a person cannot see."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import POINTER, c_float, c_int, c_uint, c_ulong, c_ushort, cast, create_string_buffer
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bot.documents import notation
from bot.documents.pdf.characters import Characters, Frame, address_of
from bot.documents.phrases import COLUMN_GAP, Box, Run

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

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_FREETEXT)
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUE_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass(frozen=True, slots=True)
class Shape:
    """A picture, or a path that is more than a rule."""

    box: Box
    order: int  # What is drawn later covers what was drawn earlier.
    is_picture: bool = False
    fill: Colour | None = None
    outline: tuple[Point, ...] = ()  # Its corners, if it is a single line of straight segments.


class Graphics:
    """All that one page draws besides text."""

    def __init__(self, page: pdfium.PdfPage, frame: Frame) -> None:
        self.rules: list[Box] = []
        self.shapes: list[Shape] = []
        self.text_order: dict[int, int] = {}  # By the address of each text object.
        self.strokes: dict[Box, Colour] = {}  # The rules and bars that could strike out text.
        paths = 0
        handles = (raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page)))
        for order, (handle, kind, matrix) in enumerate(_objects(handles, pdfium.PdfMatrix(), MAX_DEPTH)):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.text_order[address_of(handle)] = order
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.shapes.append(Shape(_bounds(handle, matrix, frame), order, is_picture=True))
            elif kind == raw.FPDF_PAGEOBJ_PATH and (paths := paths + 1) <= MAX_PATHS:
                self._add_path(handle, matrix, frame, order)
        self.shapes = [shape for shape in self.shapes if shape.box.overlaps(frame.bounds)]

    def strokes_through(self, run: Run, handle: Any) -> Iterator[Box]:
        """The thin lines at the height of a strike-out, in a pen's colour or in that of the text object."""
        low, high = run.baseline + 0.12 * run.size, run.baseline + 0.55 * run.size
        for box, ink in self.strokes.items():
            if low < box.centre[1] < high and box.height <= max(_RULE_THICKNESS, 0.15 * run.size):
                red, green, blue, opacity = ink
                is_pen = 0.3 * red + 0.59 * green + 0.11 * blue < _PALE or _is_similar(ink, _colour(handle))
                if is_pen and opacity > _SIMILAR_COLOUR:
                    yield box

    def _add_path(self, path: Any, outer_matrix: Any, frame: Frame, order: int) -> None:
        filled, stroked = c_int(), c_int()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        box = _bounds(path, outer_matrix, frame)
        ink = _colour(path) if filled.value else _colour(path, raw.FPDFPageObj_GetStrokeColor)
        if filled.value or box.height <= _RULE_THICKNESS:
            self.strokes[box] = ink
        if min(box.width, box.height) <= _RULE_THICKNESS:
            if max(box.width, box.height) > _RULE_THICKNESS:
                self.rules.append(box)
            return
        matrix = _matrix(path).multiply(outer_matrix)
        outlines = _outlines(path, matrix, frame)
        if stroked.value:
            pieces = [_around(pair) for outline in outlines for pair in pairwise(outline)]
        else:
            pieces = [_around(outline) for outline in outlines]
        rules = [piece for piece in pieces if min(piece.width, piece.height) <= _RULE_THICKNESS]
        pen = c_float()
        raw.FPDFPageObj_GetStrokeWidth(path, pen)
        thickness = pen.value * abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
        if stroked.value and not filled.value and rules and thickness > _BAR_THICKNESS:
            for rule in rules:
                self.shapes.append(Shape(bar := rule.grown(thickness / 2), order, fill=ink))
                self.strokes[bar] = ink
            return
        only_rules = bool(rules) and len(rules) == len(pieces)
        if only_rules:
            self.rules += [rule for rule in rules if max(rule.width, rule.height) > _RULE_THICKNESS]
            self.strokes |= dict.fromkeys(rules, ink)
        is_rectangle = len(outlines) == 1 and len(outlines[0]) > 3
        if not only_rules or is_rectangle or (stroked.value and filled.value):
            outline = outlines[0] if len(outlines) == 1 else ()
            self.shapes.append(Shape(box, order, fill=ink if filled.value else None, outline=outline))


def _objects(handles: Iterator[Any], matrix: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    """Every object in drawing order, with its kind and the matrix of the groups that it is nested in.

    pypdfium2's `get_objects` builds a Python object for each, which doubles the time that a map takes to read.
    """
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, matrix
        elif depth:
            count = raw.FPDFFormObj_CountObjects(handle)
            inner = (raw.FPDFFormObj_GetObject(handle, at) for at in range(count))
            yield from _objects(inner, _matrix(handle).multiply(matrix), depth - 1)


def _colour(handle: Any, getter: Any = raw.FPDFPageObj_GetFillColor) -> Colour:
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    getter(handle, red, green, blue, opacity)
    return red.value, green.value, blue.value, opacity.value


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


class Annotations:
    """The annotations of one page."""

    def __init__(self, page: pdfium.PdfPage, frame: Frame) -> None:
        self.links: list[tuple[Box, str]] = []
        self.struck: list[Box] = []
        self.covers: list[Box] = []
        self.comments: list[tuple[str, str, list[Box]]] = []  # Its text, its author, and what it marks.
        self.fields: list[tuple[str, str, Box]] = []  # Its name, its value, and where it stands.
        self.drawings: list[Box] = []  # Stamps and handwriting.
        self.attached_files = 0
        self.has_hidden_text = False
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            try:
                self._add(annotation, page.pdf, frame)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: Any, pdf: pdfium.PdfDocument, frame: Frame) -> None:
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        rect = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rect)
        (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
        box = frame.box(left, bottom, right, top)
        if kind == raw.FPDF_ANNOT_POPUP:  # It only repeats the comment that it belongs to.
            return
        if raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            self.has_hidden_text |= bool(_entry(annotation, b"Contents") or _entry(annotation, b"V"))
        elif kind == raw.FPDF_ANNOT_LINK:
            if target := _target(annotation, pdf):
                self.links += [(area, target) for area in _marked(annotation, frame) or [box]]
        elif kind == raw.FPDF_ANNOT_WIDGET:
            self._add_field(annotation, pdf.formenv, box)
        else:
            marked = _marked(annotation, frame) if kind != raw.FPDF_ANNOT_TEXT else []
            if text := _entry(annotation, b"Contents"):
                self.comments.append((text, _entry(annotation, b"T"), marked))
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                self.struck += marked or [box]
            if kind in _COVERING or kind == raw.FPDF_ANNOT_HIGHLIGHT:
                self.covers.append(box)
            if kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK) and box.overlaps(frame.bounds):
                self.drawings.append(box.within(frame.bounds))
            self.attached_files += kind == raw.FPDF_ANNOT_FILEATTACHMENT

    def _add_field(self, annotation: Any, form: Any, box: Box) -> None:
        if not form:  # The file has lost its list of fields, but this one still shows.
            if value := _entry(annotation, b"V"):
                self.fields.append((_entry(annotation, b"T"), value, box))
            return
        kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = label or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        if kind in _TICK_FIELDS:
            if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
                name += f" ({_string(raw.FPDFAnnot_GetFormFieldExportValue, form, annotation)})"
            self.fields.append((name, notation.tick(raw.FPDFAnnot_IsChecked(form, annotation)), box))
        elif kind in _VALUE_FIELDS and (value := _chosen(form, annotation)):
            if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
                self.has_hidden_text = True
            else:
                self.fields.append((name, value, box))


def _chosen(form: Any, annotation: Any) -> str:
    """What a field shows. A list stores a code for each choice, and shows its label."""
    labels = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index)
        for index in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)
    ]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _target(annotation: Any, pdf: pdfium.PdfDocument) -> str:
    """Where a link leads. One that stays inside the document has no target worth giving."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if not action:
        return ""
    buffer = create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _marked(annotation: Any, frame: Frame) -> list[Box]:
    boxes, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(frame.box(min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    """Call a PDFium function that first gives the size of its text, and then fills a buffer with UTF-16."""
    size = function(*arguments, None, 0)
    buffer = create_string_buffer(size)
    function(*arguments, cast(buffer, POINTER(c_ushort)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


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
        is_unpainted = mode in _NOT_PAINTED or (mode == raw.FPDF_TEXTRENDERMODE_FILL and not colour[3])
        if is_unpainted or run.size < _SMALLEST_LEGIBLE or not box.overlaps(self._bounds):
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
