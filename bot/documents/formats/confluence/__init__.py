"""Confluence's storage format, which is XHTML with tags of its own. Only the Confluence connector sends it."""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader

MEDIA_TYPE = "application/vnd.roundtable.confluence-storage"


def _read(file: File) -> Extract:
    from bot.documents.formats.confluence.storage import read_storage

    return read_storage(file.decode().text)


READER = FileReader(lambda file: file.hints.media_type == MEDIA_TYPE, _read)
