"""Calls to Slack's Web API, and its error codes, grouped by what they mean for the bot.

A call that fails raises one of three errors, which a caller has to tell apart: `NotYet` (try later),
`OutcomeUnknown` (it may have worked) and `Rejected` (it will not work).
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
from redis.exceptions import RedisError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.views.full_text import with_full_text
from bot.store.cache import Cache
from bot.telemetry import SLACK_CALLS

# The call may or may not have taken effect.
MAYBE_DONE = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "update_failed"}
# Slack sends these with HTTP 200 as well as with 429.
RATE_LIMITED = {"rate_limited", "ratelimited"}
# The workspace or the channel is being moved, and will be back.
MIGRATING = {"team_added_to_org", "org_login_required", "external_channel_migrating"}

ARCHIVED = {"is_archived", "is_inactive"}
NO_THREADS = {"restricted_action_non_threadable_channel", "restricted_action_thread_locked"}
READ_ONLY = {
    "restricted_action",
    "restricted_action_read_only_channel",
    "restricted_action_thread_only_channel",
}
NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}
# No message would get into this channel, whatever it held.
CHANNEL_CLOSED = {
    *ARCHIVED,
    *NO_THREADS,
    *READ_ONLY,
    *NOT_A_MEMBER,
    "account_inactive",
    "ekm_access_denied",
    "invalid_auth",
    "missing_scope",
    "not_authed",
    "team_access_not_granted",
    "token_expired",
    "token_revoked",
}

FILE_GONE = {"file_not_found", "file_deleted"}
GONE = {"message_not_found", "thread_not_found", *FILE_GONE}
UNEDITABLE = {"edit_window_closed", "cant_update_message", "block_mismatch"}
UNDELETABLE = {
    "cant_delete_message",
    "cant_delete_file",
    "compliance_exports_prevent_deletion",
    "delete_not_allowed",
    "file_deleting_disabled",
}


Json = dict[str, Any]
T = TypeVar("T")

PAGE_SIZE = 200
PATIENCE_S = 75  # Longer than the minute over which Slack counts.
UNKNOWN_OUTCOME_RETRY_S = 0.3
MIGRATION_RETRY_S = 2
_SENDS_MESSAGE = ("chat.postMessage", "chat.postEphemeral", "chat.update")
_TAKES_JSON = (*_SENDS_MESSAGE, "views.")


class SlackError(Exception):
    """A call to Slack that did not end in success."""

    metric_label: str  # The outcome in the metric of Slack calls. Dashboards depend on these values.


class NotYet(SlackError):
    """A call, or a step of several calls, has to wait. It can be tried again after `retry_s`."""

    metric_label = "Busy"

    def __init__(self, retry_s: float) -> None:
        self.retry_s = retry_s


class RateLimited(NotYet):
    """Slack itself refused a call because of its rate."""


class OutcomeUnknown(SlackError):
    """No clear answer came, so the call may or may not have taken effect."""

    metric_label = "Unsure"


class Rejected(SlackError):
    """Slack said no: nothing was done, and asking again will not help."""

    def __init__(self, code: str, pointers: Sequence[str] = ()) -> None:
        super().__init__(code)
        self.code = self.metric_label = code
        self.pointers = pointers  # Where the faults are in invalid blocks, if Slack says so.


@contextmanager
def ignoring(codes: Collection[str]) -> Iterator[None]:
    """Like `suppress`, for a rejection with one of these codes."""
    try:
        yield
    except Rejected as rejected:
        if rejected.code not in codes:
            raise


async def retrying(step: Callable[[], Awaitable[T]], within_s: float = PATIENCE_S) -> T:
    """Repeat a step until it works, Slack rejects it or the time is up."""
    deadline, backoff_s = time.monotonic() + within_s, UNKNOWN_OUTCOME_RETRY_S
    while True:
        try:
            return await step()
        except (NotYet, OutcomeUnknown) as error:
            wait_s = error.retry_s if isinstance(error, NotYet) else backoff_s
            if time.monotonic() + wait_s > deadline:
                raise
        await asyncio.sleep(wait_s)
        backoff_s *= 2


@dataclass(frozen=True)
class Installation:
    """Where the app is installed, and who its bot is there."""

    team_id: str  # The workspace. For an install on a whole Enterprise Grid organisation, the organisation.
    enterprise_id: str | None
    bot_user_id: str
    bot_name: str
    url: str  # Ends in a slash.
    org_wide: bool = False
    workspaces: frozenset[str] = frozenset()  # For an org-wide install: those that had the app at sign-in.

    @property
    def team_ids(self) -> list[str]:
        """The workspaces to ask for a list, since an org-wide token has to name each."""
        return sorted(self.workspaces) or [self.team_id]

    def permalink(self, channel: str, ts: str, thread_ts: str | None = None) -> str:
        link = f"{self.url}archives/{channel}/p{ts.replace('.', '')}"
        return f"{link}?thread_ts={thread_ts}&cid={channel}" if thread_ts else link


class SlackApi:
    """The one way to Slack. It gives each message its full `text`, and uses the proxy if one is set."""

    def __init__(self, client: AsyncWebClient, cache: Cache, installation: Installation) -> None:
        assert client.session
        self.client = client
        self.session = client.session
        self.installation = installation
        self.buckets = cache.buckets
        self._pauses = cache.pauses

    async def call(self, method: str, **args: Any) -> Json:
        """Make a call once. A `Retry-After` that any replica was given holds for all of them."""
        pause = f"{method}:{args['channel'] if method == 'chat.postMessage' else ''}"
        with suppress(RedisError):  # People must still be told things while Redis is down.
            if left_s := await self._pauses.left_s(pause):
                raise NotYet(left_s)
        if method in _SENDS_MESSAGE:
            args = with_full_text(args, is_edit=method == "chat.update")
        try:
            reply = await self._send(method, args)
        except SlackError as error:
            SLACK_CALLS.labels(method, error.metric_label).inc()
            if isinstance(error, RateLimited):
                with suppress(RedisError):
                    await self._pauses.begin(pause, error.retry_s)
            raise
        SLACK_CALLS.labels(method, "ok").inc()
        return reply

    async def call_with_retry(self, method: str, *, within_s: float = PATIENCE_S, **args: Any) -> Json:
        """For a call that may happen twice. A message that must not be posted twice needs a `Sender`."""
        return await retrying(lambda: self.call(method, **args), within_s)

    async def pages(self, method: str, field: str, *, most: int | None = None, **args: Any) -> list[Any]:
        """Every item of a paged list, or the pages that hold its first `most`. `args` are as for `call_with_retry`."""
        items: list[Any] = []
        args.setdefault("limit", PAGE_SIZE)
        while True:
            page = await self.call_with_retry(method, **args)
            items += page[field]
            args["cursor"] = page.get("response_metadata", {}).get("next_cursor")
            if not args["cursor"] or (most is not None and len(items) >= most):
                return items

    async def channels(self, method: str, team_ids: list[str], **args: Any) -> dict[str, Json]:
        """A list of channels, by id. An org-wide token has to name each workspace, and any other ignores the name."""

        async def in_workspace(team_id: str) -> list[Json]:
            # The app may not have been added to every workspace of its organisation.
            with ignoring({"team_access_not_granted"} if self.installation.org_wide else ()):
                return await self.pages(method, "channels", team_id=team_id, **args)
            return []

        found = await asyncio.gather(*map(in_workspace, team_ids))
        return {channel["id"]: channel for channels in found for channel in channels}

    async def respond(self, response_url: str, message: Json) -> None:
        """Answer a command or a click. A private note said twice beats one lost, so this tries again once."""
        message = with_full_text(message)
        try:
            await self.post_to(response_url, json=message)
        except (NotYet, OutcomeUnknown) as error:
            wait_s = error.retry_s if isinstance(error, NotYet) else UNKNOWN_OUTCOME_RETRY_S
            await asyncio.sleep(min(wait_s, PATIENCE_S))
            await self.post_to(response_url, json=message)

    async def post_to(self, url: str, *, json: Json | None = None, data: bytes | None = None) -> None:
        """Send to an address that Slack handed out: an upload URL, or a `response_url`."""
        try:
            async with self.session.post(url, json=json, data=data, proxy=self.client.proxy) as response:
                if response.status == 429:
                    raise _rate_limited(response.headers)
                if response.status != 200:
                    raise OutcomeUnknown
        except (aiohttp.ClientError, TimeoutError):
            raise OutcomeUnknown from None

    async def _send(self, method: str, args: Json) -> Json:
        given = {name: value for name, value in args.items() if value is not None}
        body: Json = {"json" if method.startswith(_TAKES_JSON) else "data": given}
        try:
            response = await self.client.api_call(method, **body)
        except SlackApiError as error:
            raise _error_for(error.response) from None
        except (aiohttp.ClientError, TimeoutError):
            raise OutcomeUnknown from None
        if not isinstance(response.data, dict):
            raise OutcomeUnknown
        return response.data


def _rate_limited(headers: Mapping[str, str]) -> RateLimited:
    asked = headers.get("Retry-After", "")
    return RateLimited(max(int(asked), 1) if asked.isdecimal() else 1)


def _error_for(response: Any) -> SlackError:
    status = getattr(response, "status_code", 500)
    code = response.data.get("error") if status < 500 and isinstance(response.data, dict) else None
    if status == 429 or code in RATE_LIMITED:
        return _rate_limited(response.headers)
    if code in MIGRATING:
        return NotYet(MIGRATION_RETRY_S)
    if not code or code in MAYBE_DONE:
        return OutcomeUnknown()
    faults = response.data.get("errors") or []
    pointers = [each["pointer"] for each in faults if isinstance(each, dict) and "pointer" in each]
    return Rejected(code, pointers)
