"""PDF files."""

import re

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader

# A PDF may follow a little junk, but a text that merely mentions the signature is not one.
_PDF = re.compile(rb"%PDF-|.{1,1024}?%PDF-\d\.\d\s{1,4}(?:%[\x80-\xff]|\d+ 0 obj)", re.S)


def _takes(file: File) -> bool:
    return not file.is_zip and bool(_PDF.match(file.data))


def _read(file: File) -> Extract:
    from bot.documents.pdf.document import read

    return read(file)


READER = FileReader(_takes, _read)
