"""Sharing a file in a thread exactly once.

Slack completes an upload only once, so that last step is safe to repeat. It shares the file some time after
it has answered, and now and then never, so a file counts as sent only when `files.info` lists its message.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot import clock
from bot.slack.client.api import ARCHIVED, NOT_A_MEMBER, NotYet, OutcomeUnknown, Rejected
from bot.slack.delivery.receipts import Receipt
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.post import Attachment

MAX_FAILURES = 5  # A firewall may let the API through and not the upload host, for ever.
FIRST_LOOKS_S = (0.1, 0.3, 0.8)  # The pauses before each look for a file that has just been uploaded.
LOOK_AGAIN_S = (0.5, 5)  # The least and the most time between later looks.
SHARE_PATIENCE_S = 30  # A file that has not shown by then is uploaded again.


class Uploader:
    """Uploads one file, and carries on from wherever an earlier try stopped."""

    def __init__(self, thread: SlackThread, attachment: Attachment) -> None:
        self._thread = thread
        self._attachment = attachment
        self._receipt = thread.receipts[attachment.key]

    async def share(self, content: Callable[[], Awaitable[str]]) -> bool:
        """False means that this workspace will not take the file. Raises `NotYet` until the file shows."""
        receipt = self._receipt
        if receipt.file:
            receipt.wait_for_outcome()
            if await self._has_shown():
                return True
            if receipt.uploaded_at:
                await self._wait_or_start_over(receipt.file, clock.timestamp() - receipt.uploaded_at)
        if receipt.failures >= MAX_FAILURES or not await self._send(content):
            return False
        for pause_s in FIRST_LOOKS_S:
            await asyncio.sleep(pause_s)
            if await self._has_shown():
                return True
        raise NotYet(LOOK_AGAIN_S[0])

    async def _has_shown(self) -> bool:
        """Look for the file's message, and mark the receipt as done if it is there."""
        assert self._receipt.file
        if shown := await self._thread.messages_with(self._receipt.file):
            self._receipt = Receipt(done=True, file=self._receipt.file, ts=[min(shown)])
            await self._save()
        return bool(shown)

    async def _wait_or_start_over(self, file_id: str, waited_s: float) -> None:
        if waited_s < SHARE_PATIENCE_S:
            raise NotYet(min(max(waited_s / 4, LOOK_AGAIN_S[0]), LOOK_AGAIN_S[1]))
        with suppress(Rejected):
            await self._thread.delete_file(file_id)
        self._receipt.file = self._receipt.uploaded_at = None
        self._receipt.failures += 1
        await self._save()

    async def _send(self, content: Callable[[], Awaitable[str]]) -> bool:
        """Get Slack to accept the file. False means that it refused."""
        receipt = self._receipt
        try:
            if not await self._resume():
                receipt.file = await self._upload((await content()).encode())
                await self._complete()
        except OutcomeUnknown:
            receipt.failures += 1
            await self._save()
            raise
        except Rejected as rejected:
            if rejected.code in ARCHIVED | NOT_A_MEMBER:
                raise
            return False
        receipt.since, receipt.uploaded_at = None, clock.timestamp()
        await self._save()
        return True

    async def _resume(self) -> bool:
        """Finish an earlier upload. A fresh one would make a duplicate if the earlier one was merely slow."""
        if not self._receipt.file:
            return False
        try:
            await self._complete()
        except Rejected:
            # Slack knows the file if the earlier try completed it, and not if the upload has expired.
            return bool(await self._thread.file_info(self._receipt.file))
        return True

    async def _upload(self, content: bytes) -> str:
        api, name = self._thread.api, self._attachment.name
        place = await api.call("files.getUploadURLExternal", filename=name, length=len(content))
        await api.post_to(place["upload_url"], data=content)
        return str(place["file_id"])

    async def _complete(self) -> None:
        self._receipt.since = clock.timestamp()
        await self._save()
        await self._thread.api.call(
            "files.completeUploadExternal",
            files=json.dumps([{"id": self._receipt.file}]),
            channel_id=self._thread.channel,
            thread_ts=self._thread.root_ts,
            initial_comment=self._attachment.comment or None,
        )

    async def _save(self) -> None:
        await self._thread.receipts.save(self._attachment.key, self._receipt)
