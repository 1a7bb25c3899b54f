"""The Delete button, and noticing that a channel message was deleted in Slack.

The button reports success only once the messages are down and the stored roundtable is gone. The app gets no
events for a channel's messages, so it has to look for a deleted message.
"""

import asyncio
import random
import secrets
import time
from contextlib import suppress
from functools import partial

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.slack.client.api import SlackError
from bot.slack.client.threads import is_tombstone
from bot.slack.delivery.obstacles import remains_memo
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.text import fallback
from bot.slack.workspace import Workspace
from bot.table import actions
from bot.table.roundtable import Roundtable, RoundtableState
from bot.table.steering import withdraw

LOOKS_PER_LIST = 5
LOOKS_A_MINUTE = 10  # Of Slack's 50 reads of a thread. The rest are kept for records and sources.
ANSWER_WITHIN_S = 15  # A deletion that takes longer is reported in a direct message.
GIVE_UP_AFTER_S = 1800
POLL_S = (0.05, 2)  # The first and the longest pause between looks.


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


async def delete(act: Interaction) -> None:
    table = await act.perform(actions.DELETE)
    if await _is_purged(act.space, table.id, within_s=ANSWER_WITHIN_S):
        await act.tell(await _report(act.space, table))
    else:
        act.space.engine.spawn(_report_later(act.space, table, act.user_id), table.id)
        await act.tell(_("Slack is slow to take the messages down. I will message you once that is done."))


async def _report_later(space: Workspace, table: Roundtable, user_id: str) -> None:
    assert table.channel
    if await _is_purged(space, table.id, within_s=GIVE_UP_AFTER_S):
        text = f"<#{table.channel.id}>: {fallback(await _report(space, table))}"
        with suppress(SlackError):
            await space.api.call_with_retry("chat.postMessage", channel=user_id, text=text)


async def _is_purged(space: Workspace, table_id: str, *, within_s: float) -> bool:
    deadline, pause_s = time.monotonic() + within_s, POLL_S[0]
    while await space.engine.store.load(table_id):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(pause_s)
        pause_s = min(pause_s * 1.3, POLL_S[1])
    return True


async def _report(space: Workspace, table: Roundtable) -> str:
    if await space.engine.cache.get(remains_memo(table.id)):
        said = _("The stored roundtable is deleted, but Slack would not let me remove all that I posted.")
    else:
        said = _("Deleted: the stored roundtable, its reminders, my messages and the record.")
    return f"{said} {_('The git archive keeps its copy in its history.')}" if table.is_in_archive else said
