"""Word documents."""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader


def _body_name(file: File) -> str:
    """Word for the web calls its main part document2.xml."""
    return next((name for name in file.members if name.startswith("word/document")), "")


def _read(file: File) -> Extract:
    from bot.documents.formats.word.document import read_word

    return read_word(file.archive(), _body_name(file))


READER = FileReader(lambda file: bool(_body_name(file)), _read)
