"""Taking down what was sent: old controls and records, duplicates, or a whole thread."""

from collections.abc import Awaitable, Callable

from bot.slack.client import error_codes
from bot.slack.client.api import RateLimited, Rejected
from bot.slack.delivery.receipts import Receipt
from bot.slack.delivery.sender import find_unconfirmed
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.delivery.uploader import Uploader


class Remover:
    """Deletes messages and files. One that Slack will not let go does not stop the others from going."""

    def __init__(self, thread: SlackThread) -> None:
        self._thread = thread
        self._receipts = thread.receipts
        self._uploader = Uploader(thread)
        self.refused: Rejected | None = None  # Set once something could be neither deleted nor blanked.

    async def remove(self, key: str, *, moving: bool = False) -> None:
        """Delete all that was sent under this key.

        With `moving`, the post is about to be sent again elsewhere. If a person had deleted it, it keeps
        counting as sent, so that it stays deleted.
        """
        receipt = self._receipts[key]
        receipt.wait_for_outcome()
        if file := receipt.file:
            if receipt.since:  # The call that shares the file got no reply, and may still land.
                await self._uploader.cancel(file)
            # The file's message goes too, or it would stay and say "This file was deleted".
            receipt.ts = await self._uploader.messages_with(file) or receipt.ts
            await self._take_down(key, receipt, lambda: self._uploader.delete(file))
            receipt.file = receipt.since = None
        if receipt.since:
            found, _root_gone = await find_unconfirmed(self._thread, key, receipt)
            for ts in found:
                receipt.add_message(ts)
            receipt.since = None
        while receipt.ts:
            await self._take_down(key, receipt, lambda: self._thread.delete(receipt.ts[-1]))
            receipt.drop_last_message()
        stays_deleted = moving and receipt.done and not receipt.lost
        await self._receipts.save_or_drop(key, Receipt(done=stays_deleted, twin_check=receipt.twin_check))

    async def shorten(self, key: str, count: int) -> None:
        """Delete all but the first `count` messages of a post."""
        receipt = self._receipts[key]
        while len(receipt.ts) > count:
            await self._despite_refusal(self._thread.delete(receipt.ts[-1]))
            receipt.drop_last_message()
            await self._receipts.save(key, receipt)

    async def remove_twins(self, key: str) -> None:
        receipt = self._receipts[key]
        found, _root_gone = await self._thread.find(key)
        for ts, _piece in found:
            if ts not in receipt.ts:
                await self._despite_refusal(self._thread.delete(ts))
        receipt.twin_check = None
        await self._receipts.save_or_drop(key, receipt)

    async def _take_down(self, key: str, receipt: Receipt, delete: Callable[[], Awaitable[bool]]) -> None:
        """The receipt is marked first. After a lost reply, the bot's own deletion would pass for a person's."""
        was_lost, receipt.lost = receipt.lost, True
        await self._receipts.save(key, receipt)
        try:
            receipt.lost = await self._despite_refusal(delete()) or was_lost
        except (RateLimited, Rejected):
            receipt.lost = was_lost
            await self._receipts.save(key, receipt)
            raise

    async def _despite_refusal(self, deletion: Awaitable[bool]) -> bool:
        """Whether the deletion removed something."""
        try:
            return await deletion
        except Rejected as rejected:
            if rejected.code not in error_codes.UNDELETABLE:
                raise
            self.refused = rejected
            return False
