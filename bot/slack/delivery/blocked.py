"""What delivery does when Slack will take nothing in a channel, as when it is archived."""

from contextlib import suppress

from bot import clock
from bot.core.domain.roundtable import Roundtable
from bot.core.i18n import _
from bot.slack.client import error_codes
from bot.slack.client.api import SlackError
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.blocks import safe
from bot.slack.views.messages.give_back import given_back
from bot.telemetry import log

BLOCKED = "blocked"  # The key of the receipt that says since when, and whether the asker has been told.
RETRY_S = (2, 3600)  # The least and the most time between tries.
GIVE_BACK_WAIT_S = 10
REMAINS_MEMO_S = 3600
PATIENCE_S = 30 * 86400


def remains_memo(table_id: str) -> str:
    """The name of the memo that says that some of a deleted roundtable's messages could not be removed."""
    return f"remains:{table_id}"


async def wait_while_blocked(thread: SlackThread, table: Roundtable, code: str) -> float | None:
    """Tell the asker once. Returns when to try again, which is later each time, or None to give up."""
    receipt = thread.receipts[BLOCKED]
    receipt.since = receipt.since or clock.timestamp()
    if not receipt.done:
        log.warning("delivery blocked", roundtable=table.id, code=code)
        with suppress(SlackError):
            await _tell_asker(thread, table, code)
            receipt.done = True
        await thread.receipts.save(BLOCKED, receipt)
    waited_s = clock.timestamp() - receipt.since
    if table.deleted or waited_s > PATIENCE_S:
        return None
    return min(max(waited_s / 4, RETRY_S[0]), RETRY_S[1])


async def give_back(thread: SlackThread, table: Roundtable, code: str) -> bool:
    """Tell the asker that the channel message was refused. Returns whether they now have their words back."""
    log.warning("channel message refused", roundtable=table.id, code=code)
    note = _("I can't post in {channel}: {reason}. No model was asked, and nothing was spent.")
    text = note.format(channel=f"<#{thread.channel}>", reason=_reason(code))
    try:
        for blocks in given_back(text, table.question, table.context):
            await thread.api.call_with_retry(
                "chat.postMessage",
                within_s=GIVE_BACK_WAIT_S,
                channel=table.asker.id,
                text=text,
                blocks=blocks,
            )
    except SlackError:
        return False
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
        await thread.api.call("chat.postMessage", channel=table.responsible.id, text=text, blocks=blocks)


def _reason(code: str) -> str:
    if code in error_codes.ARCHIVED:
        return _("it is archived")
    if code in error_codes.READ_ONLY:
        return _("posting there is restricted")
    if code in error_codes.NO_THREADS:
        return _("it takes no replies in that thread")
    if code in error_codes.NOT_A_MEMBER:
        return _("I am no longer in it")
    if code in error_codes.UNDELETABLE:
        return _("this workspace does not let me delete it (`{code}`)").format(code=code)
    return _("Slack says `{code}`").format(code=safe(code))
