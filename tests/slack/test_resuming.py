"""Delivery after a process has died: it waits neither for the models to load nor for a full sweep interval."""

import asyncio
import time

from bot.seats import Models
from bot.store.claims import LOOK_AGAIN_S
from tests.faults.promise import at_rest


async def test_a_new_process_delivers_while_its_models_are_still_loading(team, monkeypatch):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    await at_rest(team)
    team.slack.faults.rate_limit("conversations.replies")
    await team.ann.click(controls, "Get record")
    await team.until(lambda: any(call.error for call in team.slack.calls))
    await team.stop()

    loaded = asyncio.Event()
    monkeypatch.setattr(Models, "warm_up", lambda *_: loaded.wait())
    starting = asyncio.create_task(team.start())
    await thread.record()
    loaded.set()
    await starting


async def test_a_roundtable_whose_lease_is_held_stays_due(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await at_rest(team)
    store, table_id = team.engine.store, (await team.stored(thread)).id
    await store.redis.set(store.keys.lease(table_id), "a dead process")
    await store.redis.zadd(store.keys.due, {table_id: time.time() + 3600})
    await team.engine.wake(table_id)
    assert await store.redis.zscore(store.keys.due, table_id) < time.time() + 60 * LOOK_AGAIN_S
