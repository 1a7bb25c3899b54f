"""The way in: tell a file's format, and have it read, or say why it cannot be.

Each format has a module with a function `read(file)`. It is imported only when a file needs it, so that the main
process loads no parser, and a child process only one.
"""

import re
from collections import Counter
from dataclasses import replace
from importlib import import_module

from bot.core.notice import Notice
from bot.documents import model, notices
from bot.documents.file import File
from bot.documents.notices import CannotRead

MIN_TABLE_BYTES = 4096  # A smaller table would gain nothing from a shorter form.
MIN_REGULAR_SHARE = 0.7

_BY_MAIN_PART = {"document": "word", "presentation": "slides", "workbook": "sheets.xlsx"}
_BY_OPENDOCUMENT_TYPE = {
    "text": "opendocument",
    "presentation": "opendocument",
    "graphics": "opendocument",
    "spreadsheet": "sheets.ods",
}
_WITH_PICTURES_INSIDE = {"pdf.document", "word", "slides"}  # These also have a function `pictures(file)`.

# A PDF may follow a little junk, but a text that merely mentions the signature is not one.
_PDF = re.compile(rb"%PDF-|.{1,1024}?%PDF-\d\.\d\s{1,4}(?:%[\x80-\xff]|\d+ 0 obj)", re.S)
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:he[iv][cxms]|m[is]f1(?!.{4,16}avif))", re.S
)
_PAGE_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|meta|title)[\s>]",
    re.I | re.S,
)
_TAG = re.compile(r"<[a-z][a-z0-9]*[\s/>]", re.I)
_PASSWORD_FIELD = re.compile(r"<input\s[^>]*type=[\"']?password", re.I)
# Spreadsheet and document "exports" are often HTML under another name.
_PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".xls", ".doc"}
_PAGE_TYPES = {"text/html", "application/xhtml+xml"}
_MAIL_HEADERS = re.compile(r"\s*+(?:From \S.*\n)?((?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*+)++)")
_NOTEBOOK_START = re.compile(r'\s*\{\s*"(?:cells"\s*:\s*\[|nbformat"\s*:)')
# Formats that people attach by mistake. These apply only to a file that is in none of the binary formats.
_REFUSED: dict[notices.Reason, bytes] = {
    "image": (
        rb"II\*\x00|MM\x00\*|BM....\x00{4}|....ftyp(?:mif|avi[fs])"
        rb"|(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)?(?:<!DOCTYPE svg|<svg\s)"
    ),
    "archive": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \x00]{1,2}[0\x00]",
}


def is_plain_text(data: bytes, hints: model.Hints) -> bool:
    """Whether `extract` can do without a parser."""
    file = File(data, hints)
    return not (file.is_zip or hints.pictures_only or _binary_format(file) or _text_format(file))


def extract(data: bytes, hints: model.Hints) -> model.Extract:
    file = File(data, hints)
    try:
        binary_format = _binary_format(file)
        found = _pictures_inside(file, binary_format) if hints.pictures_only else _read(file, binary_format)
    except (model.Unreadable, MemoryError):
        raise
    except Exception as error:  # A damaged file can make a parser raise nearly anything.
        raise model.Unreadable(CannotRead(reason="damaged_office" if file.is_zip else "damaged")) from error
    if not found.text.strip():
        raise model.Unreadable(_why_empty(found, binary_format))
    if len(found.text) > model.MAX_BYTES:
        raise model.Unreadable(model.TOO_LARGE)
    if found.left_out_chars > len(found.text):
        found = replace(found, notes=(*found.notes, notices.MostlyLeftOut()))
    can_give_pictures = binary_format in _WITH_PICTURES_INSIDE and not hints.pictures_only
    return replace(found, holds_pictures=can_give_pictures and _lacks_pictures(found))


def _lacks_pictures(found: model.Extract) -> bool:
    return any(isinstance(note, notices.NotSent) and note.part == "picture" for note in found.notes)


def _why_empty(found: model.Extract, binary_format: str | None) -> Notice:
    if any(isinstance(note, notices.HiddenCells) and note.part == "row" for note in found.notes):
        return CannotRead(reason="rows_hidden")
    if found.left_out_chars:
        return CannotRead(reason="all_hidden")
    if _lacks_pictures(found):
        return CannotRead(reason="only_pictures") if binary_format == "word" else notices.OnlyPictures()
    return notices.OnlyPartsLeftOut(note=found.notes[0]) if found.notes else CannotRead(reason="empty")


