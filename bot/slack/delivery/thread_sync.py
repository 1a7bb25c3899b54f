"""One pass at making a thread match its roundtable. New messages go first, so an edit never holds them up."""

import asyncio
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot import clock
from bot.core.i18n import in_language
from bot.decisions.related import keep_related, linked_ids, renew_links_to, stale_links
from bot.decisions.slack_related import still_visible
from bot.decisions.slack_views import RELATED, Related, earlier_decision_posts, related_revision
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.slack.client import threads
from bot.slack.client.api import Installation, NotYet, OutcomeUnknown, Rejected, SlackError
from bot.slack.client.directory import Directory
from bot.slack.delivery import obstacles
from bot.slack.delivery.receipts import AT_ONCE_S, ROOT, UNKNOWN, Receipt, RootGone
from bot.slack.delivery.sender import FileSender, Sender
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.channel_message import root
from bot.slack.views.post import Attachment, Message, Post
from bot.slack.views.thread import RECORD, thread
from bot.store.roundtables import RoundtableStore
from bot.table import results
from bot.table.public_view import PublicView
from bot.table.roundtable import WORKING, Roundtable, RoundtableState
from bot.telemetry import EDITS_DROPPED

CONTROLS = "controls"  # How the key of the control message begins.
QUICK_RETRIES = 9  # After this many unclear answers in a row, the pause doubles with each further one.
MAX_RETRY_S = 60
RECORD_WAIT_S = 5  # How long the controls wait for an uploaded record to show above them.
PROGRESS_EDITS_A_MINUTE = 20  # Of Slack's 50. The rest are kept for the edits that carry a result.
PROGRESS_RETRY_S = 8


async def root_link(store: RoundtableStore, installation: Installation, table: RoundtableState) -> str | None:
    """The permalink of a roundtable's channel message, if it has one."""
    stored = await store.receipt(table.id, ROOT)
    ts = Receipt.decode(stored).first_ts if stored else None
    return installation.permalink(table.channel.id, ts, ts) if ts and table.channel else None


