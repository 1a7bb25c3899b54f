"""Tell a source's format from its content, and hand it to that format's reader.

Each reader is imported when it is needed, so that a process loads one parser at most.
"""

import re
from pathlib import PurePosixPath

from bot.sources.charsets import decode, peek
from bot.sources.reading import MAX_BYTES, TOO_LARGE, Extract, Hints, Unreadable, join_notes

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# A PDF may follow a little junk, but a text that merely mentions the signature is not one.
_PDF = re.compile(rb"%PDF-|.{1,1024}?%PDF-\d\.\d\s{1,4}(?:%[\x80-\xff]|\d+ 0 obj)", re.S)

_REFUSED = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}|....ftyp(?:hei|mif|avif)"
    rb"|(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)?(?:<!DOCTYPE svg|<svg\s)": (
        "It is an image, and only text can be read."
    ),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \x00]{1,2}[0\x00]": (
        "It is an archive, so unpack it and upload the files that matter."
    ),
    rb"\{\\rtf": "It is in Rich Text Format, so save it as .docx or PDF and upload that.",
}

_PAGE_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|meta|title)[\s>]",
    re.I | re.S,
)
_TAG = re.compile(r"<[a-z][a-z0-9]*[\s/>]", re.I)
_PASSWORD_FIELD = re.compile(r"<input\s[^>]*type=[\"']?password", re.I)
# Spreadsheet and document "exports" are often HTML under another name.
_PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".xls", ".doc"}
_PAGE_TYPES = {"text/html", "application/xhtml+xml"}


def is_plain_text(data: bytes, hints: Hints) -> bool:
    """Whether `extract` can do without a parser."""
    return not (data.startswith(_ZIP) or _PDF.match(data) or _is_page(data, hints))


def extract(data: bytes, hints: Hints) -> Extract:
    found = _read(data, hints)
    if not found.text.strip():
        raise Unreadable("It is empty.")
    if len(found.text) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    return found


def _read(data: bytes, hints: Hints) -> Extract:
    if data.startswith(_ZIP):
        from bot.sources.office import read_office

        return read_office(data)
    if _PDF.match(data):
        from bot.sources.pdf import read_pdf

        return read_pdf(data)
    _refuse_known_binary(data)
    is_page = _is_page(data, hints)
    decoded = decode(data, hints.charset)
    if not is_page:
        return decoded
    from bot.sources.page import read_page

    page = read_page(decoded.text, hints.host)
    return Extract(page.text, join_notes(page.note, decoded.note), page.title)


def _refuse_known_binary(data: bytes) -> None:
    if data.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable("It is encrypted, so save a copy without the password and upload that.")
    if data.startswith(_OLE):
        raise Unreadable("It is in an old Office format, so save it as .docx, .xlsx or PDF and upload that.")
    for signature, reason in _REFUSED.items():
        if re.match(signature, data, re.S):
            raise Unreadable(reason)


def _is_page(data: bytes, hints: Hints) -> bool:
    start = peek(data)
    if _PAGE_START.match(start):
        return True
    if start.lstrip().startswith("<form") and _PASSWORD_FIELD.search(start):
        return True
    claimed = hints.media_type in _PAGE_TYPES or PurePosixPath(hints.name).suffix.lower() in _PAGE_SUFFIXES
    return claimed and bool(_TAG.search(start))
