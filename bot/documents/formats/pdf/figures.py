"""What the shapes on a PDF page mean: small ones are ticks and icons, and large ones are pictures and charts."""

from collections.abc import Sequence

from bot.documents import notation
from bot.documents.formats.pdf.graphics import Graphics, Shape
from bot.documents.layout.runs import Box, Run

_ICON_SIZES = (5.5, 26)  # In points. A bullet is smaller.
_MAX_ICON_SHAPES = 400  # More are the points of a plot.
_MIN_DRAWING_SHAPES = 3
_LABEL_MARGIN = 40  # A chart's labels and legend stand about this far around its shapes.


def icons(graphics: Graphics, runs: Sequence[Run], taken: Sequence[Box]) -> list[tuple[Box, str]]:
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
            found.append((box, _sign(group)))
    return found


def pictures(graphics: Graphics, page: Box) -> list[Box]:
    """Where the page has pictures. One that is stored in strips or layers counts once."""
    areas: list[Box] = []
    for shape in graphics.shapes:
        box = shape.box.within(page)
        if shape.is_picture and max(box.width, box.height) > _ICON_SIZES[1]:
            touching = [area for area in areas if _grown(area, 0.5).overlaps(box)]
            areas = [area for area in areas if area not in touching] + [Box.around([box, *touching])]
    return [area for area in areas if min(area.width, area.height) > _ICON_SIZES[1] / 2]


def drawing(graphics: Graphics, runs: Sequence[Run], page: Box) -> Box | None:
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
    return _grown(Box.around(shape.box for shape in paths), _LABEL_MARGIN).within(page)


def _sign(group: list[Shape]) -> str:
    outer = group[0]
    if any(_is_tick(shape) for shape in group):
        return "✓" if _is_tick(outer) else notation.TICKED
    is_empty = all(shape.fill is None or min(shape.fill[:3]) > 240 for shape in group)
    is_alike = all(shape.box.area > 0.6 * outer.box.area for shape in group)
    is_square = any(len(shape.outline) in (4, 5) for shape in group) or len(group) > 1
    is_box = is_empty and is_alike and is_square and not any(shape.is_picture for shape in group)
    return notation.UNTICKED if is_box else notation.UNKNOWN_SYMBOL


def _is_tick(shape: Shape) -> bool:
    """A line of two strokes: a short one down, and then a longer one up."""
    if len(shape.outline) != 3 or shape.fill or shape.box.width > _ICON_SIZES[1]:
        return False
    (_x1, start), (_x2, turn), (_x3, end) = sorted(shape.outline)
    return turn < start and end - turn > 1.3 * (start - turn)


def _is_icon_sized(box: Box) -> bool:
    short, long = sorted((box.width, box.height))
    return _ICON_SIZES[0] <= short and long <= min(_ICON_SIZES[1], 1.5 * short)


def _grown(box: Box, margin: float) -> Box:
    return Box(box.left - margin, box.bottom - margin, box.right + margin, box.top + margin)
