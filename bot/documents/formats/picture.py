"""Pictures: PNG, JPEG, WebP, GIF and HEIC."""

import re

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader

_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:he[iv][cxms]|m[is]f1(?!.{4,16}avif))", re.S
)


def _read(file: File) -> Extract:
    from bot.documents.pictures import read

    return read(file)


READER = FileReader(lambda file: bool(_SIGNATURE.match(file.data)), _read)
