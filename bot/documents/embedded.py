"""Which documents have pictures that can be taken out, and taking them out."""

from bot.documents.file import File
from bot.documents.formats import pdf
from bot.documents.model import Extract, Unreadable
from bot.documents.notices import NoPicturesInside, NotSent


def holds_pictures(file: File, found: Extract) -> bool:
    """Whether reading this file left out pictures that `pictures_inside` could give."""
    left_out = any(isinstance(note, NotSent) and note.part == "picture" for note in found.notes)
    return left_out and not file.hints.pictures_only and _can_give_pictures(file)


def _can_give_pictures(file: File) -> bool:
    """Whether this is a PDF, a Word document or a slide deck."""
    return pdf.READER.takes(file) or any(
        name.startswith(("word/document", "ppt/presentation.xml")) for name in file.members
    )


def pictures_inside(file: File) -> Extract:
    from bot.documents.office_pictures import office_pictures
    from bot.documents.pdf.document import pdf_pictures
    from bot.documents.pictures import read_embedded

    if not _can_give_pictures(file):
        raise Unreadable(NoPicturesInside())
    if file.is_zip:
        return read_embedded(office_pictures(file.archive()))
    with pdf_pictures(file.data) as embedded:
        return read_embedded(embedded)
