"""Reads one page of a PDF as a person sees it. Small shapes are ticks and icons, and large ones are figures."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pypdfium2 as pdfium
from PIL import Image, ImageOps, ImageStat

from bot.documents import notation, ocr
from bot.documents.layout import page_text
from bot.documents.pdf.characters import LOST, Characters, Frame
from bot.documents.pdf.graphics import Annotations, Graphics, Shape, Visibility
from bot.documents.phrases import Box, Run, place_for

# A scanner app stamps its name or a page number on each picture. That does not make it a page of text.
STAMP_CHARS = 40
SCAN_SCALE = 300 / 72  # Tesseract reads best at 300 dots to the inch.
_SCAN_SHARE = 0.5  # The share of a page that a picture must cover to be a scan of it.
_MARGIN_SHARE = 0.1
_BLANK_DEVIATION = 4  # In shades of grey, out of 255.
_USUAL_SIZE = 10  # In points.

_UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff]")  # Control codes and private ones.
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


@dataclass
class Page:
    """What one page holds."""

    text: str
    extras: str  # Its comments and form fields.
    kind: Kind
    figures: list[Box]  # Its pictures and drawings.
    has_hidden_text: bool
    hidden_chars: int
    attached_files: int
    scanned: str = ""  # The text that Tesseract finds in a scan.


def read_page(page: pdfium.PdfPage, recognise: Recogniser | None = None) -> Page:
    """Text that cannot be decoded is given to `recognise`. Without that, it stays lost."""
    characters = Characters(page)
    frame, bounds = characters.frame, characters.frame.bounds
    graphics, annotations = Graphics(page, frame), Annotations(page, frame)
    runs, hidden = Visibility(characters, graphics, annotations.covers).sort()

    pictures = _pictures(graphics, bounds)
    drawings = _drawings(graphics, runs, bounds)
    kind: Kind = "text"
    is_covered = sum(picture.area for picture in pictures) > _SCAN_SHARE * bounds.area
    # Some programs draw each letter as a small picture.
    is_covered |= sum(shape.is_picture for shape in graphics.shapes) > _MAX_ICON_SHAPES
    if (is_covered or pictures or drawings) and _is_only_a_stamp(runs, bounds, is_covered):
        layer = [run for run in hidden if any(picture.overlaps(run.box) for picture in pictures)]
        if is_covered and sum(len(run.text) for run in layer) >= STAMP_CHARS:
            kind = "recognised"
            hidden = [run for run in hidden if not any(box.overlaps(run.box) for box in pictures)]
            runs += [run for run in layer if not any(box.overlaps(run.box) for box in annotations.covers)]
        elif is_covered or not runs:
            kind = "scan"

    runs = _with_marks(runs, characters, graphics, annotations)
    extras = [_comment(*comment, runs, characters) for comment in annotations.comments]
    if annotations.fields:
        extras += ["[Form fields]", *(f"{name}: {value}" for name, value, _box in annotations.fields)]
    inserts = [(box, value) for _name, value, box in annotations.fields]
    if kind == "text":
        inserts += _icons(graphics, frame, runs, taken=[*(box for box, _value in inserts), *drawings])
    for box, text in inserts:
        runs = _with_inserted(runs, characters, box, text)
    runs = [_as_drawn(run, characters) for run in runs]
    if recognise:
        runs = [piece for run in runs for piece in _split_at_lost(run, characters)]
        if _recover([run for run in runs if LOST in run.text and run.upright], frame, recognise):
            kind = "recognised"
    text = page_text(runs, graphics.rules)

    figures = [*pictures, *drawings, *annotations.drawings]
    if LOST in text or (kind == "scan" and not figures):
        figures = [bounds]  # A picture of the page shows what could not be read.
    return Page(
        _cleaned(text),
        _cleaned("\n".join(extras)),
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
        elif run.text.strip() == LOST and _is_dash(ink):  # Tesseract finds no word in a lone sign.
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


def _comment(text: str, author: str, marked: list[Box], runs: Sequence[Run], characters: Characters) -> str:
    words = [
        word.text.strip()
        for box in marked
        for run in runs
        if run.start >= 0 and box.overlaps(run.box)
        for word in characters.words(run)
        if box.holds(*word.box.centre)
    ]
    by = f" by {author}" if author else ""
    on = f' on "{" ".join(words)}"' if words else ""
    return f"[Comment{by}{on}] {text}"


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
    return _UNREADABLE.sub(notation.UNKNOWN_SYMBOL, joined.replace("\ufffe", "-"))


def _icons(graphics: Graphics, frame: Frame, runs: list[Run], taken: list[Box]) -> list[tuple[Box, str]]:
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


def _drawings(graphics: Graphics, runs: Sequence[Run], page: Box) -> list[Box]:
    """One area for the charts and diagrams drawn with paths, if any. A shape behind text is only its background."""
    paths = [shape for shape in graphics.shapes if not shape.is_picture and shape.box.area < 0.8 * page.area]
    if len(paths) < _MIN_DRAWING_SHAPES:
        return []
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
        return []
    return [Box.around(shape.box for shape in paths).grown(_LABEL_MARGIN).within(page)]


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
