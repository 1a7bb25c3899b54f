"""Pictures: PNG, JPEG, WebP, GIF and HEIC."""

import re

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader

_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:he[iv][cxms]|m[is]f1(?!.{4,16}avif))", re.S
)


def _read(file: File) -> Extract:
    from bot.documents.pictures.extracts import read_picture

    return read_picture(file.data)


READER = FileReader(lambda file: bool(_SIGNATURE.match(file.data)), _read)
