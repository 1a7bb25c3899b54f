"""What delivery does when it waits for the asker, a channel takes nothing, or a message or its roundtable is gone."""

from contextlib import suppress
from functools import partial
from typing import Any

from bot import clock
from bot.core.i18n import _, in_language
from bot.engine.engine import Engine
from bot.slack.client import api, threads
from bot.slack.client.api import Json, NotYet, Rejected, SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.delivery.receipts import AT_ONCE_S, ROOT, Receipt
from bot.slack.delivery.sender import Sender
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.blocks import safe, section
from bot.slack.views.channel_message import AWAITED
from bot.slack.views.controls import private_question
from bot.slack.views.private import delete_the_rest, given_back
from bot.table.actions import STOP
from bot.table.flow import give_up
from bot.table.gates import PRIVATE_GATES
from bot.table.models import Status
from bot.table.notices import ChannelRefused
from bot.table.roundtable import Roundtable
from bot.table.steering import withdraw
from bot.telemetry import log

BLOCKED = "blocked"  # The key of the receipt that says since when, and whether the asker has been told.
RETRY_S = (2, 3600)  # The least and the most time between tries.
GIVE_BACK_WAIT_S = 10
REMAINS_MEMO_S = 3600
PATIENCE_S = 30 * 86400


def remains_memo(table_id: str) -> str:
    """The name of the memo that says that some of a deleted roundtable's messages could not be removed."""
    return f"remains:{table_id}"


async def askers_locale(directory: Directory, table: Roundtable) -> str | None:
    """The language for what only the asker is shown."""
    return None if table.client else await directory.locale(table.asker.id)


async def after_refusal(engine: Engine, thread: SlackThread, table: Roundtable, code: str) -> float | None:
    """Tell the asker once. Returns when to try again, which is later each time, or None to give up."""
    has_begun = thread.receipts[ROOT].was_posted or table.deleted or table.turns_with(Status.OK)
    if not has_begun and await _give_up(engine, thread, table, code):
        return None
    if table.deleted:
        await engine.cache.set(remains_memo(table.id), code, for_s=REMAINS_MEMO_S)
    receipt = thread.receipts[BLOCKED]
    receipt.since = receipt.since or clock.timestamp()
    if not receipt.done or table.deleted:  # Delete has taken an earlier note down.
        log.warning("delivery blocked", roundtable=table.id, code=code)
        with suppress(SlackError):
            await _tell_asker(thread, table, code)
            receipt.done = True
        await thread.receipts.save(BLOCKED, receipt)
    waited_s = clock.timestamp() - receipt.since
    if table.deleted or waited_s > PATIENCE_S:
        return None
    return min(max(waited_s / 4, RETRY_S[0]), RETRY_S[1])


async def _give_up(engine: Engine, thread: SlackThread, table: Roundtable, code: str) -> bool:
    """Forget a roundtable that could not even begin. False means that its asker has yet to get their words back."""
    if table.client:  # It is kept, since the program will come back for its result.
        if not table.stopped:
            await engine.change(table.id, partial(give_up, cause=ChannelRefused(code=code)))
        return True
    log.warning("channel message refused", roundtable=table.id, code=code)
    note = _("I can't post in {channel}: {reason}. No model was asked, and nothing was spent.")
    text = note.format(channel=f"<#{thread.channel}>", reason=_reason(code))
    try:
        for blocks in given_back(text, *table.asked_texts):
            await thread.api.call_with_retry(
                "chat.postMessage", within_s=GIVE_BACK_WAIT_S, channel=table.asker.id, blocks=blocks
            )
    except SlackError:
        return False
    if stored := await engine.store.load(table.id):
        await engine.purge(stored)
    return True


async def _tell_asker(thread: SlackThread, table: Roundtable, code: str) -> None:
    if table.responsible.is_client:
        return
    if table.deleted:
        note = _("Your roundtable is deleted, but some of what I posted in {channel} remains: {reason}.")
    else:
        note = _(
            "I can't post your roundtable in {channel}: {reason}. Its answers are stored, and will appear "
            "once I can post there again. `roundtable export` also writes them out."
        )
    text = note.format(channel=f"<#{thread.channel}>", reason=_reason(code))
    for blocks in given_back(text, "" if table.deleted else table.question):
        await thread.post_dm(table.responsible.id, blocks=blocks)


