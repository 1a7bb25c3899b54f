"""Sending each message and file exactly once, although Slack has no idempotency key and any reply may be lost.

The intent to send is stored first. If the outcome is unknown, the next try waits, looks for the message by
its metadata, and only then posts again. A later look removes the duplicate, or twin, if the first was slow.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot import clock
from bot.slack.client import api
from bot.slack.delivery.receipts import ROOT, UNKNOWN, Receipt, RootGone
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.plainer import TRIES_PER_FORM, forms_to_edit, forms_to_post
from bot.slack.views.post import Attachment, Message

TWIN_CHECK_S = 10
MAX_FAILURES = 5  # A firewall may let the API through and not the upload host, for ever.
FIRST_LOOKS_S = (0.1, 0.3, 0.8)  # The pauses before each look for a file that has just been uploaded.
LOOK_AGAIN_S = (0.5, 5)  # The least and the most time between later looks.
SHARE_PATIENCE_S = 30  # A file that has not shown by then is uploaded again.


class Sender:
    """Posts, edits and deletes what goes under one key, and saves its receipt at each step.

    After `NotYet` or `OutcomeUnknown`, calling the same method again carries on from where it stopped.
    """

    def __init__(self, thread: SlackThread, key: str) -> None:
        self._thread = thread
        self._key = key
        self._receipt = thread.receipts[key]

    async def post(self, messages: list[Message], revision: str = "") -> None:
        """Send those of the messages that have not been sent."""
        receipt = self._receipt
        if not (receipt.ts or receipt.since or receipt.twin_check):
            receipt.revision = revision
        elif receipt.revision != revision:
            receipt.revision = UNKNOWN
        for message in messages[len(receipt.ts) :]:
            found = await self._landed()
            ts = found or await self._post(message)
            receipt.add_message(ts, start=message.start, digest=UNKNOWN if found else message.digest)
            failures, receipt.failures = receipt.failures, 0
            receipt.since, receipt.done = None, len(receipt.ts) == len(messages)
            await self._save()
            if failures >= TRIES_PER_FORM:
                # A plainer form got through. If an outage caused the failures, the best form works now.
                with suppress(api.SlackError):
                    await self._thread.update(ts, [next(forms_to_edit(message))])
        if receipt.since or not receipt.done:  # The post shrank while it was being sent.
            if surplus := await self._landed():
                receipt.add_message(surplus)
            receipt.since, receipt.done = None, True
            await self._save()

    async def edit(self, messages: list[Message]) -> bool:
        """Edit each sent message that differs. False means that Slack no longer lets one be edited."""
        receipt, editable = self._receipt, True
        for number, message in enumerate(messages[: len(receipt.ts)]):
            if receipt.digests[number] == message.digest:
                continue
            receipt.digests[number] = UNKNOWN
            await self._save()
            editable &= await self._edit(receipt.ts[number], message)
            receipt.digests[number], receipt.starts[number] = message.digest, message.start
            receipt.failures = 0
            await self._save()
        return editable

    async def shorten(self, count: int) -> None:
        """Delete all but the first `count` messages."""
        while len(self._receipt.ts) > count:
            await self._thread.delete(self._receipt.ts[-1])
            self._receipt.drop_last_message()
            await self._save()

    async def remove(self, *, moving: bool = False) -> None:
        """Delete the messages, and the file if there is one.

        With `moving`, the post is about to be sent again elsewhere. If a person had deleted it, it keeps
        counting as sent, so that it stays deleted.
        """
        thread, receipt = self._thread, self._receipt
        receipt.wait_for_outcome()
        if file := receipt.file:
            if receipt.since:
                # The call that shares the file may still land, unless the upload is first completed without it.
                with suppress(api.Rejected):  # It has landed after all, or the upload has expired.
                    await thread.api.call("files.completeUploadExternal", files=json.dumps([{"id": file}]))
            # The file's message goes too, or it would stay and say "This file was deleted".
            receipt.ts = await thread.messages_with(file) or receipt.ts
            await self._take_down(thread.delete_file, file)
            receipt.file = receipt.since = None
        if receipt.since:
            found, _root_gone = await self._find_unconfirmed()
            for ts in found:
                receipt.add_message(ts)
            receipt.since = None
        while receipt.ts:
            await self._take_down(thread.delete, receipt.ts[-1])
            receipt.drop_last_message()
        stays_deleted = moving and receipt.done and not receipt.lost
        self._receipt = Receipt(done=stays_deleted, twin_check=receipt.twin_check)
        await self._save()

    async def remove_twins(self) -> None:
        """If a send may have arrived late, wait for the time to look, and delete what the receipt does not list."""
        receipt = self._receipt
        if not receipt.twin_check or receipt.since:
            return
        if (left_s := receipt.twin_check - clock.timestamp()) > 0:
            raise api.NotYet(left_s)
        found, _root_gone = await self._thread.find(self._key)
        for ts, _piece in found:
            if ts not in receipt.ts:
                await self._thread.delete(ts)
        receipt.twin_check = None
        await self._save()

    async def _post(self, message: Message) -> str:
        thread, key, receipt = self._thread, self._key, self._receipt
        async with thread.turn_to_post(key):
            receipt.since = clock.timestamp()
            await self._save()
            try:
                reply = await thread.post(
                    key, len(receipt.ts), message, forms_to_post(message, receipt.failures)
                )
            except (api.NotYet, api.Rejected):
                receipt.since = None
                await self._save()
                raise
        ts: str = reply["ts"]
        if key != ROOT and reply.get("message", {}).get("thread_ts") != thread.root_ts:
            # The reply fell into the channel, and is deleted by the next pass. The root's loss is
            # stored first, or after a crash the stray message would pass for a reply.
            await thread.receipts.lose_root()
            receipt.add_message(ts)
            receipt.since, receipt.done = None, False
            await self._save()
            raise RootGone
        return ts

    async def _edit(self, ts: str, message: Message) -> bool:
        if all(block["type"] == "rich_text" for block in message.blocks):  # Slack refuses to edit these.
            return False
        try:
            await self._thread.update(ts, forms_to_edit(message, self._receipt.failures))
        except api.OutcomeUnknown:
            self._receipt.failures += 1
            await self._save()
            raise
        except api.Rejected as rejected:
            if rejected.code in api.CHANNEL_CLOSED:
                raise
            if self._key == ROOT and rejected.code in api.GONE:
                raise RootGone from None
            return rejected.code in api.GONE  # What a person deleted stays deleted.
        return True

    async def _landed(self) -> str | None:
        """The message that an earlier try sent without hearing back, if there is one."""
        receipt = self._receipt
        if receipt.since is None:
            return None
        receipt.wait_for_outcome()
        found, root_gone = await self._find_unconfirmed()
        if root_gone:
            raise RootGone
        if not found:
            receipt.since, receipt.failures = None, receipt.failures + 1
            await self._save()
        return next(iter(found), None)

    async def _find_unconfirmed(self) -> tuple[list[str], bool]:
        """Look for the message whose outcome is unknown. Unless it is there exactly once, plan another look."""
        pieces, root_gone = await self._thread.find(self._key)
        found = [ts for ts, piece in pieces if piece == len(self._receipt.ts)]
        if len(found) != 1:
            self._receipt.twin_check = clock.timestamp() + TWIN_CHECK_S
        return found, root_gone

    async def _take_down(self, delete: Callable[[str], Awaitable[bool]], name: str) -> None:
        """The receipt is marked first. After a lost reply, the bot's own deletion would pass for a person's."""
        receipt = self._receipt
        was_lost, receipt.lost = receipt.lost, True
        await self._save()
        try:
            receipt.lost = await delete(name) or was_lost
        except (api.NotYet, api.Rejected):
            receipt.lost = was_lost
            await self._save()
            raise

    async def _save(self) -> None:
        await self._thread.receipts.save(self._key, self._receipt)


class FileSender(Sender):
    """Shares a file.

    Slack completes an upload only once, so that last step is safe to repeat. It shares the file some time after
    it has answered, and now and then never, so a file counts as sent only when `files.info` lists its message.
    """

    def __init__(self, thread: SlackThread, attachment: Attachment) -> None:
        super().__init__(thread, attachment.key)
        self._attachment = attachment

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
        raise api.NotYet(LOOK_AGAIN_S[0])

    async def _has_shown(self) -> bool:
        """Look for the file's message, and mark the receipt as done if it is there."""
        assert self._receipt.file
        if shown := await self._thread.messages_with(self._receipt.file):
            self._receipt = Receipt(done=True, file=self._receipt.file, ts=[min(shown)])
            await self._save()
        return bool(shown)

    async def _wait_or_start_over(self, file_id: str, waited_s: float) -> None:
        if waited_s < SHARE_PATIENCE_S:
            raise api.NotYet(min(max(waited_s / 4, LOOK_AGAIN_S[0]), LOOK_AGAIN_S[1]))
        with suppress(api.Rejected):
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
        except api.OutcomeUnknown:
            receipt.failures += 1
            await self._save()
            raise
        except api.Rejected as rejected:
            if rejected.code in api.ARCHIVED | api.NOT_A_MEMBER:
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
        except api.Rejected:
            # Slack knows the file if the earlier try completed it, and not if the upload has expired.
            return bool(await self._thread.file_info(self._receipt.file))
        return True

    async def _upload(self, content: bytes) -> str:
        slack, name = self._thread.api, self._attachment.name
        place = await slack.call("files.getUploadURLExternal", filename=name, length=len(content))
        await slack.post_to(place["upload_url"], data=content)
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