def _read(file: File, binary_format: str | None) -> model.Extract:
    if not binary_format and (reason := _refusal(file)):
        raise model.Unreadable(CannotRead(reason=reason))
    module = binary_format or _text_format(file)
    return import_module(f"bot.documents.{module}").read(file) if module else file.decode()


def _pictures_inside(file: File, binary_format: str | None) -> model.Extract:
    from bot.documents.pictures import read_embedded

    if binary_format not in _WITH_PICTURES_INSIDE:
        raise model.Unreadable(notices.NoPicturesInside())
    return read_embedded(import_module(f"bot.documents.{binary_format}").pictures(file), file.hints.language)


def _binary_format(file: File) -> str | None:
    """The module that reads this file, as told by its first bytes or by the members of a zip file."""
    if file.is_zip:
        opendocument = _BY_OPENDOCUMENT_TYPE.get(file.package.opendocument_type)
        return opendocument or _BY_MAIN_PART.get(file.package.main.root.tag)
    if file.hints.media_type == model.CONFLUENCE_STORAGE:
        return "confluence"
    if _PDF.match(file.data):
        return "pdf.document"
    if _PICTURE.match(file.data):
        return "pictures"
    if file.data[:32].lstrip(b"\xef\xbb\xbf \r\n").startswith(rb"{\rtf"):  # Many a .doc file is RTF.
        return "rtf"
    return "sheets.xls" if _is_xls(file) else None


def _text_format(file: File) -> str | None:
    """The module that reads this text. How it begins counts for more than its name."""
    if file.hints.media_type == model.SLACK_CANVAS:
        return "web_page"
    if _is_mail(file):
        return "mail"
    if _is_notebook(file):
        return "notebook"
    if _is_page(file):
        return "web_page"
    return "sheets.delimited" if _is_table(file) else None


def _refusal(file: File) -> notices.Reason | None:
    if file.is_ole:
        return "encrypted" if "EncryptedPackage".encode("utf-16-le") in file.data else "old_office"
    if file.is_zip:
        of_documents = ("mimetype", "xl/workbook.bin", "Index/Document.iwa")
        return "other_format" if any(name in file.package for name in of_documents) else "archive"
    return next((reason for reason, start in _REFUSED.items() if re.match(start, file.data, re.S)), None)


def _is_xls(file: File) -> bool:
    """A document or a presentation may have a workbook inside it."""
    has_workbook = file.is_ole and _has_stream(file, "Workbook", "WORKBOOK", "workbook", "Book", "BOOK")
    return has_workbook and not _has_stream(file, "WordDocument", "PowerPoint Document")


def _has_stream(file: File, *names: str) -> bool:
    return any(f"{name}\0".encode("utf-16-le") in file.data for name in names)


def _is_mail(file: File) -> bool:
    """A note that merely begins with "From:" and "To:" is left as the text that it is."""
    if not (headers := _MAIL_HEADERS.match(file.head)):
        return False
    names = set(re.findall(r"^([\w-]+):", headers[1].lower(), re.M))
    claimed = file.suffix in {".eml", ".mht", ".mhtml"} or file.hints.media_type == "message/rfc822"
    is_mime = "mime-version" in names and bool({"from", "content-type"} & names)
    is_web_archive = bool(re.search(r"^content-type:\s*multipart/related", headers[1], re.I | re.M))
    return claimed or is_mime or is_web_archive or "received" in names


def _is_notebook(file: File) -> bool:
    is_named_so = file.suffix == ".ipynb" and file.head.lstrip().startswith("{")
    return is_named_so or bool(_NOTEBOOK_START.match(file.head))


def _is_page(file: File) -> bool:
    if _PAGE_START.match(file.head):
        return True
    if file.head.lstrip().startswith("<form") and _PASSWORD_FIELD.search(file.head):
        return True
    claimed = file.hints.media_type in _PAGE_TYPES or file.suffix in _PAGE_SUFFIXES
    return claimed and bool(_TAG.search(file.head))


def _is_table(file: File) -> bool:
    if len(file.data) < MIN_TABLE_BYTES:
        return False
    if file.is_named_as_table:
        return True
    lines = [line for line in file.head.splitlines()[:-1] if line.strip()]
    for delimiter in "\t;,":
        counts = Counter(line.strip().strip(delimiter).count(delimiter) for line in lines)
        if any(count and times >= len(lines) * MIN_REGULAR_SHARE for count, times in counts.items()):
            return True
    return False
