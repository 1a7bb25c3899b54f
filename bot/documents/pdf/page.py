"""Reads one page of a PDF as a person sees it. Small shapes are ticks and icons, and large ones are figures."""

import re
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageOps, ImageStat

from bot.documents import notation, ocr
from bot.documents.layout import Box, Run, page_text, place_for
from bot.documents.pdf.characters import LOST, Characters, Frame
from bot.documents.pdf.graphics import Graphics, Shape, Visibility, graphics_of

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_FREETEXT)
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUE_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass(frozen=True)
class Comment:
    text: str
    author: str
    marked: list[Box]  # The stretches of text that it is about.


@dataclass(frozen=True)
class FormField:
    name: str
    value: str
    box: Box


@dataclass
class Annotations:
    """The annotations of one page."""

    links: list[tuple[Box, str]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    covers: list[Box] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    fields: list[FormField] = field(default_factory=list)
    drawings: list[Box] = field(default_factory=list)  # Stamps and handwriting.
    attached_files: int = 0
    has_hidden_text: bool = False


def annotations_of(page: pdfium.PdfPage, frame: Frame) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            _add(found, annotation, page.pdf, frame)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, pdf: pdfium.PdfDocument, frame: Frame) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    box = frame.box(left, bottom, right, top)
    if kind == raw.FPDF_ANNOT_POPUP:  # It only repeats the comment that it belongs to.
        return
    if raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
        found.has_hidden_text |= bool(_entry(annotation, b"Contents") or _entry(annotation, b"V"))
    elif kind == raw.FPDF_ANNOT_LINK:
        if target := _target(annotation, pdf):
            found.links += [(area, target) for area in _marked(annotation, frame) or [box]]
    elif kind == raw.FPDF_ANNOT_WIDGET:
        _add_field(found, annotation, pdf, box)
    else:
        marked = _marked(annotation, frame) if kind != raw.FPDF_ANNOT_TEXT else []
        if text := _entry(annotation, b"Contents"):
            found.comments.append(Comment(text, _entry(annotation, b"T"), marked))
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.struck += marked or [box]
        if kind in _COVERING or kind == raw.FPDF_ANNOT_HIGHLIGHT:
            found.covers.append(box)
        if kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK) and box.overlaps(frame.bounds):
            found.drawings.append(box)
        found.attached_files += kind == raw.FPDF_ANNOT_FILEATTACHMENT


def _add_field(found: Annotations, annotation: Any, pdf: pdfium.PdfDocument, box: Box) -> None:
    if not (form := pdf.formenv):  # The file has lost its list of fields, but this one still shows.
        if value := _entry(annotation, b"V"):
            found.fields.append(FormField(_entry(annotation, b"T"), value, box))
        return
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation) or _string(
        raw.FPDFAnnot_GetFormFieldName, form, annotation
    )
    if kind in _TICK_FIELDS:
        if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
            name += f" ({_string(raw.FPDFAnnot_GetFormFieldExportValue, form, annotation)})"
        found.fields.append(FormField(name, notation.tick(raw.FPDFAnnot_IsChecked(form, annotation)), box))
    elif kind in _VALUE_FIELDS and (value := _chosen(form, annotation)):
        if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            found.has_hidden_text = True
        else:
            found.fields.append(FormField(name, value, box))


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


# A scanner app stamps its name or a page number on each picture. That does not make it a page of text.
STAMP_CHARS = 40
SCAN_SCALE = 300 / 72  # Tesseract reads best at 300 dots to the inch.
_SCAN_SHARE = 0.5  # The share of a page that a picture must cover to be a scan of it.
_MARGIN_SHARE = 0.1
_BLANK_DEVIATION = 4  # In shades of grey, out of 255.
_USUAL_SIZE = 10  # In points.

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_ONE_NUMBER = re.compile(r"[-+]?[\d.,]+%? ?")
_PRIVATE_USE = re.compile(r"[\ue000-\uf8ff]")
_FONT_AWESOME = str.maketrans("\uf00c\uf058\uf14a\uf046\uf00d\uf057\uf096", "✓✓☑☑✗✗☐")

# A "scan" has no usable text of its own. A "recognised" page has text that a scanner or Tesseract found.
Kind = Literal["text", "scan", "recognised"]
Recogniser = Callable[[Image.Image], ocr.Recognised]

_ICON_SIZES = (5.5, 26)  # In points. A bullet is smaller.
_MAX_ICON_SHAPES = 400  # More are the points of a plot.
_MIN_DRAWING_SHAPES = 3
_LABEL_MARGIN = 40  # A chart's labels and legend stand about this far around its shapes.


