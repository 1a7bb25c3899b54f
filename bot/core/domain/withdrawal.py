"""What happens when a roundtable's channel message is deleted in Slack.

Whoever deleted it may have meant to take the question back. So the roundtable is withdrawn: nothing more is
posted, and no list shows it, until the asker either deletes the rest or keeps it.
"""

from bot.core.domain.models import DeletedMessage, Person
from bot.core.domain.roundtable import Roundtable


def withdraw(table: Roundtable, ts: str) -> None:
    """`ts` names the message, so that noticing the same deletion again does not undo the asker's answer."""
    if table.deleted_message is None or table.deleted_message.ts != ts:
        table.deleted_message = DeletedMessage(ts=ts)


def keep(table: Roundtable, by: Person) -> None:
    """Delivery then moves the thread under a new channel message."""
    assert table.deleted_message
    table.deleted_message = DeletedMessage(ts=table.deleted_message.ts, rest_is_kept=True)