class Delivery:
    """Compares the posts that a roundtable should have with its receipts, and sends, edits or deletes."""

    def __init__(
        self, engine: Engine, directory: Directory, thread: SlackThread, table: Roundtable, view: PublicView
    ) -> None:
        self._engine = engine
        self._directory = directory
        self._thread = thread
        self._receipts = thread.receipts
        self._table = table
        self._view = view
        self._drawn: dict[str, list[Message]] = {}
        self._again_s: list[float] = []

    async def run(self) -> float | None:
        """Returns how soon another pass is needed, if it is."""
        try:
            await self._attempt(self._match())
        except Rejected as rejected:
            if rejected.code == "not_in_channel":
                with suppress(SlackError):
                    await self._thread.api.call("conversations.join", channel=self._thread.channel)
                    return AT_ONCE_S
            with in_language(await obstacles.askers_locale(self._directory, self._table)):
                return await obstacles.after_refusal(self._engine, self._thread, self._table, rejected.code)
        if not self._again_s:
            await self._receipts.save(obstacles.BLOCKED, Receipt())
        return min(self._again_s, default=None)

    async def _match(self) -> None:
        table = self._table
        await obstacles.ask_privately(self._thread, self._directory, table)
        if table.deleted:
            await self._remove_dms()
            await self._remove_all_but(set())
        elif table.awaits_credential_check:
            await self._remove_all_but({obstacles.private_question_key(table)})
        elif not await obstacles.wait_for_asker(self._engine, self._thread, table):
            await self._show()
        for key in list(self._receipts.by_key):
            await self._attempt(Sender(self._thread, key).remove_twins())
        if self._thread.refused_deletion and (table.deleted or table.awaits_credential_check):
            raise self._thread.refused_deletion

    async def _show(self) -> None:
        await self._renew_links()
        wanted: list[Post | Attachment] = [
            Post(ROOT, self._draw_root, live=True),
            *earlier_decision_posts(self._view.table, await self._related()),
            *thread(self._view, self._thread.address, self._link_to),
        ]
        if await self._attempt(self._send(wanted)):
            # The old record and controls stay until the new ones are there.
            await self._attempt(self._remove_all_but(self._keys_to_keep(wanted)))
        for item in wanted:
            if isinstance(item, Post) and (item.live or self._is_outdated(item)):
                await self._attempt(self._amend(item))

    def _draw_root(self) -> list[Message]:
        sent = (each for key, each in self._receipts.by_key.items() if key.startswith(RECORD) and each.done)
        newest = self._receipts[f"{RECORD}:{self._view.table.record_edition}"]
        record = newest if newest.done else next(sent, newest)
        # A link to the file itself would share it in the channel, which Slack can refuse.
        link = self._thread.permalink(record.first_ts) or record.link
        replacement = self._receipts[ROOT].replacement
        return [
            root(
                self._view,
                self._thread.address,
                link,
                record_is_newest=record is newest,
                replacement=replacement,
            )
        ]

    def _link_to(self, key: str) -> str | None:
        return self._thread.permalink(self._receipts[key].first_ts)

    async def _renew_links(self) -> None:
        """Earlier releases left a link as it was when the decision that it names was amended."""
        for quoted in await self._engine.store.load_all_public(sorted(linked_ids(self._table))):
            if stale_links(self._table, quoted):
                await self._engine.change(self._table.id, partial(renew_links_to, quoted))
                raise NotYet(AT_ONCE_S)

    async def _related(self) -> list[Related]:
        """If one has changed or gone, all are drawn again in today's words. So their channels are checked first."""
        table, store, receipt = self._table, self._engine.store, self._receipts[RELATED]
        stored = await store.load_all_public(table.related)
        links = await asyncio.gather(
            *(root_link(store, self._thread.api.installation, each) for each in stored)
        )
        related = list(zip(stored, links, strict=True))
        has_changed = bool(receipt.ts) and receipt.revision != related_revision(related)
        if len(related) == len(table.related) and not has_changed:
            return related
        kept = await still_visible(self._directory, table, stored)
        if kept == table.related:
            return related
        await self._engine.change(table.id, partial(keep_related, ids=kept))
        raise NotYet(AT_ONCE_S)

    async def _attempt(self, step: Awaitable[None]) -> bool:
        """Run a step, or plan a later pass for it. Slack limits each method apart, so other steps can go on."""
        try:
            await step
        except NotYet as not_yet:
            self._again_s.append(not_yet.retry_s)
        except OutcomeUnknown:
            failures = max((each.failures for each in self._receipts.by_key.values()), default=0)
            self._again_s.append(min(2 ** max(failures - QUICK_RETRIES, 0), MAX_RETRY_S))
        except RootGone:
            await self._receipts.lose_root()
            self._again_s.append(AT_ONCE_S)
        else:
            return True
        return False

    async def _send(self, wanted: list[Post | Attachment]) -> None:
        if self._receipts[ROOT].lost:
            await self._leave_deleted_root()
        for item in wanted:
            if isinstance(item, Attachment):
                await self._attach(item)
                continue
            if item.key.startswith(CONTROLS) and self._is_overtaken(item, wanted):
                await Sender(self._thread, item.key).remove(moving=True)
            if not self._receipts[item.key].done or self._is_outdated(item):
                await Sender(self._thread, item.key).post(await self._draw(item), item.revision)
                if item.key == ROOT:  # Model calls wait for the channel message.
                    await self._engine.queue_jobs(self._table.id, is_shown=True)

    def _is_outdated(self, post: Post) -> bool:
        receipt = self._receipts[post.key]
        return bool(receipt.ts) and receipt.revision != post.revision

    def _is_overtaken(self, controls: Post, wanted: list[Post | Attachment]) -> bool:
        """Whether a late record, or the end of a post that grew, has landed below the controls."""
        receipt = self._receipts[controls.key]
        latest = max((float(ts) for item in wanted for ts in self._receipts[item.key].ts), default=0)
        return bool(receipt.ts) and (receipt.lost or float(receipt.ts[-1]) < latest)

    async def _attach(self, record: Attachment) -> None:
        """The controls wait for the record, but not for long once Slack has accepted it."""
        try:
            if not self._receipts[record.key].done:
                await self._share(record)
        except NotYet as not_yet:
            uploaded_at = self._receipts[record.key].uploaded_at
            if not uploaded_at or clock.timestamp() - uploaded_at < RECORD_WAIT_S:
                raise
            self._again_s.append(not_yet.retry_s)

    async def _share(self, record: Attachment) -> None:
        """As a file, or as text where the workspace will not take the file."""
        receipt, sender = self._receipts[record.key], FileSender(self._thread, record)
        if not receipt.uploaded_at:
            await self._store_new_replies()
        begun_as_text = not receipt.file and (receipt.ts or receipt.since)
        if not begun_as_text:
            if await sender.share(lambda: off_the_loop(self._view, record.content)):
                return
            await sender.remove()
        await sender.post(await off_the_loop(self._view, record.as_messages))

    async def _store_new_replies(self) -> None:
        """The team's own discussion belongs in the record. If any of it is new, this pass ends."""
        api, channel, root_ts = self._thread.api, self._thread.channel, self._thread.root_ts
        replies = await threads.team_replies(api, self._directory, channel, root_ts, within_s=0)
        if replies is None:
            raise RootGone
        if results.redacted(replies) != self._view.replies:
            await self._engine.change(self._table.id, lambda table: results.store_replies(table, replies))
            raise NotYet(AT_ONCE_S)

    async def _amend(self, post: Post) -> None:
        """Edit a post's messages and delete any that are left over. `_send` adds those that are missing."""
        receipt, sender = self._receipts[post.key], Sender(self._thread, post.key)
        if not (receipt.done and receipt.ts) or receipt.since:
            return
        # A live post is drawn afresh, since it may link to what this pass has just sent.
        messages = post.draw() if post.live else await self._draw(post)
        if receipt.digests == [each.digest for each in messages] and receipt.revision == post.revision:
            return
        if post.key == ROOT and self._table.stage in WORKING and not await self._may_show_progress():
            EDITS_DROPPED.inc()
            raise NotYet(PROGRESS_RETRY_S)
        if receipt.revision != post.revision:
            receipt.revision = UNKNOWN
        if not await sender.edit(messages) and not post.live:
            await sender.remove(moving=True)  # Slack allows no edit, so it is posted anew.
            raise NotYet(AT_ONCE_S)
        await sender.shorten(len(messages))
        if len(receipt.ts) < len(messages):
            receipt.revision = UNKNOWN  # So that `_send` adds the rest, even to a live post.
            await self._receipts.save(post.key, receipt)
            raise NotYet(min(self._again_s, default=AT_ONCE_S))
        if receipt.revision != post.revision:
            receipt.revision = post.revision
            await self._receipts.save(post.key, receipt)

    async def _draw(self, post: Post) -> list[Message]:
        if post.key not in self._drawn:
            self._drawn[post.key] = await off_the_loop(self._view, post.draw)
        return self._drawn[post.key]

    async def _may_show_progress(self) -> bool:
        ticket = secrets.token_hex(6)
        return not await self._engine.cache.take("progress", ticket, limit=PROGRESS_EDITS_A_MINUTE, span_s=60)

    def _keys_to_keep(self, wanted: list[Post | Attachment]) -> set[str]:
        keys = {obstacles.private_question_key(self._table), *(item.key for item in wanted)}
        if any(isinstance(item, Attachment) and not self._receipts[item.key].done for item in wanted):
            keys |= {key for key in self._receipts.by_key if key.startswith(RECORD)}
        return keys

    async def _remove_all_but(self, keys: set[str], *, moving: bool = False) -> None:
        unwanted = self._receipts.keys_in_thread - keys - {obstacles.BLOCKED}
        # The root goes last, so that no reply is left hanging from a deleted message.
        for key in sorted(unwanted, key=lambda key: key == ROOT):
            await Sender(self._thread, key).remove(moving=moving)

    async def _remove_dms(self) -> None:
        """A DM that has been closed does not keep the thread from going."""
        for key, receipt in list(self._receipts.by_key.items()):
            if receipt.dm:
                dm = replace(self._thread, channel=receipt.dm)
                try:
                    await Sender(dm, key).remove()
                except Rejected as rejected:
                    dm.refused_deletion = rejected
                self._thread.refused_deletion = dm.refused_deletion

    async def _leave_deleted_root(self) -> None:
        """Take the thread down, to put it up under a new root. What a person deleted stays deleted."""
        await self._remove_all_but({ROOT}, moving=True)
        await self._receipts.save(ROOT, Receipt(replacement=True, twin_check=self._receipts[ROOT].twin_check))