@dataclass(frozen=True)
class Page:
    """What one page holds."""

    text: str
    extras: str  # Its comments and form fields.
    kind: Kind
    figures: list[Box]  # Its pictures and drawings.
    has_hidden_text: bool
    hidden_chars: int
    attached_files: int


def read_page(page: pdfium.PdfPage, recognise: Recogniser | None = None) -> Page:
    """Text that cannot be decoded is given to `recognise`. Without that, it stays lost."""
    characters = Characters(page)
    bounds = characters.frame.bounds
    graphics = graphics_of(page, characters.frame)
    annotations = annotations_of(page, characters.frame)
    runs, hidden = Visibility(characters, graphics, annotations.covers).sort()

    pictures = _pictures(graphics, bounds)
    drawing = _drawing(graphics, runs, bounds)
    kind: Kind = "text"
    is_covered = sum(picture.area for picture in pictures) > _SCAN_SHARE * bounds.area
    # Some programs draw each letter as a small picture.
    is_covered |= sum(shape.is_picture for shape in graphics.shapes) > _MAX_ICON_SHAPES
    if (is_covered or pictures or drawing) and _is_only_a_stamp(runs, bounds, is_covered):
        layer = [run for run in hidden if any(picture.overlaps(run.box) for picture in pictures)]
        if is_covered and sum(len(run.text) for run in layer) >= STAMP_CHARS:
            kind = "recognised"
            hidden = [run for run in hidden if not any(box.overlaps(run.box) for box in pictures)]
            runs += [run for run in layer if not any(box.overlaps(run.box) for box in annotations.covers)]
        elif is_covered or not runs:
            kind = "scan"

    runs = _with_marks(runs, characters, graphics, annotations)
    comments = [_comment(comment, runs, characters) for comment in annotations.comments]
    inserts = [(field.box, field.value) for field in annotations.fields]
    if kind == "text":
        inserts += _icons(
            graphics, characters.frame, runs, [*(box for box, _value in inserts), *filter(None, [drawing])]
        )
    for box, text in inserts:
        runs = _with_inserted(runs, characters, box, text)
    runs = [_as_drawn(run, characters) for run in runs]
    if recognise:
        runs = [piece for run in runs for piece in _split_at_lost(run, characters)]
        if _recover([run for run in runs if LOST in run.text and run.upright], characters.frame, recognise):
            kind = "recognised"
    text = page_text(runs, graphics.rules)

    figures = [*pictures, *filter(None, [drawing]), *(box.within(bounds) for box in annotations.drawings)]
    if LOST in text or (kind == "scan" and not figures):
        figures = [bounds]  # A picture of the page shows what could not be read.
    listed = [f"{field.name}: {field.value}" for field in annotations.fields]
    return Page(
        _cleaned(text),
        _cleaned("\n".join([*comments, *(["[Form fields]", *listed] if listed else [])])),
        kind,
        figures,
        bool(hidden) or annotations.has_hidden_text,
        sum(len(run.text) for run in hidden),
        annotations.attached_files,
    )


def _split_at_lost(run: Run, characters: Characters) -> list[Run]:
    if LOST not in run.text or run.start < 0:
        return [run]
    return [replace(word, struck=run.struck, link=run.link) for word in characters.words(run)]


def _recover(lost: Sequence[Run], frame: Frame, recognise: Recogniser) -> bool:
    """Draw these runs alone on a blank page, and give them the words that are recognised there, if any are."""
    bounds = frame.bounds
    page = frame.render(bounds, SCAN_SCALE, ocr.MAX_PIXELS).convert("L")
    scale, alone = page.width / bounds.width, Image.new("L", page.size, "white")
    places = []
    for run in lost:
        left, right = (scale * (x - bounds.left) for x in (run.left, run.right))
        low, high = (scale * (run.baseline + share * run.size - bounds.top) for share in (-0.25, 0.85))
        ink = page.crop(corners := (int(left), int(-high), int(right) + 1, int(-low) + 1))
        shades = ImageStat.Stat(ink)
        ink = ImageOps.autocontrast(ImageOps.invert(ink) if shades.median[0] < 128 else ink)
        if shades.stddev[0] < _BLANK_DEVIATION:
            run.text = " "
        elif run.text.strip() == LOST and _is_dash(
            ink
        ):  # Tesseract finds no word in a sign that stands alone.
            run.text = run.text.replace(LOST, "-")
        else:
            alone.paste(ink, corners)
            places.append((run, Box(left, low, right, high)))
    if not places:
        return False
    found = recognise(alone)
    words = [word for word in found.runs if word not in found.illegible]
    for run, place in places:
        # A word that spans several runs goes to the one at its centre.
        if any(place.overlaps(word.box) for word in words):
            inside = "".join(word.text for word in words if place.holds(*word.box.centre)).rstrip()
            run.text = inside + (" " if run.text.endswith(" ") else "")
    return bool(words)


