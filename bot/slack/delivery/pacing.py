"""Pacing a channel's posts across all replicas, so that the ones that people wait for most go first.

Slack takes about one post a second in a channel, and lets bursts of an unpublished size through. Posts beyond
the burst that we assume are therefore tried one at a time, until Slack refuses one. From then on, the posts
in all of the workspace's channels wait for their turn instead of being refused.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from enum import IntEnum
from weakref import WeakValueDictionary

from bot.slack.client.api import TooManyRequests
from bot.slack.delivery.receipts import ROOT
from bot.slack.delivery.signals import NotYet
from bot.slack.delivery.slack_thread import SlackThread
from bot.store.buckets import Rate

# Half a post is kept in hand, since a post reaches Slack a little later than it is counted here.
POSTS = Rate("posts", interval_s=1, burst=9.5)
REMEMBER_REFUSAL_S = 7 * 86400

_beyond_burst: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # By channel.


class HeadStart(IntEnum):
    """A post's head start in the channel's queue, in seconds. A post that has waited longer still goes first."""

    NONE = 0
    FIRST_ANSWER = 30
    CHANNEL_MESSAGE = 60


@asynccontextmanager
async def turn_to_post(thread: SlackThread, key: str) -> AsyncIterator[None]:
    """Surround one post. If it has to wait, this raises `NotYet` and keeps its place in the queue."""
    async with AsyncExitStack() as stack:
        if not await _take_token(thread, key):
            await stack.enter_async_context(_beyond_burst.setdefault(thread.channel, asyncio.Lock()))
            await _take_token(thread, key)  # The post before this one may just have been refused.
        try:
            yield
        except TooManyRequests:
            await thread.api.buckets.enforce(POSTS, thread.channel, for_s=REMEMBER_REFUSAL_S)
            raise


async def _take_token(thread: SlackThread, key: str) -> bool:
    """False means that the assumed burst is used up, but Slack has not been seen to mind."""
    shortage = await thread.api.buckets.take(
        POSTS, thread.channel, thread.table_id, head_start_s=_head_start(thread, key).value
    )
    if shortage and shortage.enforced:
        raise NotYet(shortage.wait_s)
    return shortage is None


def _head_start(thread: SlackThread, key: str) -> HeadStart:
    """A thread is posted in order, so whatever stands above its first answer shares that answer's head start."""
    if key == ROOT:
        return HeadStart.CHANNEL_MESSAGE
    answered = any(name.startswith("answer:") and each.ts for name, each in thread.receipts.by_key.items())
    return HeadStart.NONE if answered else HeadStart.FIRST_ANSWER
