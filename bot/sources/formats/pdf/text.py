"""The text layer of a PDF. Nothing here reads pictures of text."""

import io
import re

from pypdf import PageObject, PasswordType, PdfReader, apply_configuration
from pypdf.errors import LimitReachedError

from bot.core.notices import Notice
from bot.core.notices.sources import LeftOut, PagesWithoutText
from bot.core.notices.unreadable import CannotRead
from bot.sources.reading import MAX_BYTES, TOO_LARGE, Extract, Unreadable

# A scanner app stamps its name or a page number on each picture; that does not make it a page of text.
STAMP_CHARS = 40
MAX_GARBLED_SHARE = 0.2

_GARBLED = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_STREAM_LIMITS = (
    "array_based_stream_maximum_output_length",
    "brotli_maximum_output_length",
    "lzw_maximum_output_length",
    "run_length_maximum_output_length",
    "zlib_maximum_output_length",
)


def read_pdf(data: bytes) -> Extract:
    try:
        with apply_configuration(None, **dict.fromkeys(_STREAM_LIMITS, MAX_BYTES)):
            return _read(PdfReader(io.BytesIO(data)))
    except (Unreadable, MemoryError):
        raise
    except LimitReachedError:
        raise Unreadable(TOO_LARGE) from None
    except Exception:  # A broken file can make pypdf raise nearly anything.
        raise Unreadable(CannotRead(reason="damaged_pdf")) from None


def _read(pdf: PdfReader) -> Extract:
    # A PDF that only restricts printing or editing opens with the empty password, as in any viewer.
    if pdf.is_encrypted and pdf.decrypt("") == PasswordType.NOT_DECRYPTED:
        raise Unreadable(CannotRead(reason="encrypted_pdf"))
    _check_size(pdf)
    texts = [_page_text(page) for page in pdf.pages]
    blank = sum(_lacks_text(page, text) for page, text in zip(pdf.pages, texts, strict=True))
    if blank == len(texts):
        raise Unreadable(CannotRead(reason="scan"))
    parts = [f"[Page {number}]\n{text}" for number, text in enumerate(texts, 1) if text]
    notes: list[Notice] = [PagesWithoutText(count=blank, pages=len(texts))] if blank else []
    if attached := len(pdf.attachments):
        notes.append(LeftOut(part="attached file", count=attached))
    return Extract("\n\n".join(parts + _form_fields(pdf)), tuple(notes))


def _check_size(pdf: PdfReader) -> None:
    """pypdf limits each stream, but many small ones add up. Unpacking is quick beside parsing them."""
    size = 0
    for page in pdf.pages:
        contents = page.get_contents()
        size += 0 if contents is None else len(contents.get_data())
        if size > MAX_BYTES:
            raise Unreadable(TOO_LARGE)


def _page_text(page: PageObject) -> str:
    text = page.extract_text().strip()
    # A font with no map back to Unicode yields noise, which must not pass for the page's words.
    if len(_GARBLED.findall(text)) > len(text) * MAX_GARBLED_SHARE:
        return ""
    return _GARBLED.sub("\ufffd", text)


def _lacks_text(page: PageObject, text: str) -> bool:
    return not text or (len(text) < STAMP_CHARS and len(page.images) > 0)


def _form_fields(pdf: PdfReader) -> list[str]:
    """What someone typed into a form is kept apart from the pages."""
    values = {name: field.value for name, field in (pdf.get_fields() or {}).items()}
    lines = [
        f"{name}: {value.lstrip('/')}" for name, value in values.items() if isinstance(value, str) and value
    ]
    return ["\n".join(["[Form fields]", *lines])] if lines else []
