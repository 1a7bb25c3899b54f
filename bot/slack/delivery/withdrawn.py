"""What delivery does once it knows that the channel message was deleted: ask the asker, and post nothing."""

from contextlib import suppress
from functools import partial

from bot.core.domain.roundtable import Roundtable
from bot.core.domain.withdrawal import withdraw
from bot.engine.engine import Engine
from bot.slack.client.api import Rejected
from bot.slack.delivery.blocked import BLOCKED
from bot.slack.delivery.receipts import ROOT, Receipt
from bot.slack.delivery.remover import Remover
from bot.slack.delivery.signals import RunAgain
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.messages.withdrawn import delete_the_rest


async def wait_for_asker(engine: Engine, thread: SlackThread, table: Roundtable) -> bool:
    """Whether the thread has to stay as it is. Either the receipts or the state may learn of a deletion first."""
    receipts, ts = thread.receipts, thread.receipts.root_ts
    if ts is None:
        return False
    if table.deleted_message is None or table.deleted_message.ts != ts:
        if not receipts[ROOT].lost:
            return False
        await engine.change(table.id, partial(withdraw, ts=ts))
        raise RunAgain
    if not receipts[ROOT].lost:
        await receipts.lose_root()
    if table.is_withdrawn:
        await _take_down_unfinished(thread)
        await _ask(thread, table, ts)
    return table.is_withdrawn


async def _take_down_unfinished(thread: SlackThread) -> None:
    """A reply to a deleted message can land in the channel itself, where it must not stay."""
    for key, receipt in list(thread.receipts.by_key.items()):
        if key not in (ROOT, BLOCKED) and not receipt.done and (receipt.ts or receipt.since or receipt.file):
            await Remover(thread).remove(key, moving=True)


async def _ask(thread: SlackThread, table: Roundtable, ts: str) -> None:
    key = f"withdrawn:{ts}"
    if thread.receipts[key].done or table.responsible.is_client:
        return
    message = delete_the_rest(table, thread.permalink(ts))
    with suppress(Rejected):  # The asker's Home tab asks the same question.
        await thread.api.call(
            "chat.postMessage",
            channel=table.responsible.id,
            text=message.summary,
            blocks=message.blocks,
            unfurl_links=False,
        )
    await thread.receipts.save(key, Receipt(done=True))
