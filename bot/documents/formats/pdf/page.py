"""Reads one page of a PDF as a person sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import pypdfium2 as pdfium

from bot.documents import notation
from bot.documents.formats.pdf import figures
from bot.documents.formats.pdf.annotations import Annotations, Comment, annotations_of
from bot.documents.formats.pdf.characters import Characters
from bot.documents.formats.pdf.frame import Frame
from bot.documents.formats.pdf.graphics import graphics_of
from bot.documents.formats.pdf.visibility import Visibility
from bot.documents.layout.page import page_text
from bot.documents.layout.runs import Box, Run, place_for

# A scanner app stamps its name or a page number on each picture. That does not make it a page of text.
STAMP_CHARS = 40
MAX_GARBLED_SHARE = 0.2
_SCAN_SHARE = 0.5  # The share of a page that a picture must cover to be a scan of it.
_MARGIN_SHARE = 0.1
_USUAL_SIZE = 10  # In points.

_GARBLED = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_PRIVATE_USE = re.compile(r"[\ue000-\uf8ff]")
_is_symbol_font = cache(notation.is_symbol_font)
_FONT_AWESOME = str.maketrans("\uf00c\uf058\uf14a\uf046\uf00d\uf057\uf096", "✓✓☑☑✗✗☐")

# A "scan" has no usable text of its own. A "recognised scan" carries the text that a scanner found in it.
Kind = Literal["text", "scan", "recognised scan"]


@dataclass(frozen=True)
class Page:
    """What one page holds."""

    text: str
    extras: str  # Its comments and form fields.
    kind: Kind
    pictures: list[Box]
    drawings: list[Box]
    has_hidden_text: bool
    attached_files: int


def read_page(page: pdfium.PdfPage) -> Page:
    characters = Characters(page)
    bounds = characters.frame.bounds
    graphics = graphics_of(page, characters.frame)
    annotations = annotations_of(page, characters.frame)
    runs, hidden = Visibility(characters, graphics, annotations.covers).sort(characters.runs())

    pictures = figures.pictures(graphics, bounds)
    drawing = figures.drawing(graphics, runs, bounds)
    is_covered = sum(picture.area for picture in pictures) > _SCAN_SHARE * bounds.area
    kind: Kind = "text"
    if (pictures or drawing) and _is_only_a_stamp(runs, bounds, is_covered):
        layer = [run for run in hidden if any(picture.overlaps(run.box) for picture in pictures)]
        if is_covered and sum(len(run.text) for run in layer) >= STAMP_CHARS:
            kind = "recognised scan"
            hidden = [run for run in hidden if not any(box.overlaps(run.box) for box in pictures)]
            runs += [run for run in layer if not any(box.overlaps(run.box) for box in annotations.covers)]
        elif is_covered or not runs:
            kind = "scan"

    runs = _with_marks(runs, characters, graphics.rules, annotations)
    comments = [_comment(comment, runs, characters) for comment in annotations.comments]
    inserts = [(field.box, field.value) for field in annotations.fields]
    if kind == "text":
        inserts += figures.icons(
            graphics, runs, [*(box for box, _value in inserts), *filter(None, [drawing])]
        )
    for box, text in inserts:
        runs = _with_inserted(runs, characters, box, text)
    text = page_text([_as_drawn(run, characters) for run in runs], graphics.rules)
    # A font with no map back to Unicode yields noise, which must not pass for the page's words.
    if len(_GARBLED.findall(text)) > len(text) * MAX_GARBLED_SHARE:
        kind, text = "scan", ""

    listed = [f"{field.name}: {field.value}" for field in annotations.fields]
    return Page(
        _cleaned(text),
        _cleaned("\n".join([*comments, *(["[Form fields]", *listed] if listed else [])])),
        kind,
        pictures,
        [*([drawing] if drawing else []), *(box.within(bounds) for box in annotations.drawings)],
        bool(hidden) or annotations.has_hidden_text,
        annotations.attached_files,
    )


def frame_of(page: pdfium.PdfPage) -> Frame:
    """The frame in which `read_page` gives its boxes."""
    return Characters(page).frame


def _is_only_a_stamp(runs: Sequence[Run], bounds: Box, is_covered: bool) -> bool:
    margin = _MARGIN_SHARE * bounds.height if is_covered else 0
    body = (run for run in runs if bounds.bottom + margin < run.baseline < bounds.top - margin)
    return sum(len(run.text) for run in body) < STAMP_CHARS


def _with_marks(
    runs: list[Run], characters: Characters, rules: Sequence[Box], annotations: Annotations
) -> list[Run]:
    """Mark what is struck out or linked. Runs are split where a mark starts or ends, and at a table's rules."""
    if not (rules or annotations.links or annotations.struck):
        return runs
    marked = []
    for run in runs:
        low, middle, high = (run.baseline + share * run.size for share in (0.12, 0.3, 0.55))
        crossing = [rule for rule in rules if rule.bottom < high and low < rule.top]
        dividers = [rule.centre[0] for rule in crossing if rule.height > max(rule.width, run.size)]
        struck = [rule for rule in crossing if low < rule.centre[1] < high and _strikes(rule, run, runs)]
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
    if rule.height > rule.width or rule.right < run.left or run.right < rule.left:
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
        run.text = _PRIVATE_USE.sub(notation.UNKNOWN_SYMBOL, run.text.translate(_FONT_AWESOME))
    elif "symbol" in font.lower():  # PDFium knows this font, and leaves only Office's private codes.
        run.text = _PRIVATE_USE.sub(lambda code: notation.symbols(code[0], "Symbol"), run.text)
    elif _is_symbol_font(font):
        run.text = notation.symbols(run.text, font)
    return run


def _cleaned(text: str) -> str:
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _GARBLED.sub("\ufffd", joined.replace("\ufffe", "-"))
