"""Hand a file to the reader that takes it, read it as plain text, or say why neither is possible."""

import re
from dataclasses import replace

from bot.documents.embedded import holds_pictures, pictures_inside
from bot.documents.file import File
from bot.documents.model import MAX_BYTES, TOO_LARGE, Extract, Hints, Unreadable
from bot.documents.notices import CannotRead, Reason
from bot.documents.registry import Clue, file_reader_for

# Formats that people attach by mistake. These apply only to a file that no reader takes by its signature.
_REFUSED: dict[Reason, bytes] = {
    "image": (
        rb"II\*\x00|MM\x00\*|BM....\x00{4}|....ftyp(?:mif|avi[fs])"
        rb"|(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)?(?:<!DOCTYPE svg|<svg\s)"
    ),
    "archive": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \x00]{1,2}[0\x00]",
}


def is_plain_text(data: bytes, hints: Hints) -> bool:
    """Whether `extract` can do without a parser."""
    file = File(data, hints)
    return not (file.is_zip or hints.pictures_only) and file_reader_for(file, *Clue) is None


def extract(data: bytes, hints: Hints) -> Extract:
    file = File(data, hints)
    try:
        found = _read(file)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # A damaged file can make a parser raise nearly anything.
        raise Unreadable(CannotRead(reason="damaged_office" if file.is_zip else "damaged")) from error
    if not found.text.strip():
        raise Unreadable(CannotRead(reason="empty"))
    if len(found.text) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    return replace(found, holds_pictures=True) if holds_pictures(file, found) else found


def _read(file: File) -> Extract:
    if file.hints.pictures_only:
        return pictures_inside(file)
    if reader := file_reader_for(file, Clue.SIGNATURE):
        return reader.read(file)
    if reason := _refusal(file):
        raise Unreadable(CannotRead(reason=reason))
    reader = file_reader_for(file, Clue.MARKUP, Clue.NAME)
    return reader.read(file) if reader else file.decode()


def _refusal(file: File) -> Reason | None:
    if file.is_ole:
        return "encrypted" if "EncryptedPackage".encode("utf-16-le") in file.data else "old_office"
    if file.is_zip:
        is_document = {"mimetype", "xl/workbook.bin", "Index/Document.iwa"} & set(file.members)
        return "other_format" if is_document else "archive"
    return next((reason for reason, start in _REFUSED.items() if re.match(start, file.data, re.S)), None)
