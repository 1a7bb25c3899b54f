"""One pass at making a thread match its roundtable. New messages go first, so an edit never holds them up."""

import asyncio
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

from bot import clock
from bot.core.i18n import in_language
from bot.decisions.related import keep_related, linked_ids, renew_links_to, stale_links
from bot.decisions.slack_related import (
    RELATED,
    Related,
    earlier_decision_posts,
    related_revision,
    still_visible,
)
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.slack.client.api import Installation, OutcomeUnknown, RateLimited, Rejected, SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.delivery import obstacles
from bot.slack.delivery.receipts import ROOT, UNKNOWN, NotYet, Receipt, Receipts, RootGone, RunAgain
from bot.slack.delivery.sender import Sender
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.delivery.uploader import Remover, attach_record
from bot.slack.views.channel_message import root
from bot.slack.views.controls import private_question
from bot.slack.views.post import Attachment, Message, Post
from bot.slack.views.thread import RECORD, answer_key, thread
from bot.store.index import load_all_public
from bot.store.roundtables import RoundtableStore
from bot.table.flow import give_up
from bot.table.gates import PRIVATE_GATES
from bot.table.models import Status
from bot.table.notices import ChannelRefused
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Quotation
from bot.table.roundtable import WORKING, Roundtable, RoundtableState
from bot.telemetry import EDITS_DROPPED

CONTROLS = "controls"  # How the key of the control message begins.
AT_ONCE_S = 0.01  # The delay that stands for "run another pass as soon as possible".
QUICK_RETRIES = 9  # After this many unclear answers in a row, the pause doubles with each further one.
MAX_RETRY_S = 60
RECORD_WAIT_S = 5  # How long the controls wait for an uploaded record to show above them.
PROGRESS_EDITS_A_MINUTE = 20  # Of Slack's 50. The rest are kept for the edits that carry a result.
PROGRESS_RETRY_S = 8


async def root_link(store: RoundtableStore, installation: Installation, table: RoundtableState) -> str | None:
    """The permalink of a roundtable's channel message, if it has one."""
    stored = await store.receipt(table.id, ROOT)
    ts = next(iter(Receipt.decode(stored).ts), None) if stored else None
    return installation.permalink(table.channel.id, ts, ts) if ts and table.channel else None


async def decisions_with_links(
    store: RoundtableStore, installation: Installation, ids: list[str]
) -> list[tuple[PublicRoundtable, str | None]]:
    """Those of these roundtables that are still stored, each with its permalink."""
    tables = await load_all_public(store, ids)
    links = await asyncio.gather(*(root_link(store, installation, table) for table in tables))
    return list(zip(tables, links, strict=True))


class Contents:
    """Lists the posts and files of one thread. Each is drawn later, with links to whatever is sent by then."""

    def __init__(self, slack_thread: SlackThread, view: PublicView) -> None:
        self._thread = slack_thread
        self._receipts = slack_thread.receipts
        self._view = view

    def in_order(self, related: list[Related]) -> list[Post | Attachment]:
        return [
            Post(ROOT, lambda: [self._root()], live=True),
            *earlier_decision_posts(self._view.table, related),
            *thread(self._view, self._address, self._link_to),
        ]

    def _root(self) -> Message:
        records = [
            each for key, each in self._receipts.by_key.items() if key.startswith(RECORD) and each.done
        ]
        newest = self._receipts[f"{RECORD}:{self._view.table.record_edition}"]
        record = newest if newest.done else next(iter(records), newest)
        # A link to the file itself would share it in the channel, which Slack can refuse.
        link = self._thread.permalink(record.ts[0]) if record.ts else record.link
        replacement = self._receipts[ROOT].replacement
        return root(
            self._view, self._address, link, record_is_newest=record is newest, replacement=replacement
        )

    def _address(self, quotation: Quotation) -> str | None:
        ts = self._receipts[answer_key(quotation.turn)].ts_at(quotation.offset)
        return self._thread.permalink(ts) if ts else None

    def _link_to(self, key: str) -> str | None:
        sent = self._receipts[key].ts
        return self._thread.permalink(sent[0]) if sent else None


