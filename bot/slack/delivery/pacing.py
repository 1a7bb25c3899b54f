"""Pacing a channel's posts across all replicas, so that the ones that people wait for most go first.

Slack takes about one post a second in a channel, and lets bursts of an unpublished size through. Posts beyond
the burst that we assume are therefore tried one at a time, until Slack refuses one. From then on, the posts
in all of the workspace's channels wait for their turn instead of being refused.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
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


@asynccontextmanager
async def turn_to_post(thread: SlackThread, key: str) -> AsyncIterator[None]:
    """Surround one post. If it has to wait, this raises `NotYet`."""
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
    shortage = await thread.api.buckets.take(POSTS, thread.channel, spare=_spare_tokens(thread, key))
    if shortage and shortage.enforced:
        raise NotYet(shortage.wait_s)
    return shortage is None


def _spare_tokens(thread: SlackThread, key: str) -> int:
    """How many tokens a post leaves for others. Channel messages go first, and then each thread's first answer."""
    if key == ROOT:
        return 0
    answered = any(name.startswith("answer:") and each.ts for name, each in thread.receipts.by_key.items())
    return 2 if answered else 1