def _is_dash(ink: Image.Image) -> bool:
    """One flat and solid stroke, well above the baseline."""
    strokes = ink.point(lambda shade: 255 if shade < 128 else 0)
    left, top, right, bottom = area = strokes.getbbox() or (0, 0, 0, 0)
    is_flat = right - left > 2 * (bottom - top) and bottom < 0.7 * ink.height
    return is_flat and ImageStat.Stat(strokes.crop(area)).mean[0] > 200


def _is_only_a_stamp(runs: Sequence[Run], bounds: Box, is_covered: bool) -> bool:
    margin = _MARGIN_SHARE * bounds.height if is_covered else 0
    body = (run for run in runs if bounds.bottom + margin < run.baseline < bounds.top - margin)
    return sum(len(run.text) for run in body) < STAMP_CHARS


def _with_marks(
    runs: list[Run], characters: Characters, graphics: Graphics, annotations: Annotations
) -> list[Run]:
    """Mark what is struck out or linked. Runs are split where a mark starts or ends, and at a table's rules."""
    if not (graphics.rules or graphics.strokes or annotations.links or annotations.struck):
        return runs
    marked = []
    for run in runs:
        middle = run.box.centre[1]
        # A rule parts the cells of a row, but not a single number, such as a label on a chart's grid.
        crossing = [rule for rule in graphics.rules if rule.bottom < middle < rule.top]
        dividers = [rule.centre[0] for rule in crossing if rule.height > max(rule.width, run.size)]
        dividers = [] if _ONE_NUMBER.fullmatch(run.text) else dividers
        strokes = graphics.strokes_through(run, characters.object_of(run).handle) if run.text else ()
        struck = [stroke for stroke in strokes if _strikes(stroke, run, runs)]
        struck += [box for box in annotations.struck if box.bottom < middle < box.top]
        links = [(box, target) for box, target in annotations.links if box.bottom < middle < box.top]
        edges = [x for box in (*struck, *(box for box, _target in links)) for x in (box.left, box.right)]
        for piece in characters.split_at(run, dividers + edges):
            x = (piece.left + piece.right) / 2
            piece.struck = run.upright and any(box.left < x < box.right for box in struck)
            piece.link = next((target for box, target in links if box.left < x < box.right), "")
            marked.append(piece)
    return marked


def _strikes(rule: Box, run: Run, runs: Sequence[Run]) -> bool:
    """A line through text ends where the text does. One that goes on, such as a chart's, strikes nothing."""
    if rule.width < max(rule.height, 0.3 * run.size) or rule.right < run.left or run.right < rule.left:
        return False
    line = [other for other in runs if other.shares_line_with(run)] or [run]
    left, right = min(other.left for other in line), max(other.right for other in line)
    return left - run.size < rule.left and rule.right < right + run.size


def _with_inserted(runs: list[Run], characters: Characters, box: Box, text: str) -> list[Run]:
    """Put the text of a field or an icon where it stands among the page's own."""
    edge = [box.centre[0]]
    runs = [part for run in runs for part in characters.split_at(run, edge if run.is_level_with(box) else [])]
    place, neighbour = place_for(runs, box)
    if place and runs[place - 1] is neighbour:
        neighbour.text = neighbour.text.rstrip() + " "
    baseline, size = (neighbour.baseline, neighbour.size) if neighbour else (box.bottom, _USUAL_SIZE)
    return [*runs[:place], Run(f"{text} ", box.left, box.right, baseline, size), *runs[place:]]


def _comment(comment: Comment, runs: Sequence[Run], characters: Characters) -> str:
    words = [
        word.text.strip()
        for box in comment.marked
        for run in runs
        if run.start >= 0 and box.overlaps(run.box)
        for word in characters.words(run)
        if box.holds(*word.box.centre)
    ]
    by = f" by {comment.author}" if comment.author else ""
    on = f' on "{" ".join(words)}"' if words else ""
    return f"[Comment{by}{on}] {comment.text}"


def _as_drawn(run: Run, characters: Characters) -> Run:
    """Replace the codes of a symbol font with the signs that it draws."""
    font = characters.object_of(run).font if run.start >= 0 else ""
    if "awesome" in font.lower():
        run.text = run.text.translate(_FONT_AWESOME)
    elif "symbol" in font.lower():  # PDFium knows this font, and leaves only Office's private codes.
        run.text = _PRIVATE_USE.sub(lambda code: notation.symbols(code[0], "Symbol"), run.text)
    else:
        run.text = notation.symbols(run.text, font)
    return run


