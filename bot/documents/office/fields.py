"""The instructions of Word's fields, which RTF shares."""

import re

_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s"\\]\S*))(?:.*?\\l\s+"([^"]*)")?', re.I | re.S)
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,3})\s.*?\\f\s*"([^"]*)"', re.I | re.S)


def link_target(instruction: str) -> str:
    """Where a HYPERLINK field leads, unless that is a place in the same document."""
    if not (match := _HYPERLINK.match(instruction)):
        return ""
    address = match[1] or match[2] or ""
    return "" if address[:1] in {"", "#"} else address + (f"#{match[3]}" if match[3] else "")


def symbol(instruction: str) -> tuple[str, str] | None:
    """The character and the font of a SYMBOL field."""
    return (chr(int(match[1])), match[2]) if (match := _SYMBOL.match(instruction)) else None
