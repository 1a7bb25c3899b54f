"""A participant stops when it is told to, whatever its call to the mailbox is doing at that moment."""

import asyncio
import itertools
import json
from contextlib import aclosing, suppress
from functools import partial

import httpx2
import pytest

from bot.guests.client import MailboxClient
from bot.guests.convention import Mail

NOWHERE = "http://127.0.0.1:0/mcp"


async def pass_steps(number):
    for _ in range(number):
        await asyncio.sleep(0)


@pytest.mark.parametrize("reply_steps", [0, 3, 8])
async def test_a_cancellation_at_any_step_of_a_call_ends_it(monkeypatch, reply_steps):
    """As the reply arrives, the SDK raises BrokenResourceError in place of the cancellation, like an outage.

    The real SDK runs here without a socket, so that each step of the event loop is the same in every run.
    """

    async def no_message(request):
        if "id" not in (message := json.loads(request.content)):
            return httpx2.Response(202)
        await pass_steps(reply_steps)
        result = {"content": [], "structuredContent": {"status": "no_message"}, "resultType": "complete"}
        return httpx2.Response(200, json={"jsonrpc": "2.0", "id": message["id"], "result": result})

    transport = httpx2.MockTransport(no_message)
    monkeypatch.setattr(httpx2, "AsyncClient", partial(httpx2.AsyncClient, transport=transport))
    outlived = []
    async with aclosing(MailboxClient(NOWHERE, "token")) as client:
        for steps in itertools.count():
            caller = asyncio.create_task(client.call("mailbox_recv", Mail))
            await pass_steps(steps)
            if not caller.cancel():  # The call has ended by itself, so every step has been tried.
                break
            await asyncio.wait([caller])
            if not caller.cancelled():
                outlived.append(steps)

    assert caller.result().status == "no_message" and steps > 10
    assert outlived == []


async def test_a_call_ends_even_if_the_sdk_swallows_the_cancellation(monkeypatch):
    waiting, calls = asyncio.Event(), []

    async def swallow_one_cancellation(client, tool, arguments):
        calls.append(asyncio.current_task())
        waiting.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    monkeypatch.setattr(MailboxClient, "_call_once", swallow_one_cancellation)
    async with aclosing(MailboxClient(NOWHERE, "token")) as client:
        caller = asyncio.create_task(client.call("mailbox_recv", Mail))
        await waiting.wait()
        caller.cancel()
        await asyncio.wait([caller])

    assert caller.cancelled() and [call.done() for call in calls] == [True]
