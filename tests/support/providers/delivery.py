"""Sending a reply in a wire format: whole, as a stream, or with the fault that the test asked for."""

import asyncio
import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Protocol

from aiohttp import web

from tests.support.providers.script import Json, Reply, Request, event

PIECE_CHARS = 40
DRIP_SECONDS = 0.05


class Wire(Protocol):
    """One wire format. In `error`, 402 stands for an empty account and 413 for a context overflow."""

    NAME: str

    def read(self, body: Json) -> tuple[str, str]: ...
    def searches(self, provider: str, model: str, body: Json) -> bool: ...
    def error(self, request: Request, status: int, message: str) -> tuple[int, Json]: ...
    def whole(self, request: Request, reply: Reply) -> Json: ...
    def stream(self, request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]: ...


async def deliver(wire: Wire, http: web.Request, request: Request, reply: Reply) -> web.StreamResponse:
    if reply.events:
        events = (f"data: {each}\n\n" if isinstance(each, str) else event(each) for each in reply.events)
        return web.Response(text="".join(events), content_type="text/event-stream")
    if reply.body is not None:
        return web.json_response(reply.body, status=reply.status)
    if reply.fault == "hang_up" and http.transport:
        http.transport.close()
        return web.Response()
    if reply.status != 200 or reply.fault == "too_long":
        status, body = wire.error(request, 413 if reply.fault == "too_long" else reply.status, reply.message)
        headers = {} if reply.retry_after is None else {"Retry-After": f"{reply.retry_after:g}"}
        return web.json_response(body, status=status, headers=headers)
    if reply.fault == "web_page":
        return web.Response(text="<!doctype html><title>Sign in</title>", content_type="text/html")
    if not request.streamed and reply.fault not in ("cut", "drip", "endless"):
        return web.json_response(wire.whole(request, reply))

    stream_type = "application/x-ndjson" if wire.NAME == "ollama" else "text/event-stream"
    response = web.StreamResponse()
    response.content_type = stream_type if request.streamed else "application/json"
    with suppress(ConnectionError):  # The caller may give up at any moment.
        await response.prepare(http)
        for chunk in _chunks(wire, request, reply):
            await response.write(chunk.encode())
            await asyncio.sleep(DRIP_SECONDS if reply.fault == "drip" else 0)
        if reply.fault == "cut" and http.transport:
            http.transport.close()
    return response


def _chunks(wire: Wire, request: Request, reply: Reply) -> Iterable[str]:
    if reply.fault in ("drip", "endless"):
        words = "and on " * (1 if reply.fault == "drip" else 5000)
        for_ever = (f"{number} {words}" for number in itertools.count())
        if request.streamed:
            return wire.stream(request, reply, for_ever)
        return itertools.chain(['{"text": "'], for_ever)
    if not request.streamed:
        body = json.dumps(wire.whole(request, reply))
        return [body[: len(body) // 2]]
    text = "" if reply.fault in ("refusal", "no_choices", "paused") else reply.text or ""
    pieces = (text[start : start + PIECE_CHARS] for start in range(0, len(text), PIECE_CHARS))
    chunks = list(wire.stream(request, reply, pieces))
    return chunks[: len(chunks) // 2] if reply.fault in ("cut", "unfinished") else chunks
