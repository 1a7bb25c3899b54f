"""Sending each message exactly once, although Slack has no idempotency key and any reply may be lost.

The intent to send is stored first. If the outcome is unknown, the next try waits, looks for the message by
its metadata, and only then posts again. A later look removes the duplicate, or twin, if the first was slow.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import islice
from weakref import WeakValueDictionary

from bot import clock
from bot.slack.client import api
from bot.slack.delivery.receipts import ROOT, UNKNOWN, NotYet, Receipt, RootGone
from bot.slack.delivery.slack_thread import (
    TRIES_PER_FORM,
    SlackThread,
    complete_forms,
    forms_to_edit,
    forms_to_post,
    signed,
)
from bot.slack.views.post import Message
from bot.store.cache import Rate

# Half a post is kept in hand, since a post reaches Slack a little later than it is counted here.
POSTS = Rate("posts", interval_s=1, burst=9.5)
REMEMBER_REFUSAL_S = 7 * 86400

_beyond_burst: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # By channel.


TWIN_CHECK_S = 10


class Sender:
    """Posts a post's messages and edits them, and stores a receipt at each step."""

    def __init__(self, thread: SlackThread) -> None:
        self._thread = thread
        self._receipts = thread.receipts

    async def post(self, key: str, messages: list[Message], revision: str = "") -> None:
        """Send those of the messages that have not been sent."""
        receipt = self._receipts[key]
        if not (receipt.ts or receipt.since or receipt.twin_check):
            receipt.revision = revision
        elif receipt.revision != revision:
            receipt.revision = UNKNOWN
        for message in messages[len(receipt.ts) :]:
            found = await self._landed(key, receipt)
            ts = found or await self._post(key, receipt, message)
            receipt.add_message(ts, start=_start(message), digest=UNKNOWN if found else message.digest)
            failures, receipt.failures = receipt.failures, 0
            receipt.since, receipt.done = None, len(receipt.ts) == len(messages)
            await self._receipts.save(key, receipt)
            if failures >= TRIES_PER_FORM:
                await self._restore_best_form(ts, message)
        if receipt.since or not receipt.done:  # The post shrank while it was being sent.
            if surplus := await self._landed(key, receipt):
                receipt.add_message(surplus)
            receipt.since, receipt.done = None, True
            await self._receipts.save(key, receipt)

    async def edit(self, key: str, messages: list[Message]) -> bool:
        """Edit each sent message that differs. False means that Slack no longer lets one be edited."""
        receipt, editable = self._receipts[key], True
        for number, message in enumerate(messages[: len(receipt.ts)]):
            if receipt.digests[number] == message.digest:
                continue
            receipt.digests[number] = UNKNOWN
            await self._receipts.save(key, receipt)
            editable &= await self._edit(key, receipt, receipt.ts[number], message)
            receipt.digests[number], receipt.starts[number] = message.digest, _start(message)
            receipt.failures = 0
            await self._receipts.save(key, receipt)
        return editable

    async def _edit(self, key: str, receipt: Receipt, ts: str, message: Message) -> bool:
        if all(block["type"] == "rich_text" for block in message.blocks):  # Slack refuses to edit these.
            return False
        try:
            await self._thread.update(ts, forms_to_edit(signed(message), receipt.failures))
        except api.OutcomeUnknown:
            receipt.failures += 1
            await self._receipts.save(key, receipt)
            raise
        except api.Rejected as rejected:
            if rejected.code in api.CHANNEL_CLOSED:
                raise
            if key == ROOT and rejected.code in api.GONE:
                raise RootGone from None
            return rejected.code in api.GONE  # What a person deleted stays deleted.
        return True

    async def _landed(self, key: str, receipt: Receipt) -> str | None:
        """The message that an earlier try sent without hearing back, if there is one."""
        if receipt.since is None:
            return None
        receipt.wait_for_outcome()
        found, root_gone = await find_unconfirmed(self._thread, key, receipt)
        if root_gone:
            raise RootGone
        if not found:
            receipt.since, receipt.failures = None, receipt.failures + 1
            await self._receipts.save(key, receipt)
        return next(iter(found), None)

    async def _post(self, key: str, receipt: Receipt, message: Message) -> str:
        try:
            async with turn_to_post(self._thread, key):
                receipt.since = clock.timestamp()
                await self._receipts.save(key, receipt)
                forms = forms_to_post(message, receipt.failures)
                reply = await self._thread.post(key, len(receipt.ts), message, forms)
        except (api.RateLimited, api.Rejected):
            receipt.since = None
            await self._receipts.save(key, receipt)
            raise
        ts: str = reply["ts"]
        if key != ROOT and reply.get("message", {}).get("thread_ts") != self._receipts.root_ts:
            # The reply fell into the channel, and is deleted by the next pass. The root's loss is
            # stored first, or after a crash the stray message would pass for a reply.
            await self._receipts.lose_root()
            receipt.add_message(ts)
            receipt.since, receipt.done = None, False
            await self._receipts.save(key, receipt)
            raise RootGone
        return ts

    async def _restore_best_form(self, ts: str, message: Message) -> None:
        """A plainer form got through after several failures. If an outage caused them, this edit works now."""
        with suppress(api.SlackError):
            await self._thread.update(ts, islice(complete_forms(signed(message)), 1))


async def find_unconfirmed(thread: SlackThread, key: str, receipt: Receipt) -> tuple[list[str], bool]:
    """Look for the message whose outcome is unknown. Unless it is there exactly once, plan another look."""
    pieces, root_gone = await thread.find(key)
    found = [ts for ts, piece in pieces if piece == len(receipt.ts)]
    if len(found) != 1:
        receipt.twin_check = clock.timestamp() + TWIN_CHECK_S
    return found, root_gone


def _start(message: Message) -> int:
    return message.piece.start if message.piece else 0


@asynccontextmanager
async def turn_to_post(thread: SlackThread, key: str) -> AsyncIterator[None]:
    """Surround one post, at a pace that all replicas share. If it has to wait, this raises `NotYet`.

    Slack takes about one post a second in a channel, and lets bursts of an unpublished
    size through. Posts beyond the burst that we assume are therefore tried one at a time, until Slack refuses one.
    From then on, the posts in all of the workspace's channels wait for their turn instead of being refused.
    """
    async with AsyncExitStack() as stack:
        if not await _take_token(thread, key):
            await stack.enter_async_context(_beyond_burst.setdefault(thread.channel, asyncio.Lock()))
            await _take_token(thread, key)  # The post before this one may just have been refused.
        try:
            yield
        except api.TooManyRequests:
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
