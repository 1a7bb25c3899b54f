"""HTTP for a service's API: its token, its redirects, its pages and its rate limits."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx

from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.sources.allowance import while_time_remains
from bot.sources.fetch import HEADERS, error_status, origin, parse_link, read_body
from bot.sources.notices import Problem, Service, ServiceRateLimited, ServiceRefused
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


@dataclass
class ApiClient:
    """Makes the requests for one source. Its token is sent only to the scheme, host and port of `base`."""

    reader: Reader
    service: Service
    base: str
    authorization: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._origin = origin(parse_link(self.base))
        # A rate limit holds for every source that is read with the same token at the same service.
        self._account = hash((self._origin, self.authorization))
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)
        self._wait_until = time.monotonic() + MAX_WAIT_S
        self._received = 0

    async def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return (await self.request(path, params)).json()

    async def pages(
        self, path: str, params: Json, *, by_post: bool = False, max_pages: int = MAX_PAGES
    ) -> tuple[list[Json], bool]:
        """The items of a paged list, and whether they are all of them."""
        items: list[Json] = []
        async with while_time_remains():
            for _ in range(max_pages):
                response = await (self.request(path, body=params) if by_post else self.request(path, params))
                answer = response.json()
                page: Json = {"results": answer} if isinstance(answer, list) else answer  # GitHub's is bare.
                items += page["results"]
                following = page.get("_links", {}).get("next") or response.links.get("next", {}).get("url")
                if page.get("has_more"):  # Only Notion has cursors.
                    params = params | {"start_cursor": page["next_cursor"]}
                elif following:
                    # Only the query is used, since behind a gateway the host of that address is not ours.
                    params = {**params, **httpx.URL(following).params}
                else:
                    return items, (page.get("request_status") or {}).get("type") != "incomplete"
        return items, False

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
        headers = {**HEADERS, "Accept": "application/json", **self.headers}
        request = httpx.Request(
            "POST" if body is not None or form else "GET",
            self.base + path,
            params=params,
            headers=headers | {"Accept": accept} if accept else headers,
            json=body,
            data=form,
        )
        async with self._slots:
            for attempt in range(MAX_ATTEMPTS):
                await self._wait_out_rate_limit()
                response = await self._send(request)
                backoff_s = BACKOFF_S * 2**attempt
                if (wait_s := _asked_wait(response, backoff_s)) is not None:
                    self.reader.rate_limited_until[self._account] = time.monotonic() + wait_s
                elif response.is_server_error and attempt < 2:
                    await asyncio.sleep(backoff_s)
                elif response.is_success:
                    return response
                else:
                    raise self._error_for(response)
        raise self._rate_limited(wait_s or 0)

    async def _wait_out_rate_limit(self) -> None:
        until = self.reader.rate_limited_until.get(self._account, 0)
        wait_s = until - time.monotonic()
        if wait_s > 0 and until > self._wait_until:
            raise self._rate_limited(wait_s)
        await asyncio.sleep(max(wait_s, 0))

    def _rate_limited(self, wait_s: float) -> Unreadable:
        return Unreadable(ServiceRateLimited(service=self.service, minutes=max(math.ceil(wait_s / 60), 1)))

    async def _send(self, request: httpx.Request) -> httpx.Response:
        """Only an address from the settings may be private. That is one that gets a token, or is asked for one."""
        is_configured = bool(self.authorization or request.method == "POST")
        secret = {"Authorization": self.authorization} if self.authorization else None
        following = self.reader.fetcher.follow(
            request, lambda url: is_configured and origin(url) == self._origin, secret
        )
        async with following as (response, _internal):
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
            return error_status(status)
        problem = _PROBLEMS[status]
        detail = "" if problem == "not_found" else self._message_in(response)
        lacks_scope = problem == "token" and "scope" in detail.lower()
        return refused(self.service, "scope" if lacks_scope else problem, detail)

    def _message_in(self, response: httpx.Response) -> str:
        """The service's reason for a refusal, such as a missing scope or single sign-on."""
        try:
            body = response.json()
            message = str(body.get("message") or body["error"]["message"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return ""
        if token := self.authorization.rpartition(" ")[2]:
            message = message.replace(token, "…")
        return redact(" ".join(message.split()))[:MAX_DETAIL_CHARS]


async def look_up(keys: Iterable[str], ask: Callable[[str], Awaitable[_T]]) -> dict[str, _T]:
    """Details that take a request each. Those that are refused, or for which time runs out, are left out."""
    found = {}
    async with while_time_remains():
        for key in keys:
            with suppress(Refused):
                found[key] = await ask(key)
    return found


def name_or_number(person: str, names: dict[str, str]) -> str:
    """A person whose name the service withholds gets a number, so that two people are not taken for one."""
    if person not in names:
        names[person] = f"Person {sum(name.startswith('Person ') for name in names.values()) + 1}"
    return names[person]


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