def _cleaned(text: str) -> str:
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _PRIVATE_USE.sub(
        notation.UNKNOWN_SYMBOL, _CONTROL.sub(notation.UNKNOWN_SYMBOL, joined.replace("\ufffe", "-"))
    )


def _icons(
    graphics: Graphics, frame: Frame, runs: Sequence[Run], taken: Sequence[Box]
) -> list[tuple[Box, str]]:
    """Each small drawing that stands in line with some text, outside the `taken` areas, and its sign."""
    small = [shape for shape in graphics.shapes if _is_icon_sized(shape.box) or _is_tick(shape)]
    if len(small) > _MAX_ICON_SHAPES:
        return []
    groups: list[list[Shape]] = []
    for shape in sorted(small, key=lambda each: -each.box.area):
        if group := next((each for each in groups if each[0].box.holds(*shape.box.centre)), None):
            group.append(shape)
        else:
            groups.append([shape])
    found = []
    for group in groups:
        box = group[0].box
        beside = [run for run in runs if run.is_level_with(box)]
        is_background = any(box.holds(*run.box.centre) for run in beside)
        if beside and not is_background and not any(box.overlaps(area) for area in taken):
            found.append((box, _sign(group, frame)))
    return found


def _pictures(graphics: Graphics, page: Box) -> list[Box]:
    """Where the page has pictures. One that is stored in strips or layers counts once."""
    areas: list[Box] = []
    for shape in graphics.shapes:
        box = shape.box.within(page)
        if shape.is_picture and max(box.width, box.height) > _ICON_SIZES[1]:
            touching = [area for area in areas if area.grown(0.5).overlaps(box)]
            areas = [area for area in areas if area not in touching] + [Box.around([box, *touching])]
    return [area for area in areas if min(area.width, area.height) > _ICON_SIZES[1] / 2]


def _drawing(graphics: Graphics, runs: Sequence[Run], page: Box) -> Box | None:
    """The area of a chart or diagram that is drawn with paths. A shape behind text is only its background."""
    paths = [shape for shape in graphics.shapes if not shape.is_picture and shape.box.area < 0.8 * page.area]
    if len(paths) < _MIN_DRAWING_SHAPES:
        return None
    centres = [run.box.centre for run in runs]
    backgrounds, bare = [], []
    for shape in paths[:_MAX_ICON_SHAPES]:
        if any(shape.box.holds(x, y) for x, y in centres):
            backgrounds.append(shape.box)
        elif max(shape.box.width, shape.box.height) > _ICON_SIZES[1]:
            bare.append(shape.box)
    # An empty cell is shaded like the cells beside it.
    rows = {(round(box.bottom), round(box.top)) for box in backgrounds}
    bare = [box for box in bare if (round(box.bottom), round(box.top)) not in rows]
    if len(bare) < _MIN_DRAWING_SHAPES and len(paths) <= _MAX_ICON_SHAPES:
        return None
    return Box.around(shape.box for shape in paths).grown(_LABEL_MARGIN).within(page)


def _sign(group: list[Shape], frame: Frame) -> str:
    outer = group[0]
    if any(_is_tick(shape) for shape in group):
        return "✓" if _is_tick(outer) else notation.TICKED
    edges = [shape for shape in group if shape.box.area > 0.6 * outer.box.area]
    if any(shape.is_picture or (shape.fill and min(shape.fill[:3]) <= 240) for shape in edges):
        return notation.UNKNOWN_SYMBOL
    is_square = any(len(shape.outline) in (4, 5) for shape in edges)
    if frame.is_blank(outer.box.grown(-0.35 * min(outer.box.width, outer.box.height))):
        return notation.UNTICKED if is_square or len(group) > 1 else notation.UNKNOWN_SYMBOL
    return "☒" if is_square else notation.UNKNOWN_SYMBOL


def _is_tick(shape: Shape) -> bool:
    """A line of two strokes: a short one down, and then a longer one up."""
    if len(shape.outline) != 3 or shape.fill or shape.box.width > _ICON_SIZES[1]:
        return False
    (_x1, start), (_x2, turn), (_x3, end) = sorted(shape.outline)
    return turn < start and end - turn > 1.3 * (start - turn)


def _is_icon_sized(box: Box) -> bool:
    short, long = sorted((box.width, box.height))
    return _ICON_SIZES[0] <= short and long <= min(_ICON_SIZES[1], 1.5 * short)
