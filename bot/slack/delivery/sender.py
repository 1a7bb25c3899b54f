"""Sending each thing exactly once, though Slack has no idempotency key and any reply may be lost.

The intent is stored first. If the outcome is unknown, the next try waits, looks for the message by its
metadata, and only then posts again; a later look removes a twin that was merely slow.
"""

import time

from bot.slack.client.api import Json, RateLimited, Rejected, SlackApi
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.delivery.uploader import FILE_GONE, Uploader
from bot.slack.views.blocks import context
from bot.slack.views.messages.post import Attachment, Message
from bot.slack.views.text import literal

EVENT_TYPE = "roundtable_message"
TWIN_CHECK_S = 10
CLOCK_SKEW_S = 600

_BAD_CONTENT = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_GONE = {"message_not_found", *FILE_GONE}
_UNDELETABLE = {"cant_delete_message", "cant_delete_file", "compliance_exports_prevent_deletion"}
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
        self.refused: Rejected | None = None  # Set once Slack would not delete something.
        self._uploader = Uploader(api, receipts, channel)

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
        receipt.digest = ""  # Until Slack answers, it may look either way.
        await self._receipts.save(key, receipt)
        try:
            for ts in receipt.ts:
                await self._api.call(
                    "chat.update", channel=self._channel, ts=ts, text=message.summary, blocks=message.blocks
                )
        except Rejected as rejected:
            if rejected.code not in {*_GONE, *_BAD_CONTENT, "edit_window_closed", "cant_update_message"}:
                raise
        receipt.digest = message.digest
        await self._receipts.save(key, receipt)

    async def attach(self, attachment: Attachment, content: str) -> None:
        key = attachment.key
        receipt = self._receipts[key]
        begun_as_text = not receipt.file and (receipt.ts or receipt.since)
        if not begun_as_text:
            if await self._uploader.share(attachment, content.encode()):
                return
            await self.remove(key)
        note = context(f"*{attachment.name}* · as text, since this workspace would not take the file")
        await self.post(key, [Message(attachment.name, [note, *blocks]) for blocks in literal(content)])

    async def remove(self, key: str, *, moving: bool = False) -> None:
        """Delete whatever was sent under this key. When `moving`, what a person deleted still counts as sent."""
        receipt = self._receipts[key]
        receipt.wait_for_outcome()
        if receipt.file:
            # Its message goes too, or it would stay as "This file was deleted".
            receipt.ts = await self._uploader.messages_with(receipt.file) or receipt.ts
            await self._take_down(key, receipt, "files.delete", file=receipt.file)
            receipt.file = receipt.since = None
        if receipt.since:
            found, _ = await self._look(key, receipt)
            receipt.ts += found
            receipt.since = None
        while receipt.ts:
            await self._take_down(key, receipt, "chat.delete", channel=self._channel, ts=receipt.ts[-1])
            receipt.ts.pop()
        await self._keep(key, Receipt(done=moving and receipt.done and not receipt.lost), receipt.twin_check)

    async def remove_twins(self, key: str) -> None:
        receipt = self._receipts[key]
        found, _ = await self._find(key)
        for ts, _ in found:
            if ts not in receipt.ts:
                await self._delete("chat.delete", channel=self._channel, ts=ts)
        await self._keep(key, receipt, None)

    async def _keep(self, key: str, receipt: Receipt, twin_check: float | None) -> None:
        receipt.twin_check = twin_check
        await (self._receipts.drop(key) if receipt == Receipt() else self._receipts.save(key, receipt))

    async def _take_down(self, key: str, receipt: Receipt, method: str, **args: str) -> None:
        """Marked first: after a lost reply, the bot's own deletion would pass for a person's."""
        was_lost, receipt.lost = receipt.lost, True
        await self._receipts.save(key, receipt)
        try:
            receipt.lost = await self._delete(method, **args) or was_lost
        except (RateLimited, Rejected):
            receipt.lost = was_lost
            await self._receipts.save(key, receipt)
            raise

    async def _landed(self, key: str, receipt: Receipt) -> str | None:
        """The message that an earlier try sent without hearing back, if there is one."""
        if receipt.since is None:
            return None
        receipt.wait_for_outcome()
        found, root_gone = await self._look(key, receipt)
        if root_gone:
            raise RootGone
        return next(iter(found), None)

    async def _look(self, key: str, receipt: Receipt) -> tuple[list[str], bool]:
        """Find the piece whose outcome is unknown. Unless it is there once, plan another look."""
        pieces, root_gone = await self._find(key)
        found = [ts for ts, piece in pieces if piece == len(receipt.ts)]
        if len(found) != 1:
            receipt.twin_check = time.time() + TWIN_CHECK_S
        return found, root_gone

    async def _post(self, key: str, receipt: Receipt, message: Message) -> str:
        receipt.since = time.time()
        await self._receipts.save(key, receipt)
        thread_ts = None if key == ROOT else self._receipts.root_ts
        try:
            reply = await self._post_some_form(
                message, thread_ts, {"id": self._id, "key": key, "piece": len(receipt.ts)}
            )
        except (RateLimited, Rejected):
            receipt.since = None
            await self._receipts.save(key, receipt)
            raise
        ts: str = reply["ts"]
        if thread_ts and reply.get("message", {}).get("thread_ts") != thread_ts:
            await self._receipts.lose_root()  # First, or after a crash the stray would pass for a reply.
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
            except Rejected as rejected:
                if rejected.code not in _BAD_CONTENT:
                    raise
        return await post([_UNSHOWABLE])  # One message must not hold up the rest of the thread.

    async def _find(self, key: str) -> tuple[list[tuple[str, int]], bool]:
        """The bot's messages with this key, each with the number of its piece; and whether their root is gone."""
        receipt, root_ts = self._receipts[key], self._receipts.root_ts
        oldest = (receipt.since or receipt.twin_check or time.time()) - CLOCK_SKEW_S
        args: Json = {"channel": self._channel, "include_all_metadata": "true", "within_s": 0}
        seen: list[Json] = []
        if key != ROOT and root_ts:
            try:
                seen = await self._api.pages("conversations.replies", "messages", ts=root_ts, **args)
            except Rejected as rejected:
                if rejected.code not in {"thread_not_found", *_GONE}:
                    raise
        no_thread = is_tombstone(seen)
        if no_thread or self._receipts[ROOT].replacement:  # A reply to a deleted root lands in the channel.
            seen += await self._api.pages("conversations.history", "messages", oldest=f"{oldest:.6f}", **args)
        tagged = ((each["ts"], each.get("metadata", {}).get("event_payload", {})) for each in seen)
        found = {
            (ts, ids.get("piece", 0))
            for ts, ids in tagged
            if (ids.get("id"), ids.get("key")) == (self._id, key)
        }
        return sorted(found), no_thread and key != ROOT

    async def _delete(self, method: str, **args: str) -> bool:
        try:
            await self._api.call(method, **args)
        except Rejected as rejected:
            if rejected.code in _UNDELETABLE:
                self.refused = rejected
            elif rejected.code not in _GONE:
                raise
            return False
        return True
