"""A file as the file readers see it: its bytes, and quick ways to tell its format."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from zipfile import ZipFile

import webencodings

from bot.core.text.decoding import decode_text
from bot.documents.model import MAX_BYTES, TOO_LARGE, Extract, Hints, Unreadable
from bot.documents.notices import CannotRead, CharactersLost, CharsetGuessed

HEAD_BYTES = 8192

_COLOUR_CODE = re.compile(rb"(?:\x1b\(B)?\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


@dataclass(frozen=True)
class File:
    """An upload, a download or an attachment."""

    data: bytes
    hints: Hints

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.hints.name).suffix.lower()

    @property
    def is_zip(self) -> bool:
        return self.data.startswith(_ZIP)

    @property
    def is_ole(self) -> bool:
        """Whether it is in the container of the old Office formats, such as .xls and .doc."""
        return self.data.startswith(_OLE)

    @cached_property
    def head(self) -> str:
        """The start of the file as text, in which to look for markup."""
        decoded = decode_text(self.data[:HEAD_BYTES])
        return decoded.text if decoded else ""

    @cached_property
    def members(self) -> list[str]:
        """The names in a zip file. Any other file has none."""
        return self._archive.namelist() if self.is_zip else []

    @cached_property
    def opendocument_type(self) -> str:
        """What an OpenDocument file says that it is, such as "text", "spreadsheet" or "presentation"."""
        if "mimetype" not in self.members:
            return ""
        with self._archive.open("mimetype") as member:
            media_type = member.read(100).decode(errors="replace").strip()
        return media_type.partition("vnd.oasis.opendocument.")[2].removesuffix("-template")

    def archive(self, max_bytes: int = MAX_BYTES) -> ZipFile:
        """The zip file, unless it unpacks to too much. zipfile returns no more than a member declares."""
        if sum(member.file_size for member in self._archive.infolist()) > max_bytes:
            raise Unreadable(TOO_LARGE)
        return self._archive

    def decode(self) -> Extract:
        """The whole file as text, with a note if its character set had to be guessed."""
        return decode(self.data, self.hints.charset)

    @cached_property
    def _archive(self) -> ZipFile:
        return ZipFile(io.BytesIO(self.data))


def decode(data: bytes, declared: str = "") -> Extract:
    """Bytes as text, without a terminal's colour codes. `declared` is the character set that their format names."""
    encoding = webencodings.lookup(declared)
    decoded = decode_text(_COLOUR_CODE.sub(b"", data), encoding.codec_info if encoding else None)
    if decoded is None:
        raise Unreadable(CannotRead(reason="binary"))
    text = _CONTROL.sub("", decoded.text)
    if decoded.guessed_charset:
        return Extract(text, (CharsetGuessed(charset=decoded.guessed_charset),))
    lost = text.count("\ufffd")
    return Extract(text, (CharactersLost(count=lost),) if lost else ())
