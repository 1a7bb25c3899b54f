"""PowerPoint slides."""

from bot.sources.file import File
from bot.sources.reading import Extract
from bot.sources.registry import FileReader


def _read(file: File) -> Extract:
    from bot.sources.formats.slides.deck import read_deck

    return read_deck(file.archive())


READER = FileReader(lambda file: "ppt/presentation.xml" in file.members, _read)
