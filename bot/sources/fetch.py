"""HTTP for links that anyone may have typed.

This drives httpx's transport, not its client. The client would look the host up again after the check, obey
proxy variables, keep cookies from one person's link for the next, and log each URL with its secrets.
"""

import asyncio
import re
import socket
from collections.abc import Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import httpx

from bot.documents.model import SIGN_IN, Hints, Unreadable
from bot.documents.notices import CannotRead
from bot.sources.addresses import is_listed, is_public
from bot.sources.body import read_body
from bot.sources.notices import ErrorStatus, HostFailed, HostProblem, TooManyRedirects

MAX_REDIRECTS = 10
# How long one of a host's addresses may stay silent before the next gets its turn.
NEXT_ADDRESS_AFTER_S = 3

_PORTS = {"http": 80, "https": 443}
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Roundtable)",
    "Accept": "text/html, */*;q=0.8",
    "Accept-Encoding": "gzip",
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
        """Follow a link to its end, checking every hop. The caller sets the deadline.

        Only the trusted hosts are reached through `proxy`, since a proxy would hide where any other leads.
        """
        first = url = parse_link(link.strip())
        cookies = httpx.Cookies()  # Some sites redirect until their cookie comes back.
        internal = False
        for _ in range(MAX_REDIRECTS + 1):
            trusted = _is_among(url, trusted_hosts)
            downgraded = first.scheme == "https" and url.scheme == "http"
            request = httpx.Request("GET", url, headers=HEADERS, cookies=cookies)
            if trusted and not downgraded:
                request.headers.update(secret_headers)
            if trusted and proxy:
                response, internal = await self._send_through(proxy, request), True
            else:
                response, address = await self.send(request, trusted=trusted)
                internal = internal or not is_public(address)
            async with aclosing(response):
                if not response.has_redirect_location:
                    _check_arrival(response, first)
                    body = await read_body(response)
                    name = first.netloc.decode() + first.path.rstrip("/")
                    return Fetched(name, body, _hints(response), internal)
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
            response = await self._proxies[proxy].handle_async_request(request)
        except (httpx.TransportError, OSError):
            raise Unreadable(HostFailed(host=request.url.host, problem="unreachable")) from None
        response.request = request
        return response

    async def send(self, request: httpx.Request, *, trusted: bool) -> tuple[httpx.Response, str]:
        """Make one request, and return its open response and the address that gave it.

        Only a trusted or allowed host may be private. The connection goes to the very address that passed
        that check, so that no second look-up can change it.
        """
        url = request.url
        may_be_private = trusted or _is_among(url, self._allow_hosts)
        addresses = [address for address in await _resolve(url) if may_be_private or is_public(address)]
        if not addresses:
            raise Unreadable(HostFailed(host=url.host, problem="private"))
        problem: HostProblem = "unreachable"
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
                response = await self._transport.handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    problem = "certificate"
                continue
            except (httpx.TransportError, OSError):
                problem = "invalid_answer"
                break
            response.request = request
            return response, address
        raise Unreadable(HostFailed(host=url.host, problem=problem))


def parse_link(link: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(link) if base else httpx.URL(link)
        if url.scheme not in _PORTS:
            raise Unreadable(CannotRead(reason="not_http"))
        if not _HOST.fullmatch(url.raw_host) or not 0 < _port(url) < 2**16:
            raise Unreadable(_NOT_A_LINK)
        return url.copy_with(userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        raise Unreadable(_NOT_A_LINK) from None


def _port(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def _is_among(url: httpx.URL, hosts: Collection[str]) -> bool:
    return any(is_listed(spelling, _port(url), hosts) for spelling in (url.host, url.raw_host.decode()))


async def _resolve(url: httpx.URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        raise Unreadable(HostFailed(host=url.host, problem="unknown")) from None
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
        answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
        raise Unreadable(ErrorStatus(status=answer))


def _hints(response: httpx.Response) -> Hints:
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Hints(response.url.path, media_type, response.charset_encoding or "", response.url.host)
