"""Attaching the record to a thread exactly once: as a file, or as text where the workspace will not take the file.
Also taking down what was sent: old controls and records, duplicates, or a whole thread.

Slack completes an upload only once, so that last step is safe to repeat. It shares the file some time after
it has answered, and now and then never, so a file counts as sent only when `files.info` lists its message.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from bot import clock
from bot.core.i18n import _
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.slack.client import api, threads
from bot.slack.client.directory import Directory
from bot.slack.delivery.receipts import NotYet, Receipt, RootGone, RunAgain
from bot.slack.delivery.sender import Sender, find_unconfirmed
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.blocks import context
from bot.slack.views.post import Attachment, host_says
from bot.slack.views.text import literal
from bot.table import results
from bot.table.public_view import PublicView

MAX_FAILURES = 5  # A firewall may let the API through and not the upload host, for ever.
FIRST_LOOKS_S = (0.1, 0.3, 0.8)  # The pauses before each look for a file that has just been uploaded.
LOOK_AGAIN_S = (0.5, 5)  # The least and the most time between later looks.
SHARE_PATIENCE_S = 30  # A file that has not shown by then is uploaded again.
_CHANNEL_CLOSED = {*api.ARCHIVED, *api.NOT_A_MEMBER}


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
        with suppress(
            api.Rejected
        ):  # The earlier call has completed it after all, or the upload has expired.
            await self._api.call("files.completeUploadExternal", files=json.dumps([{"id": file_id}]))

    async def delete(self, file_id: str) -> bool:
        """False means that the file was gone already."""
        try:
            await self._api.call("files.delete", file=file_id)
        except api.Rejected as rejected:
            if rejected.code not in api.FILE_GONE:
                raise
            return False
        return True

    async def _has_shown(self, key: str, receipt: Receipt) -> bool:
        """Look for the file's message, and mark the receipt as done if it is there."""
        assert receipt.file
        try:
            shown = await self.messages_with(receipt.file)
        except api.RateLimited as limited:
            raise NotYet(limited.retry_s) from None  # The controls need not wait as long as that.
        if shown:
            await self._receipts.save(key, Receipt(done=True, file=receipt.file, ts=[min(shown)]))
        return bool(shown)

    async def _wait_or_start_over(self, key: str, receipt: Receipt, uploaded_at: float) -> None:
        assert receipt.file
        waited_s = clock.timestamp() - uploaded_at
        if waited_s < SHARE_PATIENCE_S:
            raise NotYet(min(max(waited_s / 4, LOOK_AGAIN_S[0]), LOOK_AGAIN_S[1]))
        with suppress(api.Rejected):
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
        except api.OutcomeUnknown:
            receipt.failures += 1
            await self._receipts.save(attachment.key, receipt)
            raise
        except api.Rejected as rejected:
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
        except api.Rejected:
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

    async def _info(self, file_id: str) -> api.Json | None:
        try:
            file: api.Json = (await self._api.call("files.info", file=file_id))["file"]
        except api.Rejected as rejected:
            if rejected.code not in api.FILE_GONE:
                raise
            return None
        return file


class Remover:
    """Deletes messages and files. One that Slack will not let go does not stop the others from going."""

    def __init__(self, thread: SlackThread) -> None:
        self._thread = thread
        self._receipts = thread.receipts
        self._uploader = Uploader(thread)
        self.refused: api.Rejected | None = None  # Set once something could be neither deleted nor blanked.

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

    async def remove_dms(self) -> None:
        """A DM that has been closed does not keep the thread from going."""
        for key, receipt in list(self._receipts.by_key.items()):
            if receipt.dm:
                remover = Remover(replace(self._thread, channel=receipt.dm))
                try:
                    await remover.remove(key)
                except api.Rejected as rejected:
                    remover.refused = rejected
                self.refused = remover.refused or self.refused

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
        except (api.RateLimited, api.Rejected):
            receipt.lost = was_lost
            await self._receipts.save(key, receipt)
            raise

    async def _despite_refusal(self, deletion: Awaitable[bool]) -> bool:
        """Whether the deletion removed something."""
        try:
            return await deletion
        except api.Rejected as rejected:
            if rejected.code not in api.UNDELETABLE:
                raise
            self.refused = rejected
            return False


async def attach_record(
    engine: Engine, directory: Directory, thread: SlackThread, view: PublicView, record: Attachment
) -> None:
    """Carry on from wherever an earlier try stopped. Raises `NotYet` until the record shows."""
    receipt = thread.receipts[record.key]
    if receipt.done:
        return
    if not receipt.uploaded_at and await _store_new_replies(engine, directory, thread, view):
        raise RunAgain  # The replies have changed the state, and belong in the record.
    begun_as_text = not receipt.file and (receipt.ts or receipt.since)
    if not begun_as_text:
        if await Uploader(thread).share(record, lambda: off_the_loop(view, record.content)):
            return
        await Remover(thread).remove(record.key)
    await _post_as_text(thread, view, record)


async def _store_new_replies(
    engine: Engine, directory: Directory, thread: SlackThread, view: PublicView
) -> bool:
    """Bring the team's own discussion into the state. Returns whether there was anything new."""
    root_ts = thread.receipts.root_ts
    replies = await threads.team_replies(thread.api, directory, thread.channel, root_ts, within_s=0)
    if replies is None:
        raise RootGone
    if results.redacted(replies) == view.replies:
        return False
    await engine.change(thread.table_id, lambda table: results.store_replies(table, replies))
    return True


async def _post_as_text(thread: SlackThread, view: PublicView, record: Attachment) -> None:
    note = _("*{name}* · as text, since this workspace would not take the file").format(name=record.name)
    pieces = literal(await off_the_loop(view, record.content))
    messages = [message for each in pieces for message in host_says(context(note, record.comment), *each)]
    await Sender(thread).post(record.key, messages)
