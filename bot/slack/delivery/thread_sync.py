"""One pass at making a thread match its roundtable. What is new goes first; an edit never holds it up."""

import asyncio
import secrets
import time
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from bot.core.domain import results
from bot.core.domain.gates import PRIVATE_GATES
from bot.core.domain.public_view import View
from bot.core.domain.roundtable import WORKING, Roundtable
from bot.core.synthesis.schema import Quotation
from bot.engine.engine import Engine
from bot.slack.client import threads
from bot.slack.client.api import OutcomeUnknown, RateLimited, Rejected, SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.delivery.sender import RootGone, Sender
from bot.slack.views.blocks import safe, section
from bot.slack.views.messages.post import Attachment, Message, Post
from bot.slack.views.messages.questions import private_question
from bot.slack.views.messages.root import root
from bot.slack.views.messages.thread import RECORD, answer_key, thread
from bot.slack.views.text import literal
from bot.telemetry import EDITS_DROPPED, log

T = TypeVar("T")

QUICK_CHARS = 20_000
UNKNOWN_OUTCOME_RETRY_S = 1
PROGRESS_EDITS_A_MINUTE = 20  # Of Slack's 50. The rest are kept for the edits that carry a result.
PROGRESS_RETRY_S = 8
BLOCKED = "blocked"
BLOCKED_RETRY_S = (2, 3600)
BLOCKED_PATIENCE_S = 30 * 86400


