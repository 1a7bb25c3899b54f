"""Sending each thing exactly once, though Slack has no idempotency key and any reply may be lost.

The intent is stored first. If the outcome is unknown, the next try waits, looks for the message by its
metadata, and only then posts again; a later look removes a twin that was merely slow.
"""

import time
from contextlib import suppress

from bot.slack.api import Busy, Denied, Json, SlackApi
from bot.slack.blocks import context
from bot.slack.messages.post import Attachment, Message
from bot.slack.receipts import ROOT, Receipt, Receipts
from bot.slack.text import literal

EVENT_TYPE = "roundtable_message"
SETTLE_S = 2
TWIN_CHECK_S = 10
CLOCK_SKEW_S = 600

_BAD_CONTENT = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_GONE = {"message_not_found", "file_not_found", "file_deleted"}
_UNSHOWABLE = context("Slack would not show this message. It stands whole in the record.")


class RootGone(Exception):
    """Someone deleted the message that the thread hangs from."""


def is_tombstone(thread: list[Json]) -> bool:
    return not thread or thread[0].get("subtype") == "tombstone"


class Sender:
    def __init__(self, api: SlackApi, receipts: Receipts, table_id: str, channel: str) -> None:
        self._api = api
        self._receipts = receipts
        self._id = table_id
        self._channel = channel

    async def post(self, key: str, messages: list[Message]) -> None:
        receipt = self._receipts[key]
        for message in messages[len(receipt.ts) :]:
            found = await self._landed(key, receipt)
            receipt.ts.append(found or await self._post(key, receipt, message))
            receipt.starts.append(message.piece.start if message.piece else 0)
            receipt.since, receipt.done = None, len(receipt.ts) == len(messages)
            receipt.digest = "" if found else message.digest
            await self._receipts.save(key, receipt)

    async def edit(self, key: str, message: Message) -> None:
        receipt = self._receipts[key]
        try:
            for ts in receipt.ts:
                await self._api.call(
                    "chat.update", channel=self._channel, ts=ts, text=message.summary, blocks=message.blocks
                )
        except Denied as denied:
            if denied.code not in {*_GONE, *_BAD_CONTENT, "edit_window_closed", "cant_update_message"}:
                raise
        receipt.digest = message.digest
        await self._receipts.save(key, receipt)

    async def attach(self, attachment: Attachment, content: str) -> None:
        key = attachment.key
        receipt = self._receipts[key]
        if receipt.file:
            _let_settle(receipt)
            if (file := await self._file(receipt.file)) and _shares(file):
                await self._receipts.save(
                    key, Receipt(done=True, file=receipt.file, link=file.get("permalink"))
                )
                return
            await self.remove(key)
        if not (receipt.ts or (receipt.since and not receipt.file)):
            try:
                await self._upload(attachment, content.encode())
                return
            except Denied as denied:
                if denied.code in ("is_archived", "not_in_channel", "channel_not_found"):
                    raise
                await self._receipts.drop(key)
        note = context(f"*{attachment.name}* · as text, since this workspace would not take the file")
        await self.post(key, [Message(attachment.name, [note, *blocks]) for blocks in literal(content)])

    async def remove(self, key: str) -> bool:
        """Delete whatever was sent under this key. Returns whether any of it was still there."""
        receipt = self._receipts[key]
        if receipt.file:
            file = await self._file(receipt.file)
            receipt.ts = (
                _shares(file) if file else receipt.ts
            )  # Else it would stay, as "This file was deleted".
            await self._receipts.save(key, receipt)
            receipt.lost |= await self._delete("files.delete", file=receipt.file)
            receipt.file = receipt.since = None
        if receipt.since or receipt.twin_check:
            _let_settle(receipt)
            receipt.ts = list({*receipt.ts, *(ts for ts, _ in await self._find(key))})
        while receipt.ts:
            receipt.lost |= await self._delete("chat.delete", channel=self._channel, ts=receipt.ts[-1])
            receipt.ts.pop()
            await self._receipts.save(key, receipt)
        await self._receipts.drop(key)
        return receipt.lost

    async def remove_twins(self, key: str) -> None:
        receipt = self._receipts[key]
        for ts, _ in await self._find(key):
            if ts not in receipt.ts:
                await self._delete("chat.delete", channel=self._channel, ts=ts)
        receipt.twin_check = None
        await self._receipts.save(key, receipt)

    async def _landed(self, key: str, receipt: Receipt) -> str | None:
        """The message that an earlier try sent without hearing back, if there is one."""
        if receipt.since is None:
            return None
        _let_settle(receipt)
        found = [ts for ts, piece in await self._find(key) if piece == len(receipt.ts)]
        if len(found) != 1:
            receipt.twin_check = time.time() + TWIN_CHECK_S
        return next(iter(found), None)

    async def _post(self, key: str, receipt: Receipt, message: Message) -> str:
        receipt.since = time.time()
        await self._receipts.save(key, receipt)
        thread_ts = None if key == ROOT else self._receipts.root_ts
        try:
            reply = await self._post_some_form(
                message, thread_ts, {"id": self._id, "key": key, "piece": len(receipt.ts)}
            )
        except (Busy, Denied):
            receipt.since = None
            await self._receipts.save(key, receipt)
            raise
        ts: str = reply["ts"]
        if thread_ts and reply.get("message", {}).get("thread_ts") != thread_ts:
            receipt.ts.append(ts)  # It fell into the channel, and goes when the thread moves.
            receipt.since = None
            await self._receipts.save(key, receipt)
            raise RootGone
        return ts

    async def _post_some_form(self, message: Message, thread_ts: str | None, ids: Json) -> Json:
        async def post(blocks: list[Json]) -> Json:
            return await self._api.call(
                "chat.postMessage",
                channel=self._channel,
                thread_ts=thread_ts,
                text=message.summary,
                blocks=blocks,
                username=message.sender,
                icon_emoji=message.icon or None,
                metadata={"event_type": EVENT_TYPE, "event_payload": ids},
                unfurl_links=False,
                unfurl_media=False,
            )

        for form in ("blocks", "plain_blocks"):
            try:
                return await post(getattr(message, form))
            except Denied as denied:
                if denied.code not in _BAD_CONTENT:
                    raise
        return await post([_UNSHOWABLE])  # One message must not hold up the rest of the thread.

    async def _upload(self, attachment: Attachment, content: bytes) -> None:
        place = await self._api.call(
            "files.getUploadURLExternal", filename=attachment.name, length=len(content)
        )
        await self._api.post_to(place["upload_url"], data=content)
        receipt = Receipt(file=place["file_id"], since=time.time())
        await self._receipts.save(attachment.key, receipt)
        reply = await self._api.call(
            "files.completeUploadExternal",
            files=f'[{{"id": "{receipt.file}"}}]',
            channel_id=self._channel,
            thread_ts=self._receipts.root_ts,
            initial_comment=attachment.comment or None,
        )
        file = reply["files"][0] if "permalink" in reply["files"][0] else await self._file(place["file_id"])
        await self._receipts.save(
            attachment.key, Receipt(done=True, file=receipt.file, link=(file or {}).get("permalink"))
        )

    async def _find(self, key: str) -> list[tuple[str, int]]:
        """The bot's messages that carry this key, each with the number of its piece."""
        receipt = self._receipts[key]
        oldest = (receipt.since or receipt.twin_check or time.time()) - CLOCK_SKEW_S
        args: Json = {"channel": self._channel, "include_all_metadata": "true", "within_s": 0}
        thread: list[Json] = []
        if key != ROOT:
            with suppress(Denied):
                thread = await self._api.pages(
                    "conversations.replies", "messages", ts=self._receipts.root_ts, **args
                )
        if is_tombstone(thread):
            thread += await self._api.pages(
                "conversations.history", "messages", oldest=f"{oldest:.6f}", **args
            )
        tagged = ((each["ts"], each.get("metadata", {}).get("event_payload", {})) for each in thread)
        return sorted(
            (ts, ids.get("piece", 0))
            for ts, ids in tagged
            if (ids.get("id"), ids.get("key")) == (self._id, key)
        )

    async def _file(self, file_id: str) -> Json | None:
        try:
            file: Json = (await self._api.call("files.info", file=file_id))["file"]
        except Denied as denied:
            if denied.code not in _GONE:
                raise
            return None
        return file

    async def _delete(self, method: str, **args: str) -> bool:
        try:
            await self._api.call(method, **args)
        except Denied as denied:
            if denied.code not in {*_GONE, "cant_delete_message", "cant_delete_file"}:
                raise
            return False
        return True


def _let_settle(receipt: Receipt) -> None:
    if receipt.since and (left_s := receipt.since + SETTLE_S - time.time()) > 0:
        raise Busy(left_s)


def _shares(file: Json) -> list[str]:
    return [
        share["ts"]
        for kind in file.get("shares", {}).values()
        for shares in kind.values()
        for share in shares
    ]