def _reason(code: str) -> str:
    if code in api.ARCHIVED:
        return _("it is archived")
    if code in api.READ_ONLY:
        return _("posting there is restricted")
    if code in api.NO_THREADS:
        return _("it takes no replies in that thread")
    if code in api.NOT_A_MEMBER:
        return _("I am no longer in it")
    if code in api.UNDELETABLE:
        return _("this workspace does not let me delete it (`{code}`)").format(code=code)
    return _("Slack says `{code}`").format(code=safe(code))


async def mark_as_lost(slack: SlackApi, channel: str, table_id: str, cause: str, **span: Any) -> None:
    """Correct the channel message of a roundtable that Redis has lost, or it would say "thinking" for ever.

    The receipts are lost too, so the message is found by its metadata, within `span` of the channel's history.
    """
    with suppress(SlackError):
        for message in await threads.history(slack, channel, **span):
            if threads.roundtable_of(message) == table_id and _is_at_work(message):
                opening, *rest = message["blocks"]
                blocks = [opening, *filter(_stays_true, rest), section(f":warning: {safe(cause)}")]
                await slack.call_with_retry("chat.update", channel=channel, ts=message["ts"], blocks=blocks)


def _stays_true(block: Json) -> bool:
    """The question and the verdicts stay. Small print, buttons and the line of a seat that is awaited go."""
    if block["type"] == "rich_text":
        first: Json = next(iter(block["elements"][0]["elements"]), {})
        return (first.get("type"), first.get("name")) != ("emoji", AWAITED)
    return block["type"] not in ("context", "actions")


def _is_at_work(message: Json) -> bool:
    """A channel message has a Stop button only while work is under way. Any other is still true as it stands."""
    rows = (block["elements"] for block in message.get("blocks", []) if block["type"] == "actions")
    return any(button.get("action_id") == STOP.id for row in rows for button in row)


def private_question_key(table: Roundtable) -> str:
    return f"whisper:{table.gate}:{table.step}"


async def ask_privately(thread: SlackThread, directory: Directory, table: Roundtable) -> None:
    """Ask once, if the roundtable waits at a private gate. If Slack refuses a private note, a DM is sent.

    Even the question could give a secret away, so only the asker sees it.
    """
    key, asker = private_question_key(table), table.responsible
    is_waiting = table.gate in PRIVATE_GATES and not (table.deleted or table.stopped)
    if not is_waiting or asker.is_client or thread.receipts[key].done:
        return
    with in_language(await askers_locale(directory, table)):
        blocks = private_question(table)
    try:
        await thread.api.call("chat.postEphemeral", channel=thread.channel, user=asker.id, blocks=blocks)
    except Rejected:
        await thread.post_dm(asker.id, blocks=blocks)
    await thread.receipts.save(key, Receipt(done=True))


async def wait_for_asker(engine: Engine, thread: SlackThread, table: Roundtable) -> bool:
    """Whether the thread has to stay as it is. Either the receipts or the state may learn of a deletion first."""
    receipts, ts = thread.receipts, thread.root_ts
    if ts is None:
        return False
    if table.deleted_message is None or table.deleted_message.ts != ts:
        if not receipts[ROOT].lost:
            return False
        await engine.change(table.id, partial(withdraw, ts=ts))
        raise NotYet(AT_ONCE_S)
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
            await Sender(thread, key).remove(moving=True)


async def _ask(thread: SlackThread, table: Roundtable, ts: str) -> None:
    key = f"withdrawn:{ts}"
    if thread.receipts[key].done or table.responsible.is_client:
        return
    blocks = delete_the_rest(table, thread.api.installation.permalink(thread.channel, ts, ts))
    with suppress(Rejected):  # The asker's Home tab asks the same question.
        await thread.post_dm(table.responsible.id, blocks=blocks, unfurl_links=False)
    await thread.receipts.save(key, Receipt(done=True))
