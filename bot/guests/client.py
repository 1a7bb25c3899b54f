"""The MCP client with which a guest calls the mailbox."""

import asyncio
import random
from collections.abc import Coroutine
from typing import Any, TypeVar

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import BaseModel

from bot.core.errors import Refusal, SetupError
from bot.core.tasks import cancel_and_wait
from bot.guests.convention import MAX_WAIT_S
from bot.telemetry import log

TOKEN_VARIABLE = "ROUNDTABLE_SEAT_TOKEN"
PROTOCOL_VERSION = "2026-07-28"  # The first version without a handshake, so each call is one request.
CALL_TIMEOUT_S = MAX_WAIT_S + 15
CONNECT_TIMEOUT_S = 10
FIRST_RETRY_S = 0.1
MAX_RETRY_S = 5
_BAD_TOKEN = (
    f"The mailbox did not accept the token in {TOKEN_VARIABLE} (HTTP 401). "
    "It must equal the variable that the seat's token_env names on the server."
)
_NO_MAILBOX = "There is no mailbox at that URL. It ends in /mcp, and the server's config needs a guest seat."
_BAD_ADDRESS = {
    403: "The server, or a proxy before it, forbids the request.",
    404: _NO_MAILBOX,
    405: _NO_MAILBOX,
    421: "The server does not answer to that host name. Add it to allowed_hosts under [server] there.",
}

Result = TypeVar("Result", bound=BaseModel)


class MailboxClient:
    """Calls the mailbox's MCP tools with a seat's token, and waits out any outage."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx2.Timeout(CALL_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
            event_hooks={"response": [self._check_response]},
        )
        self._has_worked = False
        self._setup_problem: str | None = None

    async def call(self, tool: str, result_type: type[Result], /, **arguments: Any) -> Result:
        """Try until the mailbox answers.

        Raises `Refusal` if the tool refuses, and `SetupError` if the URL or the token can never work.
        """
        pause_s = FIRST_RETRY_S
        while True:
            try:
                result = await _cancellable(self._call_once(tool, arguments))
                break
            except Exception as error:  # The SDK raises errors of many types, alone or in groups.
                if self._setup_problem:
                    raise SetupError(self._setup_problem) from None
                if pause_s == FIRST_RETRY_S:
                    log.warning("cannot reach the mailbox; trying again", error=_type_name(error))
            await asyncio.sleep(pause_s * random.uniform(0.75, 1.25))
            pause_s = min(pause_s * 2, MAX_RETRY_S)
        if pause_s > FIRST_RETRY_S:
            log.info("reached the mailbox")
        self._has_worked = True
        if result.is_error:
            words = " ".join(each.text for each in result.content if isinstance(each, TextContent))
            raise Refusal(words.removeprefix(f"Error executing tool {tool}: "))
        fields = dict(result.structured_content or {})
        for each in result.content:
            if isinstance(each, ImageContent):
                fields["picture"] = f"data:{each.mime_type};base64,{each.data}"
        return result_type.model_validate(fields)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _call_once(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        transport = streamable_http_client(self._url, http_client=self._http)
        async with (
            asyncio.timeout(CALL_TIMEOUT_S),
            Client(transport, mode=PROTOCOL_VERSION, validate_tool_results=False) as client,
        ):
            return await client.call_tool(tool, arguments)

    async def _check_response(self, response: httpx2.Response) -> None:
        """Note an HTTP status that retrying cannot mend, because the SDK does not pass the status on.

        Once the URL has worked, a 404 is taken for an outage: a proxy can send it during a deployment.
        """
        status = response.status_code
        if status == httpx2.codes.UNAUTHORIZED:
            self._setup_problem = _BAD_TOKEN
        elif self._has_worked:
            return
        elif status in _BAD_ADDRESS:
            self._setup_problem = f"{_BAD_ADDRESS[status]} (HTTP {status})"
        elif response.is_success and "html" in response.headers.get("content-type", ""):
            self._setup_problem = _NO_MAILBOX


async def _cancellable(call: Coroutine[None, None, CallToolResult]) -> CallToolResult:
    """Run an SDK call in a task of its own, so that it cannot swallow its caller's cancellation.

    If the SDK is cancelled just as a reply arrives, it raises `BrokenResourceError` in place of `CancelledError`.
    The caller would take that for an outage and try again, so that Ctrl-C would be lost.
    """
    task = asyncio.create_task(call)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())  # Marks the error as seen.
    try:
        await asyncio.wait([task])
    finally:
        await cancel_and_wait(task)
    return task.result()


def _type_name(error: BaseException) -> str:
    """An error's type alone, since its message may quote the URL."""
    return _type_name(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__
