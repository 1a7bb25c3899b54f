"""HTTP for links that anyone may have typed.

This drives httpx's transport, not its client. The client would look the host up again after the check, obey
proxy variables, keep cookies from one person's link for the next, and log each URL with its secrets.
"""

import asyncio
import gzip
import io
import re
import socket
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from bot.documents.model import MAX_BYTES, SIGN_IN, TOO_LARGE, Hints, Unreadable
from bot.documents.notices import CannotRead
from bot.sources.allowance import SMALL_BYTES, make_room
from bot.sources.notices import ErrorStatus, ServerFailed, ServerProblem, TooManyRedirects, UnknownCompression

MAX_REDIRECTS = 10
# How long one of a host's addresses may stay silent before the next gets its turn.
NEXT_ADDRESS_AFTER_S = 3

_PORTS = {"http": 80, "https": 443}
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Roundtable)",
    "Accept": "text/html, */*;q=0.8",
    "Accept-Encoding": "gzip",
    "Cache-Control": "no-cache",  # A link that is read again must bring the page as it is now.
    # Connections are pooled by address, so one kept open could serve a host that its certificate omits.
    "Connection": "close",
}
_SIGN_IN_PATH = re.compile(r"/(?:log_?in|sign[-_]?in|servicelogin|sso|authorize)(?:\.\w+)?(?:/|$)", re.I)
_HOST = re.compile(rb"[\w.:-]+")
_NOT_A_LINK = CannotRead(reason="invalid_link")


@dataclass(frozen=True)
class Fetched:
    name: str
    body: bytes
    hints: Hints
    internal: bool


class Fetcher:
    """Downloads a link, after checking its address and that of each redirect."""

    def __init__(self, allow_hosts: Sequence[str]) -> None:
        self._allow_hosts = tuple(allow_hosts)
        self._transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))
        self._proxies: dict[str, httpx.AsyncHTTPTransport] = {}

    async def get(
        self,
        link: str,
        secret_headers: Mapping[str, str] | None = None,
        trusted_hosts: Collection[str] = (),
        proxy: str | None = None,
    ) -> Fetched:
        """The page or file at the end of a link. The caller sets the deadline."""
        first = parse_link(link)
        request = httpx.Request("GET", first, headers=HEADERS)
        following = self.follow(request, lambda url: _is_among(url, trusted_hosts), secret_headers, proxy)
        async with following as (response, internal):
            _check_arrival(response, first)
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            hints = Hints(response.url.path, media_type, response.charset_encoding or "", response.url.host)
            name = first.netloc.decode() + first.path.rstrip("/")
            return Fetched(name, await read_body(response), hints, internal)

    @asynccontextmanager
    async def follow(
        self,
        first: httpx.Request,
        is_trusted: Callable[[httpx.URL], bool],
        secret_headers: Mapping[str, str] | None,
        proxy: str | None = None,
    ) -> AsyncIterator[tuple[httpx.Response, bool]]:
        """The open response after a GET's redirects, and whether some host on the way was not public.

        Only a trusted host gets the secret headers, or is reached through `proxy`, which hides where a link leads.
        """
        url, headers, internal = first.url, first.headers.copy(), False
        del headers["host"]  # Each hop has its own.
        # Some sites redirect until their cookie comes back. A session that a token opened is as secret as the token,
        # and a shared jar would give it to other ports, subdomains and siblings, so each server then has its own.
        jars: defaultdict[str, httpx.Cookies] = defaultdict(httpx.Cookies)
        for _ in range(MAX_REDIRECTS + 1):
            cookies = jars[origin(url) if secret_headers else "shared"]
            trusted = is_trusted(url)
            downgraded = first.url.scheme == "https" and url.scheme == "http"
            request = httpx.Request(
                first.method, url, headers=headers, cookies=cookies, content=first.content
            )
            if trusted and not downgraded:
                request.headers.update(secret_headers)
            if trusted and proxy:
                response, internal = await self._send_through(proxy, request), True
            else:
                response, address = await self._send(request, trusted=trusted)
                internal = internal or not is_public(address)
            response.request = request
            async with aclosing(response):
                if not response.has_redirect_location or first.method != "GET":
                    yield response, internal
                    return
                cookies.extract_cookies(response)
                url = parse_link(response.headers["location"], base=url)
        raise Unreadable(TooManyRedirects(limit=MAX_REDIRECTS))

    async def aclose(self) -> None:
        for transport in (self._transport, *self._proxies.values()):
            await transport.aclose()

    async def _send_through(self, proxy: str, request: httpx.Request) -> httpx.Response:
        if proxy not in self._proxies:
            self._proxies[proxy] = httpx.AsyncHTTPTransport(proxy=proxy)
        try:
            return await self._proxies[proxy].handle_async_request(request)
        except (httpx.TransportError, OSError):
            raise Unreadable(ServerFailed(host=request.url.host, problem="unreachable")) from None

    async def _send(self, request: httpx.Request, *, trusted: bool) -> tuple[httpx.Response, str]:
        """Make one request, and return its open response and the address that gave it.

        Only a trusted or allowed host may be private. The connection goes to the very address that passed
        that check, so that no second look-up can change it.
        """
        url = request.url
        may_be_private = trusted or _is_among(url, self._allow_hosts)
        addresses = [address for address in await _resolve(url) if may_be_private or is_public(address)]
        if not addresses:
            raise Unreadable(ServerFailed(host=url.host, problem="private"))
        problem: ServerProblem = "unreachable"
        for address in addresses:
            patience = None if address == addresses[-1] else NEXT_ADDRESS_AFTER_S
            pinned = httpx.Request(
                request.method,
                url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": patience}},
            )
            try:
                return await self._transport.handle_async_request(pinned), address
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    problem = "certificate"
            except (httpx.TransportError, OSError):
                problem = "invalid_answer"
                break
        raise Unreadable(ServerFailed(host=url.host, problem=problem))


