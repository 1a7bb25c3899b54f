"""Reads a whole PDF: its pages of text, its scanned pages, and on request its pictures."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from bot.core.notice import Notice
from bot.documents import notices, ocr
from bot.documents.file import File
from bot.documents.model import Embedded, Extract, Unreadable
from bot.documents.pdf.characters import LOST, Characters
from bot.documents.pdf.page import SCAN_SCALE, STAMP_CHARS, Page, Recogniser, read_page
from bot.documents.phrases import Box

MAX_SCANNED_PAGES = 30
_LOGO_HEIGHT = 80  # In points.
_ILLEGIBLE = "[illegible]"
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


def read(file: File) -> Extract:
    with _opened(file.data) as pdf:
        pages = [_page(pdf, index) for index in range(len(pdf))]
        obstacle = _recognise(pdf, pages, file.hints.language)
        attached = pdf.count_attachments() + sum(page.attached_files for page in pages)

    parts = [_written(number, page) for number, page in enumerate(pages, 1)]
    blank = sum(map(_lacks_text, pages))
    if blank == len(pages) or not any(parts):
        raise Unreadable(obstacle or notices.CannotRead(reason="scan"))

    notes: list[Notice] = [notices.PagesWithoutText(count=blank, pages=len(pages))] if blank else []
    if lost := sum(page.text.count(LOST) for page in pages):
        notes.append(notices.CharactersLost(count=lost))
    if obstacle:
        notes.append(obstacle)
    if count := sum(bool(page.scanned) or page.kind == "recognised" for page in pages):
        notes.append(notices.PagesRecognised(count=count, pages=len(pages)))
    if any(page.has_hidden_text for page in pages):
        notes.append(notices.HiddenText())
    if count := len(_figures(pages)):
        notes.append(notices.NotSent(part="picture", count=count))
    if attached:
        notes.append(notices.LeftOut(part="attached file", count=attached))
    hidden_chars = sum(page.hidden_chars for page in pages)
    return Extract("\n\n".join(filter(None, parts)), tuple(notes), left_out_chars=hidden_chars)


def pictures(file: File) -> list[Embedded]:
    """The pictures and drawings. Each is drawn from its page, so what is cropped or covered stays unseen."""
    with _opened(file.data) as pdf:
        pages = [_page(pdf, index) for index in range(len(pdf))]
        _recognise(pdf, pages, file.hints.language, with_scans=False)
    return [Embedded(f"page {at + 1}", partial(_load, file.data, at, area)) for at, area in _figures(pages)]


def _load(data: bytes, index: int, area: Box) -> Image:
    with _opened(data) as pdf:
        return _render(pdf, index, area)


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        # A PDF that only restricts printing or editing opens without a password, as in any viewer.
        with closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            yield pdf
    except pdfium.PdfiumError as error:
        reason: notices.Reason = "encrypted_pdf" if error.err_code in _LOCKED else "damaged_pdf"
        raise Unreadable(notices.CannotRead(reason=reason)) from None


def _page(pdf: pdfium.PdfDocument, index: int, recognise: Recogniser | None = None) -> Page:
    with closing(pdf[index]) as page:
        return read_page(page, recognise)


def _recognise(
    pdf: pdfium.PdfDocument, pages: list[Page], language: str, *, with_scans: bool = True
) -> Notice | None:
    """Give the scanned pages their text, and say what kept any text from being read.

    Each page with text that could not be decoded is read again, and replaced in `pages`.
    """
    scans = [index for index, page in enumerate(pages) if page.kind == "scan" and with_scans]
    undecoded = [index for index, page in enumerate(pages) if page.kind != "scan" and LOST in page.text]
    if len(scans) > MAX_SCANNED_PAGES:
        return notices.TooManyScannedPages(count=len(scans), limit=MAX_SCANNED_PAGES)
    is_poor = False
    try:
        for index in undecoded[: MAX_SCANNED_PAGES - len(scans)]:
            pages[index] = _page(pdf, index, partial(ocr.recognise_lines, language=language))
            is_poor |= pages[index].text.count(LOST) > STAMP_CHARS
        for index in scans:
            found = ocr.recognise(_render(pdf, index), language)
            if found.is_poor:
                is_poor, pages[index].scanned = True, _without_guesses(found)
            # A scan that shows nothing but the page's own stamp has given no text.
            elif len(text := found.text) > 1.2 * len(pages[index].text):
                pages[index].scanned = text
        return notices.PoorlyRecognised(package=ocr.missing_package(language)) if is_poor else None
    except ocr.RecognitionFailed as failure:
        return notices.CannotRecognise(installed=failure.installed)


def _without_guesses(found: ocr.Recognised) -> str:
    for word in found.illegible:
        word.text = LOST
    return re.sub(f"{LOST}(?:\\s*{LOST})*", _ILLEGIBLE, found.text)


def _render(pdf: pdfium.PdfDocument, index: int, area: Box | None = None) -> Image:
    with closing(pdf[index]) as page:
        frame = Characters(page).frame
        return frame.render(area or frame.bounds, SCAN_SCALE, ocr.MAX_PIXELS).convert("RGB")


def _figures(pages: list[Page]) -> list[tuple[int, Box]]:
    """Each picture and drawing, with the index of its page. A logo that most pages repeat counts once."""
    found = [(index, area) for index, page in enumerate(pages) for area in page.figures]
    repeats = Counter(area for _index, area in found if area.height < _LOGO_HEIGHT)
    first = {area: index for index, area in reversed(found)}
    return [(index, area) for index, area in found if repeats[area] <= len(pages) / 2 or first[area] == index]


def _written(number: int, page: Page) -> str:
    exact, marked = f"[Page {number}]", f"[Page {number}, {ocr.MARK}]"
    own = "\n".join(filter(None, (page.text, page.extras)))
    parts = [(marked if page.kind == "recognised" else exact, own), (marked, page.scanned)]
    return "\n".join(f"{heading}\n{text}" for heading, text in parts if text)


def _lacks_text(page: Page) -> bool:
    if page.kind == "scan":
        return not page.scanned and len(page.text) < STAMP_CHARS
    return not (page.text or page.extras or page.has_hidden_text)
