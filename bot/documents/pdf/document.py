"""Reads a whole PDF: its pages of text, its scanned pages, and on request its pictures."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from bot.core.notice import Notice
from bot.documents import ocr
from bot.documents.file import File
from bot.documents.layout import Box
from bot.documents.model import Embedded, Extract, Unreadable
from bot.documents.notices import (
    CannotRead,
    CannotRecognise,
    HiddenText,
    LeftOut,
    NotSent,
    PagesRecognised,
    PagesWithoutText,
    Reason,
    TooManyScannedPages,
)
from bot.documents.pdf.page import STAMP_CHARS, Page, frame_of, read_page

MAX_SCANNED_PAGES = 30
_LOGO_HEIGHT = 80  # In points.
_SCAN_SCALE = 300 / 72  # Tesseract reads best at 300 dots to the inch.
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


def read(file: File) -> Extract:
    with _opened(file.data) as pdf:
        pages = _pages(pdf)
        recognised, obstacle = _recognise(pdf, pages)
        attached = pdf.count_attachments() + sum(page.attached_files for page in pages)

    parts = [_written(index + 1, page, recognised.get(index)) for index, page in enumerate(pages)]
    blank = sum(not recognised.get(index) and _lacks_text(page) for index, page in enumerate(pages))
    if blank == len(pages) or not any(parts):
        raise Unreadable(obstacle or CannotRead(reason="scan"))

    notes: list[Notice] = []
    if blank:
        notes += [PagesWithoutText(count=blank, pages=len(pages)), *([obstacle] if obstacle else [])]
    if count := sum(map(bool, recognised.values())) + sum(p.kind == "recognised scan" for p in pages):
        notes.append(PagesRecognised(count=count, pages=len(pages)))
    if any(page.has_hidden_text for page in pages):
        notes.append(HiddenText())
    if count := len(_figures(pages)):
        notes.append(NotSent(part="picture", count=count))
    if attached:
        notes.append(LeftOut(part="attached file", count=attached))
    return Extract("\n\n".join(filter(None, parts)), tuple(notes))


@contextmanager
def pdf_pictures(data: bytes) -> Iterator[list[Embedded]]:
    """The pictures and drawings. Each is drawn from its page, so what is cropped or covered stays unseen."""
    with _opened(data) as pdf:
        yield [
            Embedded(f"page {index + 1}", partial(_render, pdf, index, area))
            for index, area in _figures(_pages(pdf))
        ]


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        # A PDF that only restricts printing or editing opens without a password, as in any viewer.
        with closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            yield pdf
    except pdfium.PdfiumError as error:
        reason: Reason = "encrypted_pdf" if error.err_code in _LOCKED else "damaged_pdf"
        raise Unreadable(CannotRead(reason=reason)) from None


def _pages(pdf: pdfium.PdfDocument) -> list[Page]:
    pages = []
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(read_page(page))
    return pages


def _recognise(pdf: pdfium.PdfDocument, pages: list[Page]) -> tuple[dict[int, str], Notice | None]:
    """The text of the scanned pages by their index, and what kept any of them from being read."""
    scans = [index for index, page in enumerate(pages) if page.kind == "scan"]
    if len(scans) > MAX_SCANNED_PAGES:
        return {}, TooManyScannedPages(count=len(scans), limit=MAX_SCANNED_PAGES)
    texts: dict[int, str] = {}
    try:
        for index in scans:
            text = ocr.recognise(_render(pdf, index))
            # A scan that shows nothing but the page's own stamp has given no text.
            texts[index] = text if len(text) > 1.2 * len(pages[index].text) else ""
    except ocr.RecognitionFailed as failure:
        return texts, CannotRecognise(installed=failure.installed)
    return texts, None


def _render(pdf: pdfium.PdfDocument, index: int, area: Box | None = None) -> Image:
    with closing(pdf[index]) as page:
        frame = frame_of(page)
        return frame.render(area or frame.bounds, _SCAN_SCALE, ocr.MAX_PIXELS).convert("RGB")


def _figures(pages: list[Page]) -> list[tuple[int, Box]]:
    """Each picture and drawing, with the index of its page. A logo that most pages repeat counts once."""
    found = [(index, area) for index, page in enumerate(pages) for area in (*page.pictures, *page.drawings)]
    repeats = Counter(area for _index, area in found if area.height < _LOGO_HEIGHT)
    first = {area: index for index, area in reversed(found)}
    return [(index, area) for index, area in found if repeats[area] <= len(pages) / 2 or first[area] == index]


def _written(number: int, page: Page, recognised: str | None) -> str:
    exact, marked = f"[Page {number}]", f"[Page {number}, {ocr.MARK}]"
    own = "\n".join(filter(None, (page.text, page.extras)))
    parts = [(marked if page.kind == "recognised scan" else exact, own), (marked, recognised)]
    return "\n".join(f"{heading}\n{text}" for heading, text in parts if text)


def _lacks_text(page: Page) -> bool:
    if page.kind == "scan":
        return len(page.text) < STAMP_CHARS
    return not (page.text or page.extras or page.has_hidden_text)
