"""PowerPoint slides."""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader


def _read(file: File) -> Extract:
    from bot.documents.formats.slides.deck import read_deck

    return read_deck(file.archive())


READER = FileReader(lambda file: "ppt/presentation.xml" in file.members, _read)
