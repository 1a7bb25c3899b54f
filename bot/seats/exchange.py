"""The HTTP under LiteLLM.

LiteLLM words each request and parses each reply, but reads without limit and blurs what went wrong. So its
requests go through here, where a reply is read whole, within a size limit, and kept as the provider sent it.
"""

import asyncio
import json
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import httpx
from yarl import URL

MAX_BODY_BYTES = 4_000_000
MAX_STREAM_BYTES = 16_000_000  # A stream spends some 200 bytes on each token.
CONNECT_TIMEOUT_S = 10
KEEP_ALIVE_S = 50  # Under the usual 60 s after which a load balancer drops an idle connection.

_JSON_STREAM_TYPES = ("text/event-stream", "application/x-ndjson")
_HOP_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "accept-encoding", "connection")


class Oversized(Exception):
    """The reply passed the size limit."""


class Network:
    """One pool of connections, with no cap: a call never waits for another to end."""

    def __init__(self, environ: Mapping[str, str], tls: ssl.SSLContext) -> None:
        self._proxies = {
            name.lower().removesuffix("_proxy"): value
            for name, value in environ.items()
            if name.lower().endswith("_proxy") and value
        }
        self._finishing = asyncio.Lock()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=KEEP_ALIVE_S),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, request: httpx.Request, exchange: "Exchange") -> None:
        url = request.url
        direct = url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass_environment(
            url.netloc.decode(), self._proxies
        )
        async with self._session.request(
            request.method,
            URL(str(url), encoded=True),
            headers=_end_to_end(request.headers),
            data=await request.aread(),
            proxy=None if direct else self._proxies.get(url.scheme),
            allow_redirects=False,
        ) as response:
            exchange.status = response.status
            exchange.headers = {name.lower(): value for name, value in _end_to_end(response.headers).items()}
            limit = MAX_STREAM_BYTES if exchange.is_json_stream else MAX_BODY_BYTES
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > limit:
                    raise Oversized
            exchange.body = bytes(body)
        # Replies that arrive together go to LiteLLM one at a time, so that other work runs between them.
        async with self._finishing:
            await asyncio.sleep(0)

    async def aclose(self) -> None:
        await self._session.close()


@dataclass
class Exchange:
    """One attempt at a model call. With no network it is a warm-up call, and `body` is the reply."""

    network: Network | None
    on_send: Callable[[], object] = lambda: None
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    error: Exception | None = None  # Why no whole reply came.

    @property
    def is_json_stream(self) -> bool:
        return self.headers.get("content-type", "").startswith(_JSON_STREAM_TYPES)

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        """Every JSON object in the reply, at any depth, whether it is one document or a stream of them."""
        found: list[dict[str, Any]] = []

        def keep(each: dict[str, Any]) -> dict[str, Any]:
            found.append(each)
            return each

        decoder = json.JSONDecoder(object_hook=keep)
        text = self.body.decode(errors="replace")
        for document in text.split("\n") if self.is_json_stream else [text]:
            with suppress(ValueError, RecursionError):
                decoder.decode(document.removeprefix("data:"))
        return found

    def texts(self, *keys: str) -> list[str]:
        """The strings that the reply holds under any of these keys."""
        values = (each.get(key) for each in self.objects for key in keys)
        return [value for value in values if value and isinstance(value, str)]


current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")


class Transport(httpx.AsyncBaseTransport):
    """Hands each of LiteLLM's requests to the exchange of the task that makes it."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = current_exchange.get()
        exchange.on_send()
        if exchange.network:
            try:
                await exchange.network.send(request, exchange)
            except (aiohttp.ClientError, OSError, Oversized) as error:
                exchange.error = error
                # Not a ConnectError, on which LiteLLM would send the request again by itself.
                raise httpx.ReadError(type(error).__name__) from None
        # Without its Location no redirect is followed, which would carry the key to another host.
        headers = {"content-type": exchange.headers.get("content-type", "application/json")}
        return httpx.Response(exchange.status or 200, headers=headers, content=exchange.body)


def _end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _HOP_HEADERS}
