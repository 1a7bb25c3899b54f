"""Calls to Slack's Web API, each of which ends in one of three ways that a caller has to tell apart."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
from redis.exceptions import RedisError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.store.shared import Shared
from bot.telemetry import SLACK_CALLS

Json = dict[str, Any]

PAGE_SIZE = 200
PATIENCE_S = 75  # Longer than the minute over which Slack counts.
UNSURE_RETRY_S = 0.3
_MAYBE_DONE = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_TAKES_JSON = ("chat.postMessage", "chat.postEphemeral", "chat.update", "views.")


class SlackTrouble(Exception):
    pass


class Busy(SlackTrouble):
    """Rate limited: nothing was done."""

    def __init__(self, retry_s: float) -> None:
        self.retry_s = retry_s


class Unsure(SlackTrouble):
    """No clear answer came: it may or may not have been done."""


class Denied(SlackTrouble):
    """Slack said no: nothing was done, and asking again will not help."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


@dataclass(frozen=True)
class Installation:
    team_id: str
    enterprise_id: str | None
    bot_user_id: str
    bot_name: str
    url: str  # Ends in a slash.

    def permalink(self, channel: str, ts: str, thread_ts: str | None = None) -> str:
        link = f"{self.url}archives/{channel}/p{ts.replace('.', '')}"
        return f"{link}?thread_ts={thread_ts}&cid={channel}" if thread_ts else link


class SlackApi:
    def __init__(self, client: AsyncWebClient, shared: Shared, installation: Installation) -> None:
        assert client.session
        self.client = client
        self.session = client.session
        self.installation = installation
        self._shared = shared

    async def call(self, method: str, **args: Any) -> Json:
        """One try. A `Retry-After` that any replica was given holds for all of them."""
        pause = f"pause:{method}:{args['channel'] if method == 'chat.postMessage' else ''}"
        with suppress(RedisError):  # People must still be told things while Redis is down.
            if until := await self._shared.recall(pause):
                raise Busy(max(float(until) - time.time(), 0.01))
        try:
            reply = await self._send(
                method, {name: value for name, value in args.items() if value is not None}
            )
        except SlackTrouble as trouble:
            SLACK_CALLS.labels(
                method, str(trouble) if isinstance(trouble, Denied) else type(trouble).__name__
            ).inc()
            if isinstance(trouble, Busy):
                with suppress(RedisError):
                    await self._shared.remember(
                        pause, str(time.time() + trouble.retry_s), for_s=trouble.retry_s
                    )
            raise
        SLACK_CALLS.labels(method, "ok").inc()
        return reply

    async def insist(self, method: str, *, within_s: float = PATIENCE_S, **args: Any) -> Json:
        """Keep trying a call that does no harm if it happens twice."""
        deadline, backoff_s = time.monotonic() + within_s, UNSURE_RETRY_S
        while True:
            try:
                return await self.call(method, **args)
            except (Busy, Unsure) as trouble:
                wait_s = trouble.retry_s if isinstance(trouble, Busy) else backoff_s
                if time.monotonic() + wait_s > deadline:
                    raise
            await asyncio.sleep(wait_s)
            backoff_s *= 2

    async def pages(
        self, method: str, field: str, *, within_s: float = PATIENCE_S, most: int | None = None, **args: Any
    ) -> list[Any]:
        """Every item of a paged list, or the pages that hold its first `most`."""
        items: list[Any] = []
        cursor = None
        while True:
            page = await self.insist(method, within_s=within_s, limit=PAGE_SIZE, cursor=cursor, **args)
            items += page[field]
            cursor = page.get("response_metadata", {}).get("next_cursor")
            if not cursor or (most is not None and len(items) >= most):
                return items

    async def respond(self, response_url: str, message: Json) -> None:
        """A private note said twice is better than one lost, so this tries again once."""
        try:
            await self.post_to(response_url, json=message)
        except (Busy, Unsure) as trouble:
            await asyncio.sleep(
                min(trouble.retry_s, PATIENCE_S) if isinstance(trouble, Busy) else UNSURE_RETRY_S
            )
            await self.post_to(response_url, json=message)

    async def post_to(self, url: str, *, json: Json | None = None, data: bytes | None = None) -> None:
        """Send to an address that Slack handed out: an upload URL, or a `response_url`."""
        try:
            async with self.session.post(url, json=json, data=data) as response:
                if response.status == 429:
                    raise _busy(response.headers)
                if response.status != 200:
                    raise Unsure
        except (aiohttp.ClientError, TimeoutError):
            raise Unsure from None

    async def _send(self, method: str, args: Json) -> Json:
        body: Json = {"json" if method.startswith(_TAKES_JSON) else "data": args}
        try:
            response = await self.client.api_call(method, **body)
        except SlackApiError as error:
            raise _trouble(error.response) from None
        except (aiohttp.ClientError, TimeoutError):
            raise Unsure from None
        if not isinstance(response.data, dict):
            raise Unsure
        return response.data


def _busy(headers: Mapping[str, str]) -> Busy:
    asked = headers.get("Retry-After", "")
    return Busy(max(int(asked), 1) if asked.isdecimal() else 1)


def _trouble(response: Any) -> SlackTrouble:
    status = getattr(response, "status_code", 500)
    if status == 429:
        return _busy(response.headers)
    code = response.data.get("error") if status < 500 and isinstance(response.data, dict) else None
    return Denied(code) if code and code not in _MAYBE_DONE else Unsure()
