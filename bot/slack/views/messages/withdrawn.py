"""What the asker is asked when a roundtable's channel message has been deleted. It never repeats the question."""

from bot.core.domain.actions import DELETE, KEEP
from bot.core.domain.state import RoundtableState
from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, link, local_time, section
from bot.slack.views.buttons import action_button
from bot.slack.views.messages.post import Message


def delete_the_rest(table: RoundtableState, thread_url: str) -> Message:
    assert table.channel
    question = _(
        "The channel message of the roundtable that you started in {channel} ({time}) was deleted. "
        "Shall I delete the rest too?"
    ).format(channel=f"<#{table.channel.id}>", time=local_time(table.created_at))
    terms = _(
        "Until you answer, I post nothing more for it, not even a reminder, and no list or search shows it. "
        "If you keep it, {thread} moves under a new message, and its record still holds the question."
    ).format(thread=link(thread_url, _("its thread")))
    return Message(question, [section(question), context(terms), actions(*answers(table))])


def answers(table: RoundtableState) -> list[Json]:
    return [action_button(DELETE, table), action_button(KEEP, table)]
