"""Attaching the record to a thread: as a file, or as text where the workspace will not take the file."""

from bot.core.domain import results
from bot.core.domain.public_view import PublicView
from bot.core.i18n import _
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.slack.client import threads
from bot.slack.client.directory import Directory
from bot.slack.delivery.remover import Remover
from bot.slack.delivery.sender import Sender
from bot.slack.delivery.signals import RootGone, RunAgain
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.delivery.uploader import Uploader
from bot.slack.views.blocks import context
from bot.slack.views.messages.post import Attachment, Message
from bot.slack.views.text import literal


async def attach_record(
    engine: Engine, directory: Directory, thread: SlackThread, view: PublicView, record: Attachment
) -> None:
    """Carry on from wherever an earlier try stopped. Raises `NotYet` until the record shows."""
    receipt = thread.receipts[record.key]
    if receipt.done:
        return
    if not receipt.uploaded_at and await _store_new_replies(engine, directory, thread, view):
        raise RunAgain  # The replies have changed the state, and belong in the record.
    begun_as_text = not receipt.file and (receipt.ts or receipt.since)
    if not begun_as_text:
        if await Uploader(thread).share(record, lambda: off_the_loop(view, record.content)):
            return
        await Remover(thread).remove(record.key)
    await _post_as_text(thread, view, record)


async def _store_new_replies(
    engine: Engine, directory: Directory, thread: SlackThread, view: PublicView
) -> bool:
    """Bring the team's own discussion into the state. Returns whether there was anything new."""
    root_ts = thread.receipts.root_ts
    replies = await threads.team_replies(thread.api, directory, thread.channel, root_ts, within_s=0)
    if replies is None:
        raise RootGone
    if results.redacted(replies) == view.replies:
        return False
    await engine.change(thread.table_id, lambda table: results.store_replies(table, replies))
    return True


async def _post_as_text(thread: SlackThread, view: PublicView, record: Attachment) -> None:
    note = _("*{name}* · as text, since this workspace would not take the file").format(name=record.name)
    pieces = literal(await off_the_loop(view, record.content))
    messages = [Message(record.name, [context(note, record.comment), *each]) for each in pieces]
    await Sender(thread).post(record.key, messages)
