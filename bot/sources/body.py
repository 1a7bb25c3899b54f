"""A response's body, within the size limit. httpx would inflate a chunk whole, however far it grows."""

import asyncio
import gzip
import io
import zlib

import httpx

from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.documents.notices import CannotRead
from bot.sources.allowance import SMALL_BYTES, make_room
from bot.sources.notices import UnknownCompression


async def read_body(response: httpx.Response) -> bytes:
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    encodings = response.headers.get_list("content-encoding", split_commas=True)
    expected_bytes = int(declared) if declared.isdecimal() and not encodings else MAX_BYTES
    if declared.isdecimal() and int(declared) > SMALL_BYTES:
        await make_room(expected_bytes)
    raw = io.BytesIO()
    try:
        async for chunk in response.aiter_raw():
            raw.write(chunk)
            if raw.tell() > MAX_BYTES:
                raise Unreadable(TOO_LARGE)
            if raw.tell() > SMALL_BYTES:
                await make_room(expected_bytes)
    except (httpx.TransportError, OSError):
        raise Unreadable(CannotRead(reason="connection_broke")) from None
    body = raw.getvalue()
    for encoding in reversed(encodings):
        body = await _decoded(body, encoding.lower())
    return body


async def _decoded(data: bytes, encoding: str) -> bytes:
    """How large it is shows only in inflating it, so a large one is inflated again once there is room."""
    for limit in (SMALL_BYTES, MAX_BYTES):
        await make_room(limit)
        if len(decoded := await asyncio.to_thread(_decompress, data, encoding, limit)) <= limit:
            return decoded
    raise Unreadable(TOO_LARGE)


def _decompress(data: bytes, encoding: str, limit: int) -> bytes:
    """It stops one byte past the limit."""
    if encoding in {"br", "zstd", "compress"}:
        raise Unreadable(UnknownCompression(encoding=encoding))
    try:
        if encoding in {"gzip", "x-gzip"}:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
        elif encoding == "deflate":
            data = _inflate(data, limit)
    except (OSError, EOFError, zlib.error):
        raise Unreadable(CannotRead(reason="arrived_damaged")) from None
    return data


def _inflate(data: bytes, limit: int) -> bytes:
    # Servers disagree on whether "deflate" comes with zlib's header, whose two bytes are a multiple of 31.
    has_header = int.from_bytes(data[:2]) % 31 == 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    inflated = inflater.decompress(data, limit + 1)
    if len(inflated) <= limit and not inflater.eof:
        raise EOFError
    return inflated
