"""A question as the part of a file name that says what the file is about."""

import re
import unicodedata

import regex
from anyascii import anyascii

MAX_SLUG = 40
_READ_CHARS = 1_000


def slug(text: str) -> str:
    """Lower-case ASCII words joined by hyphens, and never empty. Other scripts are left out."""
    letters = regex.sub(r"[\p{M}'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(words) > MAX_SLUG:
        words = words[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]
    return words or "roundtable"


def transliterated_slug(text: str) -> str:
    """A slug in which other scripts are spelled in Latin letters. Each Chinese character makes a word."""
    words = regex.sub(r"[^\p{L}\p{M}\p{N}'’]+", " ", unicodedata.normalize("NFC", text[:_READ_CHARS]))
    return slug(anyascii(regex.sub(r"\p{Han}", r" \g<0> ", words)))
