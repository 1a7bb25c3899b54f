"""The Delete button. It reports success only once the messages are down and the stored roundtable is gone."""

import asyncio
from contextlib import suppress

from bot.core.domain import actions
from bot.core.domain.arguments import NoArguments
from bot.core.domain.roundtable import Roundtable
from bot.core.i18n import _
from bot.slack.client.api import SlackError
from bot.slack.delivery.blocked import remains_memo
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.text import fallback
from bot.slack.workspace import Workspace

ANSWER_WITHIN_S = 15  # A deletion that takes longer is reported in a direct message.
GIVE_UP_AFTER_S = 1800
POLL_S = (0.05, 2)  # The first and the longest pause between looks.


async def delete(act: Interaction) -> None:
    table = await act.perform(actions.DELETE, NoArguments())
    if await _is_purged(act.space, table.id, within_s=ANSWER_WITHIN_S):
        await act.tell(await _report(act.space, table))
    else:
        act.space.engine.spawn(_report_later(act.space, table, act.user_id), table.id)
        await act.tell(_("Slack is slow to take the messages down. I will message you once that is done."))


async def _report_later(space: Workspace, table: Roundtable, user_id: str) -> None:
    assert table.channel
    if await _is_purged(space, table.id, within_s=GIVE_UP_AFTER_S):
        text = f"<#{table.channel.id}>: {fallback(await _report(space, table))}"
        with suppress(SlackError):
            await space.api.call_with_retry("chat.postMessage", channel=user_id, text=text)


async def _is_purged(space: Workspace, table_id: str, *, within_s: float) -> bool:
    clock = asyncio.get_running_loop().time
    deadline, pause_s = clock() + within_s, POLL_S[0]
    while await space.engine.store.load(table_id):
        if clock() > deadline:
            return False
        await asyncio.sleep(pause_s)
        pause_s = min(pause_s * 1.3, POLL_S[1])
    return True


async def _report(space: Workspace, table: Roundtable) -> str:
    if await space.engine.cache.get(remains_memo(table.id)):
        said = _("The stored roundtable is deleted, but Slack would not let me remove all that I posted.")
    else:
        said = _("Deleted: the stored roundtable, its reminders, my messages and the record.")
    return f"{said} {_('The git archive keeps its copy in its history.')}" if table.is_in_archive else said
