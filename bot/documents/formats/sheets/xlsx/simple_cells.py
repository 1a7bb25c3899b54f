"""A shortcut for the cells that make up nearly all of a large sheet.

Building an XML element for each of them takes most of the time of reading. So cells in the one simple form
that Excel and most libraries write are lifted out by a pattern, and the XML parser gets all that is left.
"""

import re
from collections.abc import Callable, Iterable, Iterator

# Column letters, row, style, type, saved value and inline text. Whichever is absent is None.
SimpleCell = tuple[bytes, bytes, bytes | None, bytes | None, bytes | None, bytes | None]

_SIMPLE_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"(?: s="(\d+)")?(?: t="([ns]|inlineStr)")?>'
    # A formula counts as simple only if it has no link, and its result cannot be a placeholder.
    rb"(?:(?:<f[^<>]*/>|<f[^<>]*>(?!(?i:HYPERLINK))[^<]*</f>)(?!<v>0(?:\.0)?<))?"
    rb"(?:<v>((?!\d{16})-?\d+(?:\.\d+)?)</v>|<is><t>([^<&_]+)</t></is>)</c>"
    # A cell that gives no reference takes its place from the cell before it, which must then stay.
    rb'(?=<c r="|</row>)'
)
_STEP = _SIMPLE_CELL.groups + 1


def without_simple_cells(
    chunks: Iterable[bytes], take: Callable[[Iterable[SimpleCell]], None]
) -> Iterator[bytes]:
    """The same XML without its simple cells, which go to `take`. One that spans two chunks is left in."""
    is_safe, previous = True, b""
    for chunk in chunks:
        # Inside a comment or a CDATA section, what looks like a cell is none.
        is_safe = is_safe and b"<!" not in previous[-1:] + chunk
        previous = chunk
        if is_safe:
            pieces = _SIMPLE_CELL.split(chunk)
            take(zip(*(pieces[group::_STEP] for group in range(1, _STEP)), strict=True))
            chunk = b"".join(pieces[::_STEP])
        yield chunk
