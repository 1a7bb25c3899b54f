"""The HTTP under LiteLLM.

LiteLLM builds each request and parses each reply, but reads without limit and hides what went wrong. So its
requests go through here, where a reply is read whole, within a size limit, and kept as the provider sent it.
"""

import asyncio
import json
import re
import socket
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import httpx
from yarl import URL

MAX_BODY_BYTES = 4_000_000
MAX_STREAM_BYTES = 16_000_000  # A stream spends some 200 bytes on each token.
CONNECT_TIMEOUT_S = 10
KEEP_ALIVE_S = 50  # Under the usual 60 s after which a load balancer drops an idle connection.
PROBE_S = 30  # The time between TCP keep-alive probes.
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_JSON_STREAM_TYPES = ("text/event-stream", "application/x-ndjson")
_LIST_CONTENT = re.compile(rb'"content"\s*:\s*\[')
_HOP_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "accept-encoding", "connection")


class Oversized(Exception):
    """The reply passed the size limit."""


@cache
def tls_context() -> ssl.SSLContext:
    """Reading the certificates takes a while, so make the first call off the event loop."""
    return httpx.create_ssl_context()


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
            connector=aiohttp.TCPConnector(
                limit=0, ssl=tls, keepalive_timeout=KEEP_ALIVE_S, socket_factory=_keep_alive_socket
            ),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, request: httpx.Request, exchange: "Exchange") -> None:
        url = URL(str(request.url), encoded=True)
        async with self._session.request(
            request.method,
            url,
            headers=_end_to_end(request.headers),
            data=_with_schema_in_place(url, await request.aread()),
            proxy=self._proxy_for(url),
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

    async def probe(
        self, url: str, headers: Mapping[str, str], *, timeout_s: float
    ) -> tuple[int, str | None]:
        """The status of a GET request, or 0 if none came, and where it redirects. No body is read, or redirect followed."""
        with suppress(aiohttp.ClientError, OSError):  # A TimeoutError is an OSError.
            async with (
                asyncio.timeout(timeout_s),
                self._session.get(
                    url, headers=headers, proxy=self._proxy_for(URL(url)), allow_redirects=False
                ) as reply,
            ):
                return reply.status, reply.headers.get("location") if 300 <= reply.status < 400 else None
        return 0, None

    async def aclose(self) -> None:
        await self._session.close()

    def _proxy_for(self, url: URL) -> str | None:
        is_exempt = proxy_bypass_environment(url.host_port_subcomponent or "", self._proxies)
        return None if url.host in LOOPBACK or is_exempt else self._proxies.get(url.scheme)


def _with_schema_in_place(url: URL, body: bytes) -> bytes:
    """LiteLLM gives Claude its schema in a field that Anthropic is phasing out.

    To pass LiteLLM the new field instead would lose the reasoning effort, which shares `output_config` with it.
    """
    if not url.path.endswith("/v1/messages") or b'"output_format"' not in body:
        return body
    fields = json.loads(body)
    if schema := fields.pop("output_format", None):
        fields.setdefault("output_config", {})["format"] = schema
    return json.dumps(fields).encode()


def _keep_alive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """A model can think for minutes in silence. Without probes, a NAT gateway forgets the connection."""
    family, kind, protocol, *_ = address
    connection = socket.socket(family, kind, protocol)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # macOS has the second for the first.
        with suppress(AttributeError, OSError):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), PROBE_S)
    return connection


@dataclass
class Exchange:
    """One HTTP request and its raw reply. With no network it is a warm-up call, and `body` is preset."""

    network: Network | None
    sent: bool = False
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    error: Exception | None = None  # Why no whole reply came.

    @property
    def is_json_stream(self) -> bool:
        return self.headers.get("content-type", "").startswith(_JSON_STREAM_TYPES)

    @property
    def documents(self) -> list[Any]:
        """The reply's top-level JSON values: one, or one for each event of a stream."""
        return self._parsed[0]

    @property
    def objects(self) -> list[dict[str, Any]]:
        """Every JSON object in the reply, at any depth. An object comes after those that it holds."""
        return self._parsed[1]

    @cached_property
    def _parsed(self) -> tuple[list[Any], list[dict[str, Any]]]:
        documents: list[Any] = []
        objects: list[dict[str, Any]] = []

        def keep(each: dict[str, Any]) -> dict[str, Any]:
            objects.append(each)
            return each

        decoder = json.JSONDecoder(object_hook=keep)
        text = self.body.decode(errors="replace")
        for line in text.split("\n") if self.is_json_stream else [text]:
            with suppress(ValueError, RecursionError):
                documents.append(decoder.decode(line.removeprefix("data:")))
        return documents, objects

    def texts(self, *keys: str) -> list[str]:
        """The strings that the reply holds under any of these keys."""
        values = (each.get(key) for each in self.objects for key in keys)
        return [value for value in values if value and isinstance(value, str)]

    def body_with_plain_content(self) -> bytes:
        """The body, with any chat content that came as a list of parts joined into a string.

        LiteLLM refuses such a list from most providers, and loses some of its parts from the rest.
        """
        if not _LIST_CONTENT.search(self.body):
            return self.body
        documents = [_with_plain_content(each) for each in self.documents]
        if documents == self.documents:
            return self.body
        if not self.is_json_stream:
            return json.dumps(documents[0]).encode()
        return "".join(f"data: {event}\n\n" for event in (*map(json.dumps, documents), "[DONE]")).encode()


@dataclass(frozen=True)
class Completion:
    """A reply as LiteLLM read it. `input_tokens` is None if the provider reported no usage."""

    text: str
    finish: str | None
    cost_usd: float | None = None
    input_tokens: int | None = None
    cached_tokens: int = 0  # A part of `input_tokens`.
    output_tokens: int = 0


def text_of_parts(parts: Sequence[Any]) -> str:
    """The words of the answer in a list of content parts, without those of the reasoning."""
    texts = []
    for part in parts:
        match part:
            case {"thought": True}:
                continue
            case str(text) | {"type": "text" | "output_text", "text": str(text)}:
                texts.append(text)
            case {"text": str(text)} if "type" not in part:
                texts.append(text)
    return "".join(texts)


def _with_plain_content(document: Any) -> Any:
    match document:
        case {"choices": [{"message": {"content": list(parts)}} as choice]}:
            key = "message"
        case {"choices": [{"delta": {"content": list(parts)}} as choice]}:
            key = "delta"
        case _:
            return document
    message = {**choice[key], "content": text_of_parts(parts)}
    return {**document, "choices": [{**choice, key: message}]}


def _end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _HOP_HEADERS}