def private_question_key(table: Roundtable) -> str:
    return f"whisper:{table.gate}:{table.step}"


async def ask_privately(thread: SlackThread, directory: Directory, table: Roundtable) -> None:
    """Ask once, if the roundtable waits at a private gate. If Slack refuses a private note, a DM is sent.

    Even the question could give a secret away, so only the asker sees it.
    """
    key = private_question_key(table)
    if (
        table.deleted
        or table.stopped
        or table.responsible.is_client
        or table.gate not in PRIVATE_GATES
        or thread.receipts[key].done
    ):
        return
    with in_language(await askers_locale(directory, table)):
        content = {"blocks": private_question(table)}
    try:
        await thread.api.call(
            "chat.postEphemeral", channel=thread.channel, user=table.responsible.id, **content
        )
    except Rejected:
        await thread.post_dm(table.responsible.id, **content)
    await thread.receipts.save(key, Receipt(done=True))


async def askers_locale(directory: Directory, table: Roundtable) -> str | None:
    """The language for what only the asker is shown."""
    return None if table.client else await directory.locale(table.asker.id)


class Delivery:
    """Compares the posts that a roundtable should have with its receipts, and sends, edits or deletes."""

    def __init__(
        self,
        engine: Engine,
        api: SlackApi,
        directory: Directory,
        table: Roundtable,
        view: PublicView,
        receipts: Receipts,
    ) -> None:
        assert table.channel
        self._engine = engine
        self._api = api
        self._directory = directory
        self._table = table
        self._view = view
        self._channel = table.channel.id
        self._receipts = receipts
        self._thread = SlackThread(api, receipts, table.id, self._channel)
        self._sender = Sender(self._thread)
        self._remover = Remover(self._thread)
        self._drawn: dict[str, list[Message]] = {}
        self._again_s: list[float] = []

    async def run(self) -> float | None:
        """Returns how soon another pass is needed, if it is."""
        try:
            await self._attempt(self._match())
        except Rejected as rejected:
            if rejected.code == "not_in_channel":
                with suppress(SlackError):
                    await self._api.call("conversations.join", channel=self._channel)
                    return AT_ONCE_S
            if await self._give_up_unposted(rejected.code):
                return None
            if self._table.deleted:
                await self._engine.cache.set(
                    obstacles.remains_memo(self._table.id), rejected.code, for_s=obstacles.REMAINS_MEMO_S
                )
            with in_language(await askers_locale(self._directory, self._table)):
                return await obstacles.wait_while_blocked(self._thread, self._table, rejected.code)
        if not self._again_s:
            await self._receipts.drop(obstacles.BLOCKED)
        return min(self._again_s, default=None)

    async def _give_up_unposted(self, code: str) -> bool:
        """Forget a roundtable that could not even begin, once its asker has their words back."""
        table = self._table
        if self._receipts[ROOT].was_posted or table.deleted or table.turns_with(Status.OK):
            return False
        if table.client:  # It is kept, since the program will come back for its result.
            if not table.stopped:
                await self._engine.change(table.id, partial(give_up, cause=ChannelRefused(code=code)))
            return True
        with in_language(await askers_locale(self._directory, self._table)):
            if not await obstacles.give_back(self._thread, table, code):
                return False
        if stored := await self._engine.store.load(table.id):
            await self._engine.purge(stored)
        return True

    async def _match(self) -> None:
        table = self._table
        await ask_privately(self._thread, self._directory, table)
        if table.deleted:
            await self._remover.remove_dms()
        if table.deleted or table.awaits_credential_check:
            await self._remove_all_but(set() if table.deleted else {private_question_key(self._table)})
            await self._remove_twins()
            if self._remover.refused:
                raise self._remover.refused
            return
        if await obstacles.wait_for_asker(self._engine, self._thread, table):
            await self._remove_twins()
            return
        await self._renew_links()
        wanted = Contents(self._thread, self._view).in_order(await self._related())
        if await self._attempt(self._send(wanted)):
            # The old record and controls stay until the new ones are there.
            await self._attempt(self._remove_all_but(self._keys_to_keep(wanted)))
        for item in wanted:
            if isinstance(item, Post) and (item.live or self._is_outdated(item)):
                await self._attempt(self._amend(item))
        await self._remove_twins()

    async def _renew_links(self) -> None:
        """Earlier releases left a link as it was when the decision that it names was amended."""
        for quoted in await load_all_public(self._engine.store, sorted(linked_ids(self._table))):
            if stale_links(self._table, quoted):
                await self._engine.change(self._table.id, partial(renew_links_to, quoted))
                raise RunAgain

    async def _related(self) -> list[Related]:
        """If one has changed or gone, all are drawn again in today's words. So their channels are checked first."""
        table, receipt = self._table, self._receipts[RELATED]
        related = await decisions_with_links(self._engine.store, self._api.installation, table.related)
        has_changed = bool(receipt.ts) and receipt.revision != related_revision(related)
        if len(related) == len(table.related) and not has_changed:
            return related
        kept = await still_visible(self._directory, table, [earlier for earlier, _url in related])
        if kept == table.related:
            return related
        await self._engine.change(table.id, partial(keep_related, ids=kept))
        raise RunAgain

    async def _attempt(self, step: Awaitable[None]) -> bool:
        """Run a step, or plan a later pass for it. Slack limits each method apart, so other steps can go on."""
        try:
            await step
        except RateLimited as limited:
            self._again_s.append(limited.retry_s)
        except NotYet as not_yet:
            self._again_s.append(not_yet.wait_s)
        except OutcomeUnknown:
            failures = max((each.failures for each in self._receipts.by_key.values()), default=0)
            self._again_s.append(min(2 ** max(failures - QUICK_RETRIES, 0), MAX_RETRY_S))
        except RootGone:
            await self._receipts.lose_root()
            self._again_s.append(AT_ONCE_S)
        except RunAgain:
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
                await self._remover.remove(item.key, moving=True)
            if not self._receipts[item.key].done or self._is_outdated(item):
                await self._sender.post(item.key, await self._draw(item), item.revision)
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
        try:
            await attach_record(self._engine, self._directory, self._thread, self._view, record)
        except NotYet as not_yet:
            uploaded_at = self._receipts[record.key].uploaded_at
            if not uploaded_at or clock.timestamp() - uploaded_at < RECORD_WAIT_S:
                raise
            self._again_s.append(not_yet.wait_s)

    async def _amend(self, post: Post) -> None:
        """Edit a post's messages and delete any that are left over. `_send` adds those that are missing."""
        receipt = self._receipts[post.key]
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
        if not await self._sender.edit(post.key, messages) and not post.live:
            await self._remover.remove(post.key, moving=True)  # Slack allows no edit, so it is posted anew.
            raise RunAgain
        await self._remover.shorten(post.key, len(messages))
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
        keys = {private_question_key(self._table), *(item.key for item in wanted)}
        if any(isinstance(item, Attachment) and not self._receipts[item.key].done for item in wanted):
            keys |= {key for key in self._receipts.by_key if key.startswith(RECORD)}
        return keys

    async def _remove_all_but(self, keys: set[str]) -> None:
        # The root goes last, so that no reply is left hanging from a deleted message.
        for key in sorted(
            self._receipts.keys_in_thread - keys - {obstacles.BLOCKED}, key=lambda key: key == ROOT
        ):
            await self._remover.remove(key)

    async def _remove_twins(self) -> None:
        for key, receipt in list(self._receipts.by_key.items()):
            if not receipt.twin_check or receipt.since:
                continue
            if (left_s := receipt.twin_check - clock.timestamp()) > 0:
                self._again_s.append(left_s)
            else:
                await self._remover.remove_twins(key)

    async def _leave_deleted_root(self) -> None:
        """Take the thread down, to put it up under a new root. What a person deleted stays deleted."""
        for key in self._receipts.keys_in_thread - {ROOT, obstacles.BLOCKED}:
            await self._remover.remove(key, moving=True)
        await self._receipts.save(ROOT, Receipt(replacement=True, twin_check=self._receipts[ROOT].twin_check))
