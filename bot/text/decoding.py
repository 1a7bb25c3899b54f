"""Bytes to text, for files as people really save them."""

import codecs
from dataclasses import dataclass

import chardet


@dataclass(frozen=True)
class DecodedText:
    """A text whose lines end in "\\n". Bytes that fit no character have become U+FFFD."""

    text: str
    guessed_charset: str | None  # None if the bytes were Unicode or ASCII, or their format named a charset.


def decode_text(data: bytes, declared: codecs.CodecInfo | None = None) -> DecodedText | None:
    """None if the bytes are not text. `declared` is the codec that their format names, which beats a guess."""
    charset = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
        max_bytes=len(data) + 1,
    )["encoding"]
    if charset is None:
        return None
    is_guess = not (charset.startswith("utf") or data.isascii())
    codec = declared if declared and is_guess else codecs.lookup(charset)
    text = codec.decode(data, "replace")[0].lstrip("\ufeff")
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    return DecodedText(text, charset if is_guess and not declared else None)
