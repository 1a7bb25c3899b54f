"""The mailbox across replicas, restarts and deletion."""

import asyncio

import pytest
from mcp import MCPError

from bot.guests.service import NOT_SEATED
from bot.table.steering import delete
from tests.guests.harness import ASKER, eventually


async def test_each_step_of_a_turn_may_reach_another_replica(start, guests_wait):
    async with start() as one, start() as other, one.guest() as here, other.guest() as there:
        waits = [asyncio.create_task(each.recv(wait_s=1.5)) for each in (here, there)]
        await guests_wait(2)
        table_id = await one.ask()
        mail, nothing = sorted(await asyncio.gather(*waits), key=lambda each: not each["delivery_id"])
        assert (mail["status"], nothing["status"]) == ("received", "no_message")

        group = f"group/roundtable-{table_id}"
        subjects = [(await each.recv(group))["subject"] for each in (here, there, here)]
        assert subjects == ["instructions", "packet", None]
        reply = {"to_address": group, "subject": f"roundtable: {table_id} r1 repo", "body": "SQLite."}
        assert (await there.call("send", **reply))["status"] == "sent"
        assert (await here.call("send", **reply))["status"] == "already_sent"
        assert await one.answers(table_id) == [("Repo", "SQLite.")]


async def test_a_turn_outlives_a_restart_of_the_server_and_of_redis(start, redis):
    async with start() as before, before.guest() as repo:
        table_id = await before.ask()
        await repo.take()
        await repo.recv(repo.control.group)
    redis.stop()
    redis.start()

    async with start() as after, after.guest() as again:
        again.control, again.delivery_id = repo.control, repo.delivery_id
        assert (await again.recv(again.control.group))["subject"] == "packet"
        await again.send("SQLite.")
        assert (await again.ack())["status"] == "acknowledged"
        assert await after.answers(table_id) == [("Repo", "SQLite.")]


async def test_an_outage_is_named_and_waiting_guests_are_woken_after_it(start, redis, guests_wait):
    async with start() as server, server.guest() as repo:
        redis.stop()
        try:
            with pytest.raises(MCPError, match="Try again"):
                await repo.recv()
        finally:
            redis.start()

        waiting = asyncio.create_task(repo.take())
        await guests_wait(1)
        table_id = await server.ask()
        await waiting
        assert repo.control.task == table_id


async def test_stopping_the_server_answers_a_long_poll(start, guests_wait):
    async def wait_at(server):
        async with server.guest() as repo:
            await repo.client.list_tools()
            return await repo.recv(wait_s=25)

    async with asyncio.timeout(20), start() as server:
        waiting = asyncio.create_task(wait_at(server))
        await guests_wait(1)

    assert (await waiting)["status"] == "no_message"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_no_turn_is_leased_to_a_guest_that_hung_up_while_waiting(server, mode, guests_wait):
    async def wait():
        async with server.guest(mode=mode) as repo:
            await repo.recv(wait_s=25)

    waiting = asyncio.create_task(wait())
    await guests_wait(1)
    waiting.cancel()
    await asyncio.wait([waiting])

    await server.ask()
    async with server.guest() as repo:
        assert (await repo.recv())["status"] == "received"


@pytest.mark.parametrize("ending", ["deleted", "expired"])
async def test_a_roundtable_that_is_gone_leaves_nothing_in_the_mailbox(server, ending):
    engine, table_id = server.engine, await server.ask()
    async with server.guest() as repo:
        await repo.take()
        await repo.read()
        if ending == "deleted":
            await engine.change(table_id, lambda table: delete(table, ASKER))
        else:
            await engine.purge(await engine.store.load(table_id))
        assert NOT_SEATED in (await repo.send("SQLite."))["error"]

    async def swept():
        keys = engine.store.keys
        left = {key.decode() for key in await engine.store.redis.keys(f"{keys.prefix}:*")}
        why_it_is_gone = {keys.expired, keys.memo(f"deleted:{table_id}")}  # These hold only its id.
        return not [key for key in left - {keys.channels, *why_it_is_gone} if ":jobs" not in key]

    assert await eventually(swept)
