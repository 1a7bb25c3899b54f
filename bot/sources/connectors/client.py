"""HTTP for a service's API: its token, its redirects, its pages and its rate limits."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx

from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.sources.allowance import while_time_remains
from bot.sources.fetch import HEADERS, MAX_REDIRECTS, parse_link, read_body
from bot.sources.notices import (
    ErrorStatus,
    Problem,
    Service,
    ServiceRateLimited,
    ServiceRefused,
    TooManyRedirects,
)
from bot.sources.reader import Reader
from bot.text.credentials import redact

Json = dict[str, Any]
_T = TypeVar("_T")

MAX_PAGES = 30
MAX_REQUESTS_AT_ONCE = 4
MAX_ATTEMPTS = 4
MAX_WAIT_S = 10  # Half of a source's time limit. A service that asks for more is reported as rate limited.
BACKOFF_S = 0.5
UNSTATED_WAIT_S = 60  # GitHub asks for this long when it names no time.
MAX_DETAIL_CHARS = 200

_PROBLEMS: dict[int, Problem] = {
    400: "bad_request",
    401: "token",
    403: "forbidden",
    404: "not_found",
    409: "bad_request",
    410: "not_found",
    422: "bad_request",
}


class Refused(Unreadable):
    """The service would not give a document to this account. Another account, or none, may do better."""

    def is_for(self, *problems: Problem) -> bool:
        return isinstance(self.notice, ServiceRefused) and self.notice.problem in problems


def refused(service: Service, problem: Problem, detail: str = "") -> Refused:
    return Refused(ServiceRefused(service=service, problem=problem, detail=detail))


@dataclass(frozen=True)
class Listing:
    """The items of a paged list."""

    items: list[Json]
    is_whole: bool


class ApiClient:
    """Makes the requests for one source. Its token is sent only to the scheme, host and port of `base`."""

    def __init__(
        self,
        reader: Reader,
        service: Service,
        base: str,
        authorization: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.service = service
        self._reader = reader
        self._base = base
        self._origin = _origin(parse_link(base))
        self._authorization = authorization
        self._headers = HEADERS | {"Accept": "application/json", **(headers or {})}
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)
        self._wait_until = time.monotonic() + MAX_WAIT_S
        self._received = 0

    async def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return (await self.request(path, params)).json()

    async def post(self, path: str, body: Json) -> Any:
        return (await self.request(path, body=body)).json()

    async def pages(self, path: str, params: Mapping[str, Any], field: str | None = None) -> Listing:
        """A list whose next page is named by a `Link` header or by `_links.next`.

        Only the query of that address is used, since behind a gateway its host is not ours.
        """
        items: list[Json] = []
        async with while_time_remains():
            for _ in range(MAX_PAGES):
                response = await self.request(path, params)
                page = response.json()
                items += page[field] if field else page
                in_body = page.get("_links", {}).get("next") if field else None
                if not (following := in_body or response.links.get("next", {}).get("url")):
                    return Listing(items, is_whole=True)
                params = {**params, **httpx.URL(following).params}
        return Listing(items, is_whole=False)

    async def request(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        body: Json | None = None,
        form: Mapping[str, str] | None = None,
        accept: str | None = None,
    ) -> httpx.Response:
        """A successful answer. Rate limits and server faults are waited out if there is time."""
        request = httpx.Request(
            "POST" if body is not None or form else "GET",
            self._base + path,
            params=params,
            headers=self._headers | ({"Accept": accept} if accept else {}),
            json=body,
            data=form,
        )
        async with self._slots:
            for attempt in range(MAX_ATTEMPTS):
                await self._wait_out_rate_limit()
                response = await self._follow(request)
                backoff_s = BACKOFF_S * 2**attempt
                if (wait_s := _asked_wait(response, backoff_s)) is not None:
                    self._reader.rate_limited_until[self._account] = time.monotonic() + wait_s
                elif response.is_server_error and attempt < 2:
                    await asyncio.sleep(backoff_s)
                elif response.is_success:
                    return response
                else:
                    raise self._error_for(response)
        raise self._rate_limited(wait_s or 0)

    @property
    def _account(self) -> int:
        """A rate limit holds for every source that is read with the same token at the same service."""
        return hash((self._origin, self._authorization))

    async def _wait_out_rate_limit(self) -> None:
        until = self._reader.rate_limited_until.get(self._account, 0)
        wait_s = until - time.monotonic()
        if wait_s > 0 and until > self._wait_until:
            raise self._rate_limited(wait_s)
        await asyncio.sleep(max(wait_s, 0))

    def _rate_limited(self, wait_s: float) -> Unreadable:
        return Unreadable(ServiceRateLimited(service=self.service, minutes=max(math.ceil(wait_s / 60), 1)))

    async def _follow(self, first: httpx.Request) -> httpx.Response:
        """Follow a GET's redirects. Any other host gets no token, and must be public or in `allow_hosts`."""
        url = first.url
        for _ in range(MAX_REDIRECTS + 1):
            at_home = _origin(url) == self._origin
            headers = {name: value for name, value in first.headers.items() if name != "host"}
            if at_home and self._authorization:
                headers["Authorization"] = self._authorization
            request = httpx.Request(first.method, url, headers=headers, content=first.content or None)
            configured = at_home and bool(self._authorization or first.method == "POST")
            response, _address = await self._reader.fetcher.send(request, trusted=configured)
            async with aclosing(response):
                if not response.has_redirect_location or first.method != "GET":
                    return await self._received_whole(response)
                url = parse_link(response.headers["location"], base=url)
        raise Unreadable(TooManyRedirects(limit=MAX_REDIRECTS))

    async def _received_whole(self, response: httpx.Response) -> httpx.Response:
        body = await read_body(response)
        self._received += len(body)
        if self._received > 2 * MAX_BYTES:  # JSON takes far more room than the text in it.
            raise Unreadable(TOO_LARGE)
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        return httpx.Response(response.status_code, headers=headers, content=body, request=response.request)

    def _error_for(self, response: httpx.Response) -> Unreadable:
        status = response.status_code
        if b"exportSizeLimitExceeded" in response.content:
            return refused(self.service, "export_too_large")
        if status not in _PROBLEMS:
            return Unreadable(ErrorStatus(status=f"{status} {httpx.codes.get_reason_phrase(status)}".strip()))
        problem = _PROBLEMS[status]
        detail = "" if problem == "not_found" else self._message_in(response)
        lacks_scope = problem == "token" and "scope" in detail.lower()
        return refused(self.service, "scope" if lacks_scope else problem, detail)

    def _message_in(self, response: httpx.Response) -> str:
        """The service's reason for a refusal, such as a missing scope or single sign-on."""
        try:
            body = json.loads(response.content)
            message = str(body.get("message") or body["error"]["message"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return ""
        if token := self._authorization.rpartition(" ")[2]:
            message = message.replace(token, "…")
        return redact(" ".join(message.split()))[:MAX_DETAIL_CHARS]


async def together(calls: Iterable[Awaitable[_T]]) -> list[_T]:
    """Like `asyncio.gather`, except that one failure cancels the other calls."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def name_or_number(person: str, names: dict[str, str]) -> str:
    """A person whose name the service withholds gets a number, so that two people are not taken for one."""
    if person not in names:
        names[person] = f"Person {sum(name.startswith('Person ') for name in names.values()) + 1}"
    return names[person]


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _asked_wait(response: httpx.Response, backoff_s: float) -> float | None:
    """How long a rate limit lasts, or None for any other answer. GitHub and Google also use 403 for one."""
    status, headers = response.status_code, response.headers
    if status not in (403, 429, 503, 529):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), backoff_s)
    reason = response.content.lower()
    if b"secondary rate limit" in reason:
        return UNSTATED_WAIT_S
    return backoff_s if status == 429 or b"ratelimitexceeded" in reason else None
