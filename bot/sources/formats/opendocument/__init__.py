"""OpenDocument text, slides and drawings, as LibreOffice saves them."""

from bot.sources.file import File
from bot.sources.reading import Extract
from bot.sources.registry import FileReader


def _read(file: File) -> Extract:
    from bot.sources.formats.opendocument.document import read_opendocument

    return read_opendocument(file.archive())


READER = FileReader(lambda file: file.opendocument_type in {"text", "presentation", "graphics"}, _read)
