"""OpenDocument text, slides and drawings, as LibreOffice saves them."""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader


def _read(file: File) -> Extract:
    from bot.documents.formats.opendocument.document import read_opendocument

    return read_opendocument(file.archive())


READER = FileReader(lambda file: file.opendocument_type in {"text", "presentation", "graphics"}, _read)
