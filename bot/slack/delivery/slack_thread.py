"""The calls that delivery makes about single messages and files. Each message is tagged so that it can be found."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from bot import clock
from bot.core.i18n import _
from bot.slack.client import api, threads
from bot.slack.client.api import Json, Rejected, SlackApi, ignoring
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.views.blocks import context
from bot.slack.views.post import Message
from bot.slack.views.thread import answer_key
from bot.store.cache import Rate
from bot.table.quotations import Quotation

BLANKED = "blanked"  # The key in the tag of a message that Slack would not delete.
CLOCK_SKEW_S = 600
# Half a post is kept in hand, since a post reaches Slack a little later than it is counted here.
POSTS = Rate("posts", interval_s=1, burst=9.5)
REMEMBER_REFUSAL_S = 7 * 86400

_NOT_ABOUT_CONTENT = {*api.CHANNEL_CLOSED, *api.GONE, *api.UNEDITABLE}
_beyond_burst: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # By channel.


@dataclass
class SlackThread:
    """One roundtable's messages in Slack, with the receipts that say which they are."""

    api: SlackApi
    receipts: Receipts
    table_id: str
    channel: str
    # Set once something could be neither deleted nor blanked. That does not stop the rest from going.
    refused_deletion: Rejected | None = None

    @property
    def root_ts(self) -> str | None:
        return self.receipts[ROOT].first_ts

    def permalink(self, ts: str | None) -> str | None:
        return self.api.installation.permalink(self.channel, ts, self.root_ts) if ts else None

    def address(self, quotation: Quotation) -> str | None:
        """The link to the message that holds it."""
        return self.permalink(self.receipts[answer_key(quotation.turn)].ts_at(quotation.offset))

    async def post(self, key: str, piece: int, message: Message, forms: Iterable[Json]) -> Json:
        """`piece` is the message's number within its post."""
        return await self._send_first_accepted(
            "chat.postMessage",
            forms,
            thread_ts=None if key == ROOT else self.root_ts,
            username=message.sender,
            icon_emoji=message.icon or None,
            metadata=self._tag(key, piece),
            unfurl_links=False,
            unfurl_media=False,
        )

    async def post_dm(self, user_id: str, **content: Any) -> None:
        """Send someone a DM about the roundtable, and keep its receipt so that Delete reaches it."""
        posted = await self.api.call("chat.postMessage", channel=user_id, **content)
        await self.receipts.save(*Receipt.of_dm(posted))

    async def update(self, ts: str, forms: Iterable[Json]) -> None:
        await self._send_first_accepted("chat.update", forms, ts=ts)

    async def delete(self, ts: str) -> bool:
        """Delete a message, or blank it if Slack will not. Returns whether that removed something."""
        try:
            await self.api.call("chat.delete", channel=self.channel, ts=ts)
        except Rejected as rejected:
            if rejected.code in api.UNDELETABLE:
                return await self._blank(ts, rejected)
            if rejected.code not in api.GONE:
                raise
            return False
        return True

    async def delete_file(self, file_id: str) -> bool:
        """Returns whether that removed something."""
        try:
            await self.api.call("files.delete", file=file_id)
        except Rejected as rejected:
            if rejected.code in api.UNDELETABLE:
                self.refused_deletion = rejected
            elif rejected.code not in api.FILE_GONE:
                raise
            return False
        return True

    async def find(self, key: str) -> tuple[list[tuple[str, int]], bool]:
        """The `ts` and piece number of each message with this key, and whether their root is gone."""
        receipt, root_ts = self.receipts[key], None if key == ROOT else self.root_ts
        seen = await threads.messages_in(self.api, self.channel, root_ts, within_s=0) if root_ts else []
        no_thread = threads.is_tombstone(seen)
        if no_thread or self.receipts[ROOT].replacement:  # A reply to a deleted root lands in the channel.
            oldest = (receipt.since or receipt.twin_check or clock.timestamp()) - CLOCK_SKEW_S
            seen += await threads.history(self.api, self.channel, oldest=f"{oldest:.6f}", within_s=0)
        tags = {each["ts"]: threads.tag_of(each) for each in seen}
        found = [
            (ts, tag.get("piece", 0))
            for ts, tag in tags.items()
            if (tag.get("id"), tag.get("key")) == (self.table_id, key)
        ]
        return sorted(found), no_thread and root_ts is not None

    async def file_info(self, file_id: str) -> Json:
        """Empty if Slack does not know the file."""
        with ignoring(api.FILE_GONE):
            return dict((await self.api.call("files.info", file=file_id))["file"])
        return {}

    async def messages_with(self, file_id: str) -> list[str]:
        """The bot's replies that hold the file. A link to it counts as a share too, as in the root or elsewhere."""
        places = (await self.file_info(file_id)).get("shares", {}).values()
        return [
            share["ts"]
            for place in places
            for share in place.get(self.channel, [])
            if share["ts"] != self.root_ts and share.get("thread_ts") in (self.root_ts, None)
        ]

    @asynccontextmanager
    async def turn_to_post(self, key: str) -> AsyncIterator[None]:
        """Surround one post, at a pace that all replicas share. If it has to wait, this raises `NotYet`.

        Slack takes about one post a second in a channel, and lets bursts of an unpublished size through. Posts
        beyond the burst that we assume are therefore tried one at a time, until Slack refuses one. From then on,
        the posts in all of the workspace's channels wait for their turn instead of being refused.
        """
        async with AsyncExitStack() as stack:
            if not await self._take_token(key):
                await stack.enter_async_context(_beyond_burst.setdefault(self.channel, asyncio.Lock()))
                await self._take_token(key)  # The post before this one may just have been refused.
            try:
                yield
            except api.RateLimited:
                await self.api.buckets.enforce(POSTS, self.channel, for_s=REMEMBER_REFUSAL_S)
                raise

    async def _take_token(self, key: str) -> bool:
        """False means that the assumed burst is used up, but Slack has not been seen to mind."""
        # Tokens are left for what is more urgent: channel messages go first, and then each thread's first answer.
        answered = any(name.startswith("answer:") and each.ts for name, each in self.receipts.by_key.items())
        spare = 0 if key == ROOT else 2 if answered else 1
        shortage = await self.api.buckets.take(POSTS, self.channel, spare=spare)
        if shortage and shortage.enforced:
            raise api.NotYet(shortage.wait_s)
        return shortage is None

    async def _send_first_accepted(self, method: str, forms: Iterable[Json], **args: Any) -> Json:
        """Slack has many codes for bad content, so any refusal that is not about the channel counts as one."""
        refusals = []
        for form in forms:
            try:
                return await self.api.call(method, channel=self.channel, **args, **form)
            except Rejected as rejected:
                if rejected.code in _NOT_ABOUT_CONTENT:
                    raise
                refusals.append(rejected)
        raise refusals[-1]

    async def _blank(self, ts: str, refused_deletion: Rejected) -> bool:
        blank = {"blocks": [context(_("Removed."))], "metadata": self._tag(BLANKED, 0)}
        try:
            with ignoring(api.GONE):
                await self.update(ts, [blank])
        except Rejected as rejected:
            if rejected.code in api.CHANNEL_CLOSED:
                raise
            self.refused_deletion = refused_deletion
            return False
        return True

    def _tag(self, key: str, piece: int) -> Json:
        """Anyone in the workspace can read metadata, so it holds only ids."""
        ids = {"id": self.table_id, "key": key, "piece": piece}
        return {"event_type": threads.EVENT_TYPE, "event_payload": ids}
