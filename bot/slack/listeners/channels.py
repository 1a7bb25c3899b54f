"""Following a channel when Slack gives it a new id, as it does when an old private channel is first shared."""

import asyncio
from contextlib import suppress

from slack_bolt.async_app import AsyncAck

from bot.core.domain.roundtable import Roundtable
from bot.core.errors import Refusal
from bot.engine.engine import despite_outage
from bot.slack.client.api import Json
from bot.slack.listeners.routing import ACK_WAIT_S, Listener
from bot.slack.workspace import Workspace
from bot.store.index import Index
from bot.telemetry import log


def id_change_listener(space: Workspace) -> Listener:
    """No person is behind this event, so there is nobody to answer."""

    async def listen(ack: AsyncAck, event: Json) -> None:
        moving = despite_outage(lambda: _move(space, event["old_channel_id"], event["new_channel_id"]))
        await asyncio.wait([space.engine.spawn(moving)], timeout=ACK_WAIT_S)
        await ack()

    return listen


async def _move(space: Workspace, old_id: str, new_id: str) -> None:
    def move(table: Roundtable) -> None:
        if table.channel:
            table.channel = table.channel.model_copy(
                update={"id": new_id, "aliases": (*table.channel.aliases, old_id)}
            )

    with suppress(Refusal):  # A newer release stored them.
        await space.engine.channel_settings.move(old_id, new_id)
    index = Index(space.engine.store)
    await index.catch_up()
    for entry in await index.entries([old_id]):
        with suppress(Refusal):  # It has been deleted meanwhile, or a newer release stored it.
            await space.engine.change(entry.id, move)
    await index.forget_channel(old_id)
    log.warning("channel id changed: update any setting that names the old one", old=old_id, new=new_id)
