"""Sharing a file exactly once.

Slack completes an upload only once, so that last step is safe to repeat. It shares the file some time after
it has answered, and now and then never, so a file counts as sent only when `files.info` lists its message.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot import clock
from bot.slack.client import error_codes
from bot.slack.client.api import Json, OutcomeUnknown, RateLimited, Rejected
from bot.slack.delivery.receipts import Receipt
from bot.slack.delivery.signals import NotYet
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.messages.post import Attachment

MAX_FAILURES = 5  # A firewall may let the API through and not the upload host, for ever.
FIRST_LOOKS_S = (0.1, 0.3, 0.8)  # The pauses before each look for a file that has just been uploaded.
LOOK_AGAIN_S = (0.5, 5)  # The least and the most time between later looks.
SHARE_PATIENCE_S = 30  # A file that has not shown by then is uploaded again.
_CHANNEL_CLOSED = {*error_codes.ARCHIVED, *error_codes.NOT_A_MEMBER}


class Uploader:
    """Uploads files into a thread, and carries on from wherever an earlier try stopped."""

    def __init__(self, thread: SlackThread) -> None:
        self._api = thread.api
        self._receipts = thread.receipts
        self._channel = thread.channel

    async def share(self, attachment: Attachment, content: Callable[[], Awaitable[str]]) -> bool:
        """False means that this workspace will not take the file. Raises `NotYet` until the file shows."""
        key = attachment.key
        receipt = self._receipts[key]
        if receipt.file:
            receipt.wait_for_outcome()
            if await self._has_shown(key, receipt):
                return True
        if receipt.uploaded_at:
            await self._wait_or_start_over(key, receipt, receipt.uploaded_at)
        if receipt.failures >= MAX_FAILURES or not await self._send(attachment, receipt, content):
            return False
        for pause_s in FIRST_LOOKS_S:
            await asyncio.sleep(pause_s)
            if await self._has_shown(key, receipt):
                return True
        raise NotYet(LOOK_AGAIN_S[0])

    async def messages_with(self, file_id: str) -> list[str]:
        """The bot's replies that hold the file. A link to it counts as a share too, as in the root or elsewhere."""
        root_ts = self._receipts.root_ts
        places = (await self._info(file_id) or {}).get("shares", {}).values()
        return [
            share["ts"]
            for place in places
            for share in place.get(self._channel, [])
            if share["ts"] != root_ts and share.get("thread_ts") in (root_ts, None)
        ]

    async def cancel(self, file_id: str) -> None:
        """Complete an upload without sharing it, so that a slow earlier call can no longer share it."""
        with suppress(Rejected):  # The earlier call has completed it after all, or the upload has expired.
            await self._api.call("files.completeUploadExternal", files=json.dumps([{"id": file_id}]))

    async def delete(self, file_id: str) -> bool:
        """False means that the file was gone already."""
        try:
            await self._api.call("files.delete", file=file_id)
        except Rejected as rejected:
            if rejected.code not in error_codes.FILE_GONE:
                raise
            return False
        return True

    async def _has_shown(self, key: str, receipt: Receipt) -> bool:
        """Look for the file's message, and mark the receipt as done if it is there."""
        assert receipt.file
        try:
            shown = await self.messages_with(receipt.file)
        except RateLimited as limited:
            raise NotYet(limited.retry_s) from None  # The controls need not wait as long as that.
        if shown:
            await self._receipts.save(key, Receipt(done=True, file=receipt.file, ts=[min(shown)]))
        return bool(shown)

    async def _wait_or_start_over(self, key: str, receipt: Receipt, uploaded_at: float) -> None:
        assert receipt.file
        waited_s = clock.timestamp() - uploaded_at
        if waited_s < SHARE_PATIENCE_S:
            raise NotYet(min(max(waited_s / 4, LOOK_AGAIN_S[0]), LOOK_AGAIN_S[1]))
        with suppress(Rejected):
            await self.delete(receipt.file)
        receipt.file = receipt.uploaded_at = None
        receipt.failures += 1
        await self._receipts.save(key, receipt)

    async def _send(
        self, attachment: Attachment, receipt: Receipt, content: Callable[[], Awaitable[str]]
    ) -> bool:
        """Get Slack to accept the file. False means that it refused."""
        try:
            if not await self._resume(attachment, receipt):
                await self._upload(attachment, receipt, (await content()).encode())
        except OutcomeUnknown:
            receipt.failures += 1
            await self._receipts.save(attachment.key, receipt)
            raise
        except Rejected as rejected:
            if rejected.code in _CHANNEL_CLOSED:
                raise
            return False
        receipt.since, receipt.uploaded_at = None, clock.timestamp()
        await self._receipts.save(attachment.key, receipt)
        return True

    async def _resume(self, attachment: Attachment, receipt: Receipt) -> bool:
        """Finish an earlier upload. A fresh one would make a duplicate if the earlier one was merely slow."""
        if not receipt.file:
            return False
        try:
            await self._complete(attachment, receipt)
        except Rejected:
            # Slack knows the file if the earlier try completed it, and not if the upload has expired.
            return await self._info(receipt.file) is not None
        return True

    async def _upload(self, attachment: Attachment, receipt: Receipt, content: bytes) -> None:
        place = await self._api.call(
            "files.getUploadURLExternal", filename=attachment.name, length=len(content)
        )
        await self._api.post_to(place["upload_url"], data=content)
        receipt.file = place["file_id"]
        await self._complete(attachment, receipt)

    async def _complete(self, attachment: Attachment, receipt: Receipt) -> None:
        receipt.since = clock.timestamp()
        await self._receipts.save(attachment.key, receipt)
        await self._api.call(
            "files.completeUploadExternal",
            files=json.dumps([{"id": receipt.file}]),
            channel_id=self._channel,
            thread_ts=self._receipts.root_ts,
            initial_comment=attachment.comment or None,
        )

    async def _info(self, file_id: str) -> Json | None:
        try:
            file: Json = (await self._api.call("files.info", file=file_id))["file"]
        except Rejected as rejected:
            if rejected.code not in error_codes.FILE_GONE:
                raise
            return None
        return file
