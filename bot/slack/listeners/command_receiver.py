"""Taking in slash commands. Slack sends each only once, so it is stored as it came, and then acknowledged.

What comes next asks Slack about the channel and the asker, which under its rate limits can take a minute.
If this process dies meanwhile, another takes the command up, or if it is too late for that, gives it back.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis.exceptions import RedisError
from slack_bolt.async_app import AsyncAck

from bot.engine.engine import despite_outage
from bot.slack.client.api import Json, SlackError
from bot.slack.listeners.foreground import Foreground
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.routing import ACK_WAIT_S, explained, listener
from bot.slack.listeners.starting import slash_command
from bot.slack.views.messages.give_back import given_back
from bot.slack.workspace import Workspace
from bot.store.intake import Intake
from bot.store.lease import RENEW_S
from bot.telemetry import ACK_SECONDS

SWEEP_S = 1
STALE_S = 60  # By then its asker may well have asked again.
_FIELDS = ("text", "team_id", "channel_id", "user_id", "user_name", "trigger_id", "response_url")
_SLOW = "This is taking longer than usual. If nothing comes of it in a minute or two, ask again."
_MISSED = "I was interrupted, and may have missed your command in <#{}>. If nothing came of it, ask again."


class CommandReceiver:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._intake = Intake(space.engine.store.redis, space.engine.store.keys, space.engine.cache)
        self._foreground = Foreground()

    async def listen(self, ack: AsyncAck, body: Json) -> None:
        if not body.get("text", "").strip():  # Nothing to lose, and its form has to open at once.
            await listener(self._space, slash_command)(ack, body)
            return
        with ACK_SECONDS.time(), self._foreground.someone_waits():
            command = {name: body[name] for name in _FIELDS if name in body} | {"received_at": time.time()}
            act = Interaction(self._space, command)
            keeping = self._space.engine.spawn(self._intake.keep(act.table_id, act.body))
            self._space.engine.spawn(self._attend(act, keeping))
            await asyncio.wait([keeping], timeout=ACK_WAIT_S)
            await ack()

    @asynccontextmanager
    async def sweeping(self) -> AsyncIterator[None]:
        sweep = self._space.engine.spawn(self._sweep())
        try:
            yield
        finally:
            sweep.cancel()

    async def _sweep(self) -> None:
        while True:
            with suppress(RedisError):
                for command in await self._intake.claim_abandoned():
                    self._space.engine.spawn(self._attend(Interaction(self._space, command)))
            await asyncio.sleep(SWEEP_S)

    async def _attend(self, act: Interaction, keeping: asyncio.Task[None] | None = None) -> None:
        """If this is cancelled, the command stays for the next process."""
        await self._foreground.give_way()
        is_stale = time.time() - act.body["received_at"] > STALE_S
        work = self._space.engine.spawn(_give_back(act) if is_stale else explained(slash_command, act))
        if not await _ends(work):
            self._space.engine.spawn(_say_it_is_slow(act))
        while not work.done():
            with suppress(RedisError):
                await self._intake.keep(act.table_id, act.body)
            await _ends(work)
        if keeping:
            await asyncio.wait([keeping])
        # Even a write that seemed to fail can land late, and would start what its asker was told had failed.
        await despite_outage(lambda: self._intake.drop(act.table_id))


async def _ends(work: asyncio.Task[None]) -> bool:
    await asyncio.wait([work], timeout=RENEW_S)
    return work.done()


async def _give_back(act: Interaction) -> None:
    """In a DM, since the address for a private reply lapses after half an hour."""
    note = _MISSED.format(act.channel_id)
    with suppress(SlackError):
        for blocks in given_back(note, act.typed):
            await act.space.api.call_with_retry(
                "chat.postMessage", channel=act.user_id, text=note, blocks=blocks
            )


async def _say_it_is_slow(act: Interaction) -> None:
    with suppress(SlackError):
        await act.tell(_SLOW, give_back=act.typed)