def parse_link(link: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(link) if base else httpx.URL(link.strip())
        if url.scheme not in _PORTS:
            raise Unreadable(CannotRead(reason="not_http"))
        # Reading `host` raises an error if the name is malformed Punycode.
        if not (url.host and _HOST.fullmatch(url.raw_host) and 0 < _port(url) < 2**16):
            raise Unreadable(_NOT_A_LINK)
        return url.copy_with(userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        raise Unreadable(_NOT_A_LINK) from None


def origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _port(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def _is_among(url: httpx.URL, hosts: Collection[str]) -> bool:
    return any(is_listed(spelling, _port(url), hosts) for spelling in (url.host, url.raw_host.decode()))


async def _resolve(url: httpx.URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        raise Unreadable(ServerFailed(host=url.host, problem="unknown")) from None
    # IPv4 goes first, because many networks hand out IPv6 addresses that they cannot route.
    addresses = dict.fromkeys(str(socket_address[0]) for *_, socket_address in found)
    return sorted(addresses, key=lambda address: ":" in address)


def _check_arrival(response: httpx.Response, first: httpx.URL) -> None:
    status = response.status_code
    sent_to_sign_in = _SIGN_IN_PATH.search(response.url.path) and not _SIGN_IN_PATH.search(first.path)
    if sent_to_sign_in or status == httpx.codes.UNAUTHORIZED:
        raise Unreadable(SIGN_IN)
    if status == httpx.codes.FORBIDDEN:
        raise Unreadable(CannotRead(reason="forbidden"))
    if not response.is_success:
        raise error_status(status)


def error_status(status: int) -> Unreadable:
    return Unreadable(ErrorStatus(status=f"{status} {httpx.codes.get_reason_phrase(status)}".strip()))


# Which addresses a link may lead to. Anyone can type a link, and the bot sits inside a team's network.

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")

# Ranges that some or all versions of Python take to be global.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # Protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2002::/16"),  # 6to4, which can wrap any IPv4 address
    ip_network("3fff::/20"),  # Documentation
)


def is_public(address: str) -> bool:
    """Whether a resolved address belongs to the open internet. Whatever is not an address does not."""
    try:
        ip = _unwrap(ip_address(address))
    except ValueError:
        return False
    if ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def is_listed(host: str, port: int, entries: Iterable[str]) -> bool:
    """Whether an entry names this host: as `host`, as `host:port`, or as `*.domain` for its subdomains."""
    host = host.lower().rstrip(".")
    in_url = f"[{host}]" if ":" in host else host
    spellings = {host, in_url, f"{in_url}:{port}"}
    tidied = (entry.strip().lower().rstrip(".") for entry in entries)
    return any(
        entry in spellings or (entry.startswith("*.") and host.endswith(entry[1:])) for entry in tidied
    )


def _unwrap(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for. On an IPv6-only network, most sites are behind NAT64."""
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped or ip in _NAT64):
        return IPv4Address(ip.packed[-4:])
    return ip


# A response's body, within the size limit. httpx would inflate a chunk whole, however far it grows.


async def read_body(response: httpx.Response) -> bytes:
    length = response.headers.get("content-length", "")
    declared = int(length) if length.isdecimal() else 0
    if declared > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    encodings = response.headers.get_list("content-encoding", split_commas=True)
    expected_bytes = declared if declared and not encodings else MAX_BYTES
    if declared > SMALL_BYTES:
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
