"""Bytes to text, for files as people really save them."""

import codecs
import re
from contextlib import suppress

from bot.core.notices.sources import CharactersLost, CharsetGuessed
from bot.core.notices.unreadable import CannotRead
from bot.sources.charset_guess import WESTERN, guess_charset
from bot.sources.reading import Extract, Unreadable

HEAD_BYTES = 8192
MAX_CONTROL_SHARE = 0.02

# UTF-32 goes first, because its mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_DECLARATION = re.compile(
    rb"(?:<meta\s[^<>]*charset|<\?xml\s[^<>]*encoding|\A(?:#.*\n)?#.*coding)\s*[=:]\s*[\"']?([\w-]+)", re.I
)
# As in a browser, some labels stand for the wider charset that their users really write.
_WIDER = {
    "ascii": WESTERN,
    "iso8859-1": WESTERN,
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_ALIASES = {"windows-31j": "cp932", "x-sjis": "cp932", "windows-874": "cp874", "iso-8859-8-i": "iso8859-8"}
# Tabs, line ends, form feeds, and the bells, backspaces and escapes of a terminal log all belong in text.
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
# ISO-2022-JP is valid ASCII, and shows only in the escapes around its Japanese.
_JAPANESE_RUN = re.compile(rb"\x1b\$[@B](?:[!-~]{2})+\x1b\([BJ]")
_BINARY = CannotRead(reason="binary")


def peek(data: bytes) -> str:
    """The start of the text, decoded well enough to look for markup."""
    return data[:HEAD_BYTES].decode(_unicode_form(data) or "utf-8", "replace").lstrip("\ufeff")


def decode(data: bytes, declared: str = "") -> Extract:
    found = _decode(data, declared)
    # Padding and the end-of-file mark of DOS programs are no part of the text.
    text = found.text.lstrip("\ufeff").rstrip("\x00\x1a")
    kept = _CONTROL.sub("", text)
    if len(text) - len(kept) > len(text) * MAX_CONTROL_SHARE or (data and not data.strip(b"\x00")):
        raise Unreadable(_BINARY)
    for line_end in ("\r\r\n", "\r\n", "\r"):
        kept = kept.replace(line_end, "\n")
    return Extract(kept, found.notes)


def _decode(data: bytes, declared: str) -> Extract:
    if form := _unicode_form(data):
        return _decode_as(data, form)
    stated = _known(declared) or _known(_own_declaration(data))
    if stated.startswith("iso2022") and data.isascii():
        return _decode_as(data, stated)
    if data.isascii() and _JAPANESE_RUN.search(data):
        return _decode_as(data, "iso2022_jp_ext")
    # Valid UTF-8 is hardly ever an accident, whereas a stale declaration is common.
    with suppress(UnicodeDecodeError):
        return Extract(data.decode())
    if form := _utf16_of_other_scripts(data):
        return _decode_as(data, form)
    if stated and not stated.startswith("utf"):
        return _decode_as(data, stated)
    if _is_mostly_utf8(data):
        return _decode_as(data, "utf-8")
    guessed = guess_charset(data)
    if guessed is None:
        raise Unreadable(_BINARY)
    found = _decode_as(data, guessed)
    if guessed == WESTERN:
        return found
    return Extract(found.text, (CharsetGuessed(charset=guessed),))


def _decode_as(data: bytes, charset: str) -> Extract:
    text = data.decode(charset, "replace")
    lost = text.count("\ufffd")
    return Extract(text, (CharactersLost(count=lost),) if lost else ())


def _unicode_form(data: bytes) -> str | None:
    for mark, form in _MARKS.items():
        if data.startswith(mark):
            return form
    # Without a mark, UTF-16 shows in its spaces, digits and line ends: zero bytes, all on the same side.
    head = data[:HEAD_BYTES].rstrip(b"\x00") + b"\x00" * data[:HEAD_BYTES].endswith(b"\x00")
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) <= max(1, len(head) // 100, 2 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _utf16_of_other_scripts(data: bytes) -> str | None:
    """Chinese or Japanese has too few zero bytes to judge by, but only one reading gives lines of print."""
    for form in ("utf-16-le", "utf-16-be"):
        with suppress(UnicodeDecodeError):
            if "\n" in (text := data.decode(form)) and "".join(text.split()).isprintable():
                return form
    return None


def _own_declaration(data: bytes) -> str:
    match = _DECLARATION.search(data[:HEAD_BYTES])
    return match[1].decode() if match else ""


def _known(label: str) -> str:
    try:
        name = codecs.lookup(_ALIASES.get(label.lower(), label)).name
        b"\xff".decode(name, "replace")  # Some of Python's codecs, such as zlib and idna, are not charsets.
    except (LookupError, ValueError):
        return ""
    return "" if "escape" in name or name == "punycode" else _WIDER.get(name, name)


def _is_mostly_utf8(data: bytes) -> bool:
    """True of UTF-8 that was cut in mid-character, or had a few foreign bytes pasted in."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return sound >= 2 * broken
