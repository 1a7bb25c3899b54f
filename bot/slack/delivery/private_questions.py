"""Putting a question to the asker alone, when even the question could give a secret away."""

from bot.core.domain.gates import PRIVATE_GATES
from bot.core.domain.roundtable import Roundtable
from bot.core.i18n import in_language
from bot.slack.client.api import Rejected
from bot.slack.client.directory import Directory
from bot.slack.delivery.receipts import Receipt
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.messages.questions import private_question


def private_question_key(table: Roundtable) -> str:
    return f"whisper:{table.gate}:{table.step}"


async def ask_privately(thread: SlackThread, directory: Directory, table: Roundtable) -> None:
    """Ask once, if the roundtable waits at a private gate. If Slack refuses a private note, a DM is sent."""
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
        message = private_question(table)
    content = {"text": message.summary, "blocks": message.blocks}
    try:
        await thread.api.call(
            "chat.postEphemeral", channel=thread.channel, user=table.responsible.id, **content
        )
    except Rejected:
        await thread.api.call("chat.postMessage", channel=table.responsible.id, **content)
    await thread.receipts.save(key, Receipt(done=True))


async def askers_locale(directory: Directory, table: Roundtable) -> str | None:
    """The language for what only the asker is shown."""
    return None if table.client else await directory.locale(table.asker.id)
