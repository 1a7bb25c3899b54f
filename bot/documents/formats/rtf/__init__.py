"""Rich Text Format, under any name: many a .doc file is RTF."""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader


def _read(file: File) -> Extract:
    from bot.documents.formats.rtf.document import read_rtf

    return read_rtf(file.data)


READER = FileReader(lambda file: file.data[:32].lstrip(b"\xef\xbb\xbf \r\n").startswith(rb"{\rtf"), _read)
