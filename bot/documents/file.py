"""A file as the file readers see it: its bytes, and quick ways to tell its format."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import webencodings

from bot.documents.model import Extract, Hints, Unreadable
from bot.documents.notices import CannotRead, CharactersLost, CharsetGuessed
from bot.text.decoding import decode_text

if TYPE_CHECKING:
    from bot.documents.package import Package

HEAD_BYTES = 8192

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
_TABLE_TYPES = {"text/csv", "text/tab-separated-values", "application/csv"}
_COLOUR_CODE = re.compile(rb"(?:\x1b\(B)?\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_XML_CHARSET = re.compile(rb"""\s*<\?xml\s[^>]*?encoding=["']([\w.:-]+)""")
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

    @property
    def charset(self) -> str:
        """The character set that a server or an email names, or else an XML declaration."""
        declared = _XML_CHARSET.match(self.data)
        return self.hints.charset or (declared[1].decode() if declared else "")

    @property
    def is_named_as_table(self) -> bool:
        return self.suffix in _TABLE_SUFFIXES or self.hints.media_type in _TABLE_TYPES

    @cached_property
    def package(self) -> "Package":
        """The members of a zip file."""
        from bot.documents.package import Package  # A command starts without an XML parser.

        return Package(self.data)

    def decode(self) -> Extract:
        """The whole file as text, with a note if its character set had to be guessed."""
        return decode(self.data, self.charset)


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
