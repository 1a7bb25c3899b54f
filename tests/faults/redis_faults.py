"""Redis goes away in the middle of a roundtable, and comes back."""

import asyncio
import os
import signal
import time
from contextlib import asynccontextmanager

from bot.engine.worker import REDELIVERY
from tests.faults.promise import kept, live_thread, looks_finished, store_of
from tests.faults.scenario import AUTO, Scenarios
from tests.support.models import VIEWS
from tests.support.providers import Reply

REDIS = Scenarios()

LONG_S = REDELIVERY.total_seconds() + 2  # Every running job looks abandoned afterwards.


@asynccontextmanager
async def restart(team):
    await asyncio.to_thread(team.redis_server.stop)
    yield
    await asyncio.to_thread(team.redis_server.start)


@asynccontextmanager
async def crash(team):
    team.redis_server.kill()
    yield
    await asyncio.to_thread(team.redis_server.start)


@asynccontextmanager
async def hang(team):
    async with store_of(team) as store:
        process_id = (await store.redis.info("server"))["process_id"]
    os.kill(process_id, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process_id, signal.SIGCONT)


@REDIS.add("Redis restarts", restart, 0, 1)
@REDIS.add(f"Redis is killed for {LONG_S:g} s, under two replicas", crash, LONG_S, 2)
@REDIS.add(f"Redis hangs for {LONG_S:g} s, under two replicas", hang, LONG_S, 2)
async def outage(team, down, seconds, replicas):
    other = team.slack.add_channel("ops", members=[team.bob], bot=True)
    gpt, gemini = team.hold("gpt-seat"), team.hold("gemini-seat")
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.by("Claude") and len(team.seat_requests) == 3)
    if replicas == 2:  # With no job of its own to finish, it is the first to look for abandoned ones.
        await team.start(listens=False)

    async with down(team):
        gpt.set()
        assert (await team.bob.command(other, "Do we need a second region?")).ok
        assert "Do we need a second region?" in (await team.told("can't reach its storage", team.bob)).shown
        await asyncio.sleep(seconds)
        assert not thread.by("GPT") and not other.messages

    back_at = time.monotonic()
    team.providers.script("gemini-seat", Reply(VIEWS["gemini-seat"]))  # Only the first one stays slow.
    await team.bob.command(other, "--auto Do we need a second region?")
    await team.until(lambda: looks_finished(team, other) and thread.by("GPT"))
    gemini.set()
    await kept(team)
    await kept(team, other)
    assert len(team.seat_requests) == 6, "a seat was paid for twice"
    stored_s = thread.by("GPT")[0].arrived_at - back_at
    new_s = live_thread(team, other).by("GPT")[0].arrived_at - back_at
    return f"once back: the held answer after {stored_s:.1f} s, a new one after {new_s:.1f} s"
