"""The characters of a PDF page, grouped into runs.

A call into PDFium for every character would cost several times as much as PDFium's own work. So this module asks
only about the two ends of each run, and looks at single characters only where a run has to be split.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from ctypes import POINTER, addressof, c_double, c_ushort, cast, create_string_buffer
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from bot.documents import notation
from bot.documents.phrases import COLUMN_GAP, RIGHT_TO_LEFT, Box, Run

LOST = "\ufffd"  # Stands for a character that could not be decoded.

_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*\S)?|\ufffe")
_WORD = re.compile(r"\S+")
_LINE_END_HYPHEN = "\ufffe"  # PDFium puts this in the place of both the hyphen and the line break.
# Control codes, and private codes that stand in a word. One that stands alone is a bullet or an icon.
_MEANINGLESS = re.compile(r"[\x00-\x08\x0e-\x1f]|(?<=\S)[\ue000-\uf8ff]|[\ue000-\uf8ff](?=\S)")
# Some fonts put another script, or ornate letters, in the places of Latin ones. Read as Latin, they look like this.
_GIBBERISH = re.compile(r"\w[a-zß-öø-ÿ][À-ÖØ-Þ]")
_LIGATURES = {unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB1D, 0xFEFD)}
_BLANK_CONTRAST = 12  # In shades, out of 255.
_WIDE_CHARACTER = 0.53  # In ems. Prose averages less, so a wider average hints at gaps between cells.


class Frame:
    """Converts a page's own coordinates to upright ones, and draws parts of the upright page."""

    def __init__(self, page: pdfium.PdfPage, quarter_turns: int | None) -> None:
        """`quarter_turns` is how far the text is turned counterclockwise. None trusts the page's own setting."""
        shown = page.get_rotation() // 90
        self._page = page
        self._turns = shown if quarter_turns is None else quarter_turns
        self.turned_page = self._turns != shown
        if self.turned_page:
            page.set_rotation(90 * self._turns)
        self.bounds = self.box(*page.get_bbox())

    def point(self, x: float, y: float) -> tuple[float, float]:
        for _turn in range(self._turns):
            x, y = y, -x
        return x, y

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        if not self._turns:
            return Box(left, bottom, right, top)
        (x1, y1), (x2, y2) = self.point(left, bottom), self.point(right, top)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def render(self, area: Box, scale: float = 1.5, max_pixels: int = 4_000_000) -> Image:
        """Draw an area inside the page as a person sees it, with up to `scale` pixels to a point."""
        bounds = self.bounds
        scale = min(scale, (max_pixels / max(area.area, 1)) ** 0.5)
        left, bottom = area.left - bounds.left, area.bottom - bounds.bottom
        right, top = bounds.right - area.right, bounds.top - area.top
        image: Image = self._page.render(scale=scale, crop=(left, bottom, right, top)).to_pil()
        return image

    def is_blank(self, area: Box) -> bool:
        """Whether a person sees a single colour there."""
        bounds, scale = self.bounds, self._image.width / self.bounds.width
        left, right = (int(scale * (x - bounds.left)) for x in (area.left, area.right))
        top, bottom = (int(scale * (bounds.top - y)) for y in (area.top, area.bottom))
        ranges: Any = self._image.crop((left, top, right + 1, bottom + 1)).getextrema()
        return all(lightest - darkest < _BLANK_CONTRAST for darkest, lightest in ranges)

    @cached_property
    def _image(self) -> Image:
        return self.render(self.bounds).convert("RGB")


@dataclass(frozen=True, slots=True)
class TextObject:
    """One instruction of the page that draws text, in one font and colour."""

    handle: Any
    font: str
    size: float
    upright: bool


