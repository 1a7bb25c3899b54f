"""A response's body, within the size limit. httpx would inflate a chunk whole, however far it grows."""

import asyncio
import gzip
import io
import zlib

import httpx

from bot.core.notices.unreadable import UnknownCompression
from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.documents.notices import CannotRead


async def read_body(response: httpx.Response) -> bytes:
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    raw = io.BytesIO()
    try:
        async for chunk in response.aiter_raw():
            raw.write(chunk)
            if raw.tell() > MAX_BYTES:
                raise Unreadable(TOO_LARGE)
    except (httpx.TransportError, OSError):
        raise Unreadable(CannotRead(reason="connection_broke")) from None
    body = raw.getvalue()
    for encoding in reversed(response.headers.get_list("content-encoding", split_commas=True)):
        body = await asyncio.to_thread(_decompress, body, encoding.lower())
    return body


def _decompress(data: bytes, encoding: str) -> bytes:
    if encoding in {"br", "zstd", "compress"}:
        raise Unreadable(UnknownCompression(encoding=encoding))
    try:
        if encoding in {"gzip", "x-gzip"}:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        elif encoding == "deflate":
            data = _inflate(data)
    except (OSError, EOFError, zlib.error):
        raise Unreadable(CannotRead(reason="arrived_damaged")) from None
    if len(data) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    return data


def _inflate(data: bytes) -> bytes:
    # Servers disagree on whether "deflate" comes with zlib's header, whose two bytes are a multiple of 31.
    has_header = int.from_bytes(data[:2]) % 31 == 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    inflated = inflater.decompress(data, MAX_BYTES + 1)
    if len(inflated) <= MAX_BYTES and not inflater.eof:
        raise EOFError
    return inflated
