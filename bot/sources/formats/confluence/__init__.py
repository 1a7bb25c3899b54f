"""Confluence's storage format, which is XHTML with tags of its own. Only the Confluence connector sends it."""

from bot.sources.file import File
from bot.sources.reading import Extract
from bot.sources.registry import FileReader

MEDIA_TYPE = "application/vnd.roundtable.confluence-storage"


def _read(file: File) -> Extract:
    from bot.sources.formats.confluence.storage import read_storage

    return read_storage(file.decode().text)


READER = FileReader(lambda file: file.hints.media_type == MEDIA_TYPE, _read)