class Delivery:
    def __init__(
        self, engine: Engine, api: SlackApi, directory: Directory, table: Roundtable, receipts: Receipts
    ) -> None:
        assert table.channel
        self._engine = engine
        self._api = api
        self._directory = directory
        self._table = table
        self._channel = table.channel.id
        self._receipts = receipts
        self._sender = Sender(api, receipts, table.id, self._channel)
        self._again_s: list[float] = []

    async def run(self) -> float | None:
        """Returns how soon another pass is needed, if it is."""
        try:
            await self._attempt(self._match)
        except Rejected as rejected:
            return await self._blocked(rejected.code)
        if not self._again_s:
            await self._receipts.drop(BLOCKED)
        return min(self._again_s, default=None)

    async def _match(self) -> None:
        table = self._table
        await self._ask_privately()
        if table.deleted or table.awaits_credential_check:
            await self._remove_all_but(
                {self._private_question_key} if table.awaits_credential_check and not table.deleted else set()
            )
            await self._remove_twins()
            if self._sender.refused:
                raise self._sender.refused
            return
        view = await self._engine.store.view(table)
        wanted = [Post(ROOT, lambda: [self._root(view)], live=True), *thread(view, self._address)]
        if await self._attempt(lambda: self._send(wanted, view)):
            # Only now, so that the old record and controls stay until the new ones are there.
            await self._attempt(
                lambda: self._remove_all_but({self._private_question_key, *(each.key for each in wanted)})
            )
        await self._attempt(lambda: self._edit(wanted))
        await self._remove_twins()

    async def _attempt(self, step: Callable[[], Awaitable[None]]) -> bool:
        """Each Slack method has a rate of its own, so one that is busy does not hold up the others."""
        try:
            await step()
        except RateLimited as limited:
            self._again_s.append(limited.retry_s)
        except OutcomeUnknown:
            self._again_s.append(UNKNOWN_OUTCOME_RETRY_S)
        except RootGone:
            await self._receipts.lose_root()
            self._again_s.append(0.01)
        else:
            return True
        return False

    async def _send(self, wanted: list[Post | Attachment], view: View) -> None:
        if self._receipts[ROOT].lost:
            await self._leave_deleted_root()
        for item in wanted:
            if self._receipts[item.key].done:
                continue
            if isinstance(item, Post):
                await self._sender.post(item.key, await _drawn(item.draw, view))
            elif not await self._hear_replies(view):
                await self._sender.attach(item, await _drawn(item.content, view))
            else:
                raise RateLimited(0.01)  # The state has moved, so the next pass writes the record.

    async def _hear_replies(self, view: View) -> bool:
        """Bring the team's own discussion into the state. Returns whether there was anything new."""
        root_ts = self._receipts.root_ts
        replies = await threads.team_replies(self._api, self._directory, self._channel, root_ts, within_s=0)
        if replies is None:
            raise RootGone
        if results.redacted(replies) == view.replies:
            return False
        await self._engine.change(self._table.id, lambda table: results.hear_replies(table, replies))
        return True

    async def _edit(self, wanted: list[Post | Attachment]) -> None:
        for post in wanted:
            receipt = self._receipts[post.key]
            if not (isinstance(post, Post) and post.live and receipt.done):
                continue
            message = post.draw()[0]
            if message.digest == receipt.digest:
                continue
            if post.key == ROOT and self._table.stage in WORKING and not await self._may_show_progress():
                EDITS_DROPPED.inc()
                self._again_s.append(PROGRESS_RETRY_S)
                continue
            await self._sender.edit(post.key, message)

    async def _may_show_progress(self) -> bool:
        ticket = secrets.token_hex(6)
        return not await self._engine.cache.take("progress", ticket, limit=PROGRESS_EDITS_A_MINUTE, span_s=60)

    async def _remove_all_but(self, keys: set[str]) -> None:
        # The root goes last, so that no reply is left hanging from a tombstone.
        for key in sorted(self._receipts.by_key.keys() - keys - {BLOCKED}, key=lambda key: key == ROOT):
            await self._sender.remove(key)

    async def _remove_twins(self) -> None:
        for key, receipt in list(self._receipts.by_key.items()):
            if not receipt.twin_check or receipt.since:
                continue
            if (left_s := receipt.twin_check - time.time()) > 0:
                self._again_s.append(left_s)
            else:
                await self._sender.remove_twins(key)

    async def _leave_deleted_root(self) -> None:
        """Take the thread down, to put it up under a new root. What a person deleted stays deleted."""
        for key in list(self._receipts.by_key.keys() - {ROOT, BLOCKED}):
            await self._sender.remove(key, moving=True)
        await self._receipts.save(ROOT, Receipt(replacement=True, twin_check=self._receipts[ROOT].twin_check))

    @property
    def _private_question_key(self) -> str:
        return f"whisper:{self._table.gate}:{self._table.step}"

    async def _ask_privately(self) -> None:
        table = self._table
        if (
            table.deleted
            or table.stopped
            or table.gate not in PRIVATE_GATES
            or self._receipts[self._private_question_key].done
        ):
            return
        message = private_question(table)
        content = {"text": message.summary, "blocks": message.blocks}
        try:
            await self._api.call("chat.postEphemeral", channel=self._channel, user=table.asker.id, **content)
        except Rejected:
            await self._api.call("chat.postMessage", channel=table.asker.id, **content)
        await self._receipts.save(self._private_question_key, Receipt(done=True))

    async def _blocked(self, code: str) -> float | None:
        """Slack will not take the thread, as in an archived channel. Tell the asker, and try less and less often."""
        if code == "not_in_channel":
            with suppress(SlackError):
                await self._api.call("conversations.join", channel=self._channel)
                return 0.01
        receipt = self._receipts[BLOCKED]
        receipt.since = receipt.since or time.time()
        if not receipt.done:
            log.warning("delivery blocked", roundtable=self._table.id, code=code)
            with suppress(SlackError):
                await self._tell_asker(code)
                receipt.done = True
            await self._receipts.save(BLOCKED, receipt)
        waited_s = time.time() - receipt.since
        if self._table.deleted or waited_s > BLOCKED_PATIENCE_S:
            return None
        return min(max(waited_s / 4, BLOCKED_RETRY_S[0]), BLOCKED_RETRY_S[1])

    async def _tell_asker(self, code: str) -> None:
        where, why = (
            f"<#{self._channel}>",
            "it is archived" if code == "is_archived" else f"Slack says `{safe(code)}`",
        )
        if self._table.deleted:
            text, question = f"Your roundtable is deleted, but its messages in {where} remain: {why}.", []
        else:
            text = (
                f"I can't post your roundtable in {where}: {why}. Its answers are stored, and will appear "
                "once I can post there again. `roundtable export` also writes them out. You asked:"
            )
            question = literal(self._table.question)[0]
        await self._api.call(
            "chat.postMessage", channel=self._table.asker.id, text=text, blocks=[section(text), *question]
        )

    def _root(self, view: View) -> Message:
        records = [
            each for key, each in self._receipts.by_key.items() if key.startswith(RECORD) and each.done
        ]
        newest = self._receipts[f"{RECORD}:{view.table.record_edition}"]
        record = newest if newest.done else next(iter(records), newest)
        link = record.link or (self._permalink(record.ts[0]) if record.ts else None)
        return root(view.table, link, replacement=self._receipts[ROOT].replacement)

    def _address(self, quotation: Quotation) -> str | None:
        receipt = self._receipts[answer_key(quotation.turn)]
        return (
            self._permalink(receipt.ts[bisect_right(receipt.starts, quotation.offset) - 1])
            if receipt.ts
            else None
        )

    def _permalink(self, ts: str) -> str:
        return self._api.installation.permalink(self._channel, ts, self._receipts.root_ts)


async def _drawn(draw: Callable[[], T], view: View) -> T:
    """Parsing a long answer can take seconds, which no acknowledgement may wait for."""
    return draw() if sum(map(len, view.texts.values())) < QUICK_CHARS else await asyncio.to_thread(draw)
