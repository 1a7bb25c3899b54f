"""Web pages."""

import re
from dataclasses import replace

from bot.documents.file import File, decode
from bot.documents.model import Extract
from bot.documents.registry import Clue, FileReader

_PAGE_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|meta|title)[\s>]",
    re.I | re.S,
)
_TAG = re.compile(r"<[a-z][a-z0-9]*[\s/>]", re.I)
_PASSWORD_FIELD = re.compile(r"<input\s[^>]*type=[\"']?password", re.I)
# Spreadsheet and document "exports" are often HTML under another name.
_PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".xls", ".doc"}
_PAGE_TYPES = {"text/html", "application/xhtml+xml"}


def _takes(file: File) -> bool:
    if _PAGE_START.match(file.head):
        return True
    if file.head.lstrip().startswith("<form") and _PASSWORD_FIELD.search(file.head):
        return True
    claimed = file.hints.media_type in _PAGE_TYPES or file.suffix in _PAGE_SUFFIXES
    return claimed and bool(_TAG.search(file.head))


def _read(file: File) -> Extract:
    from bot.documents.formats.page.content import declared_charset, read_page

    decoded = decode(file.data, file.hints.charset or declared_charset(file.head))
    page = read_page(decoded.text, file.hints.host)
    return replace(page, notes=page.notes + decoded.notes)


READER = FileReader(_takes, _read, Clue.MARKUP)