class Characters:
    """The text of one page, in which the index of a character is also PDFium's index for it."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._raw = self._page.raw
        self._count: int = self._page.count_chars()
        self.frame = Frame(page, self._quarter_turns())
        if self.frame.turned_page:  # PDFium orders the text by the way that the page is turned.
            self._page = page.get_textpage()
            self._raw, self._count = self._page.raw, self._page.count_chars()
        self._rect, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._objects: dict[int, TextObject] = {}  # By the address of the handle.
        self.text = RIGHT_TO_LEFT.sub(self._with_ligatures_in_order, self._with_lost_marked(self._all_text()))

    def runs(self) -> list[Run]:
        runs = [run for line in _LINE.finditer(self.text) for run in self._runs_between(*line.span())]
        wide = (run for run in runs if run.right - run.left > _WIDE_CHARACTER * run.size * len(run.text))
        if any(len(self._split_at_gaps(run)) > 1 for run in wide):
            return [piece for run in runs for piece in self._split_at_gaps(run)]
        return runs

    def object_of(self, run: Run) -> TextObject:
        return self._object_at(run.start)

    def words(self, run: Run) -> list[Run]:
        words = _WORD.finditer(run.text)
        return [self._part(run, run.start + word.start(), run.start + word.end()) for word in words]

    def split_at(self, run: Run, edges: Iterable[float]) -> list[Run]:
        """Cut a run where it crosses these x positions."""
        margin = 0.15 * run.size
        inside = [x for x in edges if run.left + margin < x < run.right - margin]
        if not inside or run.start < 0 or not run.upright:
            return [run]
        return self._split_by(run, lambda box: sum(x < box.centre[0] for x in inside))

    def _split_by(self, run: Run, key: Callable[[Box], int]) -> list[Run]:
        indexes = (index for index, char in enumerate(run.text, run.start) if not char.isspace())
        groups = (list(group) for _key, group in groupby(indexes, lambda index: key(self._box(index))))
        return [self._part(run, group[0], group[-1] + 1) for group in groups]

    def _split_at_gaps(self, run: Run) -> list[Run]:
        """Some programs draw a whole row of a table with one instruction."""
        if not run.upright or " " not in run.text.rstrip():
            return [run]
        first, *others = self.words(run)
        pieces = [first]
        for word in others:
            last = pieces[-1]
            if last.gap_to(word) >= COLUMN_GAP:
                pieces.append(word)
            else:
                last.text = self.text[last.start : word.start] + word.text
                last.left, last.right = min(last.left, word.left), max(last.right, word.right)
        return pieces if len(pieces) > 1 else [run]

    def _runs_between(self, start: int, end: int) -> Iterator[Run]:
        while start < end:
            drawn = self._object_at(start)
            stop = self._end_of(drawn, start, end)
            run = self._run(start, stop, self._baseline(start), drawn)
            run.may_end_cell = run.text.endswith(" ") and not self._is_drawn(start + len(run.text) - 1)
            yield run
            start = stop
            while start < end and self.text[start].isspace():
                start += 1

    def _end_of(self, drawn: TextObject, start: int, end: int) -> int:
        """Where the object's characters end on this line, found by bisection."""
        inside, outside, probe = start, end, end - 1
        while outside - inside > 1:
            index = probe
            while self.text[index].isspace():  # PDFium makes up spaces, which belong to no object.
                index -= 1
            if index <= inside or self._object_at(index) is drawn:
                inside = probe
            else:
                outside = index
            probe = (inside + outside) // 2
        return start + len(self.text[start:outside].rstrip())

    def _part(self, run: Run, start: int, end: int) -> Run:
        part = self._run(start, end, run.baseline, run)
        part.may_end_cell = run.may_end_cell and end + 1 == run.start + len(run.text)
        return part

    def _run(self, start: int, end: int, baseline: float, like: TextObject | Run) -> Run:
        """These characters, with the space that follows them."""
        first = self._box(start)
        last = self._box(end - 1) if end - start > 1 else first
        text = self.text[start : end + 1 if self.text.startswith(" ", end) else end]
        left, right = min(first.left, last.left), max(first.right, last.right)
        return Run(text, left, right, baseline, like.size, start, like.upright)

    def _box(self, index: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._raw, index, rect)
        return self.frame.box(rect.left, rect.bottom, rect.right, rect.top)

    def _baseline(self, index: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._raw, index, x, y)
        return self.frame.point(x.value, y.value)[1]

    def _object_at(self, index: int) -> TextObject:
        handle = raw.FPDFText_GetTextObject(self._raw, index)
        address = address_of(handle)
        if address not in self._objects:
            matrix = self._matrix
            raw.FPDFText_GetMatrix(self._raw, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(self._raw, index)) * math.hypot(matrix.c, matrix.d)
            along, across = self.frame.point(matrix.a, matrix.b)
            upright = abs(across) < 0.1 * along
            name = create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(handle), name, len(name))
            font = name.value.decode(errors="replace")
            self._objects[address] = TextObject(handle, font, max(size, 0.01), upright)
        return self._objects[address]

    def _quarter_turns(self) -> int | None:
        """The direction in which most of the text runs, or None if there is no text."""
        sample = range(0, self._count, self._count // 9 + 1)
        angles = (raw.FPDFText_GetCharAngle(self._raw, index) for index in sample if self._is_drawn(index))
        turns = Counter(round(-angle / (math.pi / 2)) % 4 for angle in angles)
        return turns.most_common(1)[0][0] if turns else None

    def _is_drawn(self, index: int) -> bool:
        return not raw.FPDFText_IsGenerated(self._raw, index)

    def _with_lost_marked(self, text: str) -> str:
        """Where a font has no map to Unicode, PDFium gives the number of each glyph as if it were a character."""
        sample = {*map(text.index, set(text)), *(line.start() for line in _LINE.finditer(text))}
        unmapped = []
        if any(raw.FPDFText_HasUnicodeMapError(self._raw, index) for index in sample):
            unmapped = [i for i in range(len(text)) if raw.FPDFText_HasUnicodeMapError(self._raw, i)]
        # Old TeX fonts have no map either, but number their letters as ASCII does.
        if sum("a" <= text[index] <= "z" for index in unmapped) > max(20, 0.6 * len(unmapped)):
            unmapped = [index for index in unmapped if not " " <= text[index] <= "z"]
        oddities = Counter(self._object_at(found.start()).font for found in _GIBBERISH.finditer(text))
        if fonts := {font for font, count in oddities.items() if count > 2}:
            letters = (index for index, char in enumerate(text) if char.strip())
            unmapped += [index for index in letters if self._object_at(index).font in fonts]
        characters = list(text)
        for index in (*unmapped, *(found.start() for found in _MEANINGLESS.finditer(text))):
            font = self._object_at(index).font
            if not (notation.is_symbol_font(font) or re.search("symbol|awesome", font, re.I)):
                characters[index] = LOST
        return "".join(characters)

    def _with_ligatures_in_order(self, word: re.Match[str]) -> str:
        """PDFium reverses right-to-left text letter by letter, and so also the letters that share one glyph.

        It gets them right only where the font names the glyph by one of Unicode's own ligatures.
        """
        groups = groupby(range(*word.span()), self._box)
        glyphs = ("".join(word.string[index] for index in indexes) for _box, indexes in groups)
        return "".join(
            glyph if glyph in _LIGATURES and glyph[::-1] not in _LIGATURES else glyph[::-1]
            for glyph in glyphs
        )

    def _all_text(self) -> str:
        buffer = create_string_buffer(4 * self._count + 2)
        written = raw.FPDFText_GetText(self._raw, 0, self._count, cast(buffer, POINTER(c_ushort)))
        text = buffer.raw[: 2 * max(written - 1, 0)].decode("utf-16-le", "surrogatepass")
        if len(text) == self._count == written - 1:
            return text
        # PDFium left out characters that it could not map, or some take two places. Ask for each one.
        codes = (raw.FPDFText_GetUnicode(self._raw, index) for index in range(self._count))
        return "".join(_LINE_END_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)


def address_of(handle: Any) -> int:
    """What identifies a PDFium object. Two handles to the same object do not compare equal."""
    return addressof(handle.contents) if handle else 0
