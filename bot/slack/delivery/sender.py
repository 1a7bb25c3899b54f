"""Sending each message exactly once, although Slack has no idempotency key and any reply may be lost.

The intent to send is stored first. If the outcome is unknown, the next try waits, looks for the message by
its metadata, and only then posts again. A later look removes the duplicate, or twin, if the first was slow.
"""

from contextlib import suppress
from itertools import islice

from bot import clock
from bot.slack.client import error_codes
from bot.slack.client.api import OutcomeUnknown, RateLimited, Rejected, SlackError
from bot.slack.delivery.fallbacks import TRIES_PER_FORM, complete_forms, forms_to_edit, forms_to_post
from bot.slack.delivery.pacing import turn_to_post
from bot.slack.delivery.receipts import ROOT, UNKNOWN, Receipt
from bot.slack.delivery.signals import RootGone
from bot.slack.delivery.slack_thread import SlackThread, signed
from bot.slack.views.messages.post import Message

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
        try:
            await self._thread.update(ts, forms_to_edit(signed(message), receipt.failures))
        except OutcomeUnknown:
            receipt.failures += 1
            await self._receipts.save(key, receipt)
            raise
        except Rejected as rejected:
            if rejected.code in error_codes.CHANNEL_CLOSED:
                raise
            if key == ROOT and rejected.code in error_codes.GONE:
                raise RootGone from None
            return rejected.code in error_codes.GONE  # What a person deleted stays deleted.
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
        except (RateLimited, Rejected):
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
        with suppress(SlackError):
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
