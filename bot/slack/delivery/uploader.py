"""Sharing a file exactly once. Slack completes an upload only once, so that last step is safe to repeat."""

import asyncio
import json
import time
from contextlib import suppress

from bot.slack.client.api import Json, OutcomeUnknown, Rejected, SlackApi, SlackError
from bot.slack.delivery.receipts import Receipt, Receipts
from bot.slack.views.messages.post import Attachment

MAX_FAILURES = 5  # A firewall may let the API through and not the upload host, for ever.
SHOWN_WAITS_S = (0, 0.4, 0.8)
FILE_GONE = {"file_not_found", "file_deleted"}
_CHANNEL_CLOSED = {"is_archived", "not_in_channel", "channel_not_found"}


class Uploader:
    def __init__(self, api: SlackApi, receipts: Receipts, channel: str) -> None:
        self._api = api
        self._receipts = receipts
        self._channel = channel

    async def share(self, attachment: Attachment, content: bytes) -> bool:
        """False means that this workspace will not take the file."""
        receipt = self._receipts[attachment.key]
        if receipt.file:
            receipt.wait_for_outcome()
        file = await self._shared(receipt)
        if file is None and receipt.failures < MAX_FAILURES:
            try:
                file = await self._resume(attachment, receipt) or await self._upload(attachment, content)
            except OutcomeUnknown:
                receipt = self._receipts[attachment.key]
                receipt.failures += 1
                await self._receipts.save(attachment.key, receipt)
                raise
            except Rejected as rejected:
                if rejected.code in _CHANNEL_CLOSED:
                    raise
        if file is None:
            return False
        file = await self._once_shown(file)
        await self._receipts.save(
            attachment.key, Receipt(done=True, file=file["id"], link=file.get("permalink"))
        )
        return True

    async def messages_with(self, file_id: str) -> list[str]:
        """The bot's replies that hold the file. A link to it counts as a share too, as in the root or elsewhere."""
        root_ts = self._receipts.root_ts
        shares = _shares(await self._info(file_id) or {}, self._channel)
        return [
            share["ts"]
            for share in shares
            if share["ts"] != root_ts and share.get("thread_ts") in (root_ts, None)
        ]

    async def _once_shown(self, file: Json) -> Json:
        """Slack shows a file a moment after it answers. Waiting for that keeps the controls below it."""
        with suppress(SlackError):
            for wait_s in SHOWN_WAITS_S:
                await asyncio.sleep(wait_s)
                file = await self._info(file["id"]) or file
                if _shares(file, self._channel):
                    break
        return file

    async def _resume(self, attachment: Attachment, receipt: Receipt) -> Json | None:
        """Finish an earlier upload. A fresh one would get a twin if the earlier one was merely slow."""
        if not receipt.file:
            return None
        with suppress(Rejected):
            return await self._complete(attachment, receipt)
        if file := await self._shared(receipt):  # It was completed meanwhile.
            return file
        with suppress(Rejected):  # It has expired, or Slack is slow to show it.
            await self._api.call("files.delete", file=receipt.file)
        return None

    async def _upload(self, attachment: Attachment, content: bytes) -> Json:
        place = await self._api.call(
            "files.getUploadURLExternal", filename=attachment.name, length=len(content)
        )
        await self._api.post_to(place["upload_url"], data=content)
        receipt = self._receipts[attachment.key]
        receipt.file = place["file_id"]
        return await self._complete(attachment, receipt)

    async def _complete(self, attachment: Attachment, receipt: Receipt) -> Json:
        receipt.since = time.time()
        await self._receipts.save(attachment.key, receipt)
        reply = await self._api.call(
            "files.completeUploadExternal",
            files=json.dumps([{"id": receipt.file}]),
            channel_id=self._channel,
            thread_ts=self._receipts.root_ts,
            initial_comment=attachment.comment or None,
        )
        file: Json = reply["files"][0]
        return file

    async def _shared(self, receipt: Receipt) -> Json | None:
        file = await self._info(receipt.file) if receipt.file else None
        return file if file and _shares(file, self._channel) else None

    async def _info(self, file_id: str) -> Json | None:
        try:
            file: Json = (await self._api.call("files.info", file=file_id))["file"]
        except Rejected as rejected:
            if rejected.code not in FILE_GONE:
                raise
            return None
        return file


def _shares(file: Json, channel: str) -> list[Json]:
    return [share for kind in file.get("shares", {}).values() for share in kind.get(channel, [])]
