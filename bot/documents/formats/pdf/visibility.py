"""Finds the text of a PDF page that a person cannot see.

Text is hidden in many ways: white on white, under a black bar, clipped, or on a layer that is switched off. Cheap
tests pick the runs that might be hidden. Only then is the page drawn, and a word is hidden if its place is blank.
"""

from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_ulong, c_ushort
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pypdfium2.raw as raw

from bot.documents.formats.pdf.characters import Characters, address_of
from bot.documents.formats.pdf.graphics import Colour, Graphics, Shape, fill_colour
from bot.documents.layout.runs import COLUMN_GAP, Box, Run

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST_LEGIBLE = 1.5  # In points.
_NOT_PAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_WHITE: Colour = (255, 255, 255, 255)
_SIMILAR_COLOUR = 40
_BLANK_CONTRAST = 12
_SCALE, _MAX_PIXELS = 1.5, 4_000_000


class Visibility:
    """Sorts the runs of one page into those that show and those that do not."""

    def __init__(self, characters: Characters, graphics: Graphics, covers: Sequence[Box]) -> None:
        """`covers` are the annotations that may lie on top of text."""
        self._characters = characters
        self._bounds = characters.frame.bounds
        self._order = graphics.text_order
        self._shapes = [shape for shape in graphics.shapes if shape.fill or shape.is_picture]
        self._shapes += [Shape(box, order=2**31) for box in covers]

    def sort(self, runs: Sequence[Run]) -> tuple[list[Run], list[Run]]:
        """The visible runs and the hidden ones. A run that is partly hidden is split."""
        shown: list[Run] = []
        hidden: list[Run] = []
        for piece, is_hidden in (verdict for run in runs for verdict in self._verdicts(run)):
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
        mode, colour = raw.FPDFTextObj_GetTextRenderMode(handle), fill_colour(handle)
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
        image, bounds, box = self._image, self._bounds, word.box
        scale = image.width / bounds.width
        inset = min(0.15 * word.size, box.width / 5)
        left, right = box.left + inset - bounds.left, box.right - inset - bounds.left
        top, bottom = bounds.top - box.top, bounds.top - box.bottom
        area = image.crop(
            (int(left * scale), int(top * scale), int(right * scale) + 1, int(bottom * scale) + 1)
        )
        ranges: Any = area.getextrema()
        return all(lightest - darkest < _BLANK_CONTRAST for darkest, lightest in ranges)

    @cached_property
    def _image(self) -> "Image":
        return self._characters.frame.render(self._bounds, _SCALE, _MAX_PIXELS).convert("RGB")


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
