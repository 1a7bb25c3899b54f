"""Noticing that a channel message was deleted. The app gets no message events, so it has to look."""

import asyncio
import random
import secrets
from contextlib import suppress
from functools import partial

from bot.core.domain.state import RoundtableState
from bot.core.domain.withdrawal import withdraw
from bot.core.errors import Refusal
from bot.slack.client.api import SlackError
from bot.slack.delivery.slack_thread import is_tombstone
from bot.slack.workspace import Workspace

LOOKS_PER_LIST = 5
LOOKS_A_MINUTE = 10  # Of Slack's 50 reads of a thread. The rest are kept for records and sources.


async def withdraw_if_deleted(space: Workspace, table: RoundtableState) -> bool:
    """Look at the channel message once, and return whether it has just been found deleted.

    Slack leaves a marker where a message with replies was deleted. A thread that is missing altogether may only
    have passed the workspace's retention period, which is no reason to take a decision out of the log.
    """
    ts = await space.root_ts(table.id)
    if ts is None or table.channel is None or table.is_withdrawn:
        return False
    with suppress(SlackError, Refusal):
        page = await space.api.call("conversations.replies", channel=table.channel.id, ts=ts, limit=1)
        if page["messages"] and is_tombstone(page["messages"]):
            return (await space.engine.change(table.id, partial(withdraw, ts=ts))).is_withdrawn
    return False


async def look_at_some(space: Workspace, listed: list[RoundtableState]) -> bool:
    """Check a random few of a list's roundtables, within the budget. Returns whether any was withdrawn."""

    async def look(table: RoundtableState) -> bool:
        ticket = secrets.token_hex(6)
        if await space.engine.cache.take("deletion checks", ticket, limit=LOOKS_A_MINUTE, span_s=60):
            return False
        return await withdraw_if_deleted(space, table)

    return any(await asyncio.gather(*map(look, random.sample(listed, min(len(listed), LOOKS_PER_LIST)))))
